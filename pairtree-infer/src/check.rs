//! The rules that a blob's contents must keep.
//!
//! Once they hold, every walk moves to a later split of the same tree at each step, and so ends at a
//! leaf; every feature, test and level set that it names exists; no sum overflows or reaches
//! `i32::MIN`; and every action is one of the model's.

use core::ops::Range;

use crate::error::ensure;
use crate::format::{Branch, Header, Layout, LevelSet, MAX_FEATURES, NarrowRecord, Output, Test};
use crate::trees::{Node, Trees};
use crate::{Error, Part};

#[inline(always)]
fn require(holds: bool) -> Result<(), Error> {
    ensure(holds, Error::Malformed)
}

/// Takes time in proportion to the number of splits.
pub(crate) fn check(trees: &Trees<'_>) -> Result<(), Error> {
    check_header(&trees.header)?;
    let base = i64::from(trees.base_score());
    let (mut least, mut most) = (base, base);
    for span in trees.spans(trees.layout()) {
        let (low, high) = check_tree(trees, span)?;
        least += i64::from(low);
        most += i64::from(high);
    }
    match trees.header.output {
        Output::Action | Output::ActionOnly => {
            require(least >= 0 && most < trees.header.actions.into())
        }
        Output::Sign | Output::LogOdds(_) => {
            require(least > i32::MIN.into() && most <= i32::MAX.into())
        }
    }
}

fn check_header(header: &Header) -> Result<(), Error> {
    const POSITIVE_FINITE: Range<u32> = 1..f32::INFINITY.to_bits();
    let max_features = match header.layout {
        Layout::Narrow => NarrowRecord::MAX_FEATURES,
        Layout::Dense => Part::Ensembles.require().map(|()| MAX_FEATURES)?,
        Layout::Wide => Part::Wide.require().map(|()| MAX_FEATURES)?,
    };
    require(header.features <= max_features as u32)?;
    require(match header.output {
        Output::Sign => header.actions == 2,
        Output::LogOdds(unit) => header.actions == 2 && POSITIVE_FINITE.contains(&unit.to_bits()),
        Output::Action | Output::ActionOnly => header.actions <= u16::MAX.into() && !header.reasons,
    })
}

/// Checks one tree, and returns its lowest and highest leaf scores.
fn check_tree(trees: &Trees<'_>, span: Range<usize>) -> Result<(i32, i32), Error> {
    let layout = trees.layout();
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    for at in span.clone() {
        let split = trees.split(layout, at).ok_or(Error::Malformed)?;
        check_test(trees, split.test)?;
        require(layout == Layout::Narrow || sizes_agree(trees, at) == Some(true))?;
        for child in [split.left, split.right] {
            match child {
                Node::Split(next) => require(at < next && next < span.end)?,
                Node::Leaf(score) => (low, high) = (low.min(score), high.max(score)),
            }
        }
    }
    Ok((low, high))
}

fn check_test(trees: &Trees<'_>, test: Test) -> Result<(), Error> {
    require(u32::from(test.feature) < trees.header.features)?;
    if !test.on_levels {
        return require(test.has_valid_threshold());
    }
    Part::LevelSets.require()?;
    require(LevelSet::from_operand(test.operand).is_some_and(|set| set.lies_within(trees.pool)))
}

/// Whether each subtree of a shared record has as many splits as the record says.
fn sizes_agree(trees: &Trees<'_>, at: usize) -> Option<bool> {
    let record = |at| trees.shared_record(trees.layout(), at);
    let agrees = |branch: Branch, start| match branch {
        Branch::Leaf(_) => Some(true),
        Branch::Subtree(_) => Some(record(start)?.splits() == branch.splits()),
    };
    let parent = record(at)?;
    Some(agrees(parent.left, at + 1)? && agrees(parent.right, at + 1 + parent.left.splits())?)
}
