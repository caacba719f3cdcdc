//! Sets of level codes.

use crate::math::level_code;

const TAG_SHIFT: u32 = 29;
const SINGLE: u32 = 0b100;
const LIST: u32 = 0b101;
const BITMAP: u32 = 0b110;
const GROUPS: u32 = 0b111;

/// The levels that pass a test. An entry of the pool is a count, then that many 16-bit words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LevelSet {
    /// One bit for each code below [`Self::MASK_CODES`].
    Mask(u32),
    /// One code.
    Single(u16),
    /// The entry at this word of the pool holds the codes, in rising order.
    List(u32),
    /// The entry at this word of the pool holds one bit for each code from 0.
    Bitmap(u32),
    /// The levels that a [`LevelTable`] puts in some of its groups.
    Groups {
        /// The word of the pool at which the table's entry starts.
        table: u16,
        /// One bit for each group.
        mask: u16,
    },
}

/// A group number for each level of a feature, so that each of its sets needs only a mask.
///
/// Its entry in the pool is a word for its shape, then if it is sparse the rising codes that it
/// lists, and then the group numbers, packed from the low bits of each word. Any other code is in
/// group 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LevelTable {
    /// The number of levels listed: all from code 0, unless the table is sparse.
    pub levels: u16,
    /// Whether the codes are listed.
    pub sparse: bool,
    /// A group number takes 2 to this power of bits: 0, 1 or 2.
    pub width_log: u16,
}

impl LevelTable {
    /// The most groups, group 0 included.
    pub const MAX_GROUPS: usize = 16;

    /// The most levels listed.
    pub const MAX_LEVELS: usize = (1 << 13) - 1;

    /// The last word of the pool at which a table can start.
    pub const MAX_START: usize = (1 << 13) - 1;

    /// The first word of the table.
    pub fn shape(self) -> u16 {
        self.levels << 3 | u16::from(self.sparse) << 2 | self.width_log
    }

    /// The number of words in the table, its shape included.
    #[inline(always)]
    pub fn words(self) -> usize {
        1 + self.codes() + (usize::from(self.levels) << self.width_log).div_ceil(16)
    }

    #[inline(always)]
    fn codes(self) -> usize {
        if self.sparse { self.levels.into() } else { 0 }
    }

    /// A table's shape, its codes and its group numbers.
    #[inline(always)]
    fn at(pool: &[u16], start: u16) -> Option<(Self, &[u16], &[u16])> {
        let (&shape, words) = entry(pool, start.into())?.split_first()?;
        let shape = u16::from_le(shape);
        let table = Self { levels: shape >> 3, sparse: shape & 4 != 0, width_log: shape & 3 };
        let (codes, groups) = words.split_at_checked(table.codes())?;
        Some((table, codes, groups))
    }

    fn is_sound(pool: &[u16], start: u16) -> bool {
        Self::at(pool, start).is_some_and(|(table, codes, groups)| {
            table.width_log < 3 && 1 + codes.len() + groups.len() == table.words() && rise(codes)
        })
    }

    /// The group of a code, or `None` for one that is not listed.
    #[inline(never)]
    fn listed_group(pool: &[u16], start: u16, code: u16) -> Option<u16> {
        let (table, codes, groups) = Self::at(pool, start)?;
        let place = if table.sparse { position(codes, code)? } else { code.into() };
        (place < table.levels.into()).then_some(())?;
        let bit = place << table.width_log;
        let number = u32::from(u16::from_le(*groups.get(bit / 16)?)) >> (bit % 16);
        Some((number & ((1 << (1 << table.width_log)) - 1)) as u16)
    }

    #[inline(always)]
    pub(crate) fn group(pool: &[u16], start: u16, code: u16) -> u16 {
        Self::listed_group(pool, start, code).unwrap_or(0) % Self::MAX_GROUPS as u16
    }
}

impl LevelSet {
    /// The number of codes that a mask covers.
    pub const MASK_CODES: u16 = 31;

    /// The set as a test's operand.
    pub fn to_operand(self) -> u32 {
        match self {
            Self::Mask(mask) => mask,
            Self::Single(code) => SINGLE << TAG_SHIFT | u32::from(code),
            Self::List(start) => LIST << TAG_SHIFT | start,
            Self::Bitmap(start) => BITMAP << TAG_SHIFT | start,
            Self::Groups { table, mask } => {
                GROUPS << TAG_SHIFT | u32::from(table) << 16 | u32::from(mask)
            }
        }
    }

    #[inline(always)]
    pub(crate) fn from_operand(operand: u32) -> Option<Self> {
        let rest = operand % (1 << TAG_SHIFT);
        match operand >> TAG_SHIFT {
            ..SINGLE => Some(Self::Mask(operand)),
            SINGLE => rest.try_into().ok().map(Self::Single),
            LIST => Some(Self::List(rest)),
            BITMAP => Some(Self::Bitmap(rest)),
            _ => Some(Self::Groups { table: (rest >> 16) as u16, mask: rest as u16 }),
        }
    }

    /// Whether the pool has all the words that the set names, as a blob of this version may.
    pub(crate) fn is_sound(self, pool: &[u16], version: u8) -> bool {
        match self {
            Self::Mask(_) | Self::Single(_) => true,
            Self::List(start) => entry(pool, start).is_some_and(rise),
            Self::Bitmap(start) => entry(pool, start).is_some(),
            Self::Groups { table, .. } => version > 1 && LevelTable::is_sound(pool, table),
        }
    }

    /// Whether the set with this operand holds a value.
    #[inline(always)]
    pub(crate) fn holds(operand: u32, value: f32, pool: &[u16]) -> bool {
        level_code(value).is_some_and(|code| match operand >> TAG_SHIFT {
            ..SINGLE => code < Self::MASK_CODES && operand >> code & 1 == 1,
            _ => Self::has(operand, code, pool),
        })
    }

    /// Whether the set with this operand has a code.
    #[inline(never)]
    pub(crate) fn has(operand: u32, code: u16, pool: &[u16]) -> bool {
        match Self::from_operand(operand) {
            None => false,
            Some(Self::Mask(mask)) => code < Self::MASK_CODES && mask >> code & 1 == 1,
            Some(Self::Single(only)) => code == only,
            Some(Self::List(start)) => {
                entry(pool, start).and_then(|codes| position(codes, code)).is_some()
            }
            Some(Self::Bitmap(start)) => entry(pool, start)
                .and_then(|words| words.get(usize::from(code / 16)))
                .is_some_and(|&word| u16::from_le(word) >> (code % 16) & 1 == 1),
            Some(Self::Groups { table, mask }) => {
                mask >> LevelTable::group(pool, table, code) & 1 == 1
            }
        }
    }
}

fn position(codes: &[u16], code: u16) -> Option<usize> {
    codes.binary_search_by_key(&code, |&word| u16::from_le(word)).ok()
}

fn rise(codes: &[u16]) -> bool {
    codes.is_sorted_by(|&a, &b| u16::from_le(a) < u16::from_le(b))
}

#[inline]
fn entry(pool: &[u16], start: u32) -> Option<&[u16]> {
    let (&count, words) = pool.get(start as usize..)?.split_first()?;
    words.get(..usize::from(u16::from_le(count)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn level_codes_match_a_float_cast() {
        let whole = (0..=70_000).map(|code| code as f32);
        let near = whole.flat_map(|value| [value, -value, value.next_up(), value + 0.5]);
        for value in near.chain([f32::INFINITY, f32::NAN, f32::MAX, f32::MIN_POSITIVE]) {
            let cast = value as u16;
            assert_eq!(level_code(value), (f32::from(cast) == value).then_some(cast), "{value}");
        }
    }
}
