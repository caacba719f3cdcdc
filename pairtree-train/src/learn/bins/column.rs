//! One column of a group.

use super::{Bin, BinnedColumn, FeatureGroup, Resolution};

/// One column at one resolution. Its bins count from 0, which is the blanks'.
#[derive(Clone, Copy)]
pub(in crate::learn) struct ColumnView<'a> {
    group: &'a FeatureGroup,
    resolution: &'a Resolution,
    lane: usize,
}

impl<'a> ColumnView<'a> {
    pub fn new(group: &'a FeatureGroup, resolution: &'a Resolution, lane: usize) -> Self {
        Self { group, resolution, lane }
    }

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

    /// The bin at each position.
    #[inline]
    pub fn bin_at(self) -> impl Fn(u32) -> usize + Copy {
        let (codes, width) = (&self.group.codes[self.lane..], self.group.width());
        let (cell_of_code, first) = (&self.resolution.cell_of_code[..], self.column().cells.start);
        move |position| {
            usize::from(cell_of_code[usize::from(codes[position as usize * width])]) - first
        }
    }

    /// The same, faster, at the group's finest resolution.
    #[inline]
    pub fn finest_bin_at(self) -> impl Fn(u32) -> usize + Copy {
        let (codes, width) = (&self.group.codes[self.lane..], self.group.width());
        let first = self.group.finest().columns[self.lane].cells.start;
        move |position| usize::from(codes[position as usize * width]) - first
    }

    /// Lists, in rising order, bins that include all those that `positions` reach. A small node
    /// must not pay for every level of a column that has thousands.
    pub fn bins_reached(self, positions: &[u32], reached: &mut Vec<usize>) {
        reached.clear();
        if self.bins().len() <= 8 * positions.len() {
            reached.extend(0..self.bins().len());
        } else {
            reached.extend(positions.iter().copied().map(self.bin_at()));
            reached.sort_unstable();
            reached.dedup();
        }
    }
}
