//! The bits of a test and of a split.

use super::{Layout, LevelSet};
use crate::Part;
use crate::math::is_blank;

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = f32::INFINITY.to_bits();

/// A question about one feature. Rows that pass go left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Test {
    /// The feature's index.
    pub feature: u16,
    /// Whether the operand is a [`LevelSet`], and not the bits of an `f32` threshold.
    pub on_levels: bool,
    /// Whether a blank passes.
    pub blank_left: bool,
    /// The threshold or the level set.
    pub operand: u32,
}

impl Test {
    /// The operand that passes numbers up to and including `threshold`.
    pub fn threshold_operand(threshold: f32) -> u32 {
        if threshold == 0.0 { 0 } else { threshold.to_bits() }
    }

    /// The feature and flags, as the table of shared tests holds them.
    pub fn selector(self) -> u16 {
        self.feature << 2 | u16::from(self.on_levels) << 1 | u16::from(self.blank_left)
    }

    /// The number of a selector's bytes that a model with this many features stores.
    #[inline(always)]
    pub fn selector_len(features: u32) -> usize {
        if features <= 64 { 1 } else { 2 }
    }

    #[inline(always)]
    pub(crate) fn from_selector(selector: u16, operand: u32) -> Self {
        let (on_levels, blank_left) = (selector & 2 != 0, selector & 1 != 0);
        Self { feature: selector >> 2, on_levels, blank_left, operand }
    }

    /// Whether the operand is a threshold that orders correctly as an integer: not NaN, not -0.0.
    #[inline]
    pub(crate) fn has_valid_threshold(self) -> bool {
        !is_blank(f32::from_bits(self.operand)) && self.operand != SIGN
    }

    /// Uses integers only, so that a core without an FPU needs no soft-float code.
    #[inline(always)]
    pub(crate) fn passes(self, value: f32, pool: &[u16]) -> bool {
        let bits = value.to_bits();
        if is_blank(value) {
            self.blank_left
        } else if Part::LevelSets.is_built() && self.on_levels {
            LevelSet::holds(self.operand, value, pool)
        } else {
            at_most(bits, self.operand)
        }
    }
}

/// Compares a number with a threshold, given the bits of each.
#[inline(always)]
pub(crate) fn at_most(number: u32, threshold: u32) -> bool {
    // Negative floats order backwards as integers, and lie above all others when unsigned.
    if number & SIGN == 0 { number as i32 <= threshold as i32 } else { number >= threshold }
}

/// Stops the compiler from merging a case with the one beside it, which would cost every row a flag
/// to set and test. It takes no instruction.
#[inline(always)]
fn kept_apart<T>(value: T) -> T {
    core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::Release);
    value
}

/// A split of the narrow layout, which holds its own test.
///
/// A child below the number of splits is a split's index. Any other, less the number of splits, is
/// a [leaf's code](Self::leaf_code), or its action if the blob holds only actions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NarrowRecord {
    operand: u32,
    links: u32,
}

impl NarrowRecord {
    /// The most features that the layout can tell apart.
    pub const MAX_FEATURES: usize = 128;

    /// The largest child.
    pub const MAX_CHILD: usize = (1 << Self::CHILD_BITS) - 1;

    const ON_LEVELS: u32 = 1 << 7;
    const BLANK_LEFT: u32 = 1 << 8;
    const UNUSED: u32 = 1 << 9;
    const CHILD_BITS: u32 = 11;
    const RIGHT_SHIFT: u32 = u32::BITS - Self::CHILD_BITS;

    /// A leaf's number from the left, and then a bit that saves a decision from fetching the score.
    #[inline(always)]
    pub fn leaf_code(number: usize, score: i32) -> usize {
        2 * number + usize::from(score > 0)
    }

    /// Packs a split whose feature and children are within the layout's limits.
    pub fn new(test: Test, left: u32, right: u32) -> Self {
        let flags = u32::from(test.on_levels) * Self::ON_LEVELS
            + u32::from(test.blank_left) * Self::BLANK_LEFT;
        let children = (right << Self::CHILD_BITS | left) << (Self::RIGHT_SHIFT - Self::CHILD_BITS);
        Self { operand: test.operand, links: children | flags | u32::from(test.feature) }
    }

    /// The record as it is stored.
    pub fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.links) << 32 | u64::from(self.operand)).to_le_bytes()
    }

    #[inline(always)]
    pub(crate) fn from_words(&[operand, links]: &[u32; 2]) -> Self {
        Self { operand: u32::from_le(operand), links: u32::from_le(links) }
    }

    #[inline(always)]
    pub(crate) fn test(self) -> Test {
        Test {
            feature: (self.links % Self::ON_LEVELS) as u16,
            on_levels: self.links & Self::ON_LEVELS != 0,
            blank_left: self.links & Self::BLANK_LEFT != 0,
            operand: self.operand,
        }
    }

    /// The feature of a threshold test. For a level set it lies past every feature, so that the
    /// bounds check on the row also tells the two kinds apart.
    #[inline(always)]
    pub(crate) fn numeric_feature(self) -> usize {
        usize::from(self.links as u8)
    }

    /// The child that a threshold test sends a value to.
    #[inline(always)]
    pub(crate) fn child_for(self, value: f32) -> usize {
        let bits = value.to_bits();
        if bits > INFINITY {
            core::hint::cold_path();
            let record = kept_apart(self);
            return kept_apart(if bits ^ SIGN <= INFINITY {
                kept_apart(record.child(bits >= self.operand))
            } else {
                core::hint::cold_path();
                record.child(self.test().blank_left)
            });
        }
        self.child(bits as i32 <= self.operand as i32)
    }

    /// Whether the bit that no field uses is 0.
    #[inline(always)]
    pub(crate) fn is_clean(self) -> bool {
        self.links & Self::UNUSED == 0
    }

    #[inline(always)]
    pub(crate) fn child(self, left: bool) -> usize {
        let links = if left { self.links << Self::CHILD_BITS } else { self.links };
        (links >> Self::RIGHT_SHIFT) as usize
    }
}

/// One side of a [`SharedRecord`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Branch {
    /// A leaf, with its score.
    Leaf(i32),
    /// A subtree, with its number of splits.
    Subtree(u32),
}

impl Branch {
    /// The number of records that lie on this side.
    #[inline(always)]
    pub fn splits(self) -> usize {
        match self {
            Self::Leaf(_) => 0,
            Self::Subtree(splits) => splits as usize,
        }
    }

    fn pack(self, bits: u32) -> u64 {
        let field = match self {
            Self::Leaf(score) => (score << 1 | 1) as u32,
            Self::Subtree(splits) => splits << 1,
        };
        u64::from(field & ((1 << bits) - 1))
    }

    /// Reads the top `bits` of a word.
    #[inline(always)]
    fn unpack(word: u32, bits: u32) -> Self {
        let shift = u32::BITS - bits;
        if word >> shift & 1 == 1 {
            Self::Leaf(word as i32 >> (shift + 1))
        } else {
            Self::Subtree(word >> (shift + 1))
        }
    }
}

/// A split of the dense or the wide layout, which names a shared test.
///
/// Its left subtree follows it, and then its right. Since a record gives the size of each, a root
/// also says where the next tree starts, and trees need no table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SharedRecord {
    /// The index in the table of shared tests.
    pub test: u32,
    /// Where rows that pass go.
    pub left: Branch,
    /// Where all others go.
    pub right: Branch,
}

impl SharedRecord {
    /// The widths of the test's index and of each branch.
    #[inline(always)]
    const fn widths(layout: Layout) -> (u32, u32) {
        if matches!(layout, Layout::Wide) { (22, 21) } else { (10, 11) }
    }

    /// The most shared tests that a layout can name.
    pub const fn max_tests(layout: Layout) -> usize {
        1 << Self::widths(layout).0
    }

    /// The most splits in one tree of a layout.
    pub const fn max_tree_splits(layout: Layout) -> usize {
        1 << (Self::widths(layout).1 - 1)
    }

    /// The largest size of a leaf's score in a layout.
    pub const fn max_score(layout: Layout) -> u32 {
        (1 << (Self::widths(layout).1 - 2)) - 1
    }

    /// Packs a split that is within the layout's limits. A dense record is the low 32 bits.
    pub fn pack(self, layout: Layout) -> u64 {
        let (test_bits, bits) = Self::widths(layout);
        (self.right.pack(bits) << bits | self.left.pack(bits)) << test_bits | u64::from(self.test)
    }

    #[inline(always)]
    pub(crate) fn unpack(record: u64, layout: Layout) -> Self {
        let (test_bits, bits) = Self::widths(layout);
        let ending_at = |end: u32| Branch::unpack((record << (u64::BITS - end) >> 32) as u32, bits);
        Self {
            test: record as u32 & ((1 << test_bits) - 1),
            left: ending_at(test_bits + bits),
            right: ending_at(test_bits + 2 * bits),
        }
    }

    /// The number of splits in the subtree that this one heads.
    #[inline(always)]
    pub fn splits(self) -> usize {
        1 + self.left.splits() + self.right.splits()
    }
}
