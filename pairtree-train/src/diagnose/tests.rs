//! Each algorithm against a twin written from its definition.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use microlp::{ComparisonOp, OptimizationDirection};

use super::bound::{BoundSolver, Cover};
use super::search::greedy;
use super::*;
use crate::core::{Kind, Silent, UNSEEN_LEVEL};

/// A problem as plain rows.
#[derive(Debug, Clone)]
struct Table {
    answers: Vec<Vec<u16>>,
    prices: Vec<Price>,
    classes: Vec<u16>,
    weights: Vec<f64>,
}

impl Table {
    fn random(seed: u64, most_rows: usize, most_tests: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let (rows, tests) = (random.usize(1..=most_rows), random.usize(1..=most_tests));
        let mut column = |most: u16| {
            let values = random.u16(2..=most);
            (0..rows).map(|_| random.u16(..values)).collect::<Vec<_>>()
        };
        let answers: Vec<_> = (0..tests).map(|_| column(3)).collect();
        let drawn = column(4);
        let twin = |row: usize| (0..rows).find(|&r| answers.iter().all(|a| a[r] == a[row]));
        let classes = (0..rows).map(|row| drawn[twin(row).unwrap()]).collect();
        let weights = (0..rows).map(|_| random.u8(1..4).into()).collect();
        let price = |_| match seed % 4 {
            0 => Price::Flat(1.0),
            1 => Price::Flat(random.u8(..10).into()),
            2 => Price::Flat(10_f64.powf(4.0 * random.f64() - 2.0)),
            _ => Price::PerRow((0..rows).map(|_| random.u8(..6).into()).collect()),
        };
        Self { prices: (0..tests).map(price).collect(), answers, classes, weights }
    }

    fn problem(&self) -> Problem {
        Problem::new(&self.answers, self.prices.clone(), &self.classes, &self.weights)
    }

    fn solve(&self, progress: &dyn Progress) -> Solution {
        let deadline = Deadline::new(Duration::MAX, progress);
        let heuristics = [Method::Idx, Method::CsId3, Method::Eg2];
        let method =
            [heuristics, [Method::Lookahead, Method::LookaheadLp, Method::Optimal]].concat();
        schedule::run(&self.problem(), &DiagnoseOptions { method, ..Default::default() }, deadline)
    }

    fn bounds(&self) -> [f64; 2] {
        let problem = self.problem();
        let mut solver = BoundSolver::new(&problem);
        [Cover::Fractional, Cover::Whole].map(|cover| {
            solver.raise(cover, Deadline::new(Duration::MAX, &Silent));
            assert!(solver.bound(cover).complete);
            solver.bound(cover).value
        })
    }

    fn rows(&self) -> Vec<usize> {
        (0..self.classes.len()).collect()
    }

    fn expected(&self, rows: &[usize], of: impl Fn(usize) -> f64) -> f64 {
        let total: f64 = self.weights.iter().sum();
        rows.iter().map(|&row| self.weights[row] * of(row)).sum::<f64>() / total
    }

    fn constraints(&self, row: usize, among: &[usize]) -> Vec<Vec<usize>> {
        let conflicts = among.iter().filter(|&&other| self.classes[other] != self.classes[row]);
        let tests = 0..self.answers.len();
        let differs =
            |test: usize, other: usize| self.answers[test][row] != self.answers[test][other];
        conflicts
            .map(|&other| tests.clone().filter(|&test| differs(test, other)).collect())
            .collect()
    }

    fn lower_bound(&self, rows: &[usize]) -> f64 {
        self.expected(rows, |row| {
            let constraints = self.constraints(row, rows);
            let holds = |set: u32, test: usize| set >> test & 1 == 1;
            let covers =
                |&set: &u32| constraints.iter().all(|d| d.iter().any(|&test| holds(set, test)));
            let tests = 0..self.answers.len();
            let price = |set| {
                tests.clone().filter(|&t| holds(set, t)).map(|t| self.prices[t].on(row)).sum()
            };
            (0..1 << tests.len()).filter(covers).map(price).fold(f64::MAX, f64::min)
        })
    }

    fn lp_bound(&self, rows: &[usize]) -> f64 {
        self.expected(rows, |row| {
            let mut program = microlp::Problem::new(OptimizationDirection::Minimize);
            let amounts: Vec<_> = self
                .prices
                .iter()
                .map(|price| program.add_var(price.on(row), (0.0, 1.0)))
                .collect();
            for constraint in self.constraints(row, rows) {
                let sum: Vec<_> = constraint.iter().map(|&test| (amounts[test], 1.0)).collect();
                program.add_constraint(sum, ComparisonOp::Ge, 1.0);
            }
            program.solve().unwrap().into_solution().unwrap().objective()
        })
    }

    /// Each test that could come next, as its cost here and the rows of its answers.
    fn choices(&self, rows: &[usize]) -> Vec<(f64, Vec<Vec<usize>>)> {
        let choice = |test: usize| {
            (self.expected(rows, |row| self.prices[test].on(row)), group(rows, &self.answers[test]))
        };
        let mixed = group(rows, &self.classes).len() > 1;
        (0..self.answers.len()).map(choice).filter(|(_, parts)| mixed && parts.len() > 1).collect()
    }

    fn optimum(&self, rows: &[usize]) -> f64 {
        let cost = |(cost, parts): (f64, Vec<Vec<usize>>)| {
            cost + parts.iter().map(|part| self.optimum(part)).sum::<f64>()
        };
        self.choices(rows).into_iter().map(cost).reduce(f64::min).unwrap_or(0.0)
    }

    fn top_down(&self, rows: &[usize], method: Method) -> f64 {
        let mut choices = self.choices(rows);
        let loss = |(cost, parts): &(f64, Vec<Vec<usize>>)| self.loss(method, rows, *cost, parts);
        let least = choices.iter().map(loss).fold(f64::MAX, f64::min);
        choices.retain(|choice| !is_below(least, loss(choice)));
        let cheapest = choices.iter().map(|choice| choice.0).fold(f64::MAX, f64::min);
        choices.iter().find(|choice| !is_below(cheapest, choice.0)).map_or(0.0, |(cost, parts)| {
            cost + parts.iter().map(|part| self.top_down(part, method)).sum::<f64>()
        })
    }

    fn loss(&self, method: Method, rows: &[usize], cost: f64, parts: &[Vec<usize>]) -> f64 {
        let share = |rows: &[usize]| self.expected(rows, |_| 1.0);
        let entropy = |rows: &[usize]| -> f64 {
            let classes = group(rows, &self.classes);
            classes.iter().map(|c| share(c) / share(rows)).map(|p| -p * p.log2()).sum()
        };
        let over_parts = |of: &dyn Fn(&[usize]) -> f64| parts.iter().map(|p| of(p)).sum::<f64>();
        let gain = entropy(rows) - over_parts(&|part| share(part) / share(rows) * entropy(part));
        let (gain, price) = (if gain < 1e-12 { 0.0 } else { gain }, cost / share(rows));
        match method {
            Method::Idx | Method::CsId3 if price == 0.0 => -1e100 * (1.0 + gain),
            Method::Idx => -gain / price,
            Method::CsId3 => -gain * gain / price,
            Method::Eg2 => -(gain.exp2() - 1.0) / (price + 1.0),
            Method::Lookahead => cost + over_parts(&|part| self.lower_bound(part)),
            _ => cost + over_parts(&|part| self.lp_bound(part)),
        }
    }

    /// Walks each row down a multiway, which must name its class, and sums what it pays.
    fn walk(&self, multiway: &MultiwayTree) -> f64 {
        self.expected(&self.rows(), |row| {
            let (mut node, mut paid) = (&multiway.nodes[0], 0.0);
            while let search::NodeKind::Split { test, next } = &node.kind {
                paid += self.prices[*test].on(row);
                let answer = self.answers[*test][row];
                node = multiway.nodes[next.clone()].iter().find(|s| s.answer == answer).unwrap();
            }
            assert!(
                matches!(node.kind, search::NodeKind::Leaf { class } if class == self.classes[row])
            );
            paid
        })
    }
}

fn group(rows: &[usize], by: &[u16]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<u16, Vec<usize>>::new();
    rows.iter().for_each(|&row| groups.entry(by[row]).or_default().push(row));
    groups.into_values().collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, seed: u64) {
    assert!((found - expected).abs() <= 1e-8 * expected, "seed {seed}: {found} for {expected}");
}

#[track_caller]
fn assert_in_order(solution: &Solution, optimum: f64) {
    let Solution { lp_bound, lower_bound, best_bound, trees, .. } = solution;
    let cheapest = trees.iter().map(MethodTree::cost).fold(f64::MAX, f64::min);
    let figures = [lp_bound.value, lower_bound.value, *best_bound, optimum, cheapest];
    assert!(figures.is_sorted_by(|a, b| !is_below(*b, *a)), "{figures:?}");
}

#[test]
fn bounds_equal_brute_force_and_a_general_solver() {
    for seed in 0..40 {
        let table = Table::random(seed, 150, 8);
        let [relaxed, whole] = table.bounds();
        assert_near(relaxed, table.lp_bound(&table.rows()), seed);
        assert_near(whole, table.lower_bound(&table.rows()), seed);
    }
}

#[test]
fn wide_relaxations_equal_a_general_solver() {
    for seed in 0..12 {
        let table = Table::random(seed, 50, 90);
        assert_near(table.bounds()[0], table.lp_bound(&table.rows()), seed);
    }
}

#[test]
fn every_tree_equals_its_definition() {
    for seed in 0..200 {
        let table = Table::random(seed, 30, 5);
        let (solution, optimum) = (table.solve(&Silent), table.optimum(&table.rows()));
        assert_in_order(&solution, optimum);
        assert_near(solution.best_bound, optimum, seed);
        assert_eq!(solution.trees.len(), 6);
        for tree in &solution.trees {
            let expected = match tree.method {
                Method::Optimal => optimum,
                method => table.top_down(&table.rows(), method),
            };
            assert!(tree.complete);
            assert_near(tree.cost(), expected, seed);
            assert_near(table.walk(&tree.multiway), expected, seed);
        }
    }
}

#[test]
fn useless_and_dear_tests_change_no_bound_at_any_width() {
    for (seed, width) in [(0, 64), (4, 65), (8, 257), (12, 1025)] {
        let narrow = Table::random(seed, 40, 6);
        let (mut wide, tests) = (narrow.clone(), narrow.answers.len());
        // Cheap tests that tell nothing come first, so that the useful ones lie in the last word.
        wide.answers.resize(width - tests, vec![0; narrow.classes.len()]);
        wide.prices.resize(width - tests, Price::Flat(0.5));
        wide.answers.extend(narrow.answers.clone());
        wide.prices.resize(width, Price::Flat(2.0));
        for (found, expected) in wide.bounds().into_iter().zip(narrow.bounds()) {
            assert_near(found, expected, seed);
        }
    }
}

#[test]
fn answers_that_share_a_byte_stay_apart() {
    let answers = [vec![1, 257, 256, 65_535], vec![0, 1, 2, 3]];
    let prices = vec![Price::Flat(1.0), Price::Flat(5.0)];
    let table = Table {
        answers: answers.into(),
        prices,
        classes: vec![0, 1, 2, 300],
        weights: vec![1.0; 4],
    };
    assert_eq!(table.bounds(), [1.0, 1.0]);
}

/// Cancels the work once it has been asked this many times.
struct Fuse(AtomicU64);

impl Progress for Fuse {
    fn cancelled(&self) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
    }
}

#[test]
fn work_stopped_anywhere_leaves_true_bounds_and_correct_trees() {
    let mut stopped = 0;
    for seed in 0..16 {
        let table = Table::random(seed, 60, 7);
        let whole = table.solve(&Silent);
        for looks in (0..16).map(|power| (1 << power) - 1) {
            let solution = table.solve(&Fuse(AtomicU64::new(looks)));
            assert_in_order(&solution, whole.best_bound);
            assert!(!is_below(whole.lp_bound.value, solution.lp_bound.value));
            assert!(!is_below(whole.lower_bound.value, solution.lower_bound.value));
            for (tree, finished) in solution.trees.iter().zip(&whole.trees) {
                assert_near(table.walk(&tree.multiway), tree.cost(), seed);
                if tree.complete {
                    assert_near(tree.cost(), finished.cost(), seed);
                }
                stopped += usize::from(!tree.complete);
            }
        }
    }
    assert!(stopped > 100, "only {stopped} searches were stopped");
}

#[test]
fn a_cover_cut_short_gives_no_more_than_its_price() {
    let problem = Table::random(4, 120, 14).problem();
    let (everything, deadline) = (problem.everything(), Deadline::new(Duration::MAX, &Silent));
    let mut partial = 0;
    for (case, cover) in
        problem.cases(&everything).zip([Cover::Whole, Cover::Fractional].iter().cycle())
    {
        let with = |steps| cover.of_case(&problem, case, &everything, deadline.budget(steps));
        let price = with(u64::MAX).value;
        for bound in (4..14).map(|power| with(1 << power)) {
            assert!(!is_below(price, bound.value));
            partial += usize::from(!bound.complete && bound.value > 0.0);
        }
    }
    assert!(partial > 10, "only {partial} covers were cut short");
}

#[test]
fn rows_that_no_test_parts_take_their_majority() {
    let outcome = |classes: [u16; 4], weights: [f64; 4]| {
        let (answers, prices) = (vec![vec![0, 0, 0, 1]], vec![Price::Flat(1.0)]);
        let table = Table { answers, prices, classes: classes.into(), weights: weights.into() };
        (table.problem().relabelled, table.bounds()[1])
    };
    assert_eq!(outcome([0, 0, 1, 0], [1.0; 4]), (1, 0.0));
    assert_eq!(outcome([0, 0, 1, 0], [1.0, 1.0, 5.0, 1.0]), (2, 1.0));
    assert_eq!(outcome([1, 1, 0, 0], [1.0, 1.0, 2.0, 4.0]), (2, 0.0));
}

/// Lowers the `idx` tree for rows of these features.
fn lowered(kinds: &[Kind], features: Vec<Vec<f32>>, classes: &[u16]) -> crate::core::Tree {
    let tests: Vec<_> = kinds.iter().zip(&features).map(|(k, v)| Answers::of(k, v, 10)).collect();
    let rows =
        Rows { len: classes.len(), features, labels: Some(classes.into()), ..Rows::default() };
    let problem = build_problem(&rows, &tests).unwrap();
    binary::to_binary(&greedy::grow(Method::Idx, &problem, problem.everything()), &tests, &rows)
}

fn nominal() -> Kind {
    Kind::Nominal(vec![String::new(); 4])
}

#[test]
fn the_binary_tree_names_every_class() {
    for seed in 0..200 {
        let (table, mut random) = (Table::random(seed, 80, 6), Rng::with_seed(seed));
        let kind = |_| if random.bool() { Kind::Numeric } else { nominal() };
        let kinds: Vec<_> = table.answers.iter().map(kind).collect();
        let column = |answers: &Vec<u16>| {
            let blank = random.u16(..5);
            answers.iter().map(|&a| if a == blank { f32::NAN } else { a.into() }).collect()
        };
        let features: Vec<Vec<f32>> = table.answers.iter().map(column).collect();
        let tree = lowered(&kinds, features.clone(), &table.classes);
        assert_eq!(tree.nodes[0].totals.rows, table.classes.len() as f64);
        for (row, &class) in table.classes.iter().enumerate() {
            assert_eq!(tree.nodes[tree.leaf(|test| features[test][row])].score, i32::from(class));
        }
    }
}

#[test]
fn blanks_and_unseen_levels_follow_the_child_with_the_most_rows() {
    for largest in 0..3_u16 {
        let classes = [0, 1, 2, largest];
        let values = classes.map(f32::from).to_vec();
        let unseen =
            [(nominal(), vec![f32::NAN, UNSEEN_LEVEL, 3.0]), (Kind::Numeric, vec![f32::NAN])];
        for (kind, unseen) in unseen {
            let tree = lowered(&[kind], vec![values.clone()], &classes);
            for value in unseen {
                assert_eq!(tree.nodes[tree.leaf(|_| value)].score, i32::from(largest));
            }
        }
    }
}
