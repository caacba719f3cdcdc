//! The binned features as bytes, in tiles of 256 rows: a test reads a run of one column, and a
//! histogram finds the same rows of the other columns close by.

use std::num::Wrapping;
use std::ops::Range;

use rayon::prelude::*;

use super::gradients::GradientPair;
use super::leaf_ids::RowList;
use crate::core::{Kind, Rows, Schema};
use crate::learn::bins::{self, Bin, by_width};

/// The rows in a tile, and the most bins of a numeric column. A byte indexes either unchecked.
pub(super) const TILE: usize = 256;

/// Only a wide table shares its groups between threads.
const GROUPS_PER_TASK: usize = 4;

/// One feature within a [`TileGroup`].
#[derive(Clone)]
pub(super) struct TileColumn {
    pub feature: usize,
    pub nominal: bool,
    /// The first is the blanks'.
    pub bins: Vec<Bin>,
    /// The bins' places in the group's histogram.
    pub cells: Range<usize>,
}

/// Columns whose histograms one pass fills. A column with too many levels for a byte is alone in
/// its group, and takes two lanes: its low byte and its high.
pub(super) struct TileGroup {
    pub columns: Vec<TileColumn>,
    lanes: usize,
    /// By tile, then by lane.
    codes: Vec<[u8; TILE]>,
}

/// Every feature, binned.
pub(super) struct Tiles {
    pub groups: Vec<TileGroup>,
    /// Each feature's group, and its lane there.
    pub places: Vec<(usize, usize)>,
}

impl Tiles {
    pub fn new(rows: &Rows, schema: &Schema) -> Self {
        let group = |features: Vec<usize>| {
            let bin =
                |&at: &usize| bins::bin_feature(&rows.features[at], &schema.features[at], TILE);
            let binned: Vec<_> = features.par_iter().map(bin).collect();
            let column = |(lane, &feature): (usize, &usize)| {
                let bins = binned[lane].1.clone();
                let nominal = schema.features[feature].kind != Kind::Numeric;
                TileColumn { feature, nominal, cells: lane * TILE..lane * TILE + bins.len(), bins }
            };
            let bytes = 1 + usize::from(binned[0].1.len() > TILE);
            let lanes = features.len() * bytes;
            let tile = |at: usize| {
                let (start, lane) = (at / lanes * TILE, at % lanes);
                let (codes, shift) = (&binned[lane / bytes].0[start..], lane % bytes * 8);
                padded(codes.iter().map(|code| (code >> shift) as u8))
            };
            let codes = (0..rows.len.div_ceil(TILE) * lanes).map(tile).collect();
            TileGroup { columns: features.iter().enumerate().map(column).collect(), lanes, codes }
        };
        let members = bins::group_features(schema, &Vec::from_iter(0..rows.features.len()), TILE);
        let groups: Vec<TileGroup> = members.into_par_iter().map(group).collect();
        let mut places = vec![(0, 0); rows.features.len()];
        for (index, group) in groups.iter().enumerate() {
            (0..).zip(&group.columns).for_each(|(lane, it)| places[it.feature] = (index, lane));
        }
        Self { groups, places }
    }

    /// Just these rows.
    pub fn pick(&self, rows: &[u32]) -> Self {
        let group = |&TileGroup { ref columns, lanes, ref codes }: &TileGroup| {
            let tile = |rows: &[u32], lane: usize| {
                let rows = rows.iter().map(|&row| row as usize);
                padded(rows.map(|row| codes[row / TILE * lanes + lane][row % TILE]))
            };
            let tiles = rows.chunks(TILE).flat_map(|rows| (0..lanes).map(|lane| tile(rows, lane)));
            TileGroup { columns: columns.clone(), lanes, codes: tiles.collect() }
        };
        Self { groups: self.groups.par_iter().map(group).collect(), places: self.places.clone() }
    }

    pub fn par_groups(&self) -> impl IndexedParallelIterator<Item = &TileGroup> {
        self.groups.par_iter().with_min_len(GROUPS_PER_TASK)
    }

    pub fn column(&self, feature: usize) -> &TileColumn {
        let (group, lane) = self.places[feature];
        &self.groups[group].columns[lane]
    }

    /// A feature's lanes in one tile: one, or its low bytes and its high.
    #[inline]
    pub fn codes(&self, feature: usize, tile: usize) -> &[[u8; TILE]] {
        let (group, lane) = self.places[feature];
        let TileGroup { columns, lanes, codes } = &self.groups[group];
        &codes[tile * lanes + lane..][..1 + lanes - columns.len()]
    }
}

impl TileGroup {
    /// The size of its histogram.
    pub fn cells(&self) -> usize {
        (self.columns.len() * TILE).max(self.columns[0].bins.len())
    }

    /// The histogram of the listed rows of each tile from `first` on.
    pub fn histogram(
        &self,
        first: usize,
        lists: &[RowList],
        gradients: &[[GradientPair; TILE]],
    ) -> Vec<GradientPair> {
        let mut cells = vec![Wrapping(0); self.cells()];
        let is_wide = self.lanes > self.columns.len();
        let fill = if is_wide { fill_wide } else { by_width!(fill, self.lanes) };
        for (tile, list) in (first..).zip(lists) {
            fill(&self.codes[tile * self.lanes..], list.rows(), &gradients[tile], &mut cells);
        }
        cells
    }
}

type Gradients = [GradientPair; TILE];

/// With the width known, each cell takes one load and one addition to memory.
fn fill<const WIDTH: usize>(
    codes: &[[u8; TILE]],
    rows: &[u8],
    gradients: &Gradients,
    cells: &mut [GradientPair],
) {
    let (codes, lanes) = (&codes[..WIDTH], &mut cells.as_chunks_mut::<TILE>().0[..WIDTH]);
    for row in rows.iter().copied().map(usize::from) {
        let pair = gradients[row];
        for lane in 0..WIDTH {
            lanes[lane][usize::from(codes[lane][row])] += pair;
        }
    }
}

fn fill_wide(codes: &[[u8; TILE]], rows: &[u8], gradients: &Gradients, cells: &mut [GradientPair]) {
    for row in rows.iter().copied().map(usize::from) {
        cells[usize::from(u16::from_le_bytes([codes[0][row], codes[1][row]]))] += gradients[row];
    }
}

/// The first values, in a tile that zeros complete.
pub(super) fn padded<T: Copy + Default>(values: impl Iterator<Item = T>) -> [T; TILE] {
    let mut tile = [T::default(); TILE];
    tile.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    tile
}
