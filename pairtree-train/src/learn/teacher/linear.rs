//! A teacher's smooth model: ridge regression on the numbers' ranks and on the levels.
//!
//! Each stage lowers the penalty and takes a few sweeps of coordinate descent from the last.

use super::model::{MemberRows, Staged};
use crate::core::logit;
use crate::learn::booster::{Column, Loss, Target};

/// What the penalty is divided by from stage to stage, and the sweeps in each.
const PENALTY_STEP: f64 = 3.0;
const SWEEPS: usize = 2;

/// The penalties of a rank's square and of an indicator, against that of a rank.
const SQUARE_PENALTY: f64 = 8.0;
const INDICATOR_PENALTY: f64 = 0.3;

/// What each bin of a column adds to a prediction.
type Effects = [f32; 256];

pub(super) struct LinearModel<'a> {
    columns: &'a [&'a Column],
    rows: &'a MemberRows,
    loss: Loss,
    /// For each column, its codes on the training rows, and its terms.
    fits: Vec<(Vec<u8>, Vec<Term>)>,
    /// For each training row.
    predictions: Vec<f32>,
    penalty: f64,
    /// The intercept and each column's effects, at each stage so far.
    stages: Vec<(f32, Vec<Effects>)>,
}

/// A function of one column, with its coefficient.
struct Term {
    /// Its value in each bin where that is not 0.
    values: Vec<(usize, f64)>,
    penalty: f64,
    coefficient: f64,
}

impl<'a> LinearModel<'a> {
    pub fn new(columns: &'a [&'a Column], rows: &'a MemberRows, loss: Loss) -> Self {
        let (intercept, hessian) = loss.constant(&rows.targets, 1.0);
        let size: f64 = rows.targets.iter().map(|target| f64::from(target.weight)).sum();
        // Effects are often far smaller than the noise of a regression.
        let first_penalty = if loss == Loss::Squared { 9.0 } else { 1.0 };
        let fit = |column: &&Column| {
            (rows.training.iter().map(|&row| column.codes[row as usize]).collect(), terms(column))
        };
        Self {
            columns,
            rows,
            loss,
            fits: columns.iter().map(fit).collect(),
            predictions: vec![intercept as f32; rows.training.len()],
            penalty: hessian * size * first_penalty,
            stages: vec![(intercept as f32, vec![[0.0; 256]; columns.len()])],
        }
    }

    pub fn predict(&self, stage: usize, rows: &[u32]) -> Vec<f32> {
        let (intercept, effects) = &self.stages[stage];
        let mut sums = vec![*intercept; rows.len()];
        for (column, effects) in self.columns.iter().zip(effects) {
            let effect = |row: u32| effects[usize::from(column.codes[row as usize])];
            sums.iter_mut().zip(rows).for_each(|(sum, &row)| *sum += effect(row));
        }
        sums
    }

    /// Each training row's gradient and hessian.
    fn derivatives(&self) -> Vec<[f32; 2]> {
        let rows = self.rows.targets.iter().zip(&self.predictions);
        let of = |(target, &prediction): (&Target, &f32)| {
            let (mean, variance) = match self.loss {
                Loss::Squared => (prediction, 1.0),
                Loss::Logistic => {
                    let probability = 1.0 / (1.0 + libm::expf(-prediction));
                    // The floor keeps a step from overshooting where the fit is nearly certain.
                    (probability, (probability * (1.0 - probability)).max(1e-3))
                }
            };
            [target.weight * (target.value - mean), target.weight * variance]
        };
        rows.map(of).collect()
    }
}

impl Staged for LinearModel<'_> {
    fn limits(&self) -> (usize, usize) {
        (2, 8)
    }

    fn advance(&mut self) {
        let (mut intercept, mut effects) = self.stages[self.stages.len() - 1].clone();
        for _ in 0..SWEEPS {
            let mut derivatives = self.derivatives();
            for ((codes, terms), effects) in self.fits.iter_mut().zip(&mut effects) {
                let mut sums = [[0.0; 2]; 256];
                for (&code, &[gradient, hessian]) in codes.iter().zip(&derivatives) {
                    let sum = &mut sums[usize::from(code)];
                    *sum = [sum[0] + f64::from(gradient), sum[1] + f64::from(hessian)];
                }
                let (shift, mut steps) = descend(terms, sums, self.penalty);
                intercept += shift;
                effects.iter_mut().zip(steps).for_each(|(effect, step)| *effect += step);
                steps.iter_mut().for_each(|step| *step += shift);
                let rows = codes.iter().zip(&mut derivatives).zip(&mut self.predictions);
                for ((&code, [gradient, hessian]), prediction) in rows {
                    *prediction += steps[usize::from(code)];
                    *gradient -= *hessian * steps[usize::from(code)];
                }
            }
        }
        self.penalty /= PENALTY_STEP;
        self.stages.push((intercept, effects));
    }

    fn validation(&self) -> Vec<f32> {
        self.predict(self.stages.len() - 1, &self.rows.validation)
    }
}

/// Takes a Newton step in each term of a column, given each bin's gradient and hessian. Returns the
/// change to the intercept, which moves with each term, and to each bin's effect.
fn descend(terms: &mut [Term], mut sums: [[f64; 2]; 256], penalty: f64) -> (f32, Effects) {
    let [mut all_gradient, all_hessian] =
        [0, 1].map(|at| sums.iter().map(|sum| sum[at]).sum::<f64>());
    let (all_hessian, mut steps) = (all_hessian.max(f64::MIN_POSITIVE), [0.0; 256]);
    for Term { values, penalty: own_penalty, coefficient } in terms {
        let (mut gradient, mut first, mut second) = (0.0, 0.0, 0.0);
        for &(bin, value) in &*values {
            gradient += value * sums[bin][0];
            (first, second) = (first + value * sums[bin][1], second + value * value * sums[bin][1]);
        }
        let (mean, penalty) = (first / all_hessian, penalty * *own_penalty);
        let step = (gradient - mean * all_gradient - penalty * *coefficient)
            / (second - mean * first + penalty);
        for &(bin, value) in &*values {
            sums[bin][0] -= step * value * sums[bin][1];
            steps[bin] += (step * value) as f32;
        }
        (*coefficient, all_gradient) = (*coefficient + step, all_gradient - step * first);
    }
    ((all_gradient / all_hessian) as f32, steps)
}

/// An indicator for each level or, for a number, one for the blanks, its rank and that squared.
fn terms(column: &Column) -> Vec<Term> {
    let term = |values, penalty| Term { values, penalty, coefficient: 0.0 };
    let indicator = |bin: usize| term(vec![(bin, 1.0)], INDICATOR_PENALTY);
    if column.nominal {
        return (0..column.bins.len()).map(indicator).collect();
    }
    let sizes = || column.bins[1..].iter().map(|bin| f64::from(bin.rows));
    let (total, mut below) = (sizes().sum::<f64>(), 0.0);
    // Close to a normal score, with a variance of about 1.
    let score = |size: f64| {
        below += size;
        logit((below - size / 2.0) / total) / 1.8
    };
    let scores = Vec::from_iter((1..).zip(sizes().map(score)));
    let squares = scores.iter().map(|&(bin, score)| (bin, score * score - 1.0)).collect();
    vec![indicator(0), term(scores, 1.0), term(squares, SQUARE_PENALTY)]
}
