//! Cases to classify, and tests with a price.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::points::{IndexedColumn, Points};
use crate::core::Price;

/// Figures this close, relative to their size, count as equal.
pub(super) const TIE: f64 = 1e-9;

/// Rows gathered into points. A point is all the rows with the same answers to every test: no tree
/// can separate them, so they take one class.
#[derive(Debug)]
pub(super) struct Problem {
    /// Each test's answers.
    pub(super) tests: Vec<IndexedColumn>,
    /// Points are numbered class by class.
    pub(super) classes: IndexedColumn,
    /// Each point's share of all the weight.
    pub(super) shares: Vec<f64>,
    /// The number of rows that were relabelled to their point's majority.
    pub(super) relabelled: u64,
    prices: Vec<Price>,
    /// The cases of each point.
    cases: Vec<Vec<PricedCase>>,
}

/// The rows of one point that pay the same prices.
#[derive(Debug, Clone, Copy)]
pub(super) struct PricedCase {
    pub(super) point: usize,
    /// Their share of all the weight.
    pub(super) share: f64,
    /// One of them.
    row: usize,
}

impl Problem {
    /// Takes a column of answers and a price for each test, and a class and a weight for each
    /// row. A point whose classes tie takes the lowest.
    pub(super) fn new(
        answers: &[Vec<u16>],
        prices: Vec<Price>,
        classes: &[u16],
        weights: &[f64],
    ) -> Self {
        let width = answers.len();
        let by_row: Vec<u16> = (0..classes.len())
            .flat_map(|row| answers.iter().map(move |column| column[row]))
            .collect();
        let answers_of = |row: usize| &by_row[row * width..][..width];
        let prices_of = |row| prices.iter().map(move |price| price.on(row).to_bits());
        let mut rows: Vec<usize> = (0..classes.len()).collect();
        rows.par_sort_by(|&a, &b| {
            answers_of(a).cmp(answers_of(b)).then_with(|| prices_of(a).cmp(prices_of(b)))
        });
        let mut points: Vec<(u16, &[usize])> = rows
            .chunk_by(|&a, &b| answers_of(a) == answers_of(b))
            .map(|rows| (majority(rows.iter().map(|&row| (classes[row], weights[row]))), rows))
            .collect();
        points.sort_by_key(|&(class, _)| class);

        let total: f64 = weights.iter().sum();
        let share_of = |rows: &[usize]| rows.iter().map(|&row| weights[row]).sum::<f64>() / total;
        let cases_of = |(point, &(_, rows)): (usize, &(u16, &[usize]))| {
            let priced_alike = rows.chunk_by(|&a, &b| prices_of(a).eq(prices_of(b)));
            priced_alike
                .map(|rows| PricedCase { point, share: share_of(rows), row: rows[0] })
                .collect()
        };
        let outvoted = |&(class, rows): &(u16, &[usize])| {
            rows.iter().filter(|&&row| classes[row] != class).count() as u64
        };
        let column = |answers: &Vec<u16>| {
            IndexedColumn::new(points.iter().map(|(_, rows)| answers[rows[0]]).collect())
        };
        Self {
            tests: answers.par_iter().map(column).collect(),
            classes: IndexedColumn::new(points.iter().map(|&(class, _)| class).collect()),
            shares: points.iter().map(|(_, rows)| share_of(rows)).collect(),
            relabelled: points.iter().map(outvoted).sum(),
            cases: points.iter().enumerate().map(cases_of).collect(),
            prices,
        }
    }

    pub(super) fn everything(&self) -> Points {
        (0..self.shares.len()).collect()
    }

    pub(super) fn share(&self, points: &Points) -> f64 {
        points.iter().map(|point| self.shares[point]).sum()
    }

    pub(super) fn cases(&self, points: &Points) -> impl Iterator<Item = PricedCase> {
        points.iter().flat_map(|point| self.cases[point].iter().copied())
    }

    pub(super) fn price(&self, test: usize, case: PricedCase) -> f64 {
        self.prices[test].on(case.row)
    }

    /// What asking a test of these points adds to a tree's expected cost.
    pub(super) fn test_cost(&self, test: usize, points: &Points) -> f64 {
        match self.prices[test] {
            Price::Flat(price) => price * self.share(points),
            Price::PerRow(_) => self.cases(points).map(|c| c.share * self.price(test, c)).sum(),
        }
    }

    /// The tests worth asking of these points: none if they are of one class.
    pub(super) fn candidates(&self, points: &Points) -> Vec<usize> {
        let tests = if self.classes.varies(points) { self.tests.len() } else { 0 };
        (0..tests).filter(|&test| self.tests[test].varies(points)).collect()
    }
}

/// The class of most weight; of those that tie, the lowest.
pub(super) fn majority(votes: impl Iterator<Item = (u16, f64)>) -> u16 {
    let mut weights = BTreeMap::new();
    votes.for_each(|(class, weight)| *weights.entry(class).or_insert(0.0) += weight);
    let heavier = |a: (u16, f64), b: (u16, f64)| if is_below(a.1, b.1) { b } else { a };
    weights.into_iter().reduce(heavier).map_or(0, |(class, _)| class)
}

/// Whether `a` is less than `b` by more than a tie.
pub(super) fn is_below(a: f64, b: f64) -> bool {
    b - a > TIE * a.abs().min(b.abs())
}
