//! The fast finders choose the splits that the definitions do.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::json;

use super::naive::{Leaf, Naive};
use super::tables::Table;
use crate::core::Ensemble;
use crate::learn::Criterion;

/// The leaves of a lone tree, with the actions that the device takes in them.
fn leaves(table: &Table, ensemble: &Ensemble) -> Vec<Leaf> {
    let mut leaves: BTreeMap<usize, Leaf> = BTreeMap::new();
    for (row, score) in table.scores(ensemble).into_iter().enumerate() {
        let mut path = BTreeSet::new();
        let leaf = ensemble.trees[0].leaf(|feature| {
            path.insert(feature);
            table.rows.features[feature][row]
        });
        assert_eq!(score, ensemble.trees[0].nodes[leaf].score);
        leaves.entry(leaf).or_insert((Vec::new(), path, score > 0)).0.push(row);
    }
    let mut leaves: Vec<Leaf> = leaves.into_values().collect();
    leaves.sort();
    leaves
}

fn assert_agree(seed: u64, rows: std::ops::Range<usize>, criterion: Criterion, max_depth: usize) {
    let mut random = Rng::with_seed(seed);
    let len = random.usize(rows);
    let table = Table::awkward(&mut random, len);
    let multiway = random.bool() && criterion != Criterion::SignedPair;
    let (rule_name, rules) = match criterion {
        Criterion::Pair => ("max-prob", [1.0, 1.0, 0.7]),
        Criterion::SignedPair => ("min-z2", [0.0, 0.513, 3.07]),
        _ => ("min-gain", [0.0, 0.00513, 0.0307]),
    };
    let (rule, min_samples) = (rules[random.usize(..3)], random.u32(2..12));
    let fitted = table.fit(json!({
        "criterion": [criterion], "splits": if multiway { "multiway" } else { "one-vs-rest" },
        rule_name: rule, "min-samples": min_samples, "min-leaf": 1, "max-depth": max_depth,
    }));
    let naive = Naive {
        table: &table,
        criterion,
        multiway,
        rule,
        min_samples: min_samples.into(),
        max_depth,
    };
    assert!(leaves(&table, &fitted.ensemble) == naive.leaves(), "{criterion}, seed {seed}");
}

#[test]
fn pair_is_exact_on_small_tables() {
    (0..600).for_each(|seed| assert_agree(seed, 1..90, Criterion::Pair, 100));
}

#[test]
fn pair_is_exact_where_bins_and_bands_hide_most_thresholds() {
    (0..40).for_each(|seed| assert_agree(seed, 200..600, Criterion::Pair, 3));
}

#[test]
fn additive_criteria_are_exact_where_each_value_has_a_bin() {
    use Criterion::*;
    for criterion in [SignedPair, Bahnsen, Aodha, Gini, Entropy] {
        (0..120).for_each(|seed| assert_agree(seed, 1..90, criterion, 100));
    }
}

#[test]
fn additive_criteria_find_a_step_inside_a_bin() {
    let values: Vec<f32> = (0..5000u16).map(f32::from).collect();
    let costs = [0, 1]
        .map(|action| (0..5000).map(|row| f64::from((row > 1234) == (action == 0))).collect());
    let table = Table::new(vec![(0, values)], costs);
    let fitted = table.fit(json!({"criterion": ["gini"], "min-gain": 0, "min-samples": 2}));
    assert_eq!((fitted.training.splits, table.cost_of(&fitted.ensemble)), (1, 0.0));
}

#[test]
fn a_weight_of_two_is_a_repeated_row() {
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let mut table = Table::awkward(&mut random, 120 + seed as usize);
        let repeats: Vec<usize> = (0..table.rows.len).map(|_| random.usize(1..4)).collect();
        table.rows.weights = None;
        let repeated =
            table.pick(&Vec::from_iter((0..repeats.len()).flat_map(|row| vec![row; repeats[row]])));
        table.rows.weights = Some(repeats.iter().map(|&times| times as f64).collect());
        for options in [
            json!({"criterion": ["pair"], "max-prob": 0.8, "min-samples": 10}),
            json!({"criterion": ["signed-pair"], "min-z2": 2.07}),
        ] {
            let [weighted, plain] =
                [&table, &repeated].map(|table| table.fit(options.clone()).ensemble);
            assert!(leaves(&table, &weighted) == leaves(&table, &plain), "seed {seed}");
        }
    }
}

#[test]
fn the_scale_and_origin_of_the_costs_change_nothing() {
    for seed in 0..20 {
        let table = Table::awkward(&mut Rng::with_seed(seed), 150 + seed as usize);
        let expected = leaves(&table, &table.fit(json!({})).ensemble);
        for (scale, shift) in
            [(2f64.powi(-30), 0.0), (2f64.powi(30), 0.0), (2f64.powi(600), 0.0), (1.0, 64.0)]
        {
            let mut moved = table.clone();
            moved
                .rows
                .costs
                .iter_mut()
                .flatten()
                .flatten()
                .for_each(|cost| *cost = *cost * scale + shift);
            assert!(
                leaves(&moved, &moved.fit(json!({})).ensemble) == expected,
                "seed {seed}, scale {scale}"
            );
        }
    }
}
