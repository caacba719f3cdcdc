//! Each rule of a tree or a scorecard on the rows measured, beside the training rows.

use serde::Serialize;

use super::decide;
use super::interval::{Interval, Rate};
use super::totals::Decision;
use crate::Model;
use crate::core::{CostSums, Decide, Rows, Tree};
use crate::model::rules::{Detail, Path, leaves};

/// One rule, as `show` numbers and words it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RuleFigures {
    /// Its tree, from 1.
    pub tree: u32,
    /// Its leaf in that tree, from 1.
    pub leaf: u32,
    /// What a row must meet.
    pub conditions: Vec<String>,
    /// The action, where the leaf alone decides it.
    pub action: Option<String>,
    /// Its figures on the rows measured.
    #[serde(flatten)]
    pub now: RuleRows,
    /// The 95% interval of the positive rate on those rows.
    pub positive_interval: Option<Interval>,
    /// What the decisions cost on those rows.
    pub cost: Option<f64>,
    /// Its figures on the training rows.
    pub training: RuleRows,
}

/// The rows that meet a rule.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RuleRows {
    /// Their weight.
    pub rows: f64,
    /// Their share of all the rows.
    pub share: f64,
    /// The share of them that is positive.
    pub positive_rate: Option<f64>,
    /// What the rule's action saves on them over the best other action.
    pub saved: Option<f64>,
    /// The same for each of them that has an outcome.
    pub saved_a_row: Option<f64>,
}

/// Sums for each node of each tree that is measured.
pub(super) struct RuleMeter(Vec<Vec<LeafSums>>);

#[derive(Default, Clone)]
struct LeafSums {
    weight: f64,
    known_weight: f64,
    positives: Rate,
    money: CostSums,
}

/// The trees whose leaves are rules that people read one by one.
fn measured(model: &Model) -> &[Tree] {
    let trees = &model.ensemble().trees;
    if trees.len() == 1 || model.training().learner == "scorecard" { trees } else { &[] }
}

/// For each tree that is measured, the node that each row ends in.
pub(super) fn of_rows(model: &Model, rows: &Rows) -> Vec<Vec<u32>> {
    let leaf = |tree: &Tree, row: usize| tree.leaf(|at| rows.features[at][row]) as u32;
    measured(model).iter().map(|tree| (0..rows.len).map(|row| leaf(tree, row)).collect()).collect()
}

impl RuleMeter {
    pub(super) fn new(model: &Model) -> Self {
        Self(measured(model).iter().map(|it| vec![LeafSums::default(); it.nodes.len()]).collect())
    }

    pub(super) fn add(&mut self, rows: &Rows, decisions: &[Decision], leaves: &[Vec<u32>]) {
        for (sums, leaves) in self.0.iter_mut().zip(leaves) {
            for (row, (decision, &leaf)) in decisions.iter().zip(leaves).enumerate() {
                if rows.forced_by(row).is_some() {
                    continue;
                }
                let sums = &mut sums[leaf as usize];
                sums.weight += decision.weight;
                decision.positive.inspect(|&it| sums.positives.add(decision.weight, it));
                if decision.label.is_some() {
                    sums.known_weight += decision.weight;
                    sums.money.add(rows.weighted_costs(row), decision.action.into());
                }
            }
        }
    }

    pub(super) fn finish(&self, model: &Model) -> Vec<RuleFigures> {
        let (schema, recipe) = (model.schema(), model.recipe());
        let decides = self.0.len() == 1 && schema.decide == Decide::Fixed;
        let mut rules = Vec::new();
        for ((tree, sums), number) in measured(model).iter().zip(&self.0).zip(1..) {
            let whole: f64 = sums.iter().map(|sums| sums.weight).sum();
            let rule = |((at, path), leaf): ((usize, Path), u32)| {
                let (LeafSums { weight, known_weight, positives, money }, then) =
                    (&sums[at], &tree.nodes[at].totals);
                let action = decide::fixed_action(model, tree.nodes[at].score);
                let action = action.filter(|_| decides).map(usize::from);
                let phrases = path.phrases(schema, Detail::Short);
                let has_rate = recipe.label.is_some() && recipe.costs.is_some() && then.rows > 0.0;
                let saved_then = saved(&then.cost, action).filter(|_| recipe.costs.is_some());
                let saved = saved(&money.constant, action);
                RuleFigures {
                    tree: number,
                    leaf,
                    conditions: phrases.iter().map(ToString::to_string).collect(),
                    action: action.map(|action| schema.actions[action].clone()),
                    now: RuleRows {
                        rows: *weight,
                        share: weight / whole,
                        positive_rate: positives.value(),
                        saved,
                        saved_a_row: saved.map(|saved| saved / known_weight),
                    },
                    positive_interval: positives.interval(),
                    cost: (!money.constant.is_empty()).then_some(money.actions),
                    training: RuleRows {
                        rows: then.rows,
                        share: then.rows / tree.nodes[0].totals.rows.max(f64::MIN_POSITIVE),
                        positive_rate: has_rate.then(|| then.positives / then.rows),
                        saved: saved_then,
                        saved_a_row: saved_then
                            .filter(|_| then.rows > 0.0)
                            .map(|it| it / then.rows),
                    },
                }
            };
            rules.extend(leaves(tree).zip(1..).map(rule));
        }
        rules
    }
}

/// What `action` saves over the cheapest other, given the cost of each.
fn saved(costs: &[f64], action: Option<usize>) -> Option<f64> {
    let others = costs.iter().enumerate().filter(|(at, _)| Some(*at) != action);
    Some(others.map(|(_, &cost)| cost).reduce(f64::min)? - costs.get(action?)?)
}
