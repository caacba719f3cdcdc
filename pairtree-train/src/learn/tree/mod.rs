//! Learns one tree, and tunes its criterion and stopping rules by cross-validation.

mod context;
mod grid;
mod grow;
mod prune;
mod unpruned;
mod values;

pub(super) use context::TreeContext;
pub(super) use grid::ParamGrid;
pub(super) use grow::GrowParams;
use prune::{SplitSavings, best_prunings};
pub(super) use unpruned::{StopRule, UnprunedTree};
pub(super) use values::node_values;

use super::config::Config;
use super::folds::Fold;
use super::tuning::{self, CandidateSetting};
use super::{Fitted, logit, prices};
use crate::Result;
use crate::core::{Ensemble, Scale, Training};

const FOLDS: usize = 10;

/// Log-odds in a step of a per-row tree's score.
const LOG_ODDS_UNIT: f32 = 1.0 / 2048.0;

/// An unpruned tree, with what is needed to prune and encode it.
struct Pruner<'a> {
    grown: UnprunedTree,
    values: Vec<f64>,
    /// What its splits save on the training rows; `None` where that is slow to find and not needed.
    savings: Option<SplitSavings>,
    context: &'a TreeContext<'a>,
}

pub(super) fn learn(context: &TreeContext) -> Result<Fitted> {
    let TreeContext { config, examples, progress, .. } = context;
    let cost_penalties =
        if prices::any_priced(examples.rows) { &prices::COST_PENALTIES[..] } else { &[0.0] };
    let candidates = Vec::from_iter(config.criteria.iter().flat_map(|&criterion| {
        let rules = context.grid(criterion);
        let setting =
            move |&cost_penalty| CandidateSetting { criterion, cost_penalty, rules: rules.clone() };
        cost_penalties.iter().map(setting)
    }));
    let cell_costs = |setting: &CandidateSetting, fold: Fold| {
        let params = context.params(setting, setting.rules.loosest());
        let pruner = Pruner::grow(context, params, fold.training)?;
        let savings = SplitSavings::of(&pruner.grown, &pruner.values, examples, fold.validation);
        Ok(setting.rules.cells().map(|stop| savings.cost(&pruner.splits(stop))).collect())
    };
    let (setting, stop, training) =
        tuning::choose(context, &candidates, FOLDS, examples.len(), cell_costs)?;

    let mut params = context.params(setting, stop);
    if training.tuned.is_none() && config.options.max_depth.is_none() {
        // A single tree on a small table can afford any depth.
        params.max_depth = params.max_depth.max((1 << 26) / examples.len());
    }
    progress.begin("Growing", Some(examples.len() as u64));
    let pruner = Pruner::grow(context, params, examples.positions())?;
    let splits = pruner.splits(stop);
    let ensemble = pruner.encode(&splits);

    let mut notices = Vec::new();
    let is_deepest = pruner.grown.learned(&splits).any(|it| it.depth + 1 >= params.max_depth);
    if is_deepest && config.options.max_depth.is_none() {
        let limit = params.max_depth;
        notices.push(format!("the tree stopped at the default limit of {limit} splits on a path; --max-depth sets another"));
    }
    let training = Training { splits: pruner.grown.learned(&splits).count() as u64, ..training };
    Ok(Fitted { ensemble, training, notices })
}

impl<'a> Pruner<'a> {
    fn grow(context: &'a TreeContext, params: GrowParams, positions: Vec<u32>) -> Result<Self> {
        let TreeContext { config, examples, .. } = context;
        let priced = prices::any_priced(examples.rows);
        let is_limited = config.options.max_bytes.or(config.options.max_leaves).is_some();
        let may_prune = priced || is_limited || config.options.min_saving.is_some();
        let own_rows = (may_prune && (priced || config.is_per_row())).then(|| positions.clone());
        let grown = context.grow(params, positions)?;
        let values = node_values(&grown, examples, config);
        let savings = match own_rows {
            Some(positions) => Some(SplitSavings::of(&grown, &values, examples, positions)),
            None => (!config.is_per_row()).then(|| SplitSavings::from_totals(&grown, &values)),
        };
        Ok(Self { grown, values, savings, context })
    }

    /// The splits that the rules allow, that pay for their tests, and that fit in the blob.
    fn splits(&self, stop: StopRule) -> Vec<usize> {
        let mut splits = self.grown.splits(|_, split| stop.allows(split.meets));
        let Some(savings) = &self.savings else { return splits };
        let penalty = stop.saving * self.context.examples.regret(&self.grown.nodes[0].stats);
        if penalty > 0.0 || prices::any_priced(self.context.examples.rows) {
            splits = savings.profitable(&self.grown, &splits, penalty);
        }
        let config = self.context.config;
        // No split of a lone tree takes fewer than 8 bytes.
        let limits = [
            config.options.max_bytes.map(|bytes| bytes / 8),
            config.options.max_leaves.map(|leaves| leaves - 1),
        ];
        let Some(most) = limits.into_iter().flatten().min() else { return splits };
        let most = most.min(splits.len());
        let fits = |splits: &[usize]| config.fits(&self.encode(splits));
        if most == splits.len() && fits(&splits) {
            return splits;
        }
        let best = best_prunings(&self.grown, splits, savings, most);
        best(super::largest_that(most, |budget| fits(&best(budget))))
    }

    fn encode(&self, splits: &[usize]) -> Ensemble {
        let nodes = splits.iter().flat_map(|&at| self.grown.children(at)).chain([0]);
        let scale = lone_scale(nodes.map(|at| self.values[at]), self.context.config);
        let tree = self.grown.prune_to(splits, |at| lone_score(self.values[at], scale));
        Ensemble { trees: vec![tree], bias: 0, scale }
    }
}

/// The scale of a lone tree whose nodes have these values: the probability of label 1, what action
/// 1 saves on a row or, with more than two actions, the action.
pub(super) fn lone_scale(values: impl Iterator<Item = f64>, config: &Config) -> Scale {
    if config.is_per_row() {
        return Scale::Probability { unit: LOG_ODDS_UNIT };
    } else if config.schema.actions.len() > 2 {
        return Scale::Action;
    }
    let largest = values.map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    Scale::Gain { unit: largest / f64::from(i16::MAX) }
}

/// A node's value as a score on that scale.
pub(super) fn lone_score(value: f64, scale: Scale) -> i32 {
    match scale {
        Scale::Probability { unit } => ((logit(value) / f64::from(unit)).round() as i16).into(),
        // Rounding away from zero keeps each leaf's action.
        Scale::Gain { unit } if value != 0.0 => {
            ((value.abs() / unit).ceil().clamp(1.0, i16::MAX.into()) * value.signum()) as i32
        }
        _ => value as i32,
    }
}
