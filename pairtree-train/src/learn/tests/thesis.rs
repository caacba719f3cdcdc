//! The worked examples of Marques's thesis.

use serde_json::json;

use super::naive::Naive;
use super::tables::Table;
use crate::learn::Criterion;
use crate::learn::examples::Examples;
use crate::learn::pair::PairStats;
use crate::learn::weights::Weighting;

fn unit_costs(classes: &[bool]) -> [Vec<f64>; 2] {
    [true, false].map(|wrong| classes.iter().map(|&class| f64::from(class == wrong)).collect())
}

/// The Gain of a child for each of a feature's values.
fn gain(table: &Table, feature: usize) -> f64 {
    let naive = Naive {
        table,
        criterion: Criterion::Pair,
        multiway: true,
        rule: 1.0,
        min_samples: 2.0,
        max_depth: 1,
    };
    let child_of = table.rows.features[feature].iter().map(|&value| value as usize).collect();
    naive.gains(&Vec::from_iter(0..table.rows.len), &[(feature, child_of)])[0]
}

fn splits_at(table: &Table, max_prob: f64) -> Vec<usize> {
    let options = json!({"criterion": ["pair"], "splits": "multiway", "max-prob": max_prob, "min-samples": 2, "max-depth": 1});
    table.fit(options).ensemble.used_features()
}

#[test]
fn section_3_1_a_split_that_changes_no_action_still_gains() {
    let classes: Vec<bool> = (0..1000).map(|row| row >= 100).collect();
    let table = Table::new(
        vec![(0, (0..1000).map(|row| f32::from(row >= 250)).collect())],
        unit_costs(&classes),
    );
    let examples = Examples::new(&table.rows, Weighting::Counts).unwrap().sorted_by_gap();
    let mut pairs = PairStats::default();
    assert!(pairs.compute(&examples, &examples.positions()));
    assert_eq!((gain(&table, 0), pairs.total), (75_000.0, 90_000.0));

    // The learner's own Gain shows in the alpha at which it stops.
    let excess: f64 = 75_000.0 - 90_000.0 * 2.0 * 0.25 * 0.75;
    let log_alpha = -2.0 * excess * excess / (900.0 * 90_000.0);
    assert_eq!(splits_at(&table, (log_alpha + 1e-6).exp()), [0]);
    assert!(splits_at(&table, (log_alpha - 1e-6).exp()).is_empty());
    assert_eq!(
        table
            .fit(json!({"criterion": ["bahnsen"], "min-gain": 0, "min-samples": 2}))
            .training
            .splits,
        0
    );
}

#[test]
fn section_3_2_height_beats_the_birthday() {
    let is_woman: Vec<bool> = (0..3650).map(|row| row >= 1825).collect();
    let birthday = (0..3650u16).map(|row| f32::from(row % 365)).collect();
    let is_tall =
        (0..3650).map(|row| f32::from(row < 548 || (1825..1827).contains(&row))).collect();
    let table = Table::new(vec![(365, birthday), (2, is_tall)], unit_costs(&is_woman));
    assert_eq!([gain(&table, 0), gain(&table, 1)], [3_321_500.0, 1_001_558.0]);
    assert_eq!(splits_at(&table, 1.0), [1]);

    let birthday_alone =
        Table::new(vec![(365, table.rows.features[0].clone())], unit_costs(&is_woman));
    assert!(splits_at(&birthday_alone, 1.0).is_empty());
}
