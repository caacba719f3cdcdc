//! What boosting promises beyond the other learners.

use serde_json::json;

use super::tables::Table;
use crate::core::{Decide, Price, cheapest};
use crate::learn::LearnOptions;

#[test]
fn many_levels_are_read_by_their_outcomes_and_their_usual_numbers() {
    let [known, new] =
        [(1, 4000), (2, 8000)].map(|(seed, len)| Table::many_levelled(seed, len, Decide::PerRow));
    for limit in [None, Some(2000)] {
        let ensemble =
            known.fit(json!({"learner": "boost", "folds": 2, "max-bytes": limit})).ensemble;
        // Perfect knowledge errs on 4.7% of the rows, and one without the products on 11%.
        let errors = new.cost_of(&ensemble) / 8000.0;
        assert!(errors < 0.075, "{limit:?}: {errors}");
        assert!(limit.is_none_or(|limit| known.blob(&ensemble).bytes().len() <= limit));
        for tree in &ensemble.trees {
            let mut rows = vec![0.0; tree.nodes.len()];
            (0..4000).for_each(|row| rows[tree.leaf(|at| known.rows.features[at][row])] += 1.0);
            assert!(tree.leaves_in_order().all(|leaf| tree.nodes[leaf].totals.rows == rows[leaf]));
        }
    }
}

#[test]
fn each_of_three_actions_gets_a_sum_of_trees() {
    let ((known, _), (new, means)) = (Table::three_actions(1, 4000), Table::three_actions(2, 4000));
    for options in [
        json!({"learner": "boost", "folds": 2, "max-bytes": 500}),
        json!({"learner": "boost", "trees": 25}),
    ] {
        let ensemble = known.fit(options.clone()).ensemble;
        let regret = |row: usize| {
            let mut sums = [0.0; 3];
            for (at, tree) in ensemble.trees.iter().enumerate() {
                sums[at % 3] -=
                    f64::from(tree.nodes[tree.leaf(|at| new.rows.features[at][row])].score);
            }
            means[row][cheapest(sums)] - means[row][cheapest(means[row])]
        };
        // Any constant action has a mean regret above 0.35.
        let mean = (0..4000).map(regret).sum::<f64>() / 4000.0;
        assert!(mean < 0.1, "{options}: {mean}");
        assert!(options["max-bytes"].is_null() || known.blob(&ensemble).bytes().len() <= 500);
    }
}

#[test]
fn noise_gives_the_constant_action() {
    let has_splits = |&seed: &u64| {
        let table =
            Table::labelled(seed, 400, 0.0, [Decide::Fixed, Decide::PerRow][seed as usize % 2]);
        table.fit(json!({"learner": "boost", "folds": 3, "max-bytes": 200})).ensemble.split_count()
            > 0
    };
    assert!((0..10).filter(has_splits).count() <= 1);
}

#[test]
fn one_large_row_does_not_undo_the_model() {
    for decide in [Decide::Fixed, Decide::PerRow] {
        let [mut known, new] =
            [(1, 1500), (2, 8000)].map(|(seed, len)| Table::labelled(seed, len, 1.5, decide));
        let options = json!({"learner": "boost", "folds": 3, "max-bytes": 400});
        let plain = new.cost_of(&known.fit(options.clone()).ensemble);
        let is_unlikely =
            |&row: &usize| known.cost(row, 0) > 0.0 && known.rows.features[0][row] < 0.1;
        let row = (0..1500).find(is_unlikely).unwrap();
        known.rows.costs.as_mut().unwrap()[0][row] = 1e7;
        assert!(new.cost_of(&known.fit(options).ensemble) < 1.15 * plain, "{decide:?}");
    }
}

#[test]
fn prices_count_when_the_number_of_trees_is_given() {
    let mut table = Table::labelled(1, 1500, 1.5, Decide::Fixed);
    for (price, is_read) in [(0.001, true), (5.0, false)] {
        table.rows.prices = Some([price, 0.0, 0.0, 0.0].map(Price::Flat).into());
        for options in [
            json!({"learner": "boost", "trees": 20}),
            json!({"learner": "forest", "trees": 4, "min-z2": 9}),
        ] {
            assert_eq!(table.fit(options).ensemble.used_features().contains(&0), is_read);
        }
    }
}

#[test]
fn a_whole_weight_is_that_many_copies_in_plain_boosting() {
    let mut table = Table::labelled(1, 600, 1.5, Decide::Fixed);
    let copies = table.pick(&Vec::from_iter((0..600).flat_map(|row| vec![row; 1 + row % 4])));
    table.rows.weights = Some((0..600).map(|row| f64::from(1 + row % 4)).collect());
    let options = json!({"learner": "boost", "trees": 10});
    assert_eq!(table.fit(options.clone()).ensemble, copies.fit(options).ensemble);
}

#[test]
fn a_learning_rate_gives_a_model_or_a_usage_error() {
    let mut table = Table::labelled(1, 3000, 1.5, Decide::Fixed);
    // Odds so far from even that the bias is as large as it can be.
    table.rows.costs.as_mut().unwrap()[0].iter_mut().for_each(|cost| *cost *= 1e-9);
    let ensemble =
        table.fit(json!({"learner": "boost", "trees": 3, "learning-rate": 1e-4})).ensemble;
    assert!(table.scores(&ensemble).iter().all(|&score| score < 0));
    let options = json!({"learner": "boost", "trees": 3, "learning-rate": 1e-9});
    let error = serde_json::from_value::<LearnOptions>(options).unwrap().check().unwrap_err();
    assert!(error.to_string().contains("from 0.0001 to 1"));
}
