//! Some rows of some columns, in tiles of 256 rows: a test reads a run of one column, and a
//! histogram finds the same rows of the other columns close by.

use std::num::Wrapping;

use rayon::prelude::*;

use super::columns::Column;
use super::gradients::GradientPair;
use super::leaf_ids::RowList;
use crate::learn::bins::{by_width, group_width};

/// The rows in a tile, and the most bins of a column. A byte indexes either unchecked.
pub(super) const TILE: usize = 256;

/// Only a wide table shares its groups between threads.
const GROUPS_PER_TASK: usize = 4;

/// For each column, each bin's summed gradients.
pub(super) type Histogram = Vec<[GradientPair; TILE]>;

pub(in crate::learn) struct Tiles<'a> {
    pub columns: &'a [&'a Column],
    pub len: usize,
    /// The columns in each group but the last. One pass fills a whole group's histograms.
    width: usize,
    /// Each group's codes, by tile and then by column.
    groups: Vec<Vec<[u8; TILE]>>,
}

impl<'a> Tiles<'a> {
    pub fn new(columns: &'a [&'a Column], rows: &[u32]) -> Self {
        let group = |columns: &[&Column]| {
            let tile = |rows: &[u32], column: &Column| {
                padded(rows.iter().map(|&row| column.codes[row as usize]))
            };
            let mut codes = Vec::with_capacity(rows.len().div_ceil(TILE) * columns.len());
            rows.chunks(TILE)
                .for_each(|rows| codes.extend(columns.iter().map(|it| tile(rows, it))));
            codes
        };
        let width = group_width(columns.len());
        Self {
            columns,
            len: rows.len(),
            width,
            groups: columns.par_chunks(width).map(group).collect(),
        }
    }

    /// One column's codes in each tile from `first` on.
    #[inline]
    pub(super) fn codes(&self, column: usize, first: usize) -> impl Iterator<Item = &[u8; TILE]> {
        let (group, lane) = (column / self.width, column % self.width);
        let width = self.width.min(self.columns.len() - group * self.width);
        self.groups[group][first * width..].iter().skip(lane).step_by(width)
    }

    /// The histogram of the listed rows of each tile from `first` on.
    pub(super) fn histogram(
        &self,
        first: usize,
        lists: &[RowList],
        gradients: &[[GradientPair; TILE]],
    ) -> Histogram {
        let mut histogram = vec![[Wrapping(0); TILE]; self.columns.len()];
        let groups = histogram.par_chunks_mut(self.width).zip(&self.groups);
        groups.with_min_len(GROUPS_PER_TASK).for_each(|(cells, codes)| {
            let fill = by_width!(fill, cells.len());
            for (tile, list) in (first..).zip(lists) {
                fill(&codes[tile * cells.len()..], list.rows(), &gradients[tile], cells);
            }
        });
        histogram
    }
}

/// With the width known, each cell takes one load and one addition to memory.
fn fill<const WIDTH: usize>(
    codes: &[[u8; TILE]],
    rows: &[u8],
    gradients: &[GradientPair; TILE],
    cells: &mut [[GradientPair; TILE]],
) {
    let (codes, cells) = (&codes[..WIDTH], &mut cells[..WIDTH]);
    for row in rows.iter().copied().map(usize::from) {
        let pair = gradients[row];
        for lane in 0..WIDTH {
            cells[lane][usize::from(codes[lane][row])] += pair;
        }
    }
}

/// The first values, in a tile that zeros complete.
pub(super) fn padded<T: Copy + Default>(values: impl Iterator<Item = T>) -> [T; TILE] {
    let mut tile = [T::default(); TILE];
    tile.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    tile
}
