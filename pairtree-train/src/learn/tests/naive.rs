//! Trees grown straight from the definitions, pair by pair.

use std::collections::BTreeSet;

use super::tables::Table;
use crate::core::Kind;
use crate::learn::Criterion;

/// A leaf's rows, the features tested on the way to it, and its action.
pub type Leaf = (Vec<usize>, BTreeSet<usize>, bool);

pub struct Naive<'a> {
    pub table: &'a Table,
    pub criterion: Criterion,
    pub multiway: bool,
    /// The criterion's own stopping rule.
    pub rule: f64,
    pub min_samples: f64,
    pub max_depth: usize,
}

/// A feature, and the child of each of a node's rows.
type Division = (usize, Vec<usize>);

impl Naive<'_> {
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.grow((0..self.table.rows.len).collect(), BTreeSet::new(), 0, false, &mut leaves);
        leaves.sort();
        leaves
    }

    fn grow(
        &self,
        rows: Vec<usize>,
        path: BTreeSet<usize>,
        depth: usize,
        parent: bool,
        leaves: &mut Vec<Leaf>,
    ) {
        let [towards0, towards1] = self.gaps(&rows);
        let is_tie = (towards1 - towards0).abs() <= 1e-9 * (towards0 + towards1);
        let action = if is_tie { parent } else { towards1 > towards0 };
        let may_split = depth < self.max_depth && self.size(&rows) >= self.min_samples;
        let Some((feature, child_of)) = may_split.then(|| self.best(&rows)).flatten() else {
            return leaves.push((rows, path, action));
        };
        for child in children(&rows, &child_of) {
            self.grow(
                child,
                path.iter().copied().chain([feature]).collect(),
                depth + 1,
                action,
                leaves,
            );
        }
    }

    fn saving(&self, row: usize) -> f64 {
        self.table.cost(row, 0) - self.table.cost(row, 1)
    }

    fn weight(&self, row: usize) -> f64 {
        self.table.rows.weight(row)
    }

    fn size(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.weight(row)).sum()
    }

    fn gaps(&self, rows: &[usize]) -> [f64; 2] {
        [-1.0, 1.0].map(|sign| {
            rows.iter().map(|&row| self.weight(row) * (sign * self.saving(row)).max(0.0)).sum()
        })
    }

    /// G(x, y).
    fn worth(&self, x: usize, y: usize) -> f64 {
        let (x, y) = (self.saving(x), self.saving(y));
        if (x > 0.0) == (y > 0.0) { 0.0 } else { x.abs().min(y.abs()) }
    }

    /// Every split of a node, in the order that breaks ties.
    fn divisions(&self, rows: &[usize]) -> Vec<Division> {
        let mut all = Vec::new();
        for (feature, column) in self.table.rows.features.iter().enumerate() {
            let by = |child: &dyn Fn(f32) -> usize| {
                (feature, rows.iter().map(|&row| child(column[row])).collect())
            };
            let mut values: Vec<f32> =
                rows.iter().map(|&row| column[row]).filter(|v| !v.is_nan()).collect();
            values.sort_by(f32::total_cmp);
            values.dedup();
            let level = |value: f32| if value.is_nan() { 0 } else { value as usize + 1 };
            match &self.table.schema.features[feature].kind {
                Kind::Numeric => {
                    for blank_right in [true, false]
                        .repeat(values.len())
                        .into_iter()
                        .zip(values.iter().flat_map(|&v| [v, v]))
                    {
                        let (blank_right, most) = blank_right;
                        all.push(by(&|value| {
                            usize::from(if value.is_nan() { blank_right } else { value > most })
                        }));
                    }
                }
                Kind::Nominal(_) if self.multiway => all.push(by(&level)),
                Kind::Nominal(levels) => all.extend(
                    (0..=levels.len()).map(|alone| by(&|v| usize::from(level(v) == alone))),
                ),
            }
        }
        all.retain(|(_, child_of): &Division| child_of.iter().any(|&child| child != child_of[0]));
        all.dedup();
        all
    }

    fn best(&self, rows: &[usize]) -> Option<Division> {
        let divisions = self.divisions(rows);
        let (gains, scale, passes) = match self.criterion {
            Criterion::Pair => self.pair(rows, &divisions),
            Criterion::SignedPair => self.signed_pair(rows, &divisions),
            _ => self.impurity_gains(rows, &divisions),
        };
        let (best, eps) = (gains.iter().copied().fold(0.0, f64::max), 1e-9 * scale);
        let first = gains.iter().position(|&gain| gain > eps && gain >= best - eps)?;
        (scale > 0.0 && passes(gains[first])).then(|| divisions[first].clone())
    }

    /// Each division's Gain. Only the pairs of rows that changed child are counted again.
    pub fn gains(&self, rows: &[usize], divisions: &[Division]) -> Vec<f64> {
        let (mut child_of, mut gain) = (vec![0; rows.len()], 0.0);
        let gain_of = |(_, wanted): &Division| {
            for (at, &x) in rows.iter().enumerate() {
                if child_of[at] != wanted[at] {
                    for (&y, &other) in rows.iter().zip(&child_of) {
                        let change =
                            f64::from(other != wanted[at]) - f64::from(other != child_of[at]);
                        gain += change * self.weight(x) * self.weight(y) * self.worth(x, y);
                    }
                    child_of[at] = wanted[at];
                }
            }
            gain
        };
        divisions.iter().map(gain_of).collect()
    }

    fn pair(&self, rows: &[usize], divisions: &[Division]) -> Ranking<'_> {
        let pairs = || {
            rows.iter().flat_map(|&x| rows.iter().filter(move |&&y| x < y).map(move |&y| (x, y)))
        };
        let sum = |power| {
            pairs()
                .map(|(x, y)| self.weight(x) * self.weight(y) * self.worth(x, y).powi(power))
                .sum::<f64>()
        };
        let (total, squares, size) = (sum(1), sum(2), self.size(rows));
        let excess = |((_, child_of), gain): (&Division, f64)| {
            let shares = children(rows, child_of).into_iter().map(|child| self.size(&child) / size);
            gain - total * shares.map(|p| p * (1.0 - p)).sum::<f64>()
        };
        let class1: f64 =
            rows.iter().filter(|&&row| self.saving(row) > 0.0).map(|&row| self.weight(row)).sum();
        let alpha = move |t: f64| (-2.0 * t * t / (class1.max(size - class1) * squares)).exp();
        let gains = divisions.iter().zip(self.gains(rows, divisions)).map(excess).collect();
        (gains, total, Box::new(move |t| alpha(t) <= self.rule))
    }

    fn signed_pair(&self, rows: &[usize], divisions: &[Division]) -> Ranking<'_> {
        let stake = |&x: &usize| {
            rows.iter()
                .map(|&y| self.weight(y) * self.worth(x, y))
                .sum::<f64>()
                .copysign(self.saving(x))
        };
        let stakes: Vec<f64> = rows.iter().map(stake).collect();
        let squares: f64 = rows.iter().zip(&stakes).map(|(&row, t)| self.weight(row) * t * t).sum();
        let z2 = |(_, child_of): &Division| {
            let left = || rows.iter().zip(&stakes).zip(child_of).filter(|(_, child)| **child == 0);
            let u: f64 = left().map(|((&row, t), _)| self.weight(row) * t).sum();
            let p = left().map(|((&row, _), _)| self.weight(row)).sum::<f64>() / self.size(rows);
            u * u / (p * (1.0 - p) * squares)
        };
        (
            divisions.iter().map(z2).collect(),
            squares.min(1.0).ceil(),
            Box::new(|z2| z2 >= self.rule),
        )
    }

    fn impurity(&self, rows: &[usize]) -> f64 {
        let ([a, b], size) = (self.gaps(rows), self.size(rows));
        let class1: f64 =
            rows.iter().filter(|&&row| self.saving(row) > 0.0).map(|&row| self.weight(row)).sum();
        let impurity = match self.criterion {
            Criterion::Bahnsen => a.min(b),
            Criterion::Gini => (a + b) * (a / (a + b)) * (b / (a + b)),
            Criterion::Aodha => [a, b]
                .map(|own| (own / (a + b)).powi(2))
                .map(|f| size * f * (1.0 - f) / 2.0)
                .iter()
                .sum(),
            _ => -class1 * (class1 / size).ln() - (size - class1) * (1.0 - class1 / size).ln(),
        };
        if impurity.is_nan() { 0.0 } else { impurity }
    }

    fn impurity_gains(&self, rows: &[usize], divisions: &[Division]) -> Ranking<'_> {
        let own = self.impurity(rows);
        let gain = |(_, child_of): &Division| {
            own - children(rows, child_of).iter().map(|child| self.impurity(child)).sum::<f64>()
        };
        let whole = match self.criterion {
            Criterion::Bahnsen => own,
            _ => self.impurity(&Vec::from_iter(0..self.table.rows.len)),
        };
        (divisions.iter().map(gain).collect(), own, Box::new(move |gain| gain / whole >= self.rule))
    }
}

/// Each division's gain, the scale of ties, and whether a gain meets the stopping rule.
type Ranking<'a> = (Vec<f64>, f64, Box<dyn Fn(f64) -> bool + 'a>);

fn children(rows: &[usize], child_of: &[usize]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); child_of.iter().max().unwrap() + 1];
    rows.iter().zip(child_of).for_each(|(&row, &child)| children[child].push(row));
    children.retain(|child| !child.is_empty());
    children
}
