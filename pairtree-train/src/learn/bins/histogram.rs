//! The one loop that fills histograms.

use std::ops::Range;

use super::{Group, Resolution};

/// The most codes that stay in a processor's cache, and the rows read ahead past that.
const CACHED_CODES: usize = 1 << 20;
const BLOCK: usize = 128;

/// Two sums for each of `SLOTS` kinds of row.
pub(in crate::learn) type Cell<const SLOTS: usize> = [[f64; 2]; SLOTS];

impl Group {
    /// Adds the mark of each position, a slot and two amounts, to its cell in every column.
    /// `marks` gives those of a range of `positions`.
    #[inline]
    pub fn fill<const SLOTS: usize, Marks: Iterator<Item = (usize, [f64; 2])>>(
        &self,
        resolution: &Resolution,
        positions: &[u32],
        marks: impl Fn(Range<usize>) -> Marks,
        histogram: &mut [Cell<SLOTS>],
    ) {
        let (codes, cell_of_code) = (self.codes(), &resolution.cell_of_code[..]);
        let span = positions.last().map_or(0, |last| (last - positions[0]) as usize);
        // The processor reads ahead by itself where the rows lie close.
        let is_cached = self.codes.len() <= CACHED_CODES || span < 3 * positions.len();
        let length = if is_cached { positions.len().max(1) } else { BLOCK };
        for (block, start) in positions.chunks(length).zip((0..).step_by(length)) {
            if !is_cached {
                // Reading ahead in a tight loop lets the cache misses overlap.
                let ends = |&at: &u32| codes(at)[0] ^ codes(at)[codes(at).len() - 1];
                std::hint::black_box(block.iter().map(ends).fold(0, |all, code| all ^ code));
            }
            let rows = block.iter().map(|&at| codes(at)).zip(marks(start..start + block.len()));
            match cell_of_code.len() == resolution.bins.len() {
                true => add(rows, histogram, usize::from),
                false => add(rows, histogram, |code| cell_of_code[usize::from(code)].into()),
            }
        }
    }

    /// Zeroes a histogram that these positions filled.
    pub fn erase<const SLOTS: usize>(
        &self,
        resolution: &Resolution,
        positions: &[u32],
        histogram: &mut [Cell<SLOTS>],
    ) {
        if histogram.len() <= 4 * positions.len() * self.width() {
            return histogram.fill([[0.0; 2]; SLOTS]);
        }
        for &code in positions.iter().copied().flat_map(self.codes()) {
            histogram[usize::from(resolution.cell_of_code[usize::from(code)])] = [[0.0; 2]; SLOTS];
        }
    }
}

#[inline(never)]
fn add<'a, const SLOTS: usize>(
    rows: impl Iterator<Item = (&'a [u16], (usize, [f64; 2]))>,
    histogram: &mut [Cell<SLOTS>],
    cell_of: impl Fn(u16) -> usize,
) {
    for (codes, (slot, amounts)) in rows {
        let mut add = |code: u16| {
            let sums = &mut histogram[cell_of(code)][slot % SLOTS];
            *sums = [sums[0] + amounts[0], sums[1] + amounts[1]];
        };
        // Unrolled by hand, since the compiler cannot know that rows are short.
        let (fives, rest) = codes.as_chunks::<5>();
        fives.iter().for_each(|&five| five.into_iter().for_each(&mut add));
        rest.iter().copied().for_each(add);
    }
}
