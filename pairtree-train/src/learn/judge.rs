//! Measures an ensemble, as encoded, on rows that it did not learn from.

use super::examples::Examples;
use super::plan::Plan;
use super::{prices, sigmoid};
use crate::Result;
use crate::core::{Blob, Ensemble, Parts, Scale};

pub(super) struct Judge<'a> {
    plan: &'a Plan<'a>,
    examples: &'a Examples<'a>,
    pub positions: Vec<u32>,
    columns: Vec<Vec<f32>>,
}

impl<'a> Judge<'a> {
    pub fn new(plan: &'a Plan<'a>, examples: &'a Examples<'a>, positions: Vec<u32>) -> Self {
        let column =
            |feature: usize| positions.iter().copied().map(examples.values(feature)).collect();
        let columns = (0..examples.rows.features.len()).map(column).collect();
        Self { plan, examples, positions, columns }
    }

    pub fn scores(&self, ensemble: &Ensemble) -> Result<Vec<i32>> {
        let columns: Vec<&[f32]> = self.columns.iter().map(Vec::as_slice).collect();
        let mut scores = vec![0; self.positions.len()];
        Blob::encode(self.plan.schema, ensemble, Parts::default())?
            .score_columns(&columns, &mut scores);
        Ok(scores)
    }

    /// What the mistakes and the tests cost.
    pub fn cost(&self, ensemble: &Ensemble) -> Result<f64> {
        let value = |score: i32| match ensemble.scale {
            Scale::Probability { unit } => sigmoid(f64::from(score) * f64::from(unit)),
            _ => score.into(),
        };
        let examples = self.examples;
        let cost = |(&at, score): (&u32, i32)| {
            examples.costs(at)[usize::from(examples.acts(at, value(score)))]
        };
        let mistakes: f64 = self.positions.iter().zip(self.scores(ensemble)?).map(cost).sum();
        let priced = prices::any_priced(examples.rows);
        Ok(mistakes
            + if priced { prices::bill(examples, &ensemble.trees, &self.positions) } else { 0.0 })
    }
}
