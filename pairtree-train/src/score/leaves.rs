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
    /// Their share of all the rows; for a leaf, of those that no force rule decides.
    pub share: f64,
    /// The share of them that is positive.
    pub positive_rate: Option<f64>,
    /// What the rule's action saves on them over the best other action.
    pub saved: Option<f64>,
    /// The same for each of them that has an outcome.
    pub saved_a_row: Option<f64>,
}

/// A `--force` rule, on the rows that it decides.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ForceFigures {
    /// Its formula.
    pub condition: String,
    /// The action that it takes.
    pub action: String,
    /// Its figures on the rows measured.
    #[serde(flatten)]
    pub now: RuleRows,
}

pub(super) struct RuleMeter {
    /// For each node of each tree that is measured, the rows that no force rule decides.
    nodes: Vec<Vec<LeafSums>>,
    forced: Vec<LeafSums>,
}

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

impl LeafSums {
    fn add(&mut self, rows: &Rows, row: usize, decision: &Decision) {
        self.weight += decision.weight;
        decision.positive.inspect(|&it| self.positives.add(decision.weight, it));
        if decision.label.is_some() {
            self.known_weight += decision.weight;
            self.money.add(rows.weighted_costs(row), decision.action.into());
        }
    }

    /// `whole` is the weight of which these rows are a share.
    fn figures(&self, action: Option<usize>, whole: f64) -> RuleRows {
        let saved = saved(&self.money.constant, action);
        RuleRows {
            rows: self.weight,
            share: self.weight / whole.max(f64::MIN_POSITIVE),
            positive_rate: self.positives.value(),
            saved,
            saved_a_row: saved.map(|saved| saved / self.known_weight),
        }
    }
}

impl RuleMeter {
    pub(super) fn new(model: &Model) -> Self {
        let empty = |count| vec![LeafSums::default(); count];
        let nodes = measured(model).iter().map(|tree| empty(tree.nodes.len())).collect();
        Self { nodes, forced: empty(model.recipe().forced.len()) }
    }

    pub(super) fn add(&mut self, rows: &Rows, decisions: &[Decision], leaves: &[Vec<u32>]) {
        for (row, decision) in decisions.iter().enumerate() {
            if let Some(rule) = rows.forced_by(row) {
                self.forced[rule].add(rows, row, decision);
                continue;
            }
            for (sums, leaves) in self.nodes.iter_mut().zip(leaves) {
                sums[leaves[row] as usize].add(rows, row, decision);
            }
        }
    }

    /// `whole` is the weight of all the rows.
    pub(super) fn force_rules(&self, model: &Model, whole: f64) -> Vec<ForceFigures> {
        let rule = |((action, condition), sums): (&(String, String), &LeafSums)| {
            let index = model.schema().actions.iter().position(|name| name == action);
            ForceFigures {
                condition: condition.clone(),
                action: action.clone(),
                now: sums.figures(index, whole),
            }
        };
        model.recipe().forced.iter().zip(&self.forced).map(rule).collect()
    }

    pub(super) fn finish(&self, model: &Model) -> Vec<RuleFigures> {
        let (schema, recipe) = (model.schema(), model.recipe());
        let decides = self.nodes.len() == 1 && schema.decide == Decide::Fixed;
        let mut rules = Vec::new();
        for ((tree, sums), number) in measured(model).iter().zip(&self.nodes).zip(1..) {
            let whole: f64 = sums.iter().map(|sums| sums.weight).sum();
            let rule = |((at, path), leaf): ((usize, Path), u32)| {
                let (sums, then) = (&sums[at], &tree.nodes[at].totals);
                let action = decide::fixed_action(model, tree.nodes[at].score);
                let action = action.filter(|_| decides).map(usize::from);
                let phrases = path.phrases(schema, Detail::Short);
                let has_rate = recipe.label.is_some() && recipe.costs.is_some() && then.rows > 0.0;
                let costs_then =
                    model.training().node_costs.get(at).map_or(&then.cost[..], Vec::as_slice);
                let saved_then = saved(costs_then, action).filter(|_| recipe.costs.is_some());
                RuleFigures {
                    tree: number,
                    leaf,
                    conditions: phrases.iter().map(ToString::to_string).collect(),
                    action: action.map(|action| schema.actions[action].clone()),
                    now: sums.figures(action, whole),
                    positive_interval: sums.positives.interval(),
                    cost: (!sums.money.constant.is_empty()).then_some(sums.money.actions),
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
