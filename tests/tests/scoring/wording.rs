//! The user's words for reasons, which must be true of each row that gets them.

use fastrand::Rng;
use pairtree_tests::{Sandbox, assert_mentions, sandbox};

use super::customers::*;

const WORDS: &str = "feature,when,wording\nx,low,x low\nx,high,x high\nx,blank,x blank\n\
                     z,LOW,z low\nz,High,z high\nkind,a,kind a\nkind,low,kind low\nkind,any,kind other\n";

/// Risk is high at both ends of `x`, and rises or falls with `z`. Both are uniform up to 100.
fn loans(seed: u64, options: &str) -> Sandbox {
    let (sandbox, rng) = (sandbox!(), &mut Rng::with_seed(seed));
    let (ends, rises) = ([rng.u8(10..35), rng.u8(65..90)], rng.bool());
    let row = |_| {
        let (x, z, kind) = (rng.u8(..100), rng.u8(..100), ["a", "low", "c", "d"][rng.usize(..4)]);
        let is_blank = rng.u8(..12) == 0;
        let risks = [is_blank || x < ends[0] || x > ends[1], (z > 60) == rises, kind != "d"];
        let chance: f64 =
            risks.iter().zip([0.45, 0.25, 0.25]).map(|(&on, it)| f64::from(on) * it).sum();
        let x = if is_blank { String::new() } else { x.to_string() };
        format!("{x},{z},{kind},{}\n", u8::from(rng.f64() < chance))
    };
    sandbox.write("rows.csv", format!("x,z,kind,y\n{}", (0..1200).map(row).collect::<String>()));
    sandbox.ok(&format!(
        "train rows.csv -o model --label y --cost-fp 1 --cost-fn 1 --actions approve,decline {options}"
    ));
    sandbox
}

/// Whether worded `reason` is true of a row, given the condition that it stands for.
fn is_true(reason: &str, condition: &str, row: &Record) -> bool {
    let (name, claim) = reason.split_once(' ').unwrap();
    let words = Vec::from_iter(condition.split(' '));
    words.contains(&name)
        && match (name, claim, &words[..]) {
            ("kind", "other", _) => ["c", "d"].contains(&&*row[name]),
            ("kind", level, _) => row[name] == level,
            (_, "blank", _) => row[name].is_empty(),
            (_, "low", [_, "<=", high]) => number(row, name) <= high.parse().unwrap(),
            (_, "high", [_, ">", low]) => number(row, name) > low.parse().unwrap(),
            (_, "low", [_, "<", ..]) => number(row, name) < 60.0,
            (_, "high", [_, "<", ..]) => number(row, name) > 40.0,
            _ => false,
        }
}

#[test]
fn every_worded_reason_is_true_of_its_row_in_direction_too() {
    let learners = [
        "--folds 2",
        "--learner boost --trees 30",
        "--learner forest --trees 4 --folds 2 --decide per-row",
    ];
    let mut used = std::collections::BTreeSet::new();
    for (seed, options) in (0..6).zip(learners.iter().cycle()) {
        let sandbox = loans(seed, options);
        sandbox.write("words.csv", WORDS);
        let plain = records(&sandbox.ok("predict model rows.csv --reasons"));
        let worded =
            records(&sandbox.ok("predict model rows.csv --keep x,z,kind --wording words.csv"));
        for (plain, row) in plain.iter().zip(&worded) {
            for column in (1..=4).map(|rank| format!("reason_{rank}")) {
                let (reason, condition) = (&row[&column], &plain[&column]);
                if reason == condition {
                    // Only a band that is neither low nor high keeps its condition.
                    assert!(
                        reason.is_empty() || reason.contains(" < ") || reason.contains("not blank"),
                        "{row:?}"
                    );
                } else {
                    assert!(is_true(reason, condition, row), "{reason} for {condition} on {row:?}");
                    used.insert(reason.clone());
                }
            }
        }
    }
    assert_eq!(used.len(), WORDS.lines().count() - 1, "{used:?}");
}

#[test]
fn a_line_without_when_is_refused_if_its_reason_goes_both_ways() {
    let sandbox = loans(1, "--criterion gini --max-depth 3 --features x");
    sandbox.write("words.csv", "feature,action,wording\nx,decline,Income is low\n");
    let refusal = sandbox.fails("predict model rows.csv --wording words.csv", 1);
    assert_mentions(&refusal, &["line 2", "\"x\"", "`when`"]);

    let rows = (0..100).map(|x| format!("{x},{}\n", u8::from(x < 70)).repeat(3));
    sandbox.write("rows.csv", format!("x,y\n{}", rows.collect::<String>()));
    sandbox
        .ok("train rows.csv -o model --label y --cost-fp 1 --cost-fn 1 --actions approve,decline");
    sandbox.write("new.csv", "id,x\na,60\nb,\n");
    let worded = records(&sandbox.ok("predict model new.csv --wording words.csv"));
    assert_eq!([&worded[0]["reason_1"], &worded[1]["reason_1"]], ["Income is low", "x is blank"]);
}

#[test]
fn a_line_with_an_action_wins() {
    let office = office(&customers(300, 12));
    let words =
        "Feature;Action;When;Wording\nvisits;;any;=Visits\nVISITS;call;any;Often here, lately\n";
    office.write("words.csv", words);
    let plain = records(&office.ok("predict boost new.csv --reasons"));
    let worded = records(&office.ok("predict boost new.csv --wording words.csv"));
    for (plain, worded) in plain.iter().zip(&worded) {
        let own = if plain["action"] == "call" { "Often here, lately" } else { "'=Visits" };
        for (column, cell) in plain {
            assert_eq!(worded[column], if cell.contains("visits") { own } else { cell });
        }
    }
}

#[test]
fn a_mistake_in_the_wording_is_named() {
    let office = office(&customers(3, 13));
    for (file, parts) in [
        ("feature,wording\nvisit,Visits\n", ["line 2", "visits"]),
        ("feature,wording,when\nage,Age,low\nage,Years,low\n", ["line 3", "age"]),
        ("feature,wording,action\nage,Age,phone\n", ["line 2", "skip, call"]),
        ("feature,wording\nage,\n", ["line 2", "no wording"]),
        ("feature,wording,when\nage,Age,old\n", ["line 2", "low, high"]),
        ("feature,wording,when\njob,Job,high\n", ["line 2", "student"]),
        ("feature,text\nage,Age\n", ["words.csv", "wording"]),
    ] {
        office.write("words.csv", file);
        assert_mentions(&office.fails("predict tree new.csv --wording words.csv", 1), &parts);
    }
}
