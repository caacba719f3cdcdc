//! Assigns rows to cross-validation folds, and summarises the folds' costs.

use super::config::Config;
use super::examples::Examples;
use crate::core::{Money, Tuned};

/// A fold for each position.
pub(super) struct Folds {
    fold_at: Vec<u8>,
    count: usize,
    /// What the constant action that is cheaper over all rows costs in each fold.
    baselines: Vec<f64>,
}

/// One fold's training and validation positions.
pub(super) struct Fold {
    pub training: Vec<u32>,
    pub validation: Vec<u32>,
}

impl Folds {
    /// The folds of a fit, unless it has nothing to tune or too few rows to divide.
    pub fn for_tuning(examples: &Examples, config: &Config, default: usize) -> Option<Self> {
        let assign =
            || Self::assign(examples, config.options.folds.unwrap_or(default), config.seed);
        config.tunes().then(assign).filter(|folds| folds.count > 1)
    }

    /// Keeps each group in one fold or, without groups, spreads each class evenly.
    /// There are fewer folds than wanted if there are fewer rows or groups.
    pub fn assign(examples: &Examples, wanted: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut units: Vec<u32> = match &examples.rows.groups {
            Some(groups) => (0..=groups.iter().copied().max().unwrap_or(0)).collect(),
            None => examples.positions(),
        };
        let count = wanted.min(units.len());
        random.shuffle(&mut units);
        let mut fold_of_unit = vec![0; units.len()];
        let by_class = examples.rows.groups.is_none();
        // The classes fill the folds from opposite ends, so that no fold of a tiny table is empty.
        let mut assigned = [0, 0];
        for unit in units {
            let class = usize::from(by_class && examples.savings[unit as usize] > 0.0);
            let turn = assigned[class] % count;
            fold_of_unit[unit as usize] = [turn, count - 1 - turn][class] as u8;
            assigned[class] += 1;
        }
        let unit_at = |at: u32| examples.rows.groups.as_ref().map_or(at, |it| it[examples.row(at)]);
        let positions = 0..examples.len() as u32;
        let fold_at: Vec<u8> = positions.map(|at| fold_of_unit[unit_at(at) as usize]).collect();

        let mut constant = [vec![0.0; count], vec![0.0; count]];
        for (position, &fold) in (0..).zip(&fold_at) {
            let [never, always] = examples.costs(position);
            constant[0][usize::from(fold)] += never;
            constant[1][usize::from(fold)] += always;
        }
        let [never, always] = constant;
        let baselines =
            if always.iter().sum::<f64>() < never.iter().sum() { always } else { never };
        Self { fold_at, count, baselines }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn baseline(&self) -> f64 {
        self.baselines.iter().sum()
    }

    pub fn fold(&self, index: usize) -> Fold {
        let (validation, training) = (0..self.fold_at.len() as u32)
            .partition(|&at| usize::from(self.fold_at[at as usize]) == index);
        Fold { training, validation }
    }

    /// The total cost and its standard error, given each fold's cost.
    pub fn tuned(&self, costs: &[f64]) -> Tuned {
        let money = Money { cost: costs.iter().sum(), baseline: self.baseline() };
        let folds = self.count as f64;
        let spread = money.savings().map_or(0.0, |_| {
            let ratio = money.cost / money.baseline;
            let residual = |(cost, baseline): (&f64, &f64)| {
                ((cost - ratio * baseline) / money.baseline).powi(2)
            };
            (costs.iter().zip(&self.baselines).map(residual).sum::<f64>() * folds / (folds - 1.0))
                .sqrt()
        });
        Tuned { money, spread, folds: self.count as u32 }
    }
}
