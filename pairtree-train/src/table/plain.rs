//! The fast path for what most cells hold: a sign, digits, a decimal mark and more digits.
//!
//! It takes no branch, so a compiler reads several cells at once, one in each lane of a vector.

use multiversion::multiversion;

/// Stands among numbers for a cell that is neither a number nor a blank. It is a NaN, as a blank
/// is, with other bits.
pub(crate) const UNREADABLE: f64 = f64::from_bits(f64::NAN.to_bits() | 0xbad);

/// The cells that are read together.
pub(super) const BATCH: usize = 256;

/// One in each byte of a word.
const BYTES: u64 = u64::MAX / 0xff;

#[inline(always)]
pub(crate) fn is_unreadable(value: f64) -> bool {
    value.to_bits() == UNREADABLE.to_bits()
}

/// Reads a plain number of any length. It gives up on all else, which includes codes such as `01234`.
pub(super) fn plain(cell: &str, mark: Option<u8>) -> Option<f64> {
    if let &[digit @ b'0'..=b'9'] = cell.as_bytes() {
        return Some((digit - b'0').into());
    }
    let words = last_words(cell.as_bytes());
    let value = read_words([words as u64, (words >> 64) as u64], cell.len() as u64, mark);
    if value.is_nan() { long(cell.as_bytes(), mark) } else { Some(value) }
}

/// Reads what is too long for [`Batch::read`], or has an exponent.
#[inline]
pub(super) fn long(cell: &[u8], mark: Option<u8>) -> Option<f64> {
    let is_padded = matches!(cell, [b'0', b'0'..=b'9', ..] | [b'-', b'0', b'0'..=b'9', ..]);
    (mark == Some(b'.') && !is_padded).then(|| scientific(cell))?
}

/// Reads a finite number of any length, with a decimal point and perhaps an exponent.
#[inline(never)]
pub(super) fn scientific(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|value: &f64| value.is_finite())
}

/// A text's last 16 bytes, after zeros if it has fewer.
#[inline(always)]
pub(super) fn last_words(text: &[u8]) -> u128 {
    let short = || text.iter().fold(0, |words, &byte| words >> 8 | u128::from(byte) << 120);
    text.last_chunk().map_or_else(short, |bytes| u128::from_le_bytes(*bytes))
}

/// The memory in which cells are read.
#[derive(bytemuck::Zeroable)]
pub(super) struct Batch {
    /// The words, length and place of each cell that is not empty.
    earlier: [u64; BATCH],
    later: [u64; BATCH],
    lens: [u32; BATCH],
    places: [u8; BATCH],
    values: [f64; BATCH],
    with_blanks: [f64; BATCH],
}

impl Batch {
    pub fn new() -> Self {
        bytemuck::Zeroable::zeroed()
    }

    /// Reads up to [`BATCH`] cells, each given as the text up to its end, and its length. An empty
    /// one is NaN, and one that is not plain, or is over 16 bytes, is [`UNREADABLE`].
    #[inline]
    pub fn read<'t>(
        &mut self,
        cells: impl ExactSizeIterator<Item = (&'t [u8], usize)>,
        mark: Option<u8>,
    ) -> &[f64] {
        let (count, mut filled) = (cells.len(), 0);
        for (place, (text, len)) in (0..BATCH).zip(cells) {
            let (words, at) = (last_words(text), filled % BATCH);
            (self.earlier[at], self.later[at]) = (words as u64, (words >> 64) as u64);
            (self.lens[at], self.places[at]) = (len as u32, place as u8);
            filled += usize::from(len > 0);
        }
        read_all(self, filled, mark);
        if filled == count {
            return &self.values[..count];
        }
        self.with_blanks.fill(f64::NAN);
        for (&place, &value) in self.places[..filled].iter().zip(&self.values) {
            self.with_blanks[usize::from(place)] = value;
        }
        &self.with_blanks[..count]
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn read_all(batch: &mut Batch, count: usize, mark: Option<u8>) {
    let Batch { earlier, later, lens, values, .. } = batch;
    // Told how short the cells are, the compiler drops much of the work.
    let longest = lens[..count].iter().fold(0, |longest, &len| len.max(longest));
    if longest <= 4 && read_counts(later, lens, &mut values[..count]) {
        return;
    }
    let cells = values[..count].iter_mut().zip(&*earlier).zip(&*later).zip(&*lens);
    if longest <= 8 {
        for (((value, _), &later), &len) in cells {
            *value = read_words([0, later], len.min(8).into(), mark);
        }
    } else {
        for (((value, &earlier), &later), &len) in cells {
            *value = read_words([earlier, later], len.into(), mark);
        }
    }
}

/// Reads cells of one to four bytes in narrow lanes. Returns whether all were plain whole numbers.
#[inline(always)]
fn read_counts(words: &[u64], lens: &[u32], values: &mut [f64]) -> bool {
    let mut all_plain = true;
    for ((value, &word), &len) in values.iter_mut().zip(words).zip(lens) {
        let unused = len.wrapping_neg() % 4 * 8;
        let own = ((word >> 32) as u32 ^ 0x3030_3030) >> unused;
        let is_padded = (len > 1) & (own & 0xff == 0);
        all_plain &= ((own | own.wrapping_add(0x7676_7676)) & 0x8080_8080 == 0) & !is_padded;
        let digits = own << unused;
        let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff;
        *value = f64::from(((pairs & 0xff) * 100 + (pairs >> 16)) as i32);
    }
    all_plain
}

/// Reads the last `len` bytes of two words.
#[inline(always)]
fn read_words([earlier, later]: [u64; 2], len: u64, mark: Option<u8>) -> f64 {
    let when = |holds: bool, word: u64| word & u64::from(holds).wrapping_neg();
    // The byte so many from the end, and a mask of that many.
    let byte = |back: u64| {
        (if back > 8 { earlier } else { later } >> (back.wrapping_neg() % 8 * 8)) & 0xff
    };
    let last = |count: u64| when(count > 0, u64::MAX << (count.min(8).wrapping_neg() % 8 * 8));

    let negative = byte(len) == u64::from(b'-');
    let places = len.saturating_sub(negative.into());
    let zeros = BYTES * u64::from(b'0');
    let words =
        [(earlier ^ zeros) & last(places.saturating_sub(8)), (later ^ zeros) & last(places)];
    // A one in each byte that is no digit.
    let others = words.map(|word| ((word | word.wrapping_add(BYTES * 0x76)) >> 7) & BYTES);
    let (other, has_mark) = (others[0] | others[1], others[0] | others[1] != 0);
    let wanted = BYTES * u64::from(mark.map_or(0, |mark| mark ^ b'0'));
    let other_byte = (other << 8).wrapping_sub(other);
    let is_mark = (if others[1] != 0 { words[1] } else { words[0] } ^ wanted) & other_byte == 0;
    let is_lone = (other & other.wrapping_sub(1) == 0) & ((others[0] == 0) | (others[1] == 0));
    let is_padded = !has_mark & (places > 1) & (byte(places) == u64::from(b'0'));
    let is_plain = is_mark & is_lone & !is_padded & (places > has_mark.into()) & (len <= 16);

    // The digits before the mark move up into its place.
    let through = (other << 8).wrapping_sub(1);
    let moving =
        [when(has_mark, through | when(others[1] != 0, u64::MAX)), when(others[1] != 0, through)];
    let moved = [words[0] << 8, words[1] << 8 | words[0] >> 56];
    let digits = |at: usize| eight_digits(moved[at] & moving[at] | words[at] & !moving[at]);
    let divisor =
        eight_digits(other | when(!has_mark, 1 << 56)) * if others[0] != 0 { 1e8 } else { 1.0 };
    // With a mark there are at most 15 digits, so both operands are exact and the quotient is
    // correctly rounded.
    let size = (digits(0) * 1e8 + digits(1)) / divisor;
    let value = size.to_bits() | u64::from(negative) << 63;
    f64::from_bits(if is_plain { value } else { UNREADABLE.to_bits() })
}

#[inline(always)]
fn eight_digits(digits: u64) -> f64 {
    let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    f64::from(((fours & 0xffff) * 10_000 + (fours >> 32)) as i32)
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
            let mut batch = Batch::new();
            let read = batch.read([(text.as_bytes(), cell.len()); 40].into_iter(), Some(b'.'));
            let is_short = cell.len() <= 16 && !cell.contains('e');
            let expected = if is_short { cell.parse().unwrap() } else { UNREADABLE };
            prop_assert!(read.iter().all(|value| value.to_bits() == expected.to_bits()));
            prop_assert_eq!(plain(&cell, Some(b'.')), cell.parse().ok());
        }

        #[test]
        fn a_batch_reads_as_its_cells_do_alone(cells in prop::collection::vec("[0-9]{0,3}[1-9]?|[0-9./:é-]{0,2}", 0..6)) {
            let mut text = String::new();
            let ends = Vec::from_iter(cells.iter().map(|cell| {
                text.push_str(cell);
                (text.len(), cell.len())
            }));
            let endings = ends.iter().map(|&(end, len)| (&text.as_bytes()[..end], len));
            for (cell, value) in cells.iter().zip(Batch::new().read(endings, Some(b'.'))) {
                let alone = if cell.is_empty() { Some(f64::NAN) } else { plain(cell, Some(b'.')) };
                prop_assert_eq!(value.to_bits(), alone.unwrap_or(UNREADABLE).to_bits());
            }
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
