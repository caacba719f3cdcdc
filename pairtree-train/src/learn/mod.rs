//! Learns trees from rows.
//!
//! Every learner shares the binning, the partitioning and the tree type. There are two split
//! finders: `pair` for pair gains, and `additive` for all that a plain histogram serves.

mod additive;
mod bins;
mod boost;
mod booster;
mod campaign;
mod candidate;
mod config;
mod constrained;
mod cut_off;
mod examples;
mod finder;
mod folds;
mod forest;
mod importance;
mod levels;
mod monotone;
mod optimal;
mod options;
mod pair;
mod partition;
mod policy;
mod prices;
mod scorecard;
mod stats;
mod sum;
mod teacher;
#[cfg(test)]
mod tests;
mod tree;
mod tuning;
mod validator;
mod weights;

pub(crate) use constrained::fit as fit_with_policy;
pub(crate) use importance::importance;
pub use options::{Criterion, LearnOptions, Learner, Search, Splits, Teacher};
pub(crate) use scorecard::Scaling;

use rayon::prelude::*;

use crate::core::{
    Ensemble, Node, Progress, Rows, Scale, Schema, Totals, Training, Tree, Tuned, logit,
};
use crate::{Error, Result};
use config::Config;
use tree::TreeContext;
use weights::Weighting;

/// Folds for an ensemble, each of which costs far more than a tree's.
const ENSEMBLE_FOLDS: usize = 5;

const NO_SPLITS: &str = "the model has no splits";

/// What a learner found.
pub(crate) struct Fitted {
    pub ensemble: Ensemble,
    pub training: Training,
    pub notices: Vec<String>,
}

pub(crate) fn fit(
    schema: &Schema,
    rows: &Rows,
    options: &LearnOptions,
    progress: &dyn Progress,
) -> Result<Fitted> {
    match &rows.trial {
        Some(trial) => campaign::fit(schema, rows, trial, options, progress),
        None => fit_costs(schema, rows, options, progress),
    }
}

fn fit_costs(
    schema: &Schema,
    rows: &Rows,
    options: &LearnOptions,
    progress: &dyn Progress,
) -> Result<Fitted> {
    let mut config =
        Config { is_priced: prices::any_priced(rows), ..Config::new(options, schema)? };
    refuse_if_nothing_fits(&config)?;
    let is_one_group = |groups: &Vec<u32>| rows.len > 1 && groups.iter().all(|&group| group == 0);
    if config.tunes() && rows.groups.as_ref().is_some_and(is_one_group) {
        return Err(Error::data(
            "every training row has the same --group value, so no group can be held out for cross-validation; group by a column with more values, or leave --group out",
        ));
    }
    let copies = match config.tunes() {
        true => weights::split_counts(rows),
        false => weights::as_copies(rows, &config),
    };
    if config.tunes() && copies.is_none() {
        config.weighting = Weighting::Sampling;
    }
    let mut fitted = learn(copies.as_ref().unwrap_or(rows), &config, progress)?;
    // What has a teacher has passed a test of its own, which one large row cannot sway.
    let is_tested = options.learner == Some(Learner::Boost) || config.is_policy_tree();
    let is_useless =
        |tuned: Tuned| !is_tested && tuned.money.saved() < 0.0 || has_one_action(&fitted.ensemble);
    if fitted.training.tuned.is_some_and(is_useless) && fitted.ensemble.split_count() > 0 {
        let options = &LearnOptions { max_depth: Some(0), ..options.clone() };
        let config = Config { weighting: config.weighting, ..Config::new(options, schema)? };
        fitted = learn(copies.as_ref().unwrap_or(rows), &config, progress)?;
        fitted.notices.clear();
    }
    if fitted.ensemble.split_count() == 0 {
        let reason = why_no_splits(&fitted, rows, &config);
        fitted.notices.push(format!("{NO_SPLITS}, because {reason}"));
    }
    fitted.training.learner = options.learner.unwrap_or_default().to_string();
    fitted.training.rows = rows.len as u64;
    if fitted.ensemble.scale == Scale::Action {
        fitted.training.node_costs = fitted.ensemble.trees[0].node_costs(rows);
    }
    Ok(fitted)
}

fn learn(rows: &Rows, config: &Config, progress: &dyn Progress) -> Result<Fitted> {
    progress.begin("Binning", None);
    match config.options.learner.unwrap_or_default() {
        Learner::Tree if config.is_policy_tree() => policy::learn(rows, config, progress),
        Learner::Tree => tree::learn(&TreeContext::new(rows, config, progress)?),
        Learner::Scorecard => scorecard::learn(rows, config, progress),
        Learner::Forest => {
            let context = TreeContext::new(rows, config, progress)?;
            prices::choose_features(rows, |allowed| forest::learn(&context, allowed))
        }
        Learner::Boost => {
            let inputs = booster::Inputs::new(rows, config);
            prices::choose_features(rows, |allowed| boost::learn(&inputs, allowed, progress))
        }
    }
}

/// Whether the model is a fixed tree whose leaves all take the same action.
fn has_one_action(Ensemble { trees, scale, .. }: &Ensemble) -> bool {
    let ([tree], Scale::Gain { .. }) = (&trees[..], scale) else { return false };
    let acts = || tree.nodes.iter().filter(|node| node.split.is_none()).map(|leaf| leaf.score > 0);
    acts().min() == acts().max()
}

fn why_no_splits(fitted: &Fitted, rows: &Rows, config: &Config) -> String {
    let is_never_worse = |action: usize| {
        rows.costs.iter().all(|costs| {
            costs
                .iter()
                .all(|other| costs[action].iter().zip(other).all(|(own, other)| own <= other))
        })
    };
    if rows.len == 1 {
        "there is only one row".into()
    } else if let Some(action) =
        (0..config.schema.actions.len()).find(|&action| is_never_worse(action))
    {
        let name = &config.schema.actions[action];
        format!(
            "action `{name}` never costs more than the other: check that both classes occur and both mistakes have a cost"
        )
    } else if config.options.max_depth == Some(0) {
        "--max-depth is 0".into()
    } else if rows.features.is_empty() {
        "no column is a feature".into()
    } else {
        let cause = match fitted.training.tuned {
            Some(_) => "none could be shown to save money on the rows held out in cross-validation",
            None if config.is_policy_tree() => "none saves money",
            None => "none met the stopping rules",
        };
        let limit = config.options.max_bytes.map_or("", |_| " within --max-bytes");
        format!("{cause}{limit}")
    }
}

fn refuse_if_nothing_fits(config: &Config) -> Result<()> {
    let has_two_actions = config.schema.actions.len() == 2;
    let score = if has_two_actions { i16::MAX.into() } else { 0 };
    let leaf = Tree { nodes: vec![Node { split: None, score, totals: Totals::default() }] };
    let scale = if config.is_per_row() {
        Scale::Probability { unit: 1.0 }
    } else if has_two_actions {
        Scale::Gain { unit: 1.0 }
    } else {
        Scale::Action
    };
    let smallest = config.blob_size(&Ensemble { trees: vec![leaf], bias: 0, scale });
    match config.options.max_bytes {
        Some(limit) if limit < smallest => Err(Error::usage(format!(
            "no model fits in {limit} bytes: the smallest, with no splits, takes {smallest}; raise --max-bytes"
        ))),
        _ => Ok(()),
    }
}

/// Runs `jobs` jobs that each train on `rows` rows: in parallel, or on a large table in turn, since
/// each then keeps every thread busy and needs much memory.
fn run_jobs<T: Send>(
    rows: usize,
    jobs: usize,
    work: impl Fn(usize) -> Result<T> + Sync + Send,
) -> Result<Vec<T>> {
    match rows <= 1 << 18 {
        true => (0..jobs).into_par_iter().with_max_len(1).map(work).collect(),
        false => (0..jobs).map(work).collect(),
    }
}

/// Binary search for the largest number up to `most` that `fits`. 0 must fit.
fn largest_that(most: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    let (mut fitting, mut failing) = (0, most + 1);
    while failing - fitting > 1 {
        let middle = fitting.midpoint(failing);
        *(if fits(middle) { &mut fitting } else { &mut failing }) = middle;
    }
    fitting
}

/// Keeps a random `share` of the features of positive weight, rounded up, and zeroes the rest.
fn sample_features(weights: &mut [f64], share: f64, random: &mut fastrand::Rng) {
    let mut left = weights.iter().filter(|&&weight| weight > 0.0).count();
    let mut wanted = (share * left as f64).ceil() as usize;
    for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
        match random.u32(..left as u32) < wanted as u32 {
            true => wanted -= 1,
            false => *weight = 0.0,
        }
        left -= 1;
    }
}
