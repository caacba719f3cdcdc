//! The cheapest fractions of tests that meet every constraint: the cover's linear relaxation.
//!
//! The simplex method runs on the dual, which charges constraints as much as the tests' prices can
//! bear. Every step of it is therefore a proven bound, and a constraint is needed only when it enters.
//! A general solver would cost longer setting up each of these small programs than this takes to
//! solve it.

use super::Bound;
use super::conflicts::{Conflicts, shortfalls};

/// Amounts of tests are near 1 whatever the prices, so one absolute tolerance serves.
const TOLERANCE: f64 = 1e-10;
const LEAST_PIVOT: f64 = 1e-7;

pub(super) fn cheapest(mut conflicts: Conflicts<'_>) -> Bound {
    let mut basis = Basis::new(&conflicts.prices);
    let mut constraints: Vec<Vec<usize>> = Vec::new();
    let mut known_size = 0;
    loop {
        let slack = basis.amounts.iter().enumerate().map(|(test, &amount)| (-amount, test));
        let unmet = constraints.iter().map(|constraint| 1.0 - basis.meets(constraint)).zip(0..);
        conflicts.budget.spend(known_size + basis.amounts.len() * (basis.changed.len() + 4));
        let stepped = if let Some((gain, test)) = most_gainful(slack) {
            basis.enter(&[test], gain)
        } else if let Some((gain, constraint)) = most_gainful(unmet) {
            basis.enter(&constraints[constraint], gain)
        } else {
            let found = unmet_constraints(&mut conflicts, &basis);
            if found.is_empty() {
                return Bound { value: basis.value, complete: true };
            }
            known_size += found.iter().map(Vec::len).sum::<usize>();
            constraints.extend(found);
            continue;
        };
        if !stepped || conflicts.budget.is_spent() {
            return Bound { value: basis.value, complete: false };
        }
    }
}

fn most_gainful(gains: impl Iterator<Item = (f64, usize)>) -> Option<(f64, usize)> {
    gains.filter(|(gain, _)| *gain > TOLERANCE).max_by(|a, b| a.0.total_cmp(&b.0))
}

/// Some constraints that the amounts do not meet; none only if they meet all.
fn unmet_constraints(conflicts: &mut Conflicts<'_>, basis: &Basis) -> Vec<Vec<usize>> {
    // Stricter than the test for entering, so that rounding cannot bring a constraint back for ever.
    let enough = 1.0 - 2.0 * TOLERANCE;
    let amounts = &basis.amounts;
    let mut order: Vec<usize> = (0..amounts.len()).collect();
    order.sort_by(|&a, &b| amounts[b].total_cmp(&amounts[a]));
    let (whole, rest) = order.split_at(order.partition_point(|&test| amounts[test] >= enough));
    if !conflicts.remain_after(whole.iter().copied()) {
        return Vec::new();
    }
    // Avoiding the tests that are bought most is quick, and usually finds one.
    let guess: Vec<usize> = conflicts.constraint(rest).collect();
    if basis.meets(&guess) < enough {
        return vec![guess];
    }
    conflicts.remain_after(whole.iter().copied());
    let parts = rest.iter().map(|&test| (test, amounts[test])).filter(|part| part.1 != 0.0);
    let mut short = shortfalls(conflicts, &parts.collect::<Vec<_>>(), enough);
    short.sort_by(|a, b| a.0.total_cmp(&b.0));
    short.truncate(amounts.len());
    short.iter().map(|&(_, conflict)| conflicts.constraint_of(conflict).collect()).collect()
}

/// A basis of the dual program, which has a row for each test.
struct Basis {
    /// The sum of the charges.
    value: f64,
    /// The shadow price of each row: how much of that test the cover buys.
    amounts: Vec<f64>,
    /// The value of each row's basic variable.
    levels: Vec<f64>,
    /// The same under slightly disturbed prices. It breaks ties, so that steps cannot cycle.
    perturbed: Vec<f64>,
    /// The columns of the basis's inverse. One that is still the identity's is empty.
    inverse: Vec<Vec<f64>>,
    /// The columns that are not empty.
    changed: Vec<usize>,
}

impl Basis {
    fn new(prices: &[f64]) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        Self {
            value: 0.0,
            amounts: vec![0.0; prices.len()],
            levels: prices.to_vec(),
            perturbed: prices.iter().map(|_| 1.0 + random.f64()).collect(),
            inverse: vec![Vec::new(); prices.len()],
            changed: Vec::new(),
        }
    }

    fn meets(&self, constraint: &[usize]) -> f64 {
        constraint.iter().map(|&test| self.amounts[test]).sum()
    }

    /// Brings in the column that has a 1 for each of `tests`, and gains this much a unit.
    /// Returns false if rounding has left no row to pivot on.
    fn enter(&mut self, tests: &[usize], gain: f64) -> bool {
        let mut direction = vec![0.0; self.levels.len()];
        for &test in tests {
            match self.inverse[test].as_slice() {
                [] => direction[test] += 1.0,
                column => direction.iter_mut().zip(column).for_each(|(sum, x)| *sum += x),
            }
        }
        let Some(row) = self.leaving(&direction) else { return false };
        if self.inverse[row].is_empty() {
            self.inverse[row] = vec![0.0; direction.len()];
            self.inverse[row][row] = 1.0;
            self.changed.push(row);
        }
        let pivot = |column: &mut [f64]| {
            let step = column[row] / direction[row];
            if step != 0.0 {
                column.iter_mut().zip(&direction).for_each(|(x, along)| *x -= step * along);
                column[row] = step;
            }
            step
        };
        for &test in &self.changed {
            self.amounts[test] += gain * pivot(&mut self.inverse[test]);
        }
        pivot(&mut self.perturbed);
        let step = pivot(&mut self.levels);
        self.value += gain * step;
        // A level that only rounding keeps from 0 would hide a tie.
        self.levels.iter_mut().filter(|level| **level < TOLERANCE * step).for_each(|x| *x = 0.0);
        true
    }

    /// The row whose level reaches 0 first.
    fn leaving(&self, direction: &[f64]) -> Option<usize> {
        let falling = (0..direction.len()).filter(|&row| direction[row] > LEAST_PIVOT);
        let reach =
            |row: usize| (self.levels[row] / direction[row], self.perturbed[row] / direction[row]);
        let first = |a: ((f64, f64), usize), b: ((f64, f64), usize)| {
            let tied = (a.0.0 - b.0.0).abs() <= TOLERANCE * a.0.0;
            if if tied { b.0.1 < a.0.1 } else { b.0.0 < a.0.0 } { b } else { a }
        };
        falling.map(|row| (reach(row), row)).reduce(first).map(|(_, row)| row)
    }
}
