//! The tables that a validator asks for: rules, discrimination, calibration and cut-offs.

use super::layout::{Fact, TextTable, fact, facts};
use super::results::{range, rate_label};
use super::rules::action_name;
use crate::core::words::{amount, money, percent};
use crate::score::{CalibrationBand, Cutoff, Evaluation, ForceFigures, RuleFigures, Statistics};

impl Evaluation {
    pub(crate) fn risk_facts(&self) -> Vec<Fact> {
        let Statistics { auc, gini, ks, brier, .. } = self.statistics;
        let figure = |it: Option<f64>| it.map(|it| format!("{it:.3}"));
        let brier = brier.zip(self.overall.positive_rate).map(|(brier, rate)| {
            format!(
                "{brier:.4}, against {:.4} for one probability on every row",
                rate * (1.0 - rate)
            )
        });
        facts([
            ("AUC", figure(auc)),
            ("Gini", figure(gini)),
            ("KS", figure(ks)),
            ("Brier score", brier),
        ])
    }

    pub(crate) fn force_table(&self) -> Option<TextTable> {
        let row = |ForceFigures { condition, action, now }: &ForceFigures| {
            let rate = self
                .overall
                .positive_rate
                .map(|_| now.positive_rate.map(percent).unwrap_or_default());
            facts([
                ("If", Some(condition.clone())),
                ("Then", Some(action_name(action))),
                ("Rows", Some(amount(now.rows))),
                ("Share", Some(percent(now.share))),
                (self.positive_label(), rate),
                (
                    "Saves a row",
                    self.has_costs.then(|| now.saved_a_row.map(money).unwrap_or_default()),
                ),
            ])
        };
        TextTable::new("Rules that come first", 2, self.force_rules.iter().map(row))
    }

    /// Each rule on these rows, with the training rows' figure after each.
    pub(super) fn rule_table(&self) -> Option<TextTable> {
        let is_lone = self.rules.iter().all(|rule| rule.tree == 1);
        let name = |rule: &RuleFigures| match is_lone {
            true => fact("Leaf", rule.leaf.to_string()),
            false => fact("Bin", rule.conditions.join(" and ")),
        };
        let decides = self.rules.first()?.action.is_some();
        let row = |rule: &RuleFigures| {
            let action = facts([("Action", rule.action.as_deref().map(action_name))]);
            [vec![name(rule)], action, self.rule_figures(rule)].concat()
        };
        let title = "Rules, on these rows and on the training rows";
        TextTable::new(title, 1 + usize::from(decides), self.rules.iter().map(row))
    }

    /// The same cells for every rule, though some may be empty.
    fn rule_figures(&self, rule: &RuleFigures) -> Vec<Fact> {
        let RuleFigures { now, training, .. } = rule;
        let cell = |shown: bool, text: Option<String>| shown.then(|| text.unwrap_or_default());
        let (has_rates, has_money) =
            (self.overall.positive_rate.is_some(), self.has_costs && rule.action.is_some());
        facts([
            ("Rows", Some(amount(now.rows))),
            ("Share", Some(percent(now.share))),
            ("Was", Some(percent(training.share))),
            (self.positive_label(), cell(has_rates, now.positive_rate.map(percent))),
            ("95% interval", cell(has_rates, rule.positive_interval.map(|it| range(it, percent)))),
            ("Was", cell(has_rates, training.positive_rate.map(percent))),
            ("Saves a row", cell(has_money, now.saved_a_row.map(money))),
            ("Was", cell(has_money, training.saved_a_row.map(money))),
        ])
    }

    pub(crate) fn calibration_table(&self) -> Option<TextTable> {
        let row = |band: &CalibrationBand| {
            let [low, high] = [band.low, band.high].map(percent);
            vec![
                fact("Probability", if low == high { low } else { format!("{low} to {high}") }),
                fact("Rows", amount(band.rows)),
                fact("Predicted", percent(band.predicted)),
                fact("Observed", percent(band.observed)),
                fact("95% interval", range(band.observed_interval, percent)),
            ]
        };
        TextTable::new("Calibration", 1, self.statistics.calibration.iter().flatten().map(row))
    }

    /// In lending it is about the rows approved, and otherwise about those that get action 1.
    pub(crate) fn cutoff_table(&self) -> Option<TextTable> {
        let lends = self.lends();
        let (action, side) = if lends { (0, "Score up to") } else { (1, "Score above") };
        let row = |it: &Cutoff| {
            let (share, positive) = match lends {
                true => (it.approval_rate, it.bad_rate),
                false => (1.0 - it.approval_rate, it.positive_rate_above),
            };
            let positive =
                self.overall.positive_rate.map(|_| positive.map(percent).unwrap_or_default());
            facts([
                (side, Some(money(it.cutoff) + if it.chosen { " (the model's)" } else { "" })),
                (&rate_label(&self.actions[action]), Some(percent(share))),
                (self.positive_label(), positive),
                ("Cost", Some(money(it.cost))),
                ("Saved", Some(money(it.saved))),
            ])
        };
        TextTable::new("Cut-offs", 1, self.cutoffs.iter().map(row))
    }
}
