//! The walk over the packed layout, which is made for a small core.
//!
//! A row's outcome on every test is found first, feature by feature. A step down a tree is then
//! one lookup and two shifts, with no comparison and no branch on the outcome.

use crate::error::Stop;
use crate::features::Row;
use crate::format::{LevelSet, LevelTable, PackedRecord, Run, Runs, Test, has_bit};
use crate::math::{is_blank, level_code};

/// For each test, the side that a row takes.
pub(crate) type Sides = [u8; PackedRecord::MAX_TESTS];

/// The tests of the packed layout.
#[derive(Clone, Copy)]
pub(crate) struct Tests<'a> {
    pub runs: Runs<'a>,
    pub long: &'a [u32],
    pub short: &'a [u16],
    pub pool: &'a [u16],
}

impl<'a> Tests<'a> {
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = Run> + use<'a> {
        self.runs.runs.as_chunks().0.iter().map(Run::from_bytes)
    }

    /// The test at an index.
    #[inline(never)]
    pub fn get(&self, index: usize) -> Option<Test> {
        let mut end = 0;
        let run = self.runs().find(|run| {
            end += usize::from(run.tests);
            index < end
        })?;
        self.in_run(run, index)
    }

    /// The test at an index, given the run that holds it.
    #[inline(always)]
    pub fn in_run(&self, Run { feature, on_levels, .. }: Run, index: usize) -> Option<Test> {
        let operand = match self.long.get(index) {
            Some(&long) => u32::from_le(long),
            None => Run::widen(u16::from_le(*self.short.get(index - self.long.len())?), on_levels),
        };
        let blank_left = has_bit(self.runs.blank_left, index);
        Some(Test { feature: feature.into(), on_levels, blank_left, operand })
    }

    /// Marks the tests that a row passes, in sides that start as [`PackedRecord::RIGHT`].
    #[inline(always)]
    pub fn mark(&self, row: &mut impl Row, sides: &mut Sides) -> Result<(), Stop> {
        let mut first = 0;
        for run in self.runs() {
            let (value, end) = (row.read(run.feature.into())?, first + usize::from(run.tests));
            let sides = sides.get_mut(first..end).ok_or(Stop::Malformed)?;
            if is_blank(value) {
                mark_blank(self.runs.blank_left, first, sides);
            } else if let Some(short) = first.checked_sub(self.long.len()) {
                let operands = self.short.get(short..short + sides.len()).ok_or(Stop::Malformed)?;
                mark_short(value, run.on_levels, operands, sides);
            } else {
                let operands = self.long.get(first..end).ok_or(Stop::Malformed)?;
                if run.on_levels {
                    mark_levels(value, operands, sides, self.pool);
                } else {
                    mark_long(value.to_bits(), operands, sides);
                }
            }
            first = end;
        }
        Ok(())
    }
}

/// Sides that are all [`PackedRecord::RIGHT`], as words.
#[inline(always)]
pub(crate) fn all_right() -> [[u32; 8]; PackedRecord::MAX_TESTS / 32] {
    // Seen as a constant, it would be filled by `memset`, which takes a small core thrice as long.
    let word = core::hint::black_box(u32::from_ne_bytes([PackedRecord::RIGHT; 4]));
    [[word, word, word, word, word, word, word, word]; _]
}

#[inline(never)]
fn mark_blank(blank_left: &[u8], first: usize, sides: &mut [u8]) {
    for (side, test) in sides.iter_mut().zip(first..) {
        if has_bit(blank_left, test) {
            *side = PackedRecord::LEFT;
        }
    }
}

/// Marks up to the first test that fails, since a run's thresholds fall.
#[inline(always)]
fn mark_while<T: Copy>(operands: &[T], sides: &mut [u8], passes: impl Fn(T) -> bool) {
    for (&operand, side) in operands.iter().zip(sides) {
        if !passes(operand) {
            break;
        }
        *side = PackedRecord::LEFT;
    }
}

#[inline(always)]
fn mark_each<T: Copy>(operands: &[T], sides: &mut [u8], passes: impl Fn(T) -> bool) {
    for (&operand, side) in operands.iter().zip(sides) {
        if passes(operand) {
            *side = PackedRecord::LEFT;
        }
    }
}

#[inline(always)]
fn mark_long(number: u32, operands: &[u32], sides: &mut [u8]) {
    // Negative floats order backwards as integers, and lie above all others when unsigned.
    if number as i32 >= 0 {
        mark_while(operands, sides, |threshold| number as i32 <= u32::from_le(threshold) as i32);
    } else {
        mark_while(operands, sides, |threshold| number >= u32::from_le(threshold));
    }
}

#[inline(always)]
fn mark_short(value: f32, on_levels: bool, operands: &[u16], sides: &mut [u8]) {
    let number = value.to_bits();
    if on_levels {
        let bit = level_code(value).and_then(|code| 1_u32.checked_shl(code.into())).unwrap_or(0);
        mark_each(operands, sides, |mask| u32::from(u16::from_le(mask)) & bit != 0);
    } else if number as i32 >= 0 {
        let rounded_up = ((number + 0xFFFF) >> 16) as i32;
        mark_while(operands, sides, |top| rounded_up <= (u16::from_le(top) as i16).into());
    } else {
        mark_while(operands, sides, |top| number >> 16 >= u16::from_le(top).into());
    }
}

#[inline(never)]
fn mark_levels(value: f32, operands: &[u32], sides: &mut [u8], pool: &[u16]) {
    let (Some(code), Some(&last)) = (level_code(value), operands.last()) else { return };
    // The last set says what the others can be: all masks, all of one table, or anything.
    let bit = match LevelSet::from_operand(u32::from_le(last)) {
        Some(LevelSet::Mask(_)) => 1_u32.checked_shl(code.into()).unwrap_or(0),
        Some(LevelSet::Groups { table, .. }) => 1 << LevelTable::group(pool, table, code),
        _ => return mark_each(operands, sides, |set| LevelSet::has(u32::from_le(set), code, pool)),
    };
    mark_each(operands, sides, |set| u32::from_le(set) & bit != 0);
}

/// The sum of the leaves that a row reaches from some roots.
#[inline(never)]
pub(crate) fn sum(roots: &[u32], inner: &[u32], sides: &Sides) -> i32 {
    let step = |&record: &u32| {
        let record = PackedRecord(u32::from_le(record));
        record.field(sides.get(record.test()).copied().unwrap_or(0))
    };
    let mut sum = (roots.len() as u32).wrapping_mul(PackedRecord::ZERO).wrapping_neg();
    // A leaf's branch is the error.
    let down = |branch: u32| inner.get(branch as usize).map(step).ok_or(branch);
    for root in roots {
        let mut branch = step(root);
        let leaf = loop {
            match down(branch).and_then(down).and_then(down).and_then(down) {
                Ok(next) => branch = next,
                Err(leaf) => break leaf,
            }
        };
        sum = sum.wrapping_add(leaf);
    }
    sum as i32
}
