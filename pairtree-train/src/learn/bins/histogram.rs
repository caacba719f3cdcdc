//! The one loop that fills histograms.

use super::{Group, Resolution};

/// Two sums for each of `SLOTS` kinds of row.
pub(in crate::learn) type Cell<const SLOTS: usize> = [[f64; 2]; SLOTS];

impl Group {
    /// Adds each mark, a position with a slot and two amounts, to its cell in every column.
    #[inline]
    pub fn fill<const SLOTS: usize>(
        &self,
        resolution: &Resolution,
        marks: impl Iterator<Item = (u32, usize, [f64; 2])>,
        histogram: &mut [Cell<SLOTS>],
    ) {
        let cell_of_code = &resolution.cell_of_code[..];
        if cell_of_code.len() == resolution.bins.len() {
            self.add(marks, histogram, usize::from);
        } else {
            self.add(marks, histogram, |code| cell_of_code[usize::from(code)].into());
        }
    }

    #[inline]
    fn add<const SLOTS: usize>(
        &self,
        marks: impl Iterator<Item = (u32, usize, [f64; 2])>,
        histogram: &mut [Cell<SLOTS>],
        cell_of: impl Fn(u16) -> usize,
    ) {
        let codes = self.codes();
        for (position, slot, amounts) in marks {
            for &code in codes(position) {
                let sums = &mut histogram[cell_of(code)][slot % SLOTS];
                *sums = [sums[0] + amounts[0], sums[1] + amounts[1]];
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
