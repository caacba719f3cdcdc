//! The search against trying every tree.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{BinnedFeature, Shape, Solution, TreeLimits, TreeProblem, solve};
use crate::core::{Rule, Test, UNSEEN_LEVEL};

struct Case {
    values: Vec<Vec<f32>>,
    nominal: Vec<bool>,
    costs: Vec<Vec<f64>>,
    weights: Vec<f64>,
    limits: TreeLimits,
}

impl Case {
    /// Costs and weights are multiples of a half, so that sums are exact and ties are common.
    fn random(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let depth = random.usize(0..=5);
        let (rows, features) =
            (random.usize(1..40), random.usize(1..if depth < 4 { 4 } else { 3 }));
        let nominal: Vec<bool> = (0..features).map(|_| random.u8(..3) == 0).collect();
        let column = |&nominal: &bool| {
            let distinct = random.u8(1..[9, 9, 9, 6, 4, 3][depth].min(if nominal { 6 } else { 9 }));
            let blanks = [0.0, 0.2, 0.6][random.usize(..3)];
            let value = |_| match random.u8(..distinct) {
                _ if random.f32() < blanks => f32::NAN,
                1 if nominal => UNSEEN_LEVEL,
                code => code.into(),
            };
            (0..rows).map(value).collect()
        };
        let values: Vec<Vec<f32>> = nominal.iter().map(column).collect();
        // With little noise the bounds rule much out.
        let noise = random.i8(0..9);
        let cost = |action: usize| {
            let signal =
                |row: usize| values[action % features][row].max(1.0) * [1.0, -1.0][action % 2];
            let cost = |row| f64::from(signal(row)) + f64::from(random.i8(-noise..=noise)) / 2.0;
            (0..rows).map(cost).collect()
        };
        let costs = (0..[2, 2, 3, 5][seed as usize % 4]).map(cost).collect();
        let weights = (0..rows).map(|_| f64::from(random.u8(1..4)) / 2.0).collect();
        let limits = TreeLimits {
            depth,
            leaves: if random.bool() { 32 } else { random.usize(1..8) },
            min_leaf: (random.u8(..4) == 0).then(|| f64::from(random.u8(1..6))),
            level_groups: random.bool(),
        };
        Self { values, nominal, costs, weights, limits }
    }

    fn rows(&self) -> Vec<u32> {
        (0..self.weights.len() as u32).collect()
    }

    fn solve(&self, must_stop: &(dyn Fn() -> bool + Sync)) -> Solution {
        let column = |at: usize| match self.nominal[at] {
            true => {
                BinnedFeature::of_levels(at, &self.values[at], &self.weights, &self.costs[0], 8)
            }
            false => BinnedFeature::of_numbers(at, &self.values[at], &self.weights, 8),
        };
        let columns: Vec<BinnedFeature> = (0..self.values.len()).map(column).collect();
        let (columns, rows) = (&Vec::from_iter(&columns), &self.rows());
        let problem = TreeProblem { columns, rows, costs: &self.costs, weights: &self.weights };
        solve(&problem, &self.limits, must_stop).unwrap()
    }

    fn sum(&self, rows: &[u32], value: impl Fn(usize) -> f64) -> f64 {
        rows.iter().map(|&row| self.weights[row as usize] * value(row as usize)).sum()
    }

    fn leaf_cost(&self, rows: &[u32]) -> f64 {
        self.costs.iter().map(|cost| self.sum(rows, |row| cost[row])).fold(f64::INFINITY, f64::min)
    }

    /// The two sides, if both are large enough.
    fn divide(
        &self,
        rows: &[u32],
        feature: usize,
        passes: impl Fn(f32) -> bool,
    ) -> Option<[Vec<u32>; 2]> {
        let sides: [Vec<u32>; 2] =
            rows.iter().partition(|&&row| passes(self.values[feature][row as usize])).into();
        let least = self.limits.min_leaf.unwrap_or(0.5);
        sides.iter().all(|side| self.sum(side, |_| 1.0) >= least).then_some(sides)
    }

    /// The least cost with exactly each number of leaves, counted from 0.
    fn brute_force(&self, rows: &[u32], depth: usize) -> Vec<f64> {
        let mut best = vec![f64::INFINITY; (1 << depth) + 1];
        best[1] = self.leaf_cost(rows);
        for feature in (0..self.values.len()).filter(|_| depth > 0) {
            // Each test is a set of bits: the blanks, the unseen levels, and each value.
            let bit = |value: f32| if value.is_nan() { 0 } else { (value + 2.0) as u32 };
            let present =
                rows.iter().fold(0, |set, &row| set | 1 << bit(self.values[feature][row as usize]));
            let mut tests: Vec<u32> = match (self.nominal[feature], self.limits.level_groups) {
                (true, true) => (0..1 << 8).collect(),
                (true, false) => (0..8).map(|bit| 1 << bit).collect(),
                (false, _) => (1..12).flat_map(|end| [(1 << end) - 1, (1 << end) - 2]).collect(),
            };
            tests.iter_mut().for_each(|set| *set = (*set & present).min(!*set & present));
            tests.sort_unstable();
            tests.dedup();
            for set in tests {
                let Some(sides) = self.divide(rows, feature, |value| set >> bit(value) & 1 == 1)
                else {
                    continue;
                };
                let [left, right] = sides.map(|side| self.brute_force(&side, depth - 1));
                for (a, left) in left.iter().enumerate() {
                    for (b, right) in right.iter().enumerate() {
                        best[a + b] = best[a + b].min(left + right);
                    }
                }
            }
        }
        best
    }

    /// The least cost, and the fewest leaves that reach it.
    fn cheapest(&self) -> (f64, usize) {
        let costs = self
            .brute_force(&self.rows(), self.limits.depth)
            .into_iter()
            .zip(0..=self.limits.leaves);
        costs.min_by(|a, b| (a.0 + 0.0).total_cmp(&(b.0 + 0.0))).unwrap()
    }

    /// A tree's cost and leaves, by its tests on the rows' own values.
    fn measure(&self, tree: &Shape, rows: &[u32], depth: usize) -> (f64, usize) {
        let Some((test, children)) = tree.0.as_deref() else { return (self.leaf_cost(rows), 1) };
        assert!(depth < self.limits.depth);
        let sides = self.divide(rows, test.feature.into(), |value| test.passes(value)).unwrap();
        let [left, right] = [0, 1].map(|at| self.measure(&children[at], &sides[at], depth + 1));
        (left.0 + right.0, left.1 + right.1)
    }
}

#[test]
fn the_search_equals_brute_force() {
    let mut deep = 0;
    for seed in 0..1500 {
        let case = Case::random(seed);
        let Solution { tree, gap } = case.solve(&|| false);
        let found = case.measure(&tree, &case.rows(), 0);
        assert_eq!((found, gap), (case.cheapest(), 0.0), "seed {seed}");
        deep += usize::from(case.limits.depth > 2 && found.1 > 4);
    }
    assert!(deep > 10, "{deep} cases needed a deep tree");
}

#[test]
fn a_stopped_search_gives_a_tree_and_a_true_bound() {
    let (mut unproven, mut beaten) = (0, 0);
    for seed in 0..600 {
        let (case, looks) = (Case::random(seed), AtomicUsize::new(0));
        let Solution { tree, gap } =
            case.solve(&|| looks.fetch_add(1, Ordering::Relaxed) >= seed as usize % 23);
        let ((cost, leaves), (least, _)) = (case.measure(&tree, &case.rows(), 0), case.cheapest());
        assert!(leaves <= case.limits.leaves && cost - gap <= least, "seed {seed}");
        unproven += usize::from(gap > 0.0);
        beaten += usize::from(cost > least);
    }
    assert!(unproven > 10 && beaten > 0, "{unproven} were unproven and {beaten} beaten");
}

#[test]
fn threads_do_not_change_the_tree() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let pools = [pool(1), pool(4)];
    for case in (0..200).map(Case::random) {
        let [one, many] = pools.each_ref().map(|pool| pool.install(|| case.solve(&|| false).tree));
        assert_eq!(one, many);
    }
}

#[test]
fn a_common_value_takes_one_bin_and_the_rest_share_the_others() {
    let values: Vec<f32> = (0..1000).map(|row| (row as f32 - 699.0).max(0.0)).collect();
    let column = BinnedFeature::of_numbers(0, &values, &[1.0; 1000], 4);
    let sizes: Vec<f64> =
        (0..5).map(|bin| column.codes.iter().filter(|&&code| code == bin).count() as f64).collect();
    assert_eq!(sizes, [0.0, 700.0, 100.0, 100.0, 100.0]);
    let test = Test { feature: 0, rule: Rule::AtMost(100.0), blank_left: true };
    assert_eq!(column.test(&[false, false, false, true, true], &sizes), (test, false));
}
