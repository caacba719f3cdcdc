//! The rules that are listed for a model: a tree's leaves, or an ensemble's strongest.

use std::collections::BTreeMap;

use super::node::{LeafText, NodeStats, action_name, per_point};
use crate::core::{Ensemble, Schema, Tree, words};
use crate::model::rules::{Detail, Path, Phrase, leaves};

/// How many of an ensemble's rules are listed.
const STRONGEST: usize = 15;

/// Some conditions, and what follows for the rows that meet them all.
#[derive(Debug, Clone)]
pub(crate) struct Listed {
    pub conditions: Vec<Phrase>,
    pub stats: NodeStats,
    pub leaf: LeafText,
}

/// The rule of each leaf, from left to right.
pub(crate) fn of_leaves(
    schema: &Schema,
    ensemble: &Ensemble,
    tree: &Tree,
    detail: Detail,
) -> Vec<Listed> {
    let listed = |(at, path): (usize, Path)| {
        let stats = NodeStats::of(&tree.nodes[at], &tree.nodes[0], ensemble);
        let leaf = LeafText::of(&tree.nodes[at], &stats, schema, ensemble);
        Listed { conditions: path.phrases(schema, detail), stats, leaf }
    };
    leaves(tree).map(listed).collect()
}

/// A lone tree's leaves, or an ensemble's strongest rules.
pub(crate) fn main_rules(schema: &Schema, ensemble: &Ensemble) -> Vec<Listed> {
    match &ensemble.trees[..] {
        [tree] => of_leaves(schema, ensemble, tree, Detail::Short),
        _ => strongest(schema, ensemble),
    }
}

/// The rules that move the score most, by rows times points.
pub(crate) fn strongest(schema: &Schema, ensemble: &Ensemble) -> Vec<Listed> {
    let mut contributions = contributions(schema, ensemble);
    let strength =
        |contribution: &Contribution| contribution.stats.share * contribution.points.abs() as f64;
    contributions.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let (size, unit) = per_point(ensemble.scale);
    let listed = |Contribution { path, stats, points }| {
        let (amount, action) = (words::money(points.abs() as f64 * size), usize::from(points > 0));
        let value = format!("{amount} {unit} towards {}", action_name(&schema.actions[action]));
        let leaf = LeafText { value, action: Some(action), money: Vec::new() };
        Listed { conditions: path.phrases(schema, Detail::Short), stats, leaf }
    };
    contributions.into_iter().take(STRONGEST).map(listed).collect()
}

/// A rule, and how far the leaves that share it move the score from their trees' means.
struct Contribution {
    path: Path,
    stats: NodeStats,
    points: i64,
}

fn contributions(schema: &Schema, ensemble: &Ensemble) -> Vec<Contribution> {
    let mut by_rule = BTreeMap::new();
    for tree in &ensemble.trees {
        let root = &tree.nodes[0];
        for (at, path) in leaves(tree) {
            let phrases = path.phrases(schema, Detail::Full);
            let mut rule: Vec<String> = phrases.iter().map(ToString::to_string).collect();
            rule.sort_unstable();
            let stats = NodeStats::of(&tree.nodes[at], root, ensemble);
            let contribution =
                by_rule.entry(rule).or_insert(Contribution { path, stats, points: 0 });
            contribution.points += i64::from(tree.nodes[at].score) - i64::from(root.score);
        }
    }
    by_rule.into_values().filter(|contribution| contribution.points != 0).collect()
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
        let line = |rule: &Listed| format!("{}: {}", rule.conditions[0], rule.leaf.value);
        let lines: Vec<String> = strongest(&schema([""]), &ensemble).iter().map(line).collect();
        assert_eq!(lines.len(), 4);
        assert_eq!(
            lines[..2],
            ["x <= 1: 6.00 a row towards call", "x > 1 (or blank): 2.00 a row towards skip"]
        );
    }
}
