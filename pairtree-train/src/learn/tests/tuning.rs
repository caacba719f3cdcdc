//! One tree a fold stands for the whole grid.

use fastrand::Rng;
use serde_json::json;

use super::tables::Table;
use crate::learn::examples::Examples;
use crate::learn::folds::Folds;
use crate::learn::weights::Weighting;

#[test]
fn each_cell_costs_what_trees_grown_with_its_settings_do() {
    for seed in 0..2 {
        let table = Table::awkward(&mut Rng::with_seed(seed), 121 + seed as usize);
        let examples = Examples::new(&table.rows, Weighting::Counts).unwrap().sorted_by_gap();
        let folds = Folds::assign(&examples, 3, seed);
        let pick = |positions: Vec<u32>| {
            let mut rows = Vec::from_iter(positions.into_iter().map(|at| examples.row(at)));
            rows.sort_unstable();
            table.pick(&rows)
        };
        let halves = [0, 1, 2]
            .map(|index| folds.fold(index))
            .map(|fold| (pick(fold.training), pick(fold.validation)));

        let tuned =
            table.fit(json!({"criterion": ["all"], "folds": 3, "seed": seed, "min-leaf": 2, "splits": "one-vs-rest"}));
        assert_eq!(tuned.training.grids.len(), 6);
        for grid in &tuned.training.grids {
            let cells = grid
                .down
                .values
                .iter()
                .flat_map(|down| grid.across.values.iter().map(move |across| (down, across)));
            for ((down, across), expected) in cells.zip(&grid.costs) {
                let options = json!({"criterion": [grid.criterion], &grid.down.name: down, &grid.across.name: across.to_string().parse::<serde_json::Value>().unwrap(), "min-leaf": 2, "splits": "one-vs-rest"});
                let cost: f64 = halves
                    .iter()
                    .map(|(known, new)| new.cost_of(&known.fit(options.clone()).ensemble))
                    .sum();
                assert!(
                    (cost - expected).abs() < 1e-6,
                    "seed {seed}, {options}: {cost} against {expected}"
                );
            }
        }
    }
}

#[test]
fn a_group_stays_in_one_fold_and_classes_spread_evenly() {
    let mut table = Table::awkward(&mut Rng::with_seed(1), 503);
    let validation_rows = |table: &Table| {
        let examples = Examples::new(&table.rows, Weighting::Counts).unwrap().sorted_by_gap();
        let folds = Folds::assign(&examples, 5, 0);
        let rows = |index| {
            Vec::from_iter(folds.fold(index).validation.into_iter().map(|at| examples.row(at)))
        };
        Vec::from_iter((0..folds.count()).map(rows))
    };
    let positives = |rows: &Vec<usize>| {
        rows.iter().filter(|&&row| table.cost(row, 0) > table.cost(row, 1)).count()
    };
    let counts: Vec<usize> = validation_rows(&table).iter().map(positives).collect();
    assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1);

    table.rows.groups = Some((0..503).map(|row| row % 3).collect());
    let by_group = validation_rows(&table);
    assert_eq!(by_group.iter().map(Vec::len).sum::<usize>(), 503);
    assert!(
        by_group.len() == 3
            && by_group.iter().all(|rows| rows.iter().all(|row| row % 3 == rows[0] % 3))
    );
}
