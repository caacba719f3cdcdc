//! The rules of the packed layout.

use super::{Sums, check_test, require};
use crate::Error;
use crate::format::{Branch, LevelSet, PackedRecord, VERSION, at_most};
use crate::trees::Trees;

#[inline(never)]
pub(super) fn check(trees: &Trees<'_>) -> Result<Sums, Error> {
    let tests = check_tests(trees)?;
    let (roots, inner) = trees.packed_records().ok_or(Error::Malformed)?;
    require(inner.len() <= PackedRecord::MAX_INNER && records_are_sound(roots, inner, tests))?;
    require(trees.bias.unsigned_abs() <= PackedRecord::MAX_BIAS)?;
    let reach = roots.len() as i32 * (PackedRecord::MAX_SCORE as i32 + 1);
    Ok(Sums { trees: roots.len() as u32, least: trees.bias - reach, most: trees.bias + reach })
}

/// Whether each test exists, and the inner splits lie tree by tree and breadth first.
#[inline(never)]
fn records_are_sound(roots: &[u32], inner: &[u32], tests: usize) -> bool {
    let (mut visited, mut named) = (0, 0);
    for mut word in roots {
        loop {
            let record = PackedRecord(u32::from_le(*word));
            if record.test() >= tests || record.0 & PackedRecord::UNUSED != 0 {
                return false;
            }
            let mut is_next = |side| match record.branch(side) {
                Branch::Subtree(index) => index == core::mem::replace(&mut named, index + 1),
                Branch::Leaf(_) => true,
            };
            if !(is_next(PackedRecord::LEFT) && is_next(PackedRecord::RIGHT)) {
                return false;
            } else if visited == named {
                break;
            }
            let Some(next) = inner.get(visited as usize) else { return false };
            (word, visited) = (next, visited + 1);
        }
    }
    visited as usize == inner.len()
}

/// Checks the tests and their order, and gives their number.
#[inline(always)]
fn check_tests(trees: &Trees<'_>) -> Result<usize, Error> {
    let tests = trees.packed_tests();
    let (long, count) = (tests.long.len(), tests.long.len() + usize::from(tests.runs.short));
    require(
        count <= PackedRecord::MAX_TESTS
            && tests.runs.runs.len().is_multiple_of(2)
            && tests.runs.blank_left.len() == count.div_ceil(8),
    )?;
    let mut first = 0;
    for run in tests.runs() {
        let (end, mut before) = (first + usize::from(run.tests), None);
        require(first < end && (first >= long || end <= long))?;
        for index in first..end {
            let test = tests.in_run(run, index).ok_or(Error::Malformed)?;
            let before = before.replace(test.operand);
            require(before.is_none_or(|before| in_order(before, test.operand, run.on_levels)))?;
            // A table is checked with the first of the sets that share it.
            if !(run.on_levels && before.is_some() && is_groups(test.operand)) {
                check_test(trees, test, VERSION)?;
            }
        }
        first = end;
    }
    require(first == count).map(|()| count)
}

fn is_groups(operand: u32) -> bool {
    matches!(LevelSet::from_operand(operand), Some(LevelSet::Groups { .. }))
}

/// Whether one operand may follow another in a run.
#[inline(always)]
fn in_order(before: u32, operand: u32, on_levels: bool) -> bool {
    if !on_levels {
        return at_most(operand, before);
    }
    before <= operand && (!is_groups(operand) || before >> 16 == operand >> 16)
}
