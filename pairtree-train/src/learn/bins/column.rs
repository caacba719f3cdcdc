//! One column of a group.

use super::{Bin, BinnedColumn, FeatureGroup, Resolution};

/// One column at one resolution. Its bins count from 0, which is the blanks'.
#[derive(Clone, Copy)]
pub(in crate::learn) struct ColumnView<'a> {
    pub group: &'a FeatureGroup,
    pub resolution: &'a Resolution,
    /// The column's place in its group.
    pub lane: usize,
}

impl<'a> ColumnView<'a> {
    pub fn column(self) -> &'a BinnedColumn {
        &self.resolution.columns[self.lane]
    }

    pub fn bins(self) -> &'a [Bin] {
        &self.resolution.bins[self.column().cells.clone()]
    }

    /// The bin of a number that is in the column.
    pub fn bin_of(self, value: f32) -> usize {
        1 + self.bins()[1..].partition_point(|bin| bin.high < value)
    }

    /// The finest bin that a bin starts with; after the last bin, their number.
    pub fn code_of(self, bin: usize) -> usize {
        let codes = self.group.finest().columns[self.lane].cells.clone();
        let cell = self.column().cells.start + bin;
        self.resolution.cell_of_code[codes].partition_point(|&other| usize::from(other) < cell)
    }

    /// The bin at each position, at the finest resolution, which is a nominal column's only one.
    #[inline]
    pub fn bin_at(self) -> impl Fn(u32) -> usize + Copy {
        let (codes, width) = (&self.group.codes[self.lane..], self.group.width());
        let first = self.group.finest().columns[self.lane].cells.start;
        move |position| usize::from(codes[position as usize * width]) - first
    }

    /// In rising order, bins of a nominal column that include all those that `positions` reach. A
    /// small node must not pay for every level of a column that has thousands.
    pub fn levels_reached(self, positions: &[u32]) -> Vec<usize> {
        if self.bins().len() <= 8 * positions.len() {
            return (0..self.bins().len()).collect();
        }
        let mut reached = Vec::from_iter(positions.iter().copied().map(self.bin_at()));
        reached.sort_unstable();
        reached.dedup();
        reached
    }
}
