//! Learns a scorecard: a few binned features, with whole points for each bin.
//!
//! It is an additive logistic model. Each feature is binned and fitted given all the others, so
//! that no bin repeats what another feature says. Each then becomes one small tree.

mod backfit;
mod binning;
mod columns;
mod scaling;
mod targets;
#[cfg(test)]
mod tests;
mod trees;

pub(crate) use scaling::Scaling;

use rayon::prelude::*;

use super::config::Config;
use super::examples::Examples;
use super::folds::Folds;
use super::validator::Validator;
use super::{ENSEMBLE_FOLDS, Fitted, prices, run_jobs};
use crate::core::{Ensemble, Progress, Rows, Training};
use crate::{Error, Result};
use backfit::Limits;
use columns::Column;
use targets::Targets;

const CHARACTERISTICS: usize = 15;
const BINS: usize = 8;

/// The share of the baseline that weighting by stakes must save, to be worth the loss of true odds.
const WORTH_WEIGHTING: f64 = 0.01;

struct Context<'a> {
    config: &'a Config<'a>,
    rows: &'a Rows,
    examples: Examples<'a>,
    columns: Vec<Column>,
    progress: &'a dyn Progress,
}

pub(super) fn learn(rows: &Rows, config: &Config, progress: &dyn Progress) -> Result<Fitted> {
    if config.schema.actions.len() > 2 && !config.is_per_row() {
        return Err(Error::usage(
            "a scorecard chooses among more than two actions by the odds of a label; give --label, \
             --cost-if-negative and --cost-if-positive, and --decide per-row",
        ));
    }
    let features = rows.features.par_iter().zip(&config.schema.features);
    let columns = features.map(|(values, feature)| Column::new(values, &feature.kind)).collect();
    // With further actions only the label is fitted, so their costs are needed only to validate.
    let outcomes = Rows {
        len: rows.len,
        labels: rows.labels.clone(),
        costs: rows.costs.as_ref().map(|costs| costs[..2].to_vec()),
        weights: rows.weights.clone(),
        ..Rows::default()
    };
    let examples = Examples::new(&outcomes, config.weighting)?;
    let context = Context { config, rows, examples, columns, progress };
    let candidates = Targets::candidates(&context.examples, config);
    let (options, has_choices) = (config.options, candidates.len() > 1 || rows.prices.is_some());
    let folds = Some(Folds::of_rows(rows, options.folds.unwrap_or(ENSEMBLE_FOLDS), config.seed))
        .filter(|folds| folds.count() > 1 && (has_choices || !options.moves_cut_off()));
    let mut fitted = prices::choose_features(rows, |allowed| {
        context.best_of(&candidates, folds.as_ref(), allowed)
    })?;
    // What is saved at a cut-off that will be moved must not decide whether the points are kept.
    fitted.training.tuned.take_if(|_| options.moves_cut_off());
    Ok(fitted)
}

impl Context<'_> {
    fn best_of(
        &self,
        candidates: &[Targets],
        folds: Option<&Folds>,
        allowed: &[f64],
    ) -> Result<Fitted> {
        let (mut training, mut chosen) = (Training::default(), &candidates[0]);
        for (targets, folds) in candidates.iter().zip(folds.iter().cycle()) {
            let tuned = folds.tuned(&self.cross_validate(targets, folds, allowed)?);
            let margin = WORTH_WEIGHTING * tuned.money.baseline.abs();
            if training.tuned.is_none_or(|best| tuned.money.cost + margin < best.money.cost) {
                (training.tuned, chosen) = (Some(tuned), targets);
            }
        }
        let ensemble = self.fit(chosen, &self.examples.positions(), allowed)?;
        training.criterion = chosen.criterion.into();
        training.splits = ensemble.split_count() as u64;
        training.settings = Scaling::of(self.config.options).settings();
        Ok(Fitted { ensemble, training, notices: Vec::new() })
    }

    /// The cost on each fold of a scorecard that was binned and fitted without it.
    fn cross_validate(
        &self,
        targets: &Targets,
        folds: &Folds,
        allowed: &[f64],
    ) -> Result<Vec<f64>> {
        self.progress.begin("Cross-validating", Some(folds.count() as u64));
        run_jobs(self.examples.len(), folds.count(), |index| {
            let fold = folds.fold(index);
            let ensemble = self.fit(targets, &fold.training, allowed)?;
            self.progress.advance(1);
            let held_out = fold.validation.iter().map(|&row| row as usize);
            Validator::of_rows(self.config, self.rows, held_out).cost(&ensemble)
        })
    }

    /// Fits fewer and fewer characteristics, until the blob is small enough.
    fn fit(&self, targets: &Targets, rows: &[u32], allowed: &[f64]) -> Result<Ensemble> {
        let options = self.config.options;
        let size = self.examples.size_of(rows);
        let per_row = self.examples.weight_per_row;
        let usual_min = (size / 200.0).max(10.0 * per_row).min(size / 10.0);
        let mut limits = Limits {
            characteristics: match options.max_depth {
                Some(0) => 0,
                _ => options.characteristics.unwrap_or(CHARACTERISTICS),
            },
            bins: options.bins.unwrap_or(BINS),
            min_size: options.min_leaf.map_or(usual_min, |rows| rows as f64),
        };
        let mut features = Vec::from_iter((0..allowed.len()).filter(|&at| allowed[at] > 0.0));
        loop {
            let fit = backfit::fit(self, targets, rows, &features, limits)?;
            let ensemble = trees::ensemble(self, targets, rows, &fit)?;
            if ensemble.split_count() == 0 || self.config.fits(&ensemble) {
                return Ok(ensemble);
            }
            features = ensemble.used_features();
            let without = trees::least_worth_its_bytes(self.config, &ensemble, &fit);
            features.retain(|&feature| feature != without);
            limits.characteristics = limits.characteristics.min(features.len());
        }
    }
}
