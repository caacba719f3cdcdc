//! Learns trees from rows.
//!
//! Every learner shares the binning, the partitioning and the tree type. There are two split
//! finders: `pair` for pair gains, and `additive` for all that a plain histogram serves.

mod additive;
mod bins;
mod boost;
mod booster;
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
mod options;
mod pair;
mod partition;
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
pub use options::{Criterion, LearnOptions, Learner, Splits};
pub(crate) use scorecard::Scaling;

use rayon::prelude::*;

use crate::core::{Ensemble, Node, Progress, Rows, Scale, Schema, Totals, Training, Tree, logit};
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
    let mut config =
        Config { is_priced: prices::any_priced(rows), ..Config::new(options, schema)? };
    refuse_if_nothing_fits(&config)?;
    let copies = config.tunes().then(|| weights::split_counts(rows)).flatten();
    if config.tunes() && copies.is_none() {
        config.weighting = Weighting::Sampling;
    }
    let mut fitted = learn(copies.as_ref().unwrap_or(rows), &config, progress)?;
    // Boosting has passed a test of its own, which one large row cannot sway.
    let lost_money = options.learner != Some(Learner::Boost)
        && fitted.training.tuned.is_some_and(|tuned| tuned.money.saved() < 0.0);
    if lost_money && fitted.ensemble.split_count() > 0 {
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
    Ok(fitted)
}

fn learn(rows: &Rows, config: &Config, progress: &dyn Progress) -> Result<Fitted> {
    progress.begin("Binning", None);
    match config.options.learner.unwrap_or_default() {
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

fn why_no_splits(fitted: &Fitted, rows: &Rows, config: &Config) -> String {
    let is_never_worse = |action: usize| {
        rows.costs.iter().all(|costs| {
            costs[action].iter().zip(&costs[1 - action]).all(|(own, other)| own <= other)
        })
    };
    if rows.len == 1 {
        "there is only one row".into()
    } else if let Some(action) = (0..2).find(|&action| is_never_worse(action)) {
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
            Some(_) => "none saved money on the rows held out in cross-validation",
            None => "none met the stopping rules",
        };
        let limit = config.options.max_bytes.map_or("", |_| " within --max-bytes");
        format!("{cause}{limit}")
    }
}

fn refuse_if_nothing_fits(config: &Config) -> Result<()> {
    let leaf = Tree {
        nodes: vec![Node { split: None, score: i16::MAX.into(), totals: Totals::default() }],
    };
    let scale = if config.is_per_row() {
        Scale::Probability { unit: 1.0 }
    } else {
        Scale::Gain { unit: 1.0 }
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
