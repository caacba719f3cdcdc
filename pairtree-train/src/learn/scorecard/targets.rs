//! What a scorecard's odds are the odds of.

use crate::learn::config::Config;
use crate::learn::examples::Examples;
use crate::learn::weights::Weighting;

/// Each row's class and weight.
pub(super) struct Targets {
    pub criterion: &'static str,
    pub classes: Vec<bool>,
    /// They sum to the effective sample size, so that a gain reads as a chi-squared.
    pub weights: Vec<f32>,
    /// What the wrong action costs on a mean row of each class; `None` if each row's costs decide.
    pub mean_gaps: Option<[f64; 2]>,
}

impl Targets {
    /// At least one, the plainest first. A fixed scorecard has one cut-off, so where the stakes
    /// vary it may save more if each row counts by its own.
    pub fn candidates(examples: &Examples, config: &Config) -> Vec<Self> {
        let rows = || 0..examples.len() as u32;
        let labels = Vec::from_iter(rows().map(|at| examples.is_positive(at)));
        let new = |criterion, classes, factor: &dyn Fn(u32) -> f64, mean_gaps| Self {
            criterion,
            classes,
            weights: weights(examples, config.weighting, factor),
            mean_gaps,
        };
        if config.is_per_row() {
            return vec![new("log-loss", labels, &|_| 1.0, None)];
        }
        let in_money = |gaps: [f64; 2]| Some(gaps.map(|gap| gap * examples.money_unit));
        let mut candidates = Vec::new();
        let by_label = mean_gaps(examples, &labels);
        if by_label.iter().all(|&gap| gap > 0.0) {
            candidates.push(new("log-loss", labels, &|_| 1.0, in_money(by_label)));
        }
        let cheaper = Vec::from_iter(examples.savings.iter().map(|&saving| saving > 0.0));
        let gaps = mean_gaps(examples, &cheaper).map(|gap| if gap > 0.0 { gap } else { 1.0 });
        let stake = |at: u32| {
            let saving = examples.savings[at as usize];
            saving.abs() / gaps[usize::from(saving > 0.0)]
        };
        if candidates.is_empty() || rows().any(|at| (stake(at) - 1.0).abs() > 1e-6) {
            candidates.push(new("stake-weighted-log-loss", cheaper, &stake, in_money(gaps)));
        }
        candidates
    }
}

/// What each class's own action saves on its mean row; NaN for a class with no rows.
fn mean_gaps(examples: &Examples, classes: &[bool]) -> [f64; 2] {
    let mut sums = [[0.0; 2]; 2];
    for ((at, &class), saving) in (0..).zip(classes).zip(&examples.savings) {
        let [size, saved] = &mut sums[usize::from(class)];
        *size += examples.weight(at);
        *saved += examples.weight(at) * if class { *saving } else { -saving };
    }
    sums.map(|[size, saved]| saved / size)
}

fn weights(examples: &Examples, weighting: Weighting, factor: &dyn Fn(u32) -> f64) -> Vec<f32> {
    let rows = || 0..examples.len() as u32;
    let weight = |at: u32| examples.weight(at) * factor(at);
    let observations = |at| if weighting == Weighting::Counts { examples.weight(at) } else { 1.0 };
    let squares: f64 = rows().map(|at| weight(at) * weight(at) / observations(at)).sum();
    let scale = rows().map(weight).sum::<f64>() / squares.max(f64::MIN_POSITIVE);
    rows().map(|at| (weight(at) * scale) as f32).collect()
}
