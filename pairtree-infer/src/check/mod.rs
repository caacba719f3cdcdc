//! The rules that a blob's contents must keep.
//!
//! Once they hold, every walk moves to a later split at each step, and so ends at a leaf; every
//! feature, test and level set that it names exists; no formula overfills its stack; no sum
//! overflows or reaches `i32::MIN`; and every action is one of the model's.

mod packed;
mod policy;

use core::ops::Range;

use crate::error::ensure;
use crate::format::{Branch, Header, Layout, LevelSet, MAX_FEATURES, NarrowRecord, Output, Test};
use crate::policy::READS_EXTRAS;
use crate::trees::{Node, Trees};
use crate::{Error, ModelRef, Part};

#[inline(always)]
pub(crate) fn require(holds: bool) -> Result<(), Error> {
    ensure(holds, Error::Malformed)
}

/// Checks what must hold before the body is cut into sections.
#[inline(always)]
pub(crate) fn check_header(header: &Header, version: u8) -> Result<(), Error> {
    const POSITIVE_FINITE: Range<u32> = 1..f32::INFINITY.to_bits();
    let max_features = match header.layout {
        Layout::Narrow => require(header.tests == 0).map(|()| NarrowRecord::MAX_FEATURES)?,
        Layout::Dense => Part::Ensembles.require().map(|()| MAX_FEATURES)?,
        Layout::Packed => {
            require(version > 1).and(Part::Ensembles.require()).map(|()| MAX_FEATURES)?
        }
        Layout::Wide => Part::Wide.require().map(|()| MAX_FEATURES)?,
    };
    if header.pool > 0 && header.layout != Layout::Packed {
        Part::LevelSets.require()?;
    }
    require(header.features <= max_features as u32 && header.actions < 1 << 16)?;
    require(match header.output {
        Output::Sign => header.actions == 2,
        Output::LogOdds(unit) => POSITIVE_FINITE.contains(&unit.to_bits()),
        Output::Action | Output::ActionOnly => true,
    })
}

/// The number of trees, and bounds on the score.
struct Sums {
    trees: u32,
    least: i32,
    most: i32,
}

/// Checks all that follows the header.
#[inline(always)]
pub(crate) fn check(model: &ModelRef<'_>) -> Result<(), Error> {
    let (trees, version, has_votes) = (&model.trees, model.version(), model.policy.has_votes());
    require(!model.is_per_row() || trees.actions == 2 || model.policy.has_costs())?;
    if READS_EXTRAS {
        require(policy::is_sound(model))?;
    }
    let sums = match trees.layout() {
        Layout::Packed => packed::check(trees)?,
        _ => check_trees(trees, version, has_votes)?,
    };
    require(match trees.output {
        _ if has_votes => policy::votes_are_sound(model, &sums),
        Output::Action | Output::ActionOnly => {
            sums.least >= 0 && sums.most < trees.actions.into() && !trees.reasons
        }
        Output::Sign | Output::LogOdds(_) => sums.least > i32::MIN,
    })
}

#[inline(always)]
fn check_trees(trees: &Trees<'_>, version: u8, has_votes: bool) -> Result<Sums, Error> {
    let mut sums = Sums { trees: 0, least: trees.bias, most: trees.bias };
    let mut root = 0;
    while let Some(end) = trees.next_root(trees.layout(), root) {
        let (low, high) = check_tree(trees, core::mem::replace(&mut root, end)..end, version)?;
        // Any of the trees may make up an action's sum.
        let (low, high) = if has_votes { (low.min(0), high.max(0)) } else { (low, high) };
        sums.least = sums.least.checked_add(low).ok_or(Error::Malformed)?;
        sums.most = sums.most.checked_add(high).ok_or(Error::Malformed)?;
        sums.trees += 1;
    }
    Ok(sums)
}

/// Checks one tree, and returns its lowest and highest leaf scores.
#[inline(always)]
fn check_tree(trees: &Trees<'_>, splits: Range<usize>, version: u8) -> Result<(i32, i32), Error> {
    let layout = trees.layout();
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    for at in splits {
        check_test(trees, trees.test(layout, at).ok_or(Error::Malformed)?, version)?;
        require(match layout {
            Layout::Narrow => trees.narrow_record(at).is_some_and(NarrowRecord::is_clean),
            _ => sizes_agree(trees, at) == Some(true),
        })?;
        for side in 0..2 {
            match trees.child(layout, at, side == 0).ok_or(Error::Malformed)? {
                Node::Split(next) => require(at < next)?,
                Node::Leaf(score) => (low, high) = (low.min(score), high.max(score)),
            }
        }
    }
    Ok((low, high))
}

#[inline]
fn check_test(trees: &Trees<'_>, test: Test, version: u8) -> Result<(), Error> {
    require(test.feature < trees.features)?;
    if !test.on_levels {
        return require(test.has_valid_threshold());
    }
    Part::LevelSets.require()?;
    let set = LevelSet::from_operand(test.operand);
    require(set.is_some_and(|set| set.is_sound(trees.pool(), version)))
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
