//! The bits of the packed layout.

use super::{Branch, Test};

/// A split of the packed layout: a test's index, and two branches of 11 bits.
///
/// A branch below 1,024 is the index of a split among those that are not roots. Any other is a
/// leaf, so the bounds check on the index is also the test for a leaf.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PackedRecord(pub u32);

impl PackedRecord {
    /// The most shared tests.
    pub const MAX_TESTS: usize = 1 << 9;

    /// The most splits that are not roots.
    pub const MAX_INNER: usize = 1 << 10;

    /// The largest size of a leaf's score.
    pub const MAX_SCORE: u32 = 511;

    /// The largest size of the bias, which leaves room for any number of trees.
    pub const MAX_BIAS: u32 = 1 << 30;

    /// The branch of a leaf whose score is 0.
    pub(crate) const ZERO: u32 = 1536;

    /// The bit that no field uses.
    pub(crate) const UNUSED: u32 = 1 << 22;

    /// The rotation that brings the left branch to the top of a record.
    pub(crate) const LEFT: u8 = 22;

    /// The same for the right branch.
    pub(crate) const RIGHT: u8 = 11;

    /// Packs a split. Here a [`Branch::Subtree`] holds the index of its first split.
    pub fn new(test: u32, left: Branch, right: Branch) -> Self {
        let field = |branch| match branch {
            Branch::Leaf(score) => Self::ZERO.wrapping_add_signed(score),
            Branch::Subtree(index) => index,
        };
        Self(test << 23 | field(left) << 11 | field(right))
    }

    #[inline(always)]
    pub(crate) fn test(self) -> usize {
        (self.0 >> 23) as usize
    }

    /// The branch on a side, which is [`Self::LEFT`] or [`Self::RIGHT`].
    #[inline(always)]
    pub(crate) fn field(self, side: u8) -> u32 {
        // Unlike a shift, a rotation needs no mask on its count.
        self.0.rotate_right(side.into()) >> 21
    }

    #[inline(always)]
    pub(crate) fn branch(self, side: u8) -> Branch {
        match self.field(side) {
            index if index < Self::MAX_INNER as u32 => Branch::Subtree(index),
            leaf => Branch::Leaf(leaf as i32 - Self::ZERO as i32),
        }
    }
}

/// Consecutive tests of one feature. Thresholds fall, so those that a number passes come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    /// The feature's index.
    pub feature: u8,
    /// Whether the operands are level sets.
    pub on_levels: bool,
    /// The number of tests.
    pub tests: u8,
}

impl Run {
    /// The most tests in a run.
    pub const MAX_TESTS: usize = 127;

    /// The run as it is stored.
    pub fn to_bytes(self) -> [u8; 2] {
        [self.feature, self.tests << 1 | u8::from(self.on_levels)]
    }

    #[inline(always)]
    pub(crate) fn from_bytes(&[feature, rest]: &[u8; 2]) -> Self {
        Self { feature, on_levels: rest & 1 == 1, tests: rest >> 1 }
    }

    /// A test's operand in 16 bits, if it fits: the top of a threshold, or the bottom of a mask.
    pub fn shorten(Test { operand, on_levels, .. }: Test) -> Option<u16> {
        let short = if on_levels { operand } else { operand >> 16 } as u16;
        (Self::widen(short, on_levels) == operand).then_some(short)
    }

    #[inline(always)]
    pub(crate) fn widen(short: u16, on_levels: bool) -> u32 {
        if on_levels { short.into() } else { u32::from(short) << 16 }
    }
}
