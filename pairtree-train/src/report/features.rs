//! What each feature is worth and, in an ensemble, which way it pushes.

use askama::Template;

use super::effects::effects;
use crate::Model;
use crate::core::words;
use crate::export::node::{action_name, per_point};
use crate::export::summary::{self, Importance};

/// How many of an ensemble's features get a chart of their effect.
const CHARTED: usize = 9;

/// The report's section on features.
#[derive(Debug, Template)]
#[template(path = "features.html")]
pub(super) struct Features {
    used: Vec<Importance>,
    /// The greatest worth of a feature, which fills a bar.
    most_worth: f64,
    /// Some features' names, each with some values and their effects.
    charts: Vec<(String, Vec<(String, f64)>)>,
    most_effect: f64,
    unit: &'static str,
    actions: Vec<String>,
}

impl Features {
    pub(super) fn new(model: &Model) -> Self {
        let (schema, ensemble) = (model.schema(), model.ensemble());
        let used = summary::importance(model);
        let (size, unit) = per_point(ensemble.scale);
        let chart = |it: &Importance| {
            let points = effects(ensemble, it.feature, &schema.features[it.feature]).into_iter();
            (it.name.clone(), points.map(|(value, points)| (value, points * size)).collect())
        };
        let charted = if ensemble.trees.len() > 1 { CHARTED } else { 0 };
        let charts: Vec<(String, Vec<_>)> = used.iter().take(charted).map(chart).collect();
        let effects = charts.iter().flat_map(|(_, values)| values).map(|(_, effect)| effect.abs());
        Self {
            most_worth: used.iter().map(Importance::worth).fold(f64::MIN_POSITIVE, f64::max),
            most_effect: effects.fold(f64::MIN_POSITIVE, f64::max),
            actions: schema.actions.iter().take(2).map(|it| action_name(it)).collect(),
            used,
            charts,
            unit,
        }
    }

    /// An effect, with those too small to see beside the largest as 0.
    fn effect(&self, effect: f64) -> String {
        let seen = effect.abs() >= self.most_effect / 200.0;
        let sign = if seen && effect > 0.0 { "+" } else { "" };
        format!("{sign}{}", words::money(if seen { effect } else { 0.0 }))
    }
}
