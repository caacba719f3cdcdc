//! What every boosted fold and tree shares.

use super::booster::{BoostParams, Booster};
use super::gradients::Target;
use super::tiles::Tiles;
use crate::Result;
use crate::core::{Progress, Rows};
use crate::learn::config::Config;
use crate::learn::examples::Examples;

const LEARNING_RATE: f64 = 0.1;

/// The L2 penalty and the minimum leaf size of slow boosting, on a table of at least `FULL_SIZE` rows.
const L2: f64 = 50.0;
const MIN_LEAF: f64 = 20.0;
const FULL_SIZE: f64 = 20_000.0;

pub(in crate::learn) struct BoostContext<'a> {
    pub(super) config: &'a Config<'a>,
    /// In row order, so a position is a row.
    pub(super) examples: Examples<'a>,
    pub(super) tiles: Tiles,
    /// The label or, for fixed decisions, the cheaper action weighted by the gap.
    pub(super) targets: Vec<Target>,
    /// In money, for each class.
    pub(super) mean_gaps: [f64; 2],
    pub(super) progress: &'a dyn Progress,
    dispersion: f64,
}

impl<'a> BoostContext<'a> {
    pub fn new(rows: &'a Rows, config: &'a Config, progress: &'a dyn Progress) -> Result<Self> {
        let examples = Examples::new(rows, config.weighting)?;
        let tiles = Tiles::new(rows, config.schema);
        let gap = |at: u32| examples.weight(at) * examples.savings[at as usize].abs();
        let mean_gap =
            ((0..rows.len as u32).map(gap).sum::<f64>() / examples.size).max(f64::MIN_POSITIVE);
        let target = |at: u32| {
            let (class, weight) = match config.is_per_row() {
                true => (examples.is_positive(at), examples.weight(at)),
                false => (examples.savings[at as usize] > 0.0, gap(at) / mean_gap),
            };
            Target { probability: class.into(), weight: weight as f32 }
        };
        let targets: Vec<Target> = (0..rows.len as u32).map(target).collect();
        let dispersion = dispersion(&targets, &examples) * examples.weight_per_row;
        let mean_gaps = mean_gaps(&examples, mean_gap);
        Ok(Self { config, examples, tiles, targets, mean_gaps, progress, dispersion })
    }

    /// A booster of every row, with [`Self::slow_params`].
    pub(super) fn slow_booster(&self, targets: &[Target]) -> Booster<'_> {
        let weights = self.examples.rows.weights.as_deref();
        Booster::new(self, &self.tiles, weights, targets, self.slow_params())
    }

    /// Small, regularised steps, for fitting the noisy targets themselves.
    pub(super) fn slow_params(&self) -> BoostParams {
        let options = self.config.options;
        let share = (self.examples.effective_rows() / FULL_SIZE).min(1.0);
        BoostParams {
            learning_rate: options.learning_rate.unwrap_or(LEARNING_RATE),
            l2: L2 * self.dispersion * share,
            min_leaf: options
                .min_leaf
                .map_or(MIN_LEAF * share.sqrt() * self.examples.weight_per_row, |rows| rows as f64),
            new_threshold_weight: 1.0,
            min_gain_share: 0.0,
            dispersion: self.dispersion,
        }
    }
}

/// Each class counts one more row of the overall mean gap, so that neither mean is 0.
fn mean_gaps(examples: &Examples, overall: f64) -> [f64; 2] {
    let mut sums = [[1.0, overall]; 2];
    for (at, &saving) in (0..).zip(&examples.savings) {
        let [size, gaps] = &mut sums[usize::from(saving > 0.0)];
        (*size, *gaps) = (*size + examples.weight(at), *gaps + examples.weight(at) * saving.abs());
    }
    sums.map(|[size, gaps]| (gaps / size * examples.money_unit).max(f64::MIN_POSITIVE))
}

/// How many times noisier the gradients are than their hessian says, because gaps are uneven.
fn dispersion(targets: &[Target], examples: &Examples) -> f64 {
    let (mut weights, mut squares) = ([0.5; 2], [0.5; 2]);
    for (at, target) in (0..).zip(targets) {
        let (class, weight) = (usize::from(target.probability > 0.5), f64::from(target.weight));
        weights[class] += weight;
        squares[class] += weight * weight / examples.weight(at);
    }
    (squares[0] / weights[0] * weights[1] + squares[1] / weights[1] * weights[0])
        / (weights[0] + weights[1])
}
