//! Sets of level codes.

const TAG_SHIFT: u32 = 29;
const SINGLE: u32 = 0b100;
const LIST: u32 = 0b101;
const BITMAP: u32 = 0b110;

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
            _ => None,
        }
    }

    /// Whether the pool has all the words that the set names.
    pub(crate) fn lies_within(self, pool: &[u16]) -> bool {
        match self {
            Self::Mask(_) | Self::Single(_) => true,
            Self::List(start) | Self::Bitmap(start) => entry(pool, start).is_some(),
        }
    }

    #[inline]
    pub(crate) fn holds(self, value: f32, pool: &[u16]) -> bool {
        let Some(code) = level_code(value) else { return false };
        match self {
            Self::Mask(mask) => code < Self::MASK_CODES && mask >> code & 1 == 1,
            Self::Single(only) => code == only,
            Self::List(start) => entry(pool, start).is_some_and(|codes| {
                codes.binary_search_by_key(&code, |&word| u16::from_le(word)).is_ok()
            }),
            Self::Bitmap(start) => entry(pool, start)
                .and_then(|words| words.get(usize::from(code / 16)))
                .is_some_and(|&word| u16::from_le(word) >> (code % 16) & 1 == 1),
        }
    }
}

#[inline]
fn entry(pool: &[u16], start: u32) -> Option<&[u16]> {
    let (&count, words) = pool.get(start as usize..)?.split_first()?;
    words.get(..usize::from(u16::from_le(count)))
}

/// The whole number from 0 to 65,535 that a value equals, found without float arithmetic.
#[inline]
fn level_code(value: f32) -> Option<u16> {
    let bits = value.to_bits();
    if bits << 1 == 0 {
        return Some(0);
    }
    // The sign bit is left in, so that a negative value's exponent is out of range too.
    let exponent = (bits >> 23).wrapping_sub(127);
    let digits = bits << 8 | 1 << 31;
    (exponent < 16 && digits << (exponent + 1) == 0).then(|| (digits >> (31 - exponent)) as u16)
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
