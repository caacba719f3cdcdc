//! The costs that a tree is fitted to, with a limit on what one row can count for.

use crate::core::{Rows, cheapest};
use crate::learn::stats::outlier_cap;
use crate::learn::teacher::ExpectedCosts;

/// What a tree aims at on each row of a table.
pub(super) struct Targets {
    /// For each action, its unweighted cost over that of the row's cheapest action.
    pub costs: Vec<Vec<f64>>,
    /// The probability of label 1, in a per-row model.
    pub probabilities: Option<Vec<f64>>,
}

impl Targets {
    fn new(mut costs: Vec<Vec<f64>>, probabilities: Option<Vec<f64>>) -> Self {
        for row in 0..costs[0].len() {
            let least = costs.iter().map(|costs| costs[row]).fold(f64::INFINITY, f64::min);
            costs.iter_mut().for_each(|costs| costs[row] -= least);
        }
        Self { costs, probabilities }
    }

    /// What the teacher that did not see `fold` expects, or else all of them.
    pub fn expected(rows: &Rows, teacher: &ExpectedCosts, fold: Option<usize>) -> Self {
        let probabilities = rows.stakes.as_ref().and_then(|_| teacher.probabilities(fold));
        Self::new(teacher.costs(fold), probabilities).capped()
    }

    /// The rows' own outcomes.
    pub fn observed(rows: &Rows) -> Self {
        let labels = rows.labels.as_ref().filter(|_| rows.stakes.is_some());
        let labels = labels.map(|labels| labels.iter().map(|&label| label.into()).collect());
        Self::new(rows.costs.clone().unwrap_or_default(), labels)
    }

    /// What a row's dearest action costs over its cheapest.
    #[inline]
    pub fn gap(&self, row: usize) -> f64 {
        self.costs.iter().map(|costs| costs[row]).fold(0.0, f64::max)
    }

    pub fn cheapest(&self, row: usize) -> usize {
        cheapest(self.costs.iter().map(|costs| costs[row]))
    }

    /// Scales down the costs of any row that would outweigh the others with its cheapest action.
    pub fn capped(mut self) -> Self {
        let mut gaps = vec![Vec::new(); self.costs.len()];
        for row in (0..self.costs[0].len()).filter(|&row| self.gap(row) > 0.0) {
            gaps[self.cheapest(row)].push(self.gap(row));
        }
        let caps = Vec::from_iter(gaps.iter().map(|gaps| outlier_cap(gaps)));
        for row in 0..self.costs[0].len() {
            let (gap, cap) = (self.gap(row), caps[self.cheapest(row)]);
            if gap > cap {
                self.costs.iter_mut().for_each(|costs| costs[row] *= cap / gap);
            }
        }
        self
    }

    pub fn pick(&self, rows: &[usize]) -> Self {
        let pick = |values: &Vec<f64>| rows.iter().map(|&row| values[row]).collect();
        Self {
            costs: self.costs.iter().map(pick).collect(),
            probabilities: self.probabilities.as_ref().map(pick),
        }
    }
}
