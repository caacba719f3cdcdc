//! The rules that a blob's contents must keep.
//!
//! Once they hold, every walk moves to a later split of the same tree at each step, and so ends at a
//! leaf; every feature, test and level set that it names exists; no sum overflows or reaches
//! `i32::MIN`; and every action is one of the model's.

use core::ops::Range;

use crate::error::ensure;
use crate::format::{
    Branch, Header, Layout, LevelSet, MAX_FEATURES, Message, NarrowRecord, Output, Test,
};
use crate::trees::{Node, Trees};
use crate::{Error, Part};

#[inline(always)]
fn require(holds: bool) -> Result<(), Error> {
    ensure(holds, Error::Malformed)
}

/// The trees of a message that keeps the rules, in time proportional to their splits.
#[inline(always)]
pub(crate) fn check(message: Message<'_>) -> Result<Trees<'_>, Error> {
    check_header(&message.header)?;
    let trees = Trees::new(message).ok_or(Error::Malformed)?;
    check_trees(&trees).map(|()| trees)
}

#[inline(always)]
fn check_trees(trees: &Trees<'_>) -> Result<(), Error> {
    let (mut least, mut most) = (trees.bias, trees.bias);
    for span in trees.spans(trees.layout()) {
        let (low, high) = check_tree(trees, span)?;
        least = least.checked_add(low).ok_or(Error::Malformed)?;
        most = most.checked_add(high).ok_or(Error::Malformed)?;
    }
    match trees.output {
        Output::Action | Output::ActionOnly => require(least >= 0 && most < trees.actions.into()),
        Output::Sign | Output::LogOdds(_) => require(least > i32::MIN),
    }
}

fn check_header(header: &Header) -> Result<(), Error> {
    const POSITIVE_FINITE: Range<u32> = 1..f32::INFINITY.to_bits();
    let max_features = match header.layout {
        Layout::Narrow => require(header.tests == 0).map(|()| NarrowRecord::MAX_FEATURES)?,
        Layout::Dense => Part::Ensembles.require().map(|()| MAX_FEATURES)?,
        Layout::Wide => Part::Wide.require().map(|()| MAX_FEATURES)?,
    };
    if header.pool > 0 {
        Part::LevelSets.require()?;
    }
    require(header.features <= max_features as u32)?;
    require(match header.output {
        Output::Sign => header.actions == 2,
        Output::LogOdds(unit) => header.actions == 2 && POSITIVE_FINITE.contains(&unit.to_bits()),
        Output::Action | Output::ActionOnly => header.actions < 1 << 16 && !header.reasons,
    })
}

/// Checks one tree, and returns its lowest and highest leaf scores.
#[inline(always)]
fn check_tree(trees: &Trees<'_>, span: Range<usize>) -> Result<(i32, i32), Error> {
    let layout = trees.layout();
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    for at in span {
        let split = trees.split(layout, at).ok_or(Error::Malformed)?;
        check_test(trees, split.test)?;
        require(layout == Layout::Narrow || sizes_agree(trees, at) == Some(true))?;
        let mut admit = |child| match child {
            Node::Split(next) => at < next,
            Node::Leaf(score) => {
                (low, high) = (low.min(score), high.max(score));
                true
            }
        };
        require(admit(split.left) && admit(split.right))?;
    }
    Ok((low, high))
}

fn check_test(trees: &Trees<'_>, test: Test) -> Result<(), Error> {
    require(test.feature < trees.features)?;
    if !test.on_levels {
        return require(test.has_valid_threshold());
    }
    Part::LevelSets.require()?;
    require(LevelSet::from_operand(test.operand).is_some_and(|set| set.lies_within(trees.pool())))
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
