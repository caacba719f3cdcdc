//! Pins the format: these models must encode to the bytes in `fixtures/golden`.
//!
//! Run with `UPDATE_GOLDEN=1` to write the files. A changed blob means a new format version.

use std::collections::HashSet;
use std::path::Path;

use super::vectors::Vectors;
use super::{image, probes};
use crate::core::blob::samples::*;
use crate::core::{Blob, Decide, Ensemble, Kind, Parts, Scale, Schema, Tree};
use crate::formula::{Expr, compile_numbered};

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
        [true, false].map(|reasons| Parts { reasons, actions_only: !reasons, level_names: false });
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
    let mut goldens = vec![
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
    ];
    goldens.iter_mut().for_each(|golden| golden.schema.policy.version_1 = true);

    let mut votes = golden("votes", &mixed, summands(), Scale::Votes { unit: 1.0 });
    votes.schema.actions.push("refer".into());
    let mut offers = per_row(golden("offers", &mixed, summands(), odds));
    offers.schema.actions.push("refer".into());
    offers.schema.policy.costs = vec![program(&["4", "x2 + 3"]), program(&["1", "2"])];
    let mut names = golden("names", &[4, 0], stump(), GAIN);
    names.schema.features[0].kind =
        Kind::Nominal(["New York", "Zürich", "07", "1"].map(String::from).into());
    names.schema.policy.blank_words = vec![(0, "unknown".into())];
    names.parts.level_names = true;
    let mut policy = per_row(golden("policy", &[0; 4], policy_tree(), odds));
    policy.schema.policy = crate::core::Policy {
        inputs: policy.schema.features.split_off(3),
        blank_codes: vec![(1, -999.0), (3, -999.0)],
        derived: vec![(2, program(&["x3 / x1"]))],
        rules: vec![(1, program(&["x0 < 18"]))],
        costs: vec![program(&["max(0.1 * x3, 2)", "if(blank(x1), 1, 0.75) * x3 ^ 0.9"])],
        offset: -20,
        ..Default::default()
    };
    let packed = Golden { parts: reasons, ..golden("packed", &mixed, packed_trees(), GAIN) };
    goldens.extend([packed, Golden { parts: reasons, ..votes }, offers, names, policy]);
    goldens
}

fn program(formulas: &[&str]) -> crate::core::Program {
    compile_numbered(&Vec::from_iter(formulas.iter().map(|it| Expr::parse(it, "").unwrap())))
        .unwrap()
}

fn policy_tree() -> Vec<Tree> {
    let older = split(at_most(1, 1500.0, true), leaf(-90), leaf(-400));
    vec![split(at_most(2, 0.3, false), split(at_most(0, 25.0, false), leaf(-150), older), leaf(60))]
}

/// Long and short tests of both kinds, and nested sets that share a table.
fn packed_trees() -> Vec<Tree> {
    let stump = |test, score: i32| split(test, leaf(score), leaf(-score));
    let nested = |step| one_of(1, (40..256).step_by(step), step == 6);
    let thresholds = [0.1, -0.3, 0.5, -1.0, f32::INFINITY].map(|it| at_most(2, it, it == 0.5));
    let deep = split(nested(3), stump(nested(6), 511), stump(one_of(0, [0, 15], true), 7));
    [deep].into_iter().chain((1..).zip(thresholds).map(|(at, it)| stump(it, 20 * at))).collect()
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
fn the_encoder_writes_the_golden_slot_fingerprints_and_reasons() {
    let mut fingerprints = String::from("blob,fingerprint\n");
    let mut reasons = String::from("blob,first values,action,features and pushes\n");
    for Golden { name, schema, ensemble, parts } in goldens() {
        let blob = Blob::encode(&schema, &ensemble, parts).unwrap();
        fingerprints += &format!("{name},{:08x}\n", Blob::fingerprint_of(&schema));
        if name == "numbers" {
            assert_pinned("numbers.slot".into(), &image::binary(&blob, Some(7)));
        }
        let rows = probes::rows(&schema, &ensemble, blob.device(), 24);
        for (row, action) in rows.iter().zip((0..schema.actions.len() as u16).cycle()) {
            if let Ok(found) = blob.device().reasons(row, action, &mut vec![0; row.len()]) {
                let found =
                    Vec::from_iter(found.iter().map(|it| format!("{}:{}", it.feature, it.push)));
                reasons += &format!(
                    "{name},{} {} {},{action},{}\n",
                    row[0],
                    row[1],
                    row[2],
                    found.join(" ")
                );
            }
        }
    }
    assert_pinned("fingerprints.txt".into(), fingerprints.as_bytes());
    assert_pinned("reasons.txt".into(), reasons.as_bytes());
}

#[test]
fn the_golden_rows_of_a_per_row_model_lie_on_both_sides_of_the_cut() {
    for Golden { name, schema, ensemble, parts } in goldens() {
        let blob = Blob::encode(&schema, &ensemble, parts).unwrap();
        if !blob.device().is_per_row()
            || !schema.policy.rules.is_empty()
            || schema.actions.len() > 2
        {
            continue;
        }
        let text = Vectors::probing(&schema, &ensemble, &blob, None).unwrap().csv(&schema);
        let margin = |line: &str| {
            let cells =
                Vec::from_iter(line.rsplit(',').take(4).map(|it| it.parse::<f32>().unwrap()));
            let stakes =
                pairtree_infer::Stakes { false_positive: cells[3], false_negative: cells[2] };
            cells[1] as i64 - i64::from(blob.device().cut(stakes).unwrap().0)
        };
        let margins = HashSet::<i64>::from_iter(text.lines().skip(1).map(margin));
        assert!(margins.contains(&0) && margins.contains(&1), "{name}");
    }
}

#[test]
fn the_golden_rows_reach_every_leaf_with_the_learners_scores() {
    for Golden { name, schema, ensemble, .. } in goldens() {
        let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
        let rows = probes::rows(&schema, &ensemble, blob.device(), usize::MAX);
        let seen = |row| {
            Vec::from_iter(
                (0..schema.features.len()).map(|at| blob.device().value(row, at).unwrap()),
            )
        };
        for row in rows.iter().filter(|_| !matches!(ensemble.scale, Scale::Votes { .. })) {
            assert_eq!(
                blob.device().score(row),
                Ok(learner_score(&ensemble, &seen(row))),
                "{name}"
            );
        }
        let rows = Vec::from_iter(rows.iter().map(seen));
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
    let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
    let rows = probes::rows(&schema, &ensemble, blob.device(), 100);
    assert!(rows.len() <= 100 && rows.iter().any(|row| row[0] > 900.0));
}
