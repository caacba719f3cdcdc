//! The one evaluator of money: what decisions cost, for any number of actions.

use super::{Rows, Totals};

/// A total cost beside that of a constant action.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Money {
    /// What the decisions cost, tests included.
    pub cost: f64,
    /// What the cheapest constant action costs.
    pub baseline: f64,
}

impl Money {
    /// The money saved against the baseline.
    pub fn saved(&self) -> f64 {
        self.baseline - self.cost
    }

    /// The money saved as a fraction of the baseline's size; `None` when the baseline is 0.
    pub fn savings(&self) -> Option<f64> {
        (self.baseline != 0.0).then(|| self.saved() / self.baseline.abs())
    }
}

/// Weighted sums of what some decisions cost, and of what each constant action would have cost.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CostSums {
    /// The cost of the actions taken.
    pub actions: f64,
    /// The cost of the features read.
    pub tests: f64,
    /// For each action, its cost if taken on every row. Empty until a row is added.
    pub constant: Vec<f64>,
}

impl CostSums {
    /// Sums decisions, each a row's index and the action taken on it. Tests are left at 0.
    pub fn of(rows: &Rows, decisions: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut sums = Self::default();
        decisions.into_iter().for_each(|(row, action)| sums.add(rows.weighted_costs(row), action));
        sums
    }

    /// Adds a row, given the weighted cost of each action on it and the action taken.
    #[inline]
    pub fn add(&mut self, costs: impl ExactSizeIterator<Item = f64>, action: usize) {
        if self.constant.len() < costs.len() {
            self.constant.resize(costs.len(), 0.0);
        }
        for (at, (sum, cost)) in self.constant.iter_mut().zip(costs).enumerate() {
            *sum += cost;
            self.actions += if at == action { cost } else { 0.0 };
        }
    }

    /// What the decisions cost, tests included.
    pub fn total(&self) -> f64 {
        self.actions + self.tests
    }

    /// The constant action that costs least.
    pub fn best_constant(&self) -> usize {
        cheapest(self.constant.iter().copied())
    }

    /// The total beside the cost of the best constant action.
    pub fn money(&self) -> Money {
        self.money_against(self.best_constant())
    }

    /// The total beside the cost of taking `action` on every row.
    pub fn money_against(&self, action: usize) -> Money {
        Money { cost: self.total(), baseline: self.constant.get(action).copied().unwrap_or(0.0) }
    }
}

/// The index of the lowest cost; of equals, the first.
#[inline]
pub fn cheapest(costs: impl IntoIterator<Item = f64>) -> usize {
    let lower = |best: (usize, f64), next: (usize, f64)| if next.1 < best.1 { next } else { best };
    costs.into_iter().enumerate().reduce(lower).map_or(0, |(action, _)| action)
}

impl Rows {
    /// What each action costs on a row, times the row's weight. Empty if the rows have no costs.
    #[inline]
    pub fn weighted_costs(&self, row: usize) -> impl ExactSizeIterator<Item = f64> + Clone {
        let weight = self.weight(row);
        self.costs.as_deref().unwrap_or_default().iter().map(move |costs| weight * costs[row])
    }

    /// The totals of one row. They hold the costs of the first two actions.
    pub fn totals(&self, row: usize) -> Totals {
        let (rows, mut costs) = (self.weight(row), self.weighted_costs(row));
        let cost = [0, 1].map(|_| costs.next().unwrap_or(0.0));
        let is_positive = self.labels.as_ref().map_or(cost[0] > cost[1], |labels| labels[row] == 1);
        Totals { rows, positives: rows * f64::from(is_positive), cost }
    }

    /// For each of the `picked` rows, the weighted price of the features that `decide` reads through
    /// the function that it is given. A feature is paid for once a row. Unpriced rows are not read.
    pub fn test_costs(
        &self,
        picked: impl IntoIterator<Item = usize>,
        mut decide: impl FnMut(&mut dyn FnMut(usize) -> f32),
    ) -> impl Iterator<Item = f64> {
        let mut last_paid = vec![usize::MAX; self.features.len()];
        picked.into_iter().enumerate().map(move |(turn, row)| {
            let Some(prices) = &self.prices else { return 0.0 };
            let mut paid = 0.0;
            decide(&mut |feature| {
                if std::mem::replace(&mut last_paid[feature], turn) != turn {
                    paid += prices[feature].on(row);
                }
                self.features[feature][row]
            });
            self.weight(row) * paid
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Price;

    #[test]
    fn three_actions_are_costed_by_weight_and_a_test_is_paid_once_a_row() {
        let rows = Rows {
            len: 2,
            features: vec![vec![1.0, 0.0], vec![0.0; 2]],
            costs: Some(vec![vec![9.0, 0.0], vec![0.0, 7.0], vec![2.0, 1.0]]),
            weights: Some(vec![1.0, 2.0]),
            prices: Some(vec![Price::Flat(0.25), Price::PerRow(vec![0.5, 8.0])]),
            ..Rows::default()
        };
        let mut sums = CostSums::of(&rows, [(0, 1), (1, 2)]);
        let second_if_first = |read: &mut dyn FnMut(usize) -> f32| {
            if read(0) + read(0) > 0.0 {
                read(1);
            }
        };
        sums.tests = rows.test_costs(0..2, second_if_first).sum();
        assert_eq!(sums, CostSums { actions: 2.0, tests: 1.25, constant: vec![9.0, 14.0, 4.0] });
        assert_eq!(sums.money(), Money { cost: 3.25, baseline: 4.0 });
        assert_eq!(sums.money_against(1).saved(), 10.75);
        assert_eq!(cheapest([3.0, 1.0, 1.0]), 1);
    }
}
