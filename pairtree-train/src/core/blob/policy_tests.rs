//! A blob's optional parts decide as a plain reading of them does.

use fastrand::Rng;
use pairtree_infer::Lazy;
use pairtree_infer::format::Layout;

use super::samples::*;
use super::*;
use crate::core::{Scale, sigmoid};

/// The action for a raw row; `Some(None)` if its costs cannot decide, and `None` if it lies so near
/// a tie that rounding may settle it.
fn naive_action(schema: &Schema, ensemble: &Ensemble, raw: &[f32]) -> Option<Option<usize>> {
    let policy = &schema.policy;
    let mut screened = raw.to_vec();
    for &(place, _) in policy.blank_codes.iter().filter(|it| raw[usize::from(it.0)] == it.1) {
        screened[usize::from(place)] = f32::NAN;
    }
    let value = |program: &crate::core::Program| program.run(&screened).unwrap();
    if let Some((action, _)) = policy.rules.iter().find(|(_, rule)| value(rule)[1].abs() > 0.0) {
        return Some(Some(usize::from(*action)));
    }
    let mut row = screened.clone();
    for (feature, program) in &policy.derived {
        row[usize::from(*feature)] =
            Some(value(program)[1]).filter(|it| it.is_finite()).unwrap_or(f32::NAN);
    }
    let sum = |trees: Vec<&Tree>| -> i32 {
        ensemble.bias + trees.iter().map(|it| it.nodes[it.leaf(|at| row[at])].score).sum::<i32>()
    };
    let sums = Vec::from_iter(ensemble.sums(schema.actions.len()).map(sum));
    let unit = match ensemble.scale {
        Scale::Votes { .. } => {
            return Some(sums.iter().position(|it| Some(it) == sums.iter().max()));
        }
        Scale::Probability { unit } => f64::from(unit),
        _ => return Some(Some(usize::from(sums[0] > policy.offset))),
    };
    let stakes = Vec::from_iter(policy.costs.iter().map(|it| value(it).map(f64::from)));
    if stakes.iter().flatten().any(|it| !it.is_finite())
        || matches!(stakes[..], [[a, b]] if a < 0.0 && b < 0.0)
    {
        return Some(None);
    }
    let p = sigmoid(f64::from(sums[0] - policy.offset) * unit);
    let costs =
        Vec::from_iter([0.0].into_iter().chain(stakes.iter().map(|[a, b]| (1.0 - p) * a - p * b)));
    let best = crate::core::cheapest(costs.iter().copied());
    let size = stakes.iter().flatten().fold(1e-30, |most: f64, it| most.max(it.abs()));
    let near = costs.iter().filter(|&cost| cost - costs[best] < 1e-5 * size).count();
    (near == 1 && size < 1e38).then_some(Some(best))
}

#[test]
fn raw_rows_get_the_actions_of_a_naive_reading() {
    let (rng, mut decided) = (&mut Rng::with_seed(0), [0; 3]);
    for _ in 0..400 {
        let (schema, ensemble) = random_policy_model(rng);
        let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
        assert_eq!(Blob::size(&schema, &ensemble, Parts::default()), blob.bytes().len());
        let rows = Vec::from_iter((0..60).map(|_| random_row(rng, &schema)));
        let (model, mut scores) = (blob.device(), vec![0; rows.len()]);
        let features = 0..schema.features.len();
        let seen = rows
            .iter()
            .flat_map(|row| features.clone().map(move |at| model.value(row, at).unwrap()));
        blob.score_rows(&Vec::from_iter(seen), &mut scores);
        for (row, score) in rows.iter().zip(scores) {
            let action = model.decide(row);
            assert_eq!(action, model.decide(&mut Lazy::new(&mut row.clone(), |at| row[at])));
            assert_eq!((model.score(row), action), (Ok(score), model.decide_scored(row, score)));
            if let Some(expected) = naive_action(&schema, &ensemble, row) {
                assert_eq!(action.ok().map(usize::from), expected, "{schema:?} {row:?}");
                expected.iter().for_each(|&action| decided[action.min(2)] += 1);
            }
        }
    }
    assert!(decided.iter().all(|&rows| rows > 2000), "{decided:?}");
}

#[test]
fn a_part_that_no_decision_reads_costs_nothing() {
    let (mut schema, stump) = (schema(&[0, 0]), split(at_most(0, 1.0, true), leaf(-1), leaf(1)));
    let ensemble = sum_of(vec![stump], GAIN);
    let mut version = |place| {
        schema.policy.blank_codes = vec![(place, -999.0)];
        Blob::encode(&schema, &ensemble, Parts::default()).unwrap().device().version()
    };
    assert_eq!([version(1), version(0)], [1, 2]);
}

#[test]
fn old_firmware_gets_version_1_or_a_refusal() {
    let rng = &mut Rng::with_seed(0);
    let mut schema = schema(&[0, 300]);
    schema.policy.version_1 = true;
    let ensemble = sum_of(vec![random_tree(rng, &schema, 9, 511); 3], GAIN);
    let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
    assert_eq!((blob.device().version(), blob.device().header().layout), (1, Layout::Dense));
    let error = Blob::encode(&schema, &ensemble, Parts { level_names: true, ..Parts::default() });
    assert!(error.unwrap_err().to_string().contains("rebuild the firmware"));
}

#[test]
fn nested_level_sets_share_one_table() {
    // Sixteen bins of a value for each level, as a learner would split them.
    let stumps = |codes: &[u16]| {
        let below = |bin| codes.iter().copied().filter(move |code| code * 7 % 16 < bin);
        (1..16).map(|bin| split(one_of(0, below(bin), false), leaf(1), leaf(0))).collect()
    };
    let (all, few) = (Vec::from_iter(0..3000), Vec::from_iter((0..3000).step_by(31)));
    for (codes, table_bytes) in [(all, 3000 / 2), (few, 97 * 5 / 2)] {
        let ensemble = sum_of(stumps(&codes), GAIN);
        let blob = Blob::encode(&schema(&[3000]), &ensemble, Parts::default()).unwrap();
        assert!(blob.bytes().len() <= 48 + 15 * 8 + table_bytes, "{}", blob.bytes().len());
        for row in (-1..3010).map(|code| [code as f32]) {
            assert_eq!(blob.device().score(&row), Ok(learner_score(&ensemble, &row)));
        }
    }
}
