//! What boosting aims at on each row, and what its scores then mean.

use crate::core::Scale;
use crate::learn::booster::{Inputs, Loss, Target};
use crate::learn::stats;
use crate::learn::teacher::{ExpectedCosts, money_unit};

/// A per-row model predicts the label. A fixed model of two actions predicts the cheaper one, with
/// rows weighted by their gaps. With more actions, or on a campaign, it predicts their savings.
#[derive(Clone)]
pub(super) struct Objective {
    pub loss: Loss,
    /// For each sum of trees, a target for each row.
    pub targets: Vec<Vec<Target>>,
    /// What a prediction of 1 means.
    pub scale: Scale,
}

impl Objective {
    /// The rows' own outcomes, with outliers capped.
    pub fn observed(inputs: &Inputs) -> Self {
        let (rows, unit) = (inputs.rows, money_unit(inputs.rows));
        if let Some(labels) = rows.labels.as_ref().filter(|_| inputs.config.is_per_row()) {
            let targets = weighted(inputs, labels.iter().map(|&label| (label.into(), 1.0)));
            return Self {
                loss: Loss::Logistic,
                targets: vec![targets],
                scale: Scale::Probability { unit: 1.0 },
            };
        }
        let costs = rows.costs.as_deref().unwrap_or_default();
        let saving = |own: &Vec<f64>| {
            let mut savings = Vec::from_iter(
                costs[0].iter().zip(own).map(|(first, own)| first / unit - own / unit),
            );
            stats::cap_outliers(&mut savings);
            Vec::from_iter(savings.into_iter().map(|saving| saving as f32))
        };
        let savings = Vec::from_iter(costs[1..].iter().map(saving));
        let ([savings], None) = (&savings[..], &rows.trial) else {
            return Self::of_savings(inputs, &savings);
        };
        let gaps = || (0..rows.len).map(|row| (f64::from(savings[row].abs()), inputs.weight(row)));
        // Each class counts one more row of the overall mean gap, so that neither mean is 0.
        let overall = stats::mean(gaps());
        let mean_gaps = [false, true].map(|class| {
            let own = gaps().zip(savings).filter(|(_, saving)| (**saving > 0.0) == class);
            (stats::mean(own.map(|(gap, _)| gap).chain([(overall, 1.0)])) * unit)
                .max(f64::MIN_POSITIVE)
        });
        let targets = weighted(inputs, savings.iter().map(|&it| ((it > 0.0).into(), it.abs())));
        Self {
            loss: Loss::Logistic,
            targets: vec![targets],
            scale: Scale::Odds { unit: 1.0, mean_gaps },
        }
    }

    /// The same targets as a teacher expects them, on synthetic rows too.
    pub fn taught(&self, inputs: &Inputs, teacher: &ExpectedCosts, fold: Option<usize>) -> Self {
        let actions = 1..inputs.config.schema.actions.len();
        let savings = || {
            Vec::from_iter(actions.clone().map(|at| teacher.mean(fold, |it| &it.savings[at - 1])))
        };
        let gaps = teacher.mean(fold, |it| &it.gaps);
        let targets = if inputs.config.is_per_row() {
            let log_odds = teacher.mean(fold, |it| &it.log_odds);
            weighted(inputs, log_odds.iter().map(|&it| (1.0 / (1.0 + libm::expf(-it)), 1.0)))
        } else if gaps.is_empty() {
            return Self::of_savings(inputs, &savings());
        } else {
            // The share of the expected gap that is in action 1's favour.
            let target = |(saving, gap): (&f32, f32)| {
                ((0.5 + 0.5 * saving / gap.max(f32::MIN_POSITIVE)).clamp(0.0, 1.0), gap)
            };
            weighted(inputs, savings()[0].iter().zip(gaps).map(target))
        };
        Self { targets: vec![targets], ..*self }
    }

    /// Given what each action after the first saves over the first.
    fn of_savings(inputs: &Inputs, savings: &[Vec<f32>]) -> Self {
        let (mut columns, actions) = (savings.to_vec(), savings.len() + 1);
        if actions > 2 {
            let mean = |row: usize| savings.iter().map(|it| it[row]).sum::<f32>() / actions as f32;
            let means = Vec::from_iter((0..savings[0].len()).map(mean));
            columns.insert(0, vec![0.0; means.len()]);
            columns
                .iter_mut()
                .for_each(|own| own.iter_mut().zip(&means).for_each(|(it, mean)| *it -= mean));
        }
        // The largest root mean square, so that every action's mean fits in a leaf.
        let square = |own: &Vec<f32>| {
            stats::mean(
                own.iter()
                    .zip(0..inputs.rows.len)
                    .map(|(&it, row)| (f64::from(it).powi(2), inputs.weight(row))),
            )
        };
        let size = columns.iter().map(square).fold(1e-60, f64::max).sqrt();
        let targets = |own: &Vec<f32>| {
            weighted(inputs, own.iter().map(|&it| ((f64::from(it) / size) as f32, 1.0)))
        };
        let unit = size * money_unit(inputs.rows);
        let scale = Scale::Gain { unit };
        Self { loss: Loss::Squared, targets: columns.iter().map(targets).collect(), scale }
    }

    pub fn name(&self) -> &'static str {
        if self.loss == Loss::Logistic { "log-loss" } else { "squared-error" }
    }

    /// Each row's label or, without one, which of two actions is the cheaper.
    pub fn classes(&self, inputs: &Inputs) -> Option<Vec<Target>> {
        match (&inputs.rows.labels, self.loss) {
            (Some(labels), _) => {
                Some(weighted(inputs, labels.iter().map(|&it| ((it == 1).into(), 1.0))))
            }
            (None, Loss::Logistic) => {
                Some(weighted(inputs, self.targets[0].iter().map(|it| (it.value, 1.0))))
            }
            (None, Loss::Squared) => None,
        }
    }
}

/// Each row's value and importance as a target. Importances are scaled to a mean of 1.
fn weighted(inputs: &Inputs, rows: impl Iterator<Item = (f32, f32)>) -> Vec<Target> {
    let mut targets = Vec::from_iter(rows.map(|(value, weight)| Target { value, weight }));
    let own = |row: usize| inputs.weight(inputs.original(row));
    let mean =
        stats::mean(targets.iter().enumerate().map(|(row, it)| (it.weight.into(), own(row))));
    for (row, Target { weight, .. }) in targets.iter_mut().enumerate() {
        *weight = (f64::from(*weight) / mean.max(f64::MIN_POSITIVE) * own(row)) as f32;
    }
    targets
}
