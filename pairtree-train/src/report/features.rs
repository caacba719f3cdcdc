//! Feature importance and, for an ensemble, partial dependence on the training rows.

use askama::Template;

use crate::Model;
use crate::core::{Ensemble, Feature, Kind, Rule, Tree, words};
use crate::export::rules::{directions, per_point};
use crate::export::summary::{self, Importance};
use crate::model::rules::{decimal, printable};

/// How many of an ensemble's features get a chart of their effect.
const CHARTED: usize = 9;
/// The most values shown for one feature.
const MOST_VALUES: usize = 8;
/// The most levels tried in the search for those that move the score furthest.
const MOST_LEVELS: usize = 64;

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
        let charted =
            if ensemble.trees.len() > 1 && !ensemble.picks_action() { CHARTED } else { 0 };
        let charts: Vec<(String, Vec<_>)> = used.iter().take(charted).map(chart).collect();
        let effects = charts.iter().flat_map(|(_, values)| values).map(|(_, effect)| effect.abs());
        Self {
            most_worth: used.iter().map(Importance::worth).fold(f64::MIN_POSITIVE, f64::max),
            most_effect: effects.fold(f64::MIN_POSITIVE, f64::max),
            actions: directions(schema).into(),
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

/// Some values of a feature, each with the points by which it moves the mean score.
fn effects(ensemble: &Ensemble, at: usize, feature: &Feature) -> Vec<(String, f64)> {
    let tests = ensemble.trees.iter().flat_map(Tree::splits).map(|split| &split.test);
    let rules = tests.filter(|test| usize::from(test.feature) == at).map(|test| &test.rule);
    let mean = |fixed| ensemble.trees.iter().map(|tree| mean_score(tree, fixed)).sum::<f64>();
    let overall = mean(None);
    let effect = |(name, value): (String, f32)| (name, mean(Some((at, value))) - overall);
    match &feature.kind {
        Kind::Numeric => numbers(rules).into_iter().map(effect).collect(),
        Kind::Nominal(levels) => {
            let named =
                |code: u16| (printable(&levels[usize::from(code)]).into_owned(), code.into());
            let mut all: Vec<_> =
                codes(rules, levels.len()).into_iter().map(named).map(effect).collect();
            all.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            all.truncate(MOST_VALUES);
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            all
        }
    }
}

/// Thresholds spread evenly among those that the trees use, and a value above them all.
fn numbers<'a>(rules: impl Iterator<Item = &'a Rule>) -> Vec<(String, f32)> {
    let threshold = |rule: &Rule| if let Rule::AtMost(it) = rule { Some(*it) } else { None };
    let mut thresholds: Vec<f32> =
        rules.filter_map(threshold).filter(|it| it.is_finite()).collect();
    thresholds.sort_by(f32::total_cmp);
    thresholds.dedup();
    let Some(&highest) = thresholds.last() else {
        return vec![("blank".into(), f32::NAN), ("not blank".into(), 0.0)];
    };
    let count = thresholds.len().min(MOST_VALUES - 1);
    let spread = (0..count).map(|step| {
        let value = thresholds[step * (thresholds.len() - 1) / (count - 1).max(1)];
        (format!("{} {}", if step == 0 { "up to" } else { "at" }, decimal(value)), value)
    });
    spread.chain([(format!("over {}", decimal(highest)), highest.next_up())]).collect()
}

/// Every level or, where there are many, those that the most splits name.
fn codes<'a>(rules: impl Iterator<Item = &'a Rule>, levels: usize) -> Vec<u16> {
    let mut mentions = vec![0_u32; levels];
    for rule in rules {
        if let Rule::OneOf(codes) = rule {
            codes.iter().for_each(|&code| mentions[usize::from(code)] += 1);
        }
    }
    let mut codes: Vec<u16> = (0..=u16::MAX).take(levels).collect();
    codes.sort_by_key(|&code| std::cmp::Reverse(mentions[usize::from(code)]));
    codes.truncate(MOST_LEVELS);
    codes
}

/// A tree's mean score if one feature had one value, and other splits divided rows as in training.
fn mean_score(tree: &Tree, fixed: Option<(usize, f32)>) -> f64 {
    let mut means = vec![0.0; tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        means[at] = node.split.as_ref().map_or(node.score.into(), |split| {
            let (left, right) = (split.left as usize, split.right as usize);
            let share = match fixed {
                Some((feature, value)) if feature == usize::from(split.test.feature) => {
                    split.test.passes(value).into()
                }
                _ => tree.nodes[left].totals.rows / node.totals.rows.max(f64::MIN_POSITIVE),
            };
            share * means[left] + (1.0 - share) * means[right]
        });
    }
    means[0]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Scale;
    use crate::model::rules::tests::{at_most, chain, one_of, schema};

    #[test]
    fn an_effect_is_the_change_in_the_mean_score() {
        let mut tree = chain([at_most(2.0, false), one_of([0], false)]);
        let rows_and_scores = [(4.0, 0), (2.0, -10), (2.0, 0), (1.0, 30), (1.0, 10)];
        for (node, (rows, score)) in tree.nodes.iter_mut().zip(rows_and_scores) {
            (node.totals.rows, node.score) = (rows, score);
        }
        let ensemble = Ensemble { trees: vec![tree], bias: 0, scale: Scale::Gain { unit: 1.0 } };
        let of = |at: usize| effects(&ensemble, at, &schema(["a", "b"]).features[at]);
        assert_eq!(of(0), [("up to 2".into(), -15.0), ("over 2".into(), 15.0)]);
        assert_eq!(of(1), [("a".into(), 5.0), ("b".into(), -5.0)]);
    }
}
