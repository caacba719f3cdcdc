//! A model's rules, each with its training rows, what it decides and what that is worth.

use std::collections::BTreeMap;

use crate::Model;
use crate::core::{Ensemble, Node, Scale, Schema, Tree, cheapest, sigmoid, words};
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
            LeafValue::Points(points) => (
                format!("{points:+} points"),
                (schema.actions.len() == 2).then(|| (points > 0).into()),
            ),
        };
        let money = match (&stats.cost, action) {
            (None, _) => Vec::new(),
            (Some(cost), Some(action)) if stats.is_campaign => {
                let (arm, verb) = if action > 0 {
                    (action, "gains".into())
                } else {
                    (runner_up(cost, 0), format!("{} would gain", name(runner_up(cost, 0))))
                };
                vec![format!("{verb} {} over {}", words::money(cost[0] - cost[arm]), name(0))]
            }
            (Some(cost), Some(action)) => {
                let other = runner_up(cost, action);
                let saved = words::money(cost[other] - cost[action]);
                let costs = format!("costs {}", words::money(cost[action]));
                vec![costs, format!("saves {saved} over {}", name(other))]
            }
            (Some(cost), None) => {
                (0..2).map(|at| format!("{} costs {}", name(at), words::money(cost[at]))).collect()
            }
        };
        Self { value, action, money }
    }

    /// The money that matters most: what an action saves, or else what each would cost.
    pub(crate) fn main_money(&self) -> &[String] {
        &self.money[usize::from(self.action.is_some() && self.money.len() > 1)..]
    }
}

/// The cheapest action but for one.
fn runner_up(costs: &[f64], action: usize) -> usize {
    cheapest(
        costs.iter().enumerate().map(|(at, &cost)| if at == action { f64::INFINITY } else { cost }),
    )
}

/// What a lower score favours, and what a higher one does.
pub(crate) fn directions(schema: &Schema) -> [String; 2] {
    match &schema.actions[..] {
        [first, second] => [action_name(first), action_name(second)],
        _ => ["a negative label", "a positive label"].map(String::from),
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
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct NodeStats {
    /// Their number, by weight.
    pub rows: f64,
    /// Their share of all the rows.
    pub share: f64,
    /// The share of them that is positive, where there are two classes.
    pub positive: Option<f64>,
    /// What each action would cost on them, where one tree decides.
    pub cost: Option<Vec<f64>>,
    /// Whether those costs are minus the gains over a campaign's control.
    pub is_campaign: bool,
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
            cost: (two_way && ensemble.trees.len() == 1).then(|| totals.cost.into()),
            is_campaign: false,
        }
    }

    /// The same, with what else a model knows of a node in one of its trees.
    pub(crate) fn in_model(model: &Model, tree: &Tree, at: usize) -> Self {
        let plain = Self::of(&tree.nodes[at], &tree.nodes[0], model.ensemble());
        let (is_campaign, has_two) =
            (model.recipe().campaign().is_some(), model.schema().actions.len() == 2);
        let has_classes = model.recipe().label.is_some() || has_two && !is_campaign;
        let cost = if has_two { plain.cost } else { model.training().node_costs.get(at).cloned() };
        Self { positive: plain.positive.filter(|_| has_classes), cost, is_campaign, ..plain }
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
pub(crate) fn of_leaves(model: &Model, tree: &Tree, detail: Detail) -> Vec<Listed> {
    let (schema, ensemble) = (model.schema(), model.ensemble());
    let listed = |(at, path): (usize, Path)| {
        let stats = NodeStats::in_model(model, tree, at);
        let leaf = LeafText::of(&tree.nodes[at], &stats, schema, ensemble);
        Listed { conditions: path.phrases(schema, detail), stats, leaf }
    };
    leaves(tree).map(listed).collect()
}

/// A lone tree's leaves, or an ensemble's strongest rules.
pub(crate) fn main_rules(model: &Model) -> Vec<Listed> {
    if let [tree] = &model.ensemble().trees[..] {
        return of_leaves(model, tree, Detail::Short);
    }
    let mut rules = strongest(model.schema(), model.ensemble());
    if NodeStats::in_model(model, &model.ensemble().trees[0], 0).positive.is_none() {
        rules.iter_mut().for_each(|rule| rule.stats.positive = None);
    }
    rules
}

/// The rules that move the score most, by rows times points. Leaves that share a rule add up how
/// far each lies from its tree's mean.
fn strongest(schema: &Schema, ensemble: &Ensemble) -> Vec<Listed> {
    let mut by_rule = BTreeMap::new();
    let owners =
        (0..schema.actions.len()).cycle().map(|action| ensemble.picks_action().then_some(action));
    for (tree, owner) in ensemble.trees.iter().zip(owners) {
        let root = &tree.nodes[0];
        for (at, path) in leaves(tree) {
            let phrases = path.phrases(schema, Detail::Full);
            let mut rule: Vec<String> = phrases.iter().map(ToString::to_string).collect();
            rule.sort_unstable();
            let stats = NodeStats::of(&tree.nodes[at], root, ensemble);
            let (_, _, points, _) =
                by_rule.entry((rule, owner)).or_insert((path, stats, 0.0, owner));
            *points += f64::from(tree.nodes[at].score) - f64::from(root.score);
        }
    }
    let mut rules =
        Vec::from_iter(by_rule.into_values().filter(|(_, _, points, _)| *points != 0.0));
    let strength = |(_, stats, points, _): &(Path, NodeStats, f64, _)| stats.share * points.abs();
    rules.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let (size, unit) = per_point(ensemble.scale);
    let listed = |(path, stats, points, owner): (Path, NodeStats, f64, Option<usize>)| {
        let (amount, side) = (words::money(points.abs() * size), usize::from(points > 0.0));
        let value = match owner {
            Some(action) => format!(
                "{amount} {unit} {} {}",
                ["against", "towards"][side],
                action_name(&schema.actions[action])
            ),
            None => format!("{amount} {unit} towards {}", directions(schema)[side]),
        };
        let action =
            if schema.actions.len() == 2 { Some(side) } else { owner.filter(|_| side == 1) };
        let leaf = LeafText { value, action, money: Vec::new() };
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
