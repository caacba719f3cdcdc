//! The fast path for what most cells hold: a sign, digits, a decimal mark and more digits.

/// Every power of ten here is exact as an `f64`.
const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// One in each byte of a word.
const BYTES: u64 = u64::MAX / 0xff;

/// Digits as a whole number, and how many of them follow the mark, if there is one.
type Digits = (u64, Option<usize>);

/// Reads a plain number. It gives up on all else, which includes codes such as `01234`.
pub(super) fn plain(cell: &str, mark: Option<u8>) -> Option<f64> {
    plain_ending(cell.as_bytes(), cell.len(), mark)
}

/// As [`plain`], for the last `len` bytes of `text`. The bytes before them let it load whole words.
#[inline(always)]
pub(super) fn plain_ending(text: &[u8], len: usize, mark: Option<u8>) -> Option<f64> {
    let cell = &text[text.len() - len..];
    if let &[digit @ b'0'..=b'9'] = cell {
        return Some((digit - b'0').into());
    }
    let negative = *cell.first()? == b'-';
    let unsigned = &cell[usize::from(negative)..];
    let digits = match unsigned.len() {
        len @ 1..=8 => word(text, len, mark),
        len @ 9..=16 => join(word(&text[..text.len() - 8], len - 8, mark), word(text, 8, mark)),
        _ => None,
    };
    // With a mark there are at most 15 digits, so both operands are exact and the quotient is
    // correctly rounded.
    let size = match (digits, unsigned) {
        (Some((_, Some(_))), [_]) | (Some((_, None)) | None, [b'0', b'0'..=b'9', ..]) => {
            return None;
        }
        (Some((digits, Some(places))), _) => digits as i64 as f64 / POWERS_OF_TEN[places % 16],
        (Some((digits, None)), _) => digits as i64 as f64,
        (None, _) => return (mark == Some(b'.')).then(|| scientific(cell))?,
    };
    Some(if negative { -size } else { size })
}

/// Reads a finite number of any length, with a decimal point and perhaps an exponent.
#[inline(never)]
pub(super) fn scientific(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

/// Reads the last `len` bytes of `text`, from 1 to 8, all at once.
#[inline(always)]
fn word(text: &[u8], len: usize, mark: Option<u8>) -> Option<Digits> {
    let short = || text.iter().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56);
    let bytes = text.last_chunk().map_or_else(short, |bytes| u64::from_le_bytes(*bytes));
    let mut digits = (bytes ^ (BYTES * u64::from(b'0'))) & u64::MAX << (64 - 8 * len);
    let above_nine = (digits | digits.wrapping_add(BYTES * 0x76)) & (BYTES * 0x80);
    let mut places = None;
    if above_nine != 0 {
        let shift = above_nine.trailing_zeros() - 7;
        if !above_nine.is_power_of_two() || Some((bytes >> shift) as u8) != mark {
            return None;
        }
        digits = digits & !0xff << shift | (digits & !(u64::MAX << shift)) << 8;
        places = Some(7 - shift as usize / 8);
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32), places))
}

#[inline(always)]
fn join(high: Option<Digits>, low: Option<Digits>) -> Option<Digits> {
    match (high?, low?) {
        ((high, places), (low, None)) => {
            Some((high * 100_000_000 + low, places.map(|places| places + 8)))
        }
        ((high, None), (low, places)) => Some((high * 10_000_000 + low, places)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Decimal;
    use super::super::number::Notation;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4_000))]

        #[test]
        fn it_equals_the_standard_library(
            before in "[0-9.,é-]{0,12}",
            cell in "-?(0|[1-9][0-9]{0,12})(\\.[0-9]{1,12})?(e-?[0-9])?",
        ) {
            let text = before + &cell;
            prop_assert_eq!(plain_ending(text.as_bytes(), cell.len(), Some(b'.')), cell.parse().ok());
        }

        #[test]
        fn it_agrees_with_the_full_reading(cell in "-?0?[0-9]{0,4}[0-9.,/:é+]{0,2}[0-9]{0,9}[.,]?") {
            let known = [Decimal::Point, Decimal::Comma].map(Notation::Known);
            for notation in known.into_iter().chain([Notation::LikelyPoint, Notation::Unknown]) {
                if let Some(value) = plain(&cell, notation.plain_mark()) {
                    prop_assert_eq!(Some(value), notation.read(&cell));
                }
            }
        }
    }
}
