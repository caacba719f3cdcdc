//! The report's table of rules.

use crate::Model;
use crate::core::words::{amount, money, percent};
use crate::export::results::range;
use crate::export::rules::{LeafText, Listed, main_rules};
use crate::model::rules::Phrase;
use crate::score::{Evaluation, RuleFigures};

/// A column's name, a figure, and a remark beneath it.
pub(super) type Figure = (&'static str, String, String);

pub(super) struct RuleLine {
    /// What its number is, and the number.
    pub number: (&'static str, usize),
    pub conditions: Vec<Phrase>,
    pub leaf: LeafText,
    pub figures: Vec<Figure>,
}

/// A lone tree's rules on the rows measured, or an ensemble's strongest on the training rows.
pub(super) fn lines(model: &Model, found: &Evaluation) -> Vec<RuleLine> {
    let is_lone = model.ensemble().trees.len() == 1;
    let line = |(at, Listed { conditions, stats, leaf }): (usize, Listed)| {
        let figures = match found.rules.get(at).filter(|_| is_lone) {
            Some(rule) => figures(found, rule),
            None => {
                let rate =
                    stats.positive.map(|it| (found.positive_label(), percent(it), String::new()));
                [("Rows", stats.size(), String::new())].into_iter().chain(rate).collect()
            }
        };
        RuleLine {
            number: (if is_lone { "Leaf" } else { "Rank" }, at + 1),
            conditions,
            leaf,
            figures,
        }
    };
    main_rules(model).into_iter().enumerate().map(line).collect()
}

/// A rule's figures on the rows measured, each over that of the training rows.
pub(super) fn figures(found: &Evaluation, rule: &RuleFigures) -> Vec<Figure> {
    let RuleFigures { now, training, .. } = rule;
    let figure = |name, now: Option<f64>, then: Option<f64>, words: fn(f64) -> String| {
        let then = then.map(|then| format!("was {}", words(then)));
        (name, now.map_or("no rows".into(), words), then.unwrap_or_default())
    };
    let mut all = vec![
        ("Rows", amount(now.rows), String::new()),
        figure("Share", Some(now.share), Some(training.share), percent),
    ];
    if found.overall.positive_rate.is_some() {
        let interval = rule.positive_interval.map(|it| range(it, percent));
        all.push(figure(
            found.positive_label(),
            now.positive_rate,
            training.positive_rate,
            percent,
        ));
        all.push(("95% interval", interval.unwrap_or_default(), String::new()));
    }
    if found.has_costs && rule.action.is_some() {
        all.push(figure("Saves a row", now.saved_a_row, training.saved_a_row, money));
    }
    all
}
