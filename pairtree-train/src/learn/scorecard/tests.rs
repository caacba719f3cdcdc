use fastrand::Rng;

use super::backfit::Limits;
use super::binning::{Sums, best_runs, of_levels, of_numbers};
use super::columns::{Column, FINE_BINS};
use crate::core::Kind;

fn random_bins(rng: &mut Rng, count: usize) -> Vec<Sums> {
    let bin = |_| {
        let size = f64::from(rng.choice([0, 3, 20, 200]).unwrap());
        Sums { response: (rng.f64() - 0.5) * size, hessian: size / 5.0, present: 0.0, size }
    };
    (0..count).map(bin).collect()
}

#[test]
fn runs_are_as_good_as_the_best_of_every_division() {
    let rng = &mut Rng::with_seed(0);
    for _ in 0..300 {
        let count = rng.usize(1..9);
        let items = random_bins(rng, count);
        let limits = Limits { characteristics: 1, bins: rng.usize(1..5), min_size: 10.0 };
        let worth = |runs: &[Sums]| runs.iter().map(|run| run.gain(4.0) - 2.0).sum::<f64>() + 2.0;
        let divide = |cuts: u32| {
            let ends = (1..=count).filter(|end| *end == count || cuts >> (end - 1) & 1 == 1);
            let mut start = 0;
            let runs = ends.map(|end| Sums::total(&items[std::mem::replace(&mut start, end)..end]));
            let runs = Vec::from_iter(runs);
            let is_allowed = runs.len() <= limits.bins && runs.iter().all(|run| run.size >= 10.0);
            (is_allowed || cuts == 0).then(|| worth(&runs))
        };
        let best = (0..1 << (count - 1)).filter_map(divide).fold(f64::MIN, f64::max);
        let (gain, runs) = best_runs(&items, 4.0, 2.0, limits);
        let found = Vec::from_iter(runs.into_iter().map(|run| Sums::total(&items[run])));
        assert!((gain - best).abs() < 1e-9 && (worth(&found) - best).abs() < 1e-9);
    }
}

#[test]
fn bins_keep_their_number_and_their_direction() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..300 {
        let fine = random_bins(rng, 20);
        let limits = Limits { characteristics: 1, bins: rng.usize(2..9), min_size: 10.0 };
        let direction = rng.i8(-1..=1);
        let numbers = of_numbers(&fine, direction, limits);
        if let Some(binning) = &numbers {
            let in_order = |a: &f64, b: &f64| f64::from(direction) * (b - a) >= 0.0;
            assert!(binning.values[..19].is_sorted_by(in_order));
        }
        for mut binning in numbers.into_iter().chain(of_levels(&fine, limits)) {
            binning.values.sort_by(f64::total_cmp);
            binning.values.dedup();
            assert!(binning.values.len() <= limits.bins);
        }
    }
}

#[test]
fn a_common_value_leaves_fine_bins_for_the_rest() {
    let values = Vec::from_iter((0..10_000).map(|at| (at as f32 - 9000.0).max(0.0)));
    let column = Column::new(&values, &Kind::Numeric);
    let edges = column.edges.unwrap();
    assert!((FINE_BINS - 8..FINE_BINS).contains(&edges.len()) && edges.is_sorted_by(|a, b| a < b));
    assert_eq!(edges[0], 0.0);
}
