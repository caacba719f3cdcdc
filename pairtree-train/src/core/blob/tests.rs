//! A blob decides as the trees that it was made from.

use fastrand::Rng;
use pairtree_infer::batch::{Lockstep, Step};
use pairtree_infer::format::{Layout, MAX_FEATURES};
use pairtree_infer::{Lazy, MAX_REASONS};

use super::samples::*;
use super::*;
use crate::core::{Node, Scale};

const REASONS: Parts = Parts { reasons: true, actions_only: false, level_names: false };
const ACTIONS_ONLY: Parts = Parts { reasons: false, actions_only: true, level_names: false };

struct Case {
    schema: Schema,
    ensemble: Ensemble,
    rows: Vec<Vec<f32>>,
}

impl Case {
    fn new(rng: &mut Rng, schema: Schema, ensemble: Ensemble, rows: usize) -> Self {
        let rows = (0..rows).map(|_| random_row(rng, &schema)).collect();
        Self { schema, ensemble, rows }
    }

    fn encode(&self, parts: Parts) -> Blob {
        let blob = Blob::encode(&self.schema, &self.ensemble, parts).unwrap();
        assert_eq!(Blob::size(&self.schema, &self.ensemble, parts), blob.bytes().len());
        assert_eq!(blob.parts(), parts);
        blob
    }

    /// Checks every way of scoring against the learner's, and returns the blob.
    fn assert_agrees(&self) -> Blob {
        let blob = self.encode(Parts::default());
        let expected: Vec<i32> =
            self.rows.iter().map(|row| learner_score(&self.ensemble, row)).collect();
        let walked: Vec<i32> =
            self.rows.iter().map(|row| blob.device().score(row).unwrap()).collect();
        assert_eq!(walked, expected);

        let mut columns = vec![Vec::new(); self.schema.features.len()];
        for feature in self.ensemble.used_features() {
            columns[feature] = self.rows.iter().map(|row| row[feature]).collect();
        }
        let mut scores = vec![i32::MIN; self.rows.len()];
        blob.score_columns(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut scores);
        assert_eq!(scores, expected);

        let doubles: Vec<f64> = self.rows.concat().into_iter().map(f64::from).collect();
        scores.fill(i32::MIN);
        blob.score_rows(&doubles, &mut scores);
        assert_eq!(scores, expected);
        blob
    }
}

fn random_cases(count: u64, rows: usize) -> impl Iterator<Item = Case> {
    (0..count).map(move |seed| {
        let mut rng = Rng::with_seed(seed);
        let (schema, ensemble) = random_model(&mut rng);
        Case::new(&mut rng, schema, ensemble, rows)
    })
}

/// The splits that a row meets in a tree, each with the child that it goes to.
fn path<'a>(tree: &'a Tree, row: &[f32]) -> Vec<(usize, &'a Node, &'a Node)> {
    let (mut steps, mut node) = (Vec::new(), &tree.nodes[0]);
    while let Some(split) = &node.split {
        let feature = usize::from(split.test.feature);
        let child = if split.test.passes(row[feature]) { split.left } else { split.right };
        steps.push((feature, node, &tree.nodes[child as usize]));
        node = &tree.nodes[child as usize];
    }
    steps
}

#[test]
fn random_trees_score_as_the_learner_does() {
    let layouts: Vec<Layout> =
        random_cases(150, 300).map(|case| case.assert_agrees().device().header().layout).collect();
    for layout in [Layout::Narrow, Layout::Dense, Layout::Wide, Layout::Packed] {
        assert!(layouts.contains(&layout), "no case was {layout:?}");
    }
}

#[test]
fn rows_keep_their_order_across_threads() {
    let mut rng = Rng::with_seed(1);
    let schema = schema(&[0, 5, 0]);
    let ensemble = sum_of(vec![random_tree(&mut rng, &schema, 40, 9000)], GAIN);
    for rows in [0, 1, 256, 20_001] {
        Case::new(&mut rng, schema.clone(), ensemble.clone(), rows).assert_agrees();
    }
}

#[test]
fn leaves_are_numbered_from_the_left() {
    for case in random_cases(80, 30).filter(|case| case.ensemble.trees.len() == 1) {
        let (blob, tree) = (case.encode(Parts::default()), &case.ensemble.trees[0]);
        let leaves: Vec<usize> = tree.leaves_in_order().collect();
        for row in &case.rows {
            let number = blob.device().leaf(row).unwrap().unwrap();
            assert_eq!(leaves[number], tree.leaf(|feature| row[feature]));
        }
    }
}

#[test]
fn a_closure_is_asked_once_for_each_feature_on_the_path() {
    for case in random_cases(60, 20) {
        let blob = case.encode(REASONS);
        let width = case.schema.features.len();
        for row in &case.rows {
            let (mut asked, mut cache) = (Vec::new(), vec![7.0; width]);
            let mut lazy = Lazy::new(&mut cache, |feature| {
                asked.push(feature);
                row[feature]
            });
            let score = blob.device().score(&mut lazy).unwrap();
            blob.device().reasons(&mut lazy, 1, &mut vec![0; width]).unwrap();
            assert_eq!(score, learner_score(&case.ensemble, row));

            let steps = case.ensemble.trees.iter().flat_map(|tree| path(tree, row));
            let needed: std::collections::BTreeSet<usize> = steps.map(|step| step.0).collect();
            asked.sort_unstable();
            assert_eq!(asked, Vec::from_iter(needed));
        }
    }
}

#[test]
fn reasons_are_the_strongest_credits_towards_the_action() {
    for case in random_cases(60, 20) {
        let blob = case.encode(REASONS);
        let mut scratch = vec![7; case.schema.features.len()];
        for (row, action) in case.rows.iter().zip([0, 1].into_iter().cycle()) {
            let mut expected: Vec<(u16, i32)> = (0..scratch.len() as u16).map(|f| (f, 0)).collect();
            for (feature, from, to) in case.ensemble.trees.iter().flat_map(|tree| path(tree, row)) {
                expected[feature].1 += (to.score - from.score) * if action == 1 { 1 } else { -1 };
            }
            expected.retain(|&(_, push)| push > 0);
            expected.sort_by_key(|&(_, push)| -push);
            expected.truncate(MAX_REASONS);

            let reasons = blob.device().reasons(row, action, &mut scratch).unwrap();
            assert_eq!(Vec::from_iter(reasons.iter().map(|r| (r.feature, r.push))), expected);
        }
    }
}

#[test]
fn a_blob_of_actions_decides_alike() {
    for case in random_cases(120, 60).filter(|case| case.ensemble.trees.len() == 1) {
        let (full, bare) = (case.encode(Parts::default()), case.encode(ACTIONS_ONLY));
        assert!(bare.bytes().len() <= full.bytes().len());
        for row in &case.rows {
            assert_eq!(bare.device().decide(row), full.device().decide(row));
            assert_eq!(bare.device().leaf(row), Ok(None));
        }
    }
}

#[test]
fn leaves_that_agree_are_merged() {
    let agreeing =
        split(at_most(0, 1.0, true), leaf(5), split(at_most(0, 1.5, true), leaf(1), leaf(9)));
    let ensemble = sum_of(vec![split(at_most(0, 2.0, true), agreeing, leaf(0))], GAIN);
    let blob = Blob::encode(&schema(&[0]), &ensemble, ACTIONS_ONLY).unwrap();
    assert_eq!(blob.device().header().splits, 1);
}

#[test]
fn parts_that_a_model_cannot_have_are_refused() {
    let stump = || split(at_most(0, 1.0, true), leaf(0), leaf(1));
    for (trees, scale, parts, remedy) in [
        (2, GAIN, ACTIONS_ONLY, "leave out --actions-only"),
        (1, Scale::Probability { unit: 0.5 }, ACTIONS_ONLY, "leave out --actions-only"),
        (1, Scale::Action, REASONS, "leave out --reasons"),
        (1, GAIN, Parts { actions_only: true, ..REASONS }, "choose one"),
    ] {
        let error = Blob::encode(&schema(&[0]), &sum_of(vec![stump(); trees], scale), parts);
        assert!(error.unwrap_err().to_string().contains(remedy));
    }
}

/// Splits that each peel one level of feature 0 off the right-hand side.
fn chain(splits: usize, score_limit: i32) -> Tree {
    let mut scores = Rng::with_seed(0);
    let test = |code| one_of(0, [code as u16], false);
    grow(splits, |leaves| leaves - 1, test, || scores.i32(-score_limit..=score_limit))
}

#[test]
fn trees_on_each_side_of_every_width_round_trip() {
    let lone = [254, 255, 256, 682].map(|splits| (vec![splits], Layout::Narrow));
    let others = [
        (vec![683], Layout::Wide),
        (vec![512, 512, 3], Layout::Packed),
        (vec![512, 512, 4], Layout::Dense),
        (vec![513, 1], Layout::Dense),
        (vec![1024, 1], Layout::Dense),
        (vec![1025, 1], Layout::Wide),
    ];
    for (sizes, layout) in lone.into_iter().chain(others) {
        let trees = sizes.iter().map(|&splits| chain(splits, Ensemble::SUMMAND_LIMIT)).collect();
        let rows = (0..=sizes[0] + 3).map(|code| vec![code as f32]).collect();
        let case = Case { schema: schema(&[5010]), ensemble: sum_of(trees, GAIN), rows };
        assert_eq!(case.assert_agrees().device().header().layout, layout, "{sizes:?}");
    }
}

#[test]
fn a_score_past_ten_bits_widens_a_sum() {
    for (score, layout) in [(511, Layout::Packed), (-511, Layout::Packed), (512, Layout::Wide)] {
        let trees = vec![split(at_most(0, 1.0, true), leaf(score), leaf(-score)); 2];
        let rows = vec![vec![0.0], vec![2.0]];
        let case = Case { schema: schema(&[0]), ensemble: sum_of(trees, GAIN), rows };
        assert_eq!(case.assert_agrees().device().header().layout, layout);
    }
}

#[test]
fn the_last_feature_is_found_at_every_width() {
    for width in [64, 65, 127, 128, 129, 256, 257, 300, MAX_FEATURES] {
        for trees in [1, 2] {
            let stump = split(at_most(width as u16 - 1, 1.0, false), leaf(-3), leaf(4));
            let rows = [0.0, 2.0].map(|last| [vec![2.0 - last; width - 1], vec![last]].concat());
            let ensemble = sum_of(vec![stump; trees], GAIN);
            Case { schema: schema(&vec![0; width]), ensemble, rows: rows.into() }.assert_agrees();
        }
    }
    let too_wide = schema(&vec![0; MAX_FEATURES + 1]);
    let error = Blob::encode(&too_wide, &sum_of(vec![leaf(0)], GAIN), Parts::default());
    assert!(error.unwrap_err().to_string().contains("16,384 features"));
}

#[test]
fn a_level_is_routed_at_any_code() {
    for code in [0, 30, 31, 32, 63, 64, 255, 256, 65_534] {
        let dense: Vec<u16> = (0..=code).rev().step_by(2).take(5000).collect();
        for mut codes in [vec![code], vec![0, code], dense] {
            codes.sort_unstable();
            codes.dedup();
            let ensemble = sum_of(vec![split(one_of(0, codes, false), leaf(1), leaf(0))], GAIN);
            let rows = (-1..300).chain(65_530..65_540).map(|code| vec![code as f32]).collect();
            Case { schema: schema(&[1]), ensemble, rows }.assert_agrees();
        }
    }
}

#[test]
fn a_numeric_tree_takes_ten_bytes_a_split_or_eight_as_actions() {
    let mut rng = Rng::with_seed(0);
    let schema = schema(&[0; 127]);
    for splits in 0..=254 {
        let tree = random_tree(&mut rng, &schema, splits, i16::MAX.into());
        let size = |scale, parts| Blob::size(&schema, &sum_of(vec![tree.clone()], scale), parts);
        assert!(size(GAIN, Parts::default()) <= 40 + 10 * splits);
        assert!(size(Scale::Probability { unit: 0.1 }, Parts::default()) <= 40 + 10 * splits);
        assert!(size(GAIN, ACTIONS_ONLY) <= 40 + 8 * splits);
    }
}

#[test]
fn a_sum_takes_four_bytes_a_split_and_two_or_four_a_distinct_test() {
    for (step, bytes_a_test) in [(1.0, 2), (1.001, 4)] {
        let tree = grow(48, |_| 0, |at| at_most(0, (at + 1) as f32 * step, false), || 1);
        let size = Blob::size(&schema(&[0]), &sum_of(vec![tree; 20], GAIN), Parts::default());
        assert_eq!(size, 40 + 4 * 960 + bytes_a_test * 48 + 48 / 8);
    }
}

#[test]
fn the_fingerprint_follows_all_that_firmware_relies_on() {
    let changes: [fn(&mut Schema); 7] = [
        |schema| schema.policy.inputs.push(schema.features[0].clone()),
        |schema| schema.features.swap(0, 2),
        |schema| schema.features[0].name.push('!'),
        |schema| schema.features[0].kind = Kind::Nominal(Vec::new()),
        |schema| schema.features[1].kind = Kind::Nominal(vec!["level 1".into(), "level 0".into()]),
        |schema| schema.actions.reverse(),
        |schema| schema.decide = Decide::PerRow,
    ];
    let built_for = Blob::fingerprint_of(&schema(&[0, 2, 0]));
    for change in changes {
        let mut changed = schema(&[0, 2, 0]);
        change(&mut changed);
        let blob = Blob::encode(&changed, &sum_of(vec![leaf(1)], GAIN), Parts::default()).unwrap();
        let refusal = ModelRef::load(blob.bytes(), built_for).unwrap_err();
        assert!(matches!(refusal, pairtree_infer::Error::Schema { .. }));
    }
}

#[test]
fn rows_in_lockstep_score_as_they_do_alone() {
    let rng = &mut Rng::with_seed(5);
    for round in 0..200 {
        // Past 128 features a lone tree takes another layout.
        let schema = schema(&vec![0; [5, 200][round % 2]]);
        let splits = rng.usize(1..90);
        let ensemble = sum_of(vec![random_tree(rng, &schema, splits, 30_000)], GAIN);
        let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
        let rows = Vec::from_iter((0..rng.usize(..80)).map(|_| random_row(rng, &schema)));

        let (mut steps, mut scores) = (vec![Step::default(); 2 * splits + 1], vec![0; rows.len()]);
        assert!(Lockstep::new(blob.device(), &mut steps[1..]).is_none());
        let lockstep = Lockstep::new(blob.device(), &mut steps).unwrap();
        lockstep.score(&rows.concat(), &mut scores, |_, value| value).unwrap();
        assert_eq!(scores, Vec::from_iter(rows.iter().map(|row| learner_score(&ensemble, row))));
    }
}
