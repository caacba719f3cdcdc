//! The optional parts of a version 2 blob.

use serde::{Deserialize, Serialize};

/// The list that ends a blob which has any optional part. They come in the order of [`Extra`].
pub type Extras<'a> = heapless::Vec<Extra<'a>, 9>;

/// An optional part. Bytes hold the postcard items named, one after another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Extra<'a> {
    /// What the packed layout needs beside its records.
    #[serde(borrow)]
    Runs(Runs<'a>),
    /// A [`Vote`] for each action. The score is then the action with the greatest sum.
    Votes(&'a [u8]),
    /// Taken from the score before it is compared with 0 or with the cut.
    Offset(i32),
    /// [`BlankCode`]s.
    BlankCodes(&'a [u8]),
    /// The number of values that follow the features in a row, for formulas to read.
    Inputs(u16),
    /// A [`Formula`] for each derived feature, which is its target.
    Derived(&'a [u8]),
    /// A [`Formula`] for each force rule, whose target is the action forced.
    Rules(&'a [u8]),
    /// A [`Formula`] for each action after the first, which is its target. It leaves two values: the
    /// stakes of that action against action 0.
    Costs(&'a [u8]),
    /// [`LevelNames`], for each nominal value of a row.
    LevelNames(&'a [u8]),
}

/// The trees and the tests of the packed layout.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Runs<'a> {
    /// The number of trees, whose roots are the first records.
    pub trees: u16,
    /// The number of tests whose operands are 16 bits. Those operands end the pool.
    pub short: u16,
    /// The [`Run`](super::Run)s, which between them hold every test in order, the short ones last.
    pub runs: &'a [u8],
    /// One bit a test: whether a blank passes.
    pub blank_left: &'a [u8],
}

/// One action's share of a sum of trees.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    /// The number of its trees, which follow those of the action before.
    pub trees: u32,
    /// Added to their sum.
    pub bias: i32,
}

/// A number that stands for a blank.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BlankCode<'a> {
    /// The number.
    pub code: f32,
    /// One bit for each place in a row: whether the code applies there.
    pub places: &'a [u8],
}

/// A formula, and what its value is for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Formula<'a> {
    /// A feature or an action.
    pub target: u16,
    /// The [`Step`](super::Step)s.
    pub steps: &'a [u8],
}

/// The spellings of one nominal value of a row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LevelNames<'a> {
    /// The place in a row.
    pub place: u16,
    /// Whether a level is a date, whose other spellings only the host can match.
    pub has_dates: bool,
    /// [`Spelling`]s. The first that matches counts.
    pub spellings: &'a [u8],
}

/// A spelling of a level, or of a blank.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Spelling<'a> {
    /// 0 for a blank, 1 for no level, and otherwise the level's code plus 2.
    pub value: u32,
    /// The text, as [`fold_ascii`](super::fold_ascii) leaves it. One that starts with a zero byte
    /// matches only by value: what follows is a number in its shortest form.
    pub text: &'a [u8],
}

/// The postcard items that fill some bytes. A broken one is `None`, and the last.
#[inline(always)]
pub(crate) fn items<'a, T: Deserialize<'a>>(
    mut bytes: &'a [u8],
) -> impl Iterator<Item = Option<T>> {
    core::iter::from_fn(move || (!bytes.is_empty()).then(|| take_item(&mut bytes)))
}

#[inline(never)]
fn take_item<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (item, rest) = postcard::take_from_bytes(core::mem::take(bytes)).ok()?;
    *bytes = rest;
    Some(item)
}

/// Whether a bitmap has a bit set.
#[inline(always)]
pub(crate) fn has_bit(bitmap: &[u8], at: usize) -> bool {
    bitmap.get(at / 8).is_some_and(|bits| bits >> (at % 8) & 1 == 1)
}
