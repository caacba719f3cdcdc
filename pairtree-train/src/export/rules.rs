//! A model's rules, each with its training rows, what it decides and what that is worth.

use std::collections::BTreeMap;

use crate::core::{Ensemble, Node, Scale, Schema, Tree, sigmoid, words};
use crate::model::rules::{Detail, Path, Phrase, leaves, printable};

/// How many of an ensemble's rules are listed.
const STRONGEST: usize = 15;

/// What a leaf gives the rows that reach it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum LeafValue {
    /// They get the action of this index.
    Action(usize),
    /// They have this probability of label 1, and their own costs pick the action.
    Probability(f64),
    /// Their score gains these points, in a sum of trees.
    Points(i32),
}

impl LeafValue {
    pub(crate) fn of(leaf: &Node, ensemble: &Ensemble) -> Self {
        match ensemble.scale {
            _ if ensemble.trees.len() > 1 => Self::Points(leaf.score),
            Scale::Votes { .. } => Self::Points(leaf.score),
            Scale::Action => Self::Action(leaf.score as usize),
            Scale::Gain { .. } | Scale::Odds { .. } => Self::Action(usize::from(leaf.score > 0)),
            Scale::Probability { unit } => {
                Self::Probability(sigmoid(f64::from(leaf.score) * f64::from(unit)))
            }
        }
    }
}

/// A leaf's value in words, with its money.
#[derive(Debug, Clone)]
pub(crate) struct LeafText {
    pub value: String,
    /// The action that it takes or favours.
    pub action: Option<usize>,
    /// A short line or two, where the leaf has money.
    pub money: Vec<String>,
}

impl LeafText {
    pub(crate) fn of(leaf: &Node, stats: &NodeStats, schema: &Schema, ensemble: &Ensemble) -> Self {
        let name = |action: usize| action_name(&schema.actions[action]);
        let (value, action) = match LeafValue::of(leaf, ensemble) {
            LeafValue::Action(action) => (name(action), Some(action)),
            LeafValue::Probability(p) => (format!("probability {}", words::percent(p)), None),
            LeafValue::Points(points) => (format!("{points:+} points"), Some((points > 0).into())),
        };
        let money = match (stats.cost, action) {
            (None, _) => Vec::new(),
            (Some(cost), Some(action)) => {
                let saved = words::money(cost[1 - action] - cost[action]);
                let costs = format!("costs {}", words::money(cost[action]));
                vec![costs, format!("saves {saved} over {}", name(1 - action))]
            }
            (Some(cost), None) => {
                (0..2).map(|at| format!("{} costs {}", name(at), words::money(cost[at]))).collect()
            }
        };
        Self { value, action, money }
    }

    /// The money that matters most: what an action saves, or else what each would cost.
    pub(crate) fn main_money(&self) -> &[String] {
        self.money.get(usize::from(self.action.is_some())..).unwrap_or_default()
    }
}

/// What one point of a score is worth, and in what.
pub(crate) fn per_point(scale: Scale) -> (f64, &'static str) {
    match scale {
        Scale::Gain { unit } | Scale::Votes { unit } => (unit, "a row"),
        Scale::Odds { unit, .. } => (unit, "log-odds"),
        Scale::Probability { unit } => (unit.into(), "log-odds"),
        Scale::Action => (1.0, "points"),
    }
}

/// An action's name, after the word "action" where it would otherwise read as a figure.
pub(crate) fn action_name(name: &str) -> String {
    let name = printable(name);
    if name.parse::<f64>().is_ok() { format!("action {name}") } else { name.into_owned() }
}

/// The training rows at a node, as every view reports them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct NodeStats {
    /// Their number, by weight.
    pub rows: f64,
    /// Their share of all the rows.
    pub share: f64,
    /// The share of them that is positive, where there are two classes.
    pub positive: Option<f64>,
    /// What each action would cost on them, where one tree decides between two actions.
    pub cost: Option<[f64; 2]>,
}

impl NodeStats {
    pub(crate) fn of(node: &Node, root: &Node, ensemble: &Ensemble) -> Self {
        let totals = node.totals;
        let of_rows = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let two_way = ensemble.scale != Scale::Action;
        Self {
            rows: totals.rows,
            share: of_rows(totals.rows, root.totals.rows),
            positive: two_way.then(|| of_rows(totals.positives, totals.rows)),
            cost: (two_way && ensemble.trees.len() == 1).then_some(totals.cost),
        }
    }

    /// `1,203 rows (3.2%)`.
    pub(crate) fn size(&self) -> String {
        format!("{} ({})", words::rows(self.rows), words::percent(self.share))
    }
}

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

/// The rules that move the score most, by rows times points. Leaves that share a rule add up how
/// far each lies from its tree's mean.
fn strongest(schema: &Schema, ensemble: &Ensemble) -> Vec<Listed> {
    let mut by_rule = BTreeMap::new();
    for tree in &ensemble.trees {
        let root = &tree.nodes[0];
        for (at, path) in leaves(tree) {
            let phrases = path.phrases(schema, Detail::Full);
            let mut rule: Vec<String> = phrases.iter().map(ToString::to_string).collect();
            rule.sort_unstable();
            let stats = NodeStats::of(&tree.nodes[at], root, ensemble);
            let (_, _, points) = by_rule.entry(rule).or_insert((path, stats, 0.0));
            *points += f64::from(tree.nodes[at].score) - f64::from(root.score);
        }
    }
    let mut rules = Vec::from_iter(by_rule.into_values().filter(|(_, _, points)| *points != 0.0));
    let strength = |(_, stats, points): &(Path, NodeStats, f64)| stats.share * points.abs();
    rules.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let (size, unit) = per_point(ensemble.scale);
    let listed = |(path, stats, points): (Path, NodeStats, f64)| {
        let (amount, action) = (words::money(points.abs() * size), usize::from(points > 0.0));
        let value = format!("{amount} {unit} towards {}", action_name(&schema.actions[action]));
        let leaf = LeafText { value, action: Some(action), money: Vec::new() };
        Listed { conditions: path.phrases(schema, Detail::Short), stats, leaf }
    };
    rules.into_iter().take(STRONGEST).map(listed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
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
