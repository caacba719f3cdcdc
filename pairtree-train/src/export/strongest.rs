//! The rules that move an ensemble's score the most.

use std::collections::BTreeMap;

use super::outcome::{Tally, action_name, per_point};
use crate::model::{Ensemble, Scale};
use crate::rules::{Detail, Path, leaves};
use crate::schema::Schema;
use crate::words;

/// A rule, and how far the leaves that have it move the score from their trees' means.
#[derive(Debug, Clone)]
pub(crate) struct Push {
    pub path: Path,
    pub tally: Tally,
    pub points: i64,
}

/// Up to `count` rules, by rows times points. Leaves of different trees that share a rule add up.
pub(crate) fn strongest(schema: &Schema, ensemble: &Ensemble, count: usize) -> Vec<Push> {
    let mut by_rule = BTreeMap::new();
    for tree in &ensemble.trees {
        let root = &tree.nodes[0];
        for (at, path) in leaves(tree) {
            let phrases = path.phrases(schema, Detail::Full);
            let mut rule: Vec<String> = phrases.iter().map(ToString::to_string).collect();
            rule.sort_unstable();
            let tally = Tally::of(&tree.nodes[at], root, ensemble);
            let push = by_rule.entry(rule).or_insert(Push { path, tally, points: 0 });
            push.points += i64::from(tree.nodes[at].score) - i64::from(root.score);
        }
    }
    let mut pushes: Vec<Push> = by_rule.into_values().filter(|push| push.points != 0).collect();
    let strength = |push: &Push| push.tally.share * push.points.abs() as f64;
    pushes.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    pushes.truncate(count);
    pushes
}

impl Push {
    /// `0.31 log-odds towards call`.
    pub(crate) fn words(&self, schema: &Schema, scale: Scale) -> String {
        let (size, unit) = per_point(scale);
        let amount = words::money(self.points.abs() as f64 * size);
        format!("{amount} {unit} towards {}", action_name(schema, usize::from(self.points > 0)))
    }
}
