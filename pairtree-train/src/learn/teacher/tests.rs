//! The teacher on tables whose expected costs are known.

use fastrand::Rng;

use super::ExpectedCosts;
use crate::core::{Decide, Silent, cheapest};
use crate::learn::LearnOptions;
use crate::learn::booster::Inputs;
use crate::learn::config::Config;
use crate::learn::folds::Folds;
use crate::learn::tests::tables::Table;

fn costs(table: &Table, folds: &Folds, fold: Option<usize>) -> Vec<Vec<f64>> {
    let options = LearnOptions::default();
    let config = Config::new(&options, &table.schema).unwrap();
    let inputs = Inputs::new(&table.rows, &config);
    ExpectedCosts::fit(&inputs, folds, None, &Silent).unwrap().costs(fold)
}

#[test]
fn a_folds_teacher_sees_nothing_of_its_outcomes() {
    for (decide, has_label) in
        [(Decide::PerRow, true), (Decide::Fixed, true), (Decide::Fixed, false)]
    {
        let mut table = Table::many_levelled(1, 900, decide);
        table.rows.labels.take_if(|_| !has_label);
        let (folds, mut changed) = (Folds::of_rows(&table.rows, 2, 0), table.clone());
        for row in folds.fold(0).validation.into_iter().map(|row| row as usize) {
            changed.rows.labels.iter_mut().for_each(|labels| labels[row] ^= 1);
            changed.rows.costs.as_mut().unwrap()[row % 2][row] += 100.0;
        }
        assert!(costs(&table, &folds, Some(0)) == costs(&changed, &folds, Some(0)), "{decide:?}");
        assert!(costs(&table, &folds, Some(1)) != costs(&changed, &folds, Some(1)), "{decide:?}");
    }
}

#[test]
fn noisy_costs_of_three_actions_give_their_means() {
    let (table, means) = Table::three_actions(2, 4000);
    let expected = costs(&table, &Folds::of_rows(&table.rows, 2, 0), None);
    let regret = |action_on: &dyn Fn(usize) -> usize| -> f64 {
        let least = |row: usize| means[row].into_iter().fold(f64::MAX, f64::min);
        (0..4000).map(|row| means[row][action_on(row)] - least(row)).sum()
    };
    let taught = regret(&|row| cheapest(expected.iter().map(|costs| costs[row])));
    let constant = (0..3).map(|action| regret(&|_| action)).fold(f64::MAX, f64::min);
    assert!(taught < 0.15 * constant, "{taught} against {constant}");
}

#[test]
fn costs_that_are_known_only_afterwards_are_not_taken_for_stakes() {
    // Action 0 loses 10 on one row in five, and nothing on the others; action 1 always costs 1.
    let mut random = Rng::with_seed(3);
    let labels = Vec::from_iter((0..3000).map(|_| u16::from(random.u8(..5) == 0)));
    let missed = labels.iter().map(|&label| f64::from(label) * 20.0 * random.f64()).collect();
    let noise = (0..3000).map(|_| random.f32()).collect();
    let mut table = Table::new(vec![(0, noise)], [missed, vec![1.0; 3000]]);
    table.rows.labels = Some(labels);
    let expected = costs(&table, &Folds::of_rows(&table.rows, 2, 0), None);
    let error = |row: usize| (expected[0][row] - expected[1][row] - 1.0).abs();
    assert!((0..3000).map(error).sum::<f64>() < 0.2 * 3000.0);
}
