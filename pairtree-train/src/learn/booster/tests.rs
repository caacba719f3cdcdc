//! The booster against plain loops over the rows.

use fastrand::Rng;
use proptest::prelude::*;

use super::{BoostParams, Booster, Inputs, Loss, Target, Tiles};
use crate::core::{Feature, Kind, Rule, Test, sigmoid};
use crate::learn::config::Config;
use crate::learn::tests::tables::Table;
use crate::learn::{LearnOptions, Splits};

/// Few enough values for each to have a bin, and a column with levels that do not occur.
fn table(random: &mut Rng, len: usize) -> Table {
    let mut table = Table::awkward(random, len);
    for (values, feature) in table.rows.features.iter_mut().zip(&table.schema.features) {
        if feature.kind == Kind::Numeric {
            values
                .iter_mut()
                .for_each(|value| *value = (*value * 64.0).round().clamp(-20.0, 20.0) + 0.0);
        }
    }
    let level = |row| {
        let leaning = u16::from(table.cost(row, 0) > table.cost(row, 1) && random.u8(..3) == 0);
        f32::from(14 + leaning.max(random.u16(..2)) - 9 * random.u16(..2))
    };
    let levels = (0..len).map(level).collect();
    table.rows.features.push(levels);
    let kind = Kind::Nominal((0..16).map(|level| level.to_string()).collect());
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
    fn each_split_is_the_best_and_each_leaf_takes_a_newton_step(seed: u64, len in 20..900_usize, is_logistic: bool) {
        let (table, options) = (table(&mut Rng::with_seed(seed), len), LearnOptions::default());
        let config = Config::new(&options, &table.schema).unwrap();
        let inputs = Inputs::new(&table.rows, &config);
        let columns = Vec::from_iter(&inputs.plain);
        let tiles = Tiles::new(&columns, &Vec::from_iter(0..len as u32));
        let targets = Vec::from_iter((0..len).map(|row| {
            let saving = (table.cost(row, 0) - table.cost(row, 1)) as f32;
            Target { value: (saving > 0.0).into(), weight: table.rows.weight(row) as f32 * (0.1 + saving.abs().min(9.0)) }
        }));
        let params = BoostParams {
            loss: if is_logistic { Loss::Logistic } else { Loss::Squared },
            learning_rate: 0.3,
            steps: 128,
            max_depth: usize::MAX,
            splits: Splits::Subset,
            thresholds_tried: usize::MAX,
            l2: 2.0,
            min_leaf: 5.0,
            new_threshold_weight: 1.0,
            min_gain_share: 0.0,
            dispersion: 1.0,
        };
        let mut booster = Booster::new(&tiles, &targets, params);
        let (bias, mut scores) = (booster.bias, vec![0; len]);
        let least = params.min_leaf * if is_logistic { sigmoid(bias) * sigmoid(-bias) } else { 1.0 };

        for _ in 0..3 {
            let (mut tree, _) = booster.grow(&vec![1.0; columns.len()], 6);
            booster.step(&mut tree);
            let predictions = Vec::from_iter(scores.iter().map(|&it| bias + booster.unit() * f64::from(it)));
            let sums = |rows: &[usize]| rows.iter().fold((0.0, 0.0), |(hessian, gradient), &row| {
                let (target, weight) = (f64::from(targets[row].value), f64::from(targets[row].weight));
                let p = sigmoid(predictions[row]);
                let (mean, variance) = if is_logistic { (p, p * (1.0 - p)) } else { (predictions[row], 1.0) };
                (hessian + weight * variance, gradient + weight * (target - mean))
            });
            let mut expected = scores.clone();
            let purity = |rows: &[usize]| sums(rows).1.powi(2) / (sums(rows).0 + params.l2);
            let sides = |rows: &[usize], test: &Test| -> (Vec<usize>, Vec<usize>) {
                rows.iter().partition(|&&row| test.passes(table.rows.features[usize::from(test.feature)][row]))
            };
            let mut waiting = vec![(0, Vec::from_iter(0..len))];
            while let Some((at, rows)) = waiting.pop() {
                let node = &tree.nodes[at as usize];
                let Some(split) = &node.split else {
                    let (hessian, gradient) = sums(&rows);
                    let step = (128.0 * gradient / (hessian + params.l2)).clamp(-511.0, 511.0);
                    prop_assert!((f64::from(node.score) - step).abs() < 0.51, "{} for {step}", node.score);
                    rows.iter().for_each(|&row| expected[row] += node.score);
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
            tiles.add_scores(&tree, &mut scores);
            prop_assert_eq!(&scores, &expected);
        }
    }
}
