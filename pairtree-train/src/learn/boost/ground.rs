//! What every boosted fold and tree shares.

use super::booster::{Booster, Style};
use super::marks::Goal;
use super::tiles::Tiles;
use crate::Result;
use crate::core::{Progress, Rows};
use crate::learn::examples::Examples;
use crate::learn::plan::Plan;

const RATE: f64 = 0.1;

/// The damping and the least leaf of slow boosting, on a table of at least `FULL_SIZE` rows.
const DAMPING: f64 = 50.0;
const MIN_LEAF: f64 = 20.0;
const FULL_SIZE: f64 = 20_000.0;

pub(in crate::learn) struct Ground<'a> {
    pub(super) plan: &'a Plan<'a>,
    /// In row order, so a position is a row.
    pub(super) examples: Examples<'a>,
    pub(super) tiles: Tiles,
    /// The label or, for fixed decisions, the cheaper action weighted by the gap.
    pub(super) goals: Vec<Goal>,
    /// In money, for each class.
    pub(super) mean_gaps: [f64; 2],
    pub(super) progress: &'a dyn Progress,
    dispersion: f64,
}

impl<'a> Ground<'a> {
    pub fn new(rows: &'a Rows, plan: &'a Plan, progress: &'a dyn Progress) -> Result<Self> {
        let examples = Examples::new(rows, plan.weighting)?;
        let tiles = Tiles::new(rows, plan.schema);
        let gap = |at: u32| examples.weight(at) * examples.savings[at as usize].abs();
        let mean_gap =
            ((0..rows.len as u32).map(gap).sum::<f64>() / examples.size).max(f64::MIN_POSITIVE);
        let goal = |at: u32| match plan.is_per_row() {
            true => {
                Goal { chance: examples.is_positive(at).into(), weight: examples.weight(at) as f32 }
            }
            false => Goal {
                chance: (examples.savings[at as usize] > 0.0).into(),
                weight: (gap(at) / mean_gap) as f32,
            },
        };
        let goals: Vec<Goal> = (0..rows.len as u32).map(goal).collect();
        let (dispersion, mean_gaps) =
            (dispersion(&goals, &examples) * examples.inflation, mean_gaps(&examples, mean_gap));
        Ok(Self { plan, examples, tiles, goals, mean_gaps, progress, dispersion })
    }

    /// Boosts every row in the slow style.
    pub(super) fn slow_booster(&self, goals: &[Goal]) -> Booster<'_> {
        let sizes = self.examples.rows.weights.as_deref();
        Booster::new(self, &self.tiles, sizes, goals, self.slow_style())
    }

    /// Small, damped steps, for fitting the noisy goals themselves.
    pub(super) fn slow_style(&self) -> Style {
        let options = self.plan.options;
        let share = (self.examples.evidence() / FULL_SIZE).min(1.0);
        Style {
            rate: options.learning_rate.unwrap_or(RATE),
            damping: DAMPING * self.dispersion * share,
            min_leaf: options
                .min_leaf
                .map_or(MIN_LEAF * share.sqrt() * self.examples.inflation, |rows| rows as f64),
            novelty: 1.0,
            least_share: 0.0,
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

/// How many times noisier the slopes are than their curvature says, because gaps are uneven.
fn dispersion(goals: &[Goal], examples: &Examples) -> f64 {
    let (mut weights, mut squares) = ([0.5; 2], [0.5; 2]);
    for (at, goal) in (0..).zip(goals) {
        let (class, weight) = (usize::from(goal.chance > 0.5), f64::from(goal.weight));
        weights[class] += weight;
        squares[class] += weight * weight / examples.weight(at);
    }
    (squares[0] / weights[0] * weights[1] + squares[1] / weights[1] * weights[0])
        / (weights[0] + weights[1])
}
