//! Tests of the rules, and trees for the tests of every view.

use super::*;
use crate::core::{
    Decide, Feature, Kind, Node, Rule, Schema, Split, Test, Totals, Tree, UNSEEN_LEVEL,
};

/// A number `x`, and a `job` with these levels.
pub(crate) fn schema<T: ToString>(levels: impl IntoIterator<Item = T>) -> Schema {
    let levels = levels.into_iter().map(|level| level.to_string()).collect();
    let features = vec![
        Feature { name: "x".into(), kind: Kind::Numeric },
        Feature { name: "job".into(), kind: Kind::Nominal(levels) },
    ];
    Schema {
        features,
        actions: vec!["skip".into(), "call".into()],
        decide: Decide::Fixed,
        policy: Default::default(),
    }
}

pub(crate) fn at_most(threshold: f32, blank_left: bool) -> Test {
    Test { feature: 0, rule: Rule::AtMost(threshold), blank_left }
}

pub(crate) fn one_of(codes: impl IntoIterator<Item = u16>, blank_left: bool) -> Test {
    Test { feature: 1, rule: Rule::OneOf(codes.into_iter().collect()), blank_left }
}

fn stump() -> Tree {
    Tree { nodes: vec![Node { split: None, score: 0, totals: Totals::default() }] }
}

fn split(tree: &mut Tree, at: usize, test: Test) {
    let left = tree.nodes.len() as u32;
    tree.nodes[at].split = Some(Split { test, left, right: left + 1 });
    tree.nodes.extend([stump().nodes, stump().nodes].concat());
}

/// A tree in which each test sends the rows that fail it on to the next.
pub(crate) fn chain(tests: impl IntoIterator<Item = Test>) -> Tree {
    let mut tree = stump();
    for test in tests {
        let last = tree.nodes.len() - 1;
        split(&mut tree, last, test);
    }
    tree
}

/// A tree over `x` from 0 to 5 and six jobs.
pub(crate) fn random_tree(rng: &mut fastrand::Rng) -> Tree {
    let mut tree = stump();
    for _ in 0..rng.usize(..16) {
        let at = rng.choice(leaves(&tree).collect::<Vec<_>>()).unwrap().0;
        let blank_left = rng.bool();
        let test = match rng.u8(..12) {
            threshold @ ..6 => at_most(threshold.into(), blank_left),
            6 => at_most(f32::INFINITY, false),
            _ => one_of((0..6).filter(|_| rng.bool()), blank_left),
        };
        split(&mut tree, at, test);
    }
    tree
}

fn rules(tree: &Tree, schema: &Schema, detail: Detail) -> Vec<String> {
    let rule = |(_, path): (usize, Path)| {
        path.phrases(schema, detail).iter().map(Phrase::to_string).collect::<Vec<_>>().join(" and ")
    };
    leaves(tree).map(rule).collect()
}

#[test]
fn a_row_meets_the_rule_of_its_leaf_and_no_other() {
    let mut rng = fastrand::Rng::with_seed(1);
    let values = [f32::NAN, UNSEEN_LEVEL, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0];
    for _ in 0..200 {
        let tree = random_tree(&mut rng);
        let numbers = leaf_numbers(&tree);
        let rules: Vec<_> = leaves(&tree).collect();
        assert!(rules.iter().zip(1..).all(|((at, _), number)| numbers[*at] == number));
        for row in values.iter().flat_map(|&x| values.map(|job| [x, job])) {
            let met = rules.iter().filter(|(_, p)| p.conditions().all(|(at, c)| c.holds(row[at])));
            assert_eq!(met.map(|(at, _)| *at).collect::<Vec<_>>(), [tree.leaf(|at| row[at])]);
        }
    }
}

#[test]
fn thresholds_merge_into_ranges() {
    let tests = [at_most(-0.0, false), at_most(0.83, true), at_most(3e38, false)];
    let expected = ["x <= 0", "0 < x <= 0.83 (or blank)", "0.83 < x <= 3e38", "x > 3e38"];
    assert_eq!(rules(&chain(tests), &schema([""]), Detail::Short), expected);
    let blanks = chain([at_most(f32::INFINITY, false)]);
    assert_eq!(rules(&blanks, &schema([""]), Detail::Short), ["x is not blank", "x is blank"]);
}

#[test]
fn a_chain_of_levels_reads_as_one_split() {
    let schema = schema(["admin", "blank", "a, b", "line\nbreak", "student"]);
    let tree = chain([one_of([0, 4], false), one_of([1], false), one_of([2], false)]);
    let expected = [
        "job is admin or student",
        "job is \"blank\"",
        "job is \"a, b\"",
        "job is line\\nbreak (or unseen or blank)",
    ];
    assert_eq!(rules(&tree, &schema, Detail::Short), expected);
    let rest = |test| rules(&chain([test]), &schema, Detail::Short).remove(1);
    assert_eq!(rest(one_of([0], false)), "job is not admin (or is blank)");
    assert_eq!(rest(one_of([0, 4], true)), "job is neither admin nor student");
    assert_eq!(rest(one_of(0..5, true)), "job is unseen");
}

#[test]
fn long_lists_are_cut_short_unless_asked_for() {
    let tree = chain([one_of(0..9, false)]);
    let first = |detail| rules(&tree, &schema(0..40), detail).remove(0);
    assert_eq!(first(Detail::Short), "job is 0, 1, 2, 3, 4, 5 or 3 other levels");
    assert_eq!(first(Detail::Full), "job is 0, 1, 2, 3, 4, 5, 6, 7 or 8");
    let long = rules(&chain([one_of([0], false)]), &schema(["é".repeat(500)]), Detail::Short);
    assert_eq!(long[0], format!("job is {}...", "é".repeat(100)));
}

#[test]
fn the_longest_chain_gives_short_rules() {
    let tree = chain((0..u16::MAX - 1).map(|code| one_of([code], false)));
    let rules = rules(&tree, &schema(0..u16::MAX), Detail::Short);
    assert_eq!(rules[65_533..], ["job is 65533", "job is 65534 (or unseen or blank)"]);
}

#[test]
fn a_reason_describes_the_row_at_hand() {
    let tests = [at_most(0.2, false), at_most(0.83, true), at_most(5.0, true)];
    let x = &schema([""]).features[0];
    let reason = |value| Condition::met_by(value, &tests).phrase(x, Detail::Short).to_string();
    assert_eq!(reason(0.83), "0.2 < x <= 0.83");
    assert_eq!(reason(f32::NAN), "x is blank");
}

#[test]
fn adjoining_splits_on_one_feature_make_one_multiway_split() {
    let tree = chain([one_of([0], false), one_of([1], true), at_most(2.0, false)]);
    let schema = schema(["a", "b", "c"]);
    let line = |b: Branch| Some(format!("{} {}", b.depth, b.phrase(&schema)?));
    let expected = [
        "1 job is a",
        "1 job is b (or blank)",
        "1 job is c (or unseen)",
        "2 x <= 2",
        "2 x > 2 (or blank)",
    ];
    assert_eq!(branches(&tree).filter_map(line).collect::<Vec<_>>(), expected);
}
