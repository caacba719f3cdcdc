//! The rules that stand for a model: a tree's leaves, or an ensemble's strongest.

use std::collections::BTreeMap;

use super::outcome::{Outcome, Tally, action_name, per_point};
use crate::core::{Ensemble, Schema, Tree, words};
use crate::model::rules::{Detail, Path, Phrase, leaves};

/// How many of an ensemble's rules stand for it.
const STRONGEST: usize = 15;

/// Some conditions, and what follows for the rows that meet them all.
#[derive(Debug, Clone)]
pub(crate) struct Listed {
    pub conditions: Vec<Phrase>,
    pub tally: Tally,
    pub outcome: Outcome,
}

/// The rule of each leaf, from left to right.
pub(crate) fn of_leaves(
    schema: &Schema,
    ensemble: &Ensemble,
    tree: &Tree,
    detail: Detail,
) -> Vec<Listed> {
    let listed = |(at, path): (usize, Path)| {
        let tally = Tally::of(&tree.nodes[at], &tree.nodes[0], ensemble);
        let outcome = Outcome::of(&tree.nodes[at], &tally, schema, ensemble);
        Listed { conditions: path.phrases(schema, detail), tally, outcome }
    };
    leaves(tree).map(listed).collect()
}

/// The rules that move the score most, by rows times points.
pub(crate) fn strongest(schema: &Schema, ensemble: &Ensemble) -> Vec<Listed> {
    let mut pushes = pushes(schema, ensemble);
    let strength = |push: &Push| push.tally.share * push.points.abs() as f64;
    pushes.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let (size, unit) = per_point(ensemble.scale);
    let listed = |Push { path, tally, points }| {
        let (amount, action) = (words::money(points.abs() as f64 * size), usize::from(points > 0));
        let verdict = format!("{amount} {unit} towards {}", action_name(schema, action));
        let outcome = Outcome { verdict, leaning: Some(action), money: Vec::new() };
        Listed { conditions: path.phrases(schema, Detail::Short), tally, outcome }
    };
    pushes.into_iter().take(STRONGEST).map(listed).collect()
}

/// A rule, and how far the leaves that share it move the score from their trees' means.
struct Push {
    path: Path,
    tally: Tally,
    points: i64,
}

fn pushes(schema: &Schema, ensemble: &Ensemble) -> Vec<Push> {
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
    by_rule.into_values().filter(|push| push.points != 0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Scale;
    use crate::model::rules::tests::{at_most, chain, schema};

    #[test]
    fn leaves_that_share_a_rule_add_up() {
        let stump = |threshold, points: i32| {
            let mut tree = chain([at_most(threshold, false)]);
            for (node, part) in
                tree.nodes.iter_mut().zip([(4.0, 5), (1.0, 5 + 3 * points), (3.0, 5 - points)])
            {
                (node.totals.rows, node.score) = part;
            }
            tree
        };
        let trees = vec![stump(1.0, 2), stump(9.0, 3), stump(1.0, 2)];
        let ensemble = Ensemble { trees, bias: 0, scale: Scale::Gain { unit: 0.5 } };
        let line = |rule: &Listed| format!("{}: {}", rule.conditions[0], rule.outcome.verdict);
        let lines: Vec<String> = strongest(&schema([""]), &ensemble).iter().map(line).collect();
        assert_eq!(lines.len(), 4);
        assert_eq!(
            lines[..2],
            ["x <= 1: 6.00 a row towards call", "x > 1 (or blank): 2.00 a row towards skip"]
        );
    }
}
