//! Measures an ensemble, as encoded, on validation rows.

use super::config::Config;
use super::examples::Examples;
use crate::Result;
use crate::core::{Blob, CostSums, Ensemble, Parts, Rows, Scale, Schema, sigmoid};

pub(super) struct Validator<'a> {
    schema: &'a Schema,
    rows: Rows,
}

impl<'a> Validator<'a> {
    pub fn new(config: &'a Config, examples: &Examples, positions: &[u32]) -> Self {
        Self::of_rows(config, examples.rows, positions.iter().map(|&at| examples.row(at)))
    }

    pub fn of_rows(config: &'a Config, all: &Rows, rows: impl Iterator<Item = usize>) -> Self {
        Self { schema: config.schema, rows: all.pick(&Vec::from_iter(rows)) }
    }

    /// What the decisions and the tests cost.
    pub fn cost(&self, ensemble: &Ensemble) -> Result<f64> {
        let Self { schema, rows } = self;
        let mut scores = vec![0; rows.len];
        Blob::encode(schema, ensemble, Parts::default())?
            .score_columns(&rows.columns(), &mut scores);
        let action = |row: usize| match (ensemble.scale, &rows.stakes) {
            (Scale::Probability { unit }, Some(stakes)) => {
                stakes.cheapest(row, sigmoid(f64::from(scores[row]) * f64::from(unit)))
            }
            _ => (scores[row] > 0).into(),
        };
        let mut sums = CostSums::of(rows, (0..rows.len).map(|row| (row, action(row))));
        let walk = |read: &mut dyn FnMut(usize) -> f32| {
            ensemble.trees.iter().for_each(|tree| _ = tree.leaf(&mut *read));
        };
        sums.tests = rows.test_costs(0..rows.len, walk).sum();
        Ok(sums.total())
    }
}
