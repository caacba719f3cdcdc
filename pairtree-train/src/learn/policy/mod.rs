//! Learns a small tree, for any number of actions, from each row's expected costs.
//!
//! A teacher's costs hold little noise, so the tree can be optimised hard without chasing any. Real
//! outcomes then judge it: a tree that cannot be shown to beat the best constant action gives way
//! to that action.

mod encode;
mod exact;
mod grow;
mod levels;
mod prune;
mod refine;
mod sample;
mod search;
mod split;
mod subtree;
mod targets;
mod thresholds;
mod tuned;
mod validate;

use std::borrow::Cow;
use std::time::Instant;

use super::booster::Inputs;
use super::config::Config;
use super::folds::Folds;
use super::options::{Search, Teacher};
use super::teacher::ExpectedCosts;
use super::{ENSEMBLE_FOLDS, Fitted, prices};
use crate::core::{Progress, Rows, Training};
use crate::{Error, Result};
use sample::Sample;
use subtree::Subtree;

/// The most leaves, unless the options say.
pub(super) const MAX_LEAVES: usize = 16;

/// With fewer rows no teacher can be trained and no saving shown, so the tree is fitted to the
/// outcomes and kept if it saves anything in cross-validation.
const TINY: usize = 50;

/// The teacher, and the rows that it has priced: the real ones, and then any synthetic ones.
struct Taught<'a> {
    costs: ExpectedCosts<'a>,
    table: Cow<'a, Rows>,
}

pub(super) fn learn(rows: &Rows, config: &Config, progress: &dyn Progress) -> Result<Fitted> {
    let (started, options) = (Instant::now(), config.options);
    let is_optimal = options.search == Some(Search::Optimal);
    if is_optimal && prices::any_priced(rows) {
        return Err(Error::usage(
            "--test-costs applies only to --search greedy; choose that or leave it out",
        ));
    }
    let folds = Folds::of_rows(rows, options.folds.unwrap_or(ENSEMBLE_FOLDS), config.seed);
    let mut teacher = None;
    if options.teacher() == Teacher::Boost && rows.len >= TINY {
        let inputs = Inputs::new(rows, config);
        progress.begin("Teaching", Some(folds.count() as u64));
        let costs = ExpectedCosts::fit(&inputs, &folds, None, progress)?;
        teacher = Some(Taught { costs, table: inputs.table() });
    }
    match is_optimal {
        true => exact::learn(rows, config, teacher.as_ref().map(|it| &it.costs), started, progress),
        false => tuned::learn(rows, config, teacher.as_ref(), &folds, progress),
    }
}

/// The model, with its record completed.
fn finish(tree: &Subtree, all: &Sample, is_taught: bool, mut training: Training) -> Fitted {
    let (criterion, teacher) = match is_taught {
        true => ("expected-cost", Teacher::Boost),
        false => ("observed-cost", Teacher::None),
    };
    (training.criterion, training.splits) = (criterion.into(), tree.leaves() as u64 - 1);
    training.grids.iter_mut().for_each(|grid| grid.criterion = criterion.into());
    training.settings.insert(0, ("teacher".into(), teacher.to_string()));
    Fitted { ensemble: encode::encode(tree, all, &mut all.rows()), training, notices: Vec::new() }
}
