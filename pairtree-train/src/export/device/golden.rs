//! Pins the format: these models must encode to the bytes in `fixtures/golden`.
//!
//! Run with `UPDATE_GOLDEN=1` to write the files. A changed blob means a new format version.

use std::collections::HashSet;
use std::path::Path;

use super::probes;
use super::vectors::Vectors;
use crate::core::blob::samples::*;
use crate::core::{Blob, Decide, Ensemble, Parts, Scale, Schema, Tree};

struct Golden {
    name: &'static str,
    schema: Schema,
    ensemble: Ensemble,
    parts: Parts,
}

/// Thresholds at both ends of the range, around zero, and between adjacent floats.
fn numbers() -> Tree {
    let adjacent = split(at_most(1, 0.1_f32.next_up(), false), leaf(-7), leaf(7));
    let small =
        split(at_most(1, 0.1, true), split(at_most(1, 1e-9, false), leaf(0), leaf(1)), adjacent);
    let negative = split(at_most(0, -2.5, false), leaf(-32_767), leaf(32_767));
    let blank_apart = split(at_most(2, f32::INFINITY, false), small, leaf(300));
    let positive = split(at_most(0, 3.0e38, true), blank_apart, leaf(-1));
    split(at_most(0, -0.0, false), negative, positive)
}

/// A level set of each form: mask, single code, list and bitmap.
fn levels() -> Tree {
    let bitmap = split(one_of(1, (40..256).step_by(3), false), leaf(40), leaf(-40));
    let list = split(one_of(1, [32, 256, 299], true), leaf(-30), bitmap);
    let single = split(one_of(1, [31], false), leaf(20), list);
    split(one_of(0, [0, 30], true), split(at_most(2, 0.5, true), leaf(-10), leaf(10)), single)
}

fn summands() -> Vec<Tree> {
    let shared = || at_most(2, 0.5, true);
    let deep = split(at_most(2, -1.0, false), leaf(-511), split(shared(), leaf(3), leaf(511)));
    vec![levels(), leaf(-25), deep, split(shared(), leaf(-60), leaf(45))]
}

fn goldens() -> Vec<Golden> {
    let golden = |name, levels: &[usize], trees, scale| Golden {
        name,
        schema: schema(levels),
        ensemble: sum_of(trees, scale),
        parts: Parts::default(),
    };
    let mixed = [31, 300, 0];
    let stump = || vec![split(at_most(1, 2.5, true), leaf(-100), leaf(250))];
    let [reasons, actions_only] =
        [true, false].map(|reasons| Parts { reasons, actions_only: !reasons });
    let per_row = |mut golden: Golden| {
        golden.schema.decide = Decide::PerRow;
        golden
    };
    let classes =
        split(one_of(0, [1], false), leaf(2), split(one_of(0, [2], true), leaf(0), leaf(1)));
    let mut classes = golden("classes", &[3], vec![classes], Scale::Action);
    classes.schema.actions.push("refer".into());
    let many = |count: usize| [&mixed[..], &vec![0; count - mixed.len()]].concat();
    let far = split(at_most(128, 4.0, true), levels(), leaf(-20_000));
    let odds = Scale::Probability { unit: 1.0 / 128.0 };
    vec![
        golden("constant", &[0], vec![leaf(5)], GAIN),
        golden("stump", &[0, 0], stump(), GAIN),
        golden("numbers", &[0; 3], vec![numbers()], GAIN),
        Golden { parts: actions_only, ..golden("actions-only", &[0; 3], vec![numbers()], GAIN) },
        Golden { parts: reasons, ..golden("levels", &mixed, vec![levels()], GAIN) },
        per_row(golden("per-row", &mixed, vec![levels()], odds)),
        classes,
        golden("sum", &mixed, summands(), GAIN),
        per_row(Golden { parts: reasons, ..golden("per-row-sum", &many(65), summands(), odds) }),
        golden("wide", &many(129), vec![far], GAIN),
    ]
}

fn assert_pinned(file: String, contents: &[u8]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/golden").join(file);
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(&path, contents).unwrap();
    }
    assert!(std::fs::read(&path).unwrap() == contents, "{} has changed", path.display());
}

#[test]
fn the_encoder_writes_the_golden_files() {
    for Golden { name, schema, ensemble, parts } in goldens() {
        let blob = Blob::encode(&schema, &ensemble, parts).unwrap();
        let vectors = Vectors::probing(&schema, &ensemble, &blob, None).unwrap();
        assert_pinned(format!("{name}.blob"), blob.bytes());
        assert_pinned(format!("{name}.csv"), vectors.csv(&schema).as_bytes());
    }
}

#[test]
fn the_golden_rows_reach_every_leaf_with_the_learners_scores() {
    for Golden { name, schema, ensemble, .. } in goldens() {
        let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
        let rows = probes::rows(&schema, &ensemble, usize::MAX);
        for row in &rows {
            assert_eq!(blob.device().score(row), Ok(learner_score(&ensemble, row)), "{name}");
        }
        for tree in &ensemble.trees {
            let reached: HashSet<usize> = rows.iter().map(|row| tree.leaf(|at| row[at])).collect();
            assert_eq!(reached, tree.leaves_in_order().collect(), "{name}");
        }
    }
}

#[test]
fn a_limit_spreads_the_rows_over_the_splits() {
    let schema = schema(&[0]);
    let test = |index| at_most(0, index as f32, false);
    let ensemble = sum_of(vec![grow(1000, |leaves| leaves - 1, test, || 0)], GAIN);
    let rows = probes::rows(&schema, &ensemble, 100);
    assert!(rows.len() <= 100 && rows.iter().any(|row| row[0] > 900.0));
}
