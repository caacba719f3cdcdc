//! Fits an additive logistic model by Newton steps on one feature at a time.

use super::Context;
use super::binning::{self, Binning, Sums};
use super::targets::Targets;
use crate::Result;

/// For each sweep over the features, the share of its step that each takes, and how many may stay
/// in, as a multiple of the limit. Short first steps let related features share what they say.
const SWEEPS: [(f64, f64); 10] = [
    (0.3, f64::INFINITY),
    (0.3, 8.0),
    (0.5, 3.0),
    (0.5, 2.0),
    (0.7, 1.4),
    (0.7, 1.2),
    (1.0, 1.0),
    (1.0, 1.0),
    (1.0, 1.0),
    (1.0, 1.0),
];

/// Keeps the odds and their inverse finite.
const MOST_ODDS: f32 = 1e30;

#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    pub characteristics: usize,
    /// At least 2.
    pub bins: usize,
    /// The least weight in a bin, but for that of the blanks.
    pub min_size: f64,
}

/// A feature in the model.
pub(super) struct Term {
    pub feature: usize,
    pub binning: Binning,
}

/// Some rows, with the odds that the model so far gives each.
pub(super) struct Odds<'a> {
    rows: &'a [u32],
    /// Each row's odds, weight and class.
    states: Vec<[f32; 3]>,
}

/// The terms, the strongest first.
pub(super) fn fit(
    context: &Context,
    targets: &Targets,
    rows: &[u32],
    features: &[usize],
    limits: Limits,
) -> Result<Vec<Term>> {
    if limits.characteristics == 0 {
        return Ok(Vec::new());
    }
    let mut odds = Odds::new(targets, rows);
    odds.fit_intercept();
    let start = |&feature: &usize| {
        let column = &context.columns[feature];
        let mut sizes = vec![0.0; column.bins];
        rows.iter().for_each(|&row| {
            sizes[column.codes[row as usize] as usize] += context.examples.weight(row)
        });
        (Term { feature, binning: Binning { values: vec![0.0; column.bins], gain: 0.0 } }, sizes)
    };
    let mut terms = Vec::from_iter(features.iter().map(start));
    for (sweep, (step, allowance)) in SWEEPS.into_iter().enumerate() {
        let most = (limits.characteristics as f64 * allowance) as usize;
        if sweep > 0 {
            terms.sort_by(|a, b| b.0.binning.gain.total_cmp(&a.0.binning.gain));
        }
        for (Term { feature, binning }, _) in terms.split_off(most.min(terms.len())) {
            odds.add(&context.columns[feature].codes, binning.values.iter().map(|value| -value));
        }
        for (term, sizes) in &mut terms {
            context.progress.check()?;
            refit(context, term, sizes, &mut odds, step, limits);
        }
    }
    terms.retain(|(term, _)| term.binning.gain > 0.0);
    terms.sort_by(|a, b| b.0.binning.gain.total_cmp(&a.0.binning.gain));
    Ok(terms.into_iter().map(|(term, _)| term).collect())
}

/// Bins a feature again given all the others, and moves the intercept with it.
fn refit(
    context: &Context,
    term: &mut Term,
    sizes: &[f64],
    odds: &mut Odds,
    step: f64,
    limits: Limits,
) {
    let (column, old) = (&context.columns[term.feature], &mut term.binning);
    let derivatives = odds.derivatives(&column.codes, column.bins);
    let sums = |(([gradient, hessian], value), &size): (([f64; 2], &f64), &f64)| Sums {
        response: gradient + hessian * value,
        hessian,
        present: hessian * value,
        size,
    };
    let mut fine = Vec::from_iter(derivatives.into_iter().zip(&old.values).zip(sizes).map(sums));
    let all = Sums::total(&fine);
    let mean = (all.response / all.hessian.max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0);
    for bin in &mut fine {
        (bin.response, bin.present) =
            (bin.response - mean * bin.hessian, bin.present - mean * bin.hessian);
    }
    let new = match column.edges {
        Some(_) => binning::of_numbers(&fine, context.config.directions[term.feature], limits),
        None => binning::of_levels(&fine, limits),
    };
    let mut new = new.unwrap_or_else(|| Binning { values: vec![0.0; column.bins], gain: 0.0 });
    if new.gain == 0.0 && old.values.iter().all(|&value| value == 0.0) {
        return;
    }
    // Written so that a whole step leaves equal values exactly equal.
    new.values
        .iter_mut()
        .zip(&old.values)
        .for_each(|(new, old)| *new = step * *new + (1.0 - step) * old);
    odds.add(
        &column.codes,
        new.values.iter().zip(&old.values).map(|(new, old)| new - old + step * mean),
    );
    *old = new;
}

impl<'a> Odds<'a> {
    /// Even odds on every row.
    pub fn new(targets: &Targets, rows: &'a [u32]) -> Self {
        let state =
            |&row: &u32| [1.0, targets.weights[row as usize], targets.classes[row as usize].into()];
        Self { rows, states: rows.iter().map(state).collect() }
    }

    /// Adds to each row the log-odds of its fine bin.
    pub fn add(&mut self, codes: &[u32], log_odds: impl Iterator<Item = f64>) {
        let factors = Vec::from_iter(log_odds.map(|value| libm::exp(value) as f32));
        for ([odds, ..], &row) in self.states.iter_mut().zip(self.rows) {
            *odds =
                (*odds * factors[codes[row as usize] as usize]).clamp(1.0 / MOST_ODDS, MOST_ODDS);
        }
    }

    /// Adds the log-odds that make the expected weight of class 1 the real one, and returns them.
    /// Half a row of each class keeps them finite.
    pub fn fit_intercept(&mut self) -> f64 {
        let mut total = 0.0;
        for _ in 0..30 {
            let prior = 1.0 / (1.0 + libm::exp(-total));
            let start = [0.5 - prior, prior * (1.0 - prior)];
            let add = |sums: [f64; 2], state| {
                let [gradient, hessian] = derivatives(state);
                [sums[0] + gradient, sums[1] + hessian]
            };
            let [gradient, hessian] = self.states.iter().fold(start, add);
            let step = (gradient / hessian).clamp(-2.0, 2.0);
            let factor = libm::exp(step) as f32;
            self.states.iter_mut().for_each(|[odds, ..]| *odds *= factor);
            total += step;
            if step.abs() < 1e-2 {
                break;
            }
        }
        total
    }

    /// The gradient and hessian of the log-likelihood in each fine bin.
    fn derivatives(&self, codes: &[u32], bins: usize) -> Vec<[f64; 2]> {
        let mut sums = vec![[0.0; 2]; bins];
        for (state, &row) in self.states.iter().zip(self.rows) {
            let ([gradient, hessian], bin) =
                (derivatives(state), &mut sums[codes[row as usize] as usize]);
            *bin = [bin[0] + gradient, bin[1] + hessian];
        }
        sums
    }
}

#[inline]
fn derivatives(&[odds, weight, class]: &[f32; 3]) -> [f64; 2] {
    let against = 1.0 / (1.0 + odds);
    let probability = (odds * against).min(1.0);
    [(weight * (class - probability)).into(), (weight * probability * against).into()]
}
