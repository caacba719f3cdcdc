//! The booster against plain loops over the rows.

use fastrand::Rng;
use proptest::prelude::*;

use super::BoostContext;
use super::booster::STEPS;
use crate::core::{Feature, Kind, Rule, Silent, Test, sigmoid};
use crate::learn::LearnOptions;
use crate::learn::config::Config;
use crate::learn::tests::tables::Table;

/// Few enough values for each to have a bin, and a column with too many levels for a byte.
fn table(random: &mut Rng, len: usize) -> Table {
    let mut table = Table::awkward(random, len);
    for (values, feature) in table.rows.features.iter_mut().zip(&table.schema.features) {
        if feature.kind == Kind::Numeric {
            values.iter_mut().for_each(|value| *value = (*value * 64.0).round() + 0.0);
        }
    }
    let level = |row| {
        let leaning = u16::from(table.cost(row, 0) > table.cost(row, 1) && random.u8(..3) == 0);
        f32::from(297 + leaning.max(random.u16(..2)) - 290 * random.u16(..2))
    };
    let levels = (0..len).map(level).collect();
    table.rows.features.push(levels);
    let kind = Kind::Nominal((0..300).map(|level| level.to_string()).collect());
    table.schema.features.push(Feature { name: "many".into(), kind });
    table
}

/// Every test of a number that some rows suggest.
fn thresholds(table: &Table, rows: &[usize]) -> Vec<Test> {
    let mut tests = Vec::new();
    for (feature, values) in (0..).zip(&table.rows.features) {
        if table.schema.features[usize::from(feature)].kind == Kind::Numeric {
            let mut values =
                Vec::from_iter(rows.iter().map(|&row| values[row]).filter(|it| !it.is_nan()));
            values.sort_by(f32::total_cmp);
            values.dedup();
            for (value, blank_left) in values.into_iter().flat_map(|it| [(it, false), (it, true)]) {
                tests.push(Test { feature, rule: Rule::AtMost(value), blank_left });
            }
        }
    }
    tests
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn each_split_is_the_best_and_each_leaf_takes_a_newton_step(seed: u64, len in 20..900_usize) {
        let table = table(&mut Rng::with_seed(seed), len);
        let options: LearnOptions = serde_json::from_str(r#"{"learner": "boost", "trees": 3, "min-leaf": 5}"#).unwrap();
        let config = Config::new(&options, &table.schema).unwrap();
        let context = BoostContext::new(&table.rows, &config, &Silent).unwrap();
        let (params, mut booster) = (context.slow_params(), context.slow_booster(&context.targets));
        let mut log_odds = vec![f64::from(booster.odds(0)).ln(); len];
        let least = params.min_leaf * sigmoid(log_odds[0]) * sigmoid(-log_odds[0]);

        for _ in 0..3 {
            let (mut tree, _) = booster.grow(&vec![1.0; table.schema.features.len()], 6);
            booster.step(&mut tree);
            let probabilities = Vec::from_iter(log_odds.iter().map(|&it| sigmoid(it)));
            let sums = |rows: &[usize]| rows.iter().fold((0.0, 0.0), |(hessian, gradient), &row| {
                let (target, weight) = (f64::from(context.targets[row].probability), f64::from(context.targets[row].weight));
                (hessian + weight * probabilities[row] * (1.0 - probabilities[row]), gradient + weight * (target - probabilities[row]))
            });
            let purity = |rows: &[usize]| sums(rows).1.powi(2) / (sums(rows).0 + params.l2);
            let sides = |rows: &[usize], test: &Test| -> (Vec<usize>, Vec<usize>) {
                rows.iter().partition(|&&row| test.passes(table.rows.features[usize::from(test.feature)][row]))
            };
            let mut waiting = vec![(0, Vec::from_iter(0..len))];
            while let Some((at, rows)) = waiting.pop() {
                let node = &tree.nodes[at as usize];
                let Some(split) = &node.split else {
                    let (hessian, gradient) = sums(&rows);
                    let step = (STEPS * gradient / (hessian + params.l2)).clamp(-511.0, 511.0);
                    prop_assert!((f64::from(node.score) - step).abs() < 0.51, "{} for {step}", node.score);
                    rows.iter().for_each(|&row| log_odds[row] += f64::from(node.score) * params.learning_rate / STEPS);
                    continue;
                };
                let (left, right) = sides(&rows, &split.test);
                prop_assert!(sums(&left).0.min(sums(&right).0) > 0.999 * least);
                let taken = purity(&left) + purity(&right);
                for rival in thresholds(&table, &rows) {
                    let (left, right) = sides(&rows, &rival);
                    let is_allowed = sums(&left).0.min(sums(&right).0) > 1.001 * least;
                    prop_assert!(!is_allowed || purity(&left) + purity(&right) < 1.001 * taken + 1e-6, "{rival:?}");
                }
                waiting.extend([(split.left, left), (split.right, right)]);
            }
            // A weightless blank may be sent the other way, since its side is settled afterwards.
            let mut weighty = (0..len).filter(|&row| context.targets[row].weight > 0.0);
            prop_assert!(weighty.all(|row| (f64::from(booster.odds(row)).ln() - log_odds[row]).abs() < 1e-4));
        }
    }
}
