//! A model's results on a campaign, in words.

use super::layout::{Fact, TextTable, fact, facts};
use crate::core::words::{amount, count, money};
use crate::score::{ArmFigures, CampaignFigures, Effect, Evaluation, Interval, RuleEffects};

/// With more treatments than this, a rule shows only the effect of one.
const MOST_EFFECTS: usize = 3;

fn range(interval: Option<Interval>) -> Option<String> {
    interval.map(|it| format!("{} to {}", money(it.low), money(it.high)))
}

fn with_interval(figure: f64, interval: Option<Interval>) -> String {
    money(figure) + &range(interval).map(|it| format!(" (95% interval {it})")).unwrap_or_default()
}

impl CampaignFigures {
    /// The gains, given the evaluation that these figures are part of.
    pub(crate) fn facts(&self, whole: &Evaluation) -> Vec<Fact> {
        let (control, best) = (&self.arms[0].action, &self.best_single_action);
        let over_best = whole.overall.saved.filter(|_| best != control);
        let gain =
            format!("{} over `{control}` for all", with_interval(self.gain, self.gain_interval));
        facts([
            ("Gain", Some(gain)),
            ("  for 1,000 rows", Some(money(1000.0 * self.gain / whole.overall.weight))),
            ("Best single action", Some(format!("`{best}`"))),
            ("  gain over that", over_best.map(|it| with_interval(it, whole.saved_interval))),
        ])
    }

    pub(crate) fn arm_table(&self) -> Option<TextTable> {
        let row = |arm: &ArmFigures| {
            vec![
                fact("Arm", &arm.action),
                fact("Rows", count(arm.rows)),
                fact("Mean outcome less cost", per_row(arm.mean_outcome)),
                fact("Gain if given to all", money(arm.gain)),
                fact("95% interval", range(arm.gain_interval).unwrap_or_default()),
            ]
        };
        TextTable::new("Arms", 1, self.arms.iter().map(row))
    }

    pub(crate) fn effect_table(&self) -> Option<TextTable> {
        let treatments = &self.arms[1..];
        let words = |it: &Effect| {
            let range =
                it.interval.map(|it| format!(" ({} to {})", per_row(it.low), per_row(it.high)));
            per_row(it.effect) + &range.unwrap_or_default()
        };
        let row = |rule: &RuleEffects| {
            let of = |action: &str| {
                rule.effects.iter().find(|it| it.action == action).map(words).unwrap_or_default()
            };
            let mut row = vec![
                fact("Leaf", rule.leaf.to_string()),
                fact("Action", &rule.action),
                fact("Rows", amount(rule.rows)),
            ];
            match treatments.len() {
                ..=MOST_EFFECTS => row.extend(
                    treatments
                        .iter()
                        .map(|arm| fact(&format!("Effect of {}", arm.action), of(&arm.action))),
                ),
                _ => row.push(fact("Effect of that action", of(&rule.action))),
            }
            row
        };
        let rules = self.rule_effects.iter().filter(|_| self.rule_effects.len() > 1);
        TextTable::new(
            "Each rule's gain a row over the control, with its 95% interval",
            2,
            rules.map(row),
        )
    }
}

/// Money a row is often a few cents, so it gets a further digit.
fn per_row(amount: f64) -> String {
    if (0.0005..1.0).contains(&amount.abs()) { format!("{amount:.3}") } else { money(amount) }
}
