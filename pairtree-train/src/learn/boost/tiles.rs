//! The features as bytes, in tiles: a test reads a run of one column, and a histogram finds the
//! same rows of the other columns close by.

use std::ops::Range;

use rayon::prelude::*;

use super::gradients::GradientPair;
use crate::core::{Kind, Rows, Schema};
use crate::learn::bins::{self, Bin, by_width};

/// The rows in a tile, and the bins in a column of bytes. A byte indexes either without a check.
pub(super) const TILE: usize = 256;

/// The rows whose floating-point sums are taken together.
pub(super) const RUN: usize = 8 * TILE;

/// Only a wide table shares its groups between threads.
const GROUPS_A_TASK: usize = 4;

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

/// Columns whose histograms one pass fills.
pub(super) struct TileGroup {
    pub lanes: Vec<TileColumn>,
    codes: Codes,
}

/// By tile, then by lane.
enum Codes {
    Bytes(Vec<[u8; TILE]>),
    /// A lone column with too many levels for a byte.
    Words(Vec<[u16; TILE]>),
}

/// The codes of one column in one tile.
pub(super) enum TileCodes<'a> {
    Bytes(&'a [u8; TILE]),
    Words(&'a [u16; TILE]),
}

/// Every feature, binned.
pub(super) struct Tiles {
    pub groups: Vec<TileGroup>,
    /// Each feature's group, and its lane there.
    pub places: Vec<(usize, usize)>,
}

impl Tiles {
    pub fn new(rows: &Rows, schema: &Schema) -> Self {
        let levels = |feature: usize| match &schema.features[feature].kind {
            Kind::Nominal(levels) => Some(levels.len()),
            Kind::Numeric => None,
        };
        let (narrow, wide): (Vec<usize>, Vec<usize>) = (0..schema.features.len())
            .partition(|&feature| levels(feature).is_none_or(|levels| levels + 2 <= TILE));
        let members = narrow.chunks(bins::group_width(narrow.len())).chain(wide.chunks(1));
        let group = |features: &[usize]| {
            let bin = |(lane, &feature): (usize, &usize)| {
                let (values, nominal) = (&rows.features[feature], levels(feature).is_some());
                let (codes, bins) =
                    if nominal { bins::of_levels(values) } else { bins::of_numbers(values, TILE) };
                let cells = lane * TILE..lane * TILE + bins.len();
                (TileColumn { feature, nominal, bins, cells }, codes)
            };
            let (lanes, codes): (Vec<_>, Vec<_>) = features.par_iter().enumerate().map(bin).unzip();
            let codes = match lanes[0].bins.len() <= TILE {
                true => Codes::Bytes(interleave(&codes, |code| code as u8)),
                false => Codes::Words(interleave(&codes, |code| code)),
            };
            TileGroup { lanes, codes }
        };
        let groups: Vec<TileGroup> = Vec::from_iter(members).into_par_iter().map(group).collect();
        let mut places = vec![(0, 0); schema.features.len()];
        for (index, group) in groups.iter().enumerate() {
            (0..).zip(&group.lanes).for_each(|(at, lane)| places[lane.feature] = (index, at));
        }
        Self { groups, places }
    }

    /// Just these rows.
    pub fn pick(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy + Default>(
            all: &[[T; TILE]],
            width: usize,
            rows: &[u32],
        ) -> Vec<[T; TILE]> {
            let tile_codes = |rows: &[u32], lane: usize| {
                let codes = rows.iter().map(|&row| row as usize);
                padded(codes.map(|row| all[row / TILE * width + lane][row % TILE]))
            };
            rows.chunks(TILE)
                .flat_map(|rows| (0..width).map(|lane| tile_codes(rows, lane)))
                .collect()
        }
        let group = |TileGroup { lanes, codes }: &TileGroup| TileGroup {
            lanes: lanes.clone(),
            codes: match codes {
                Codes::Bytes(all) => Codes::Bytes(pick(all, lanes.len(), rows)),
                Codes::Words(all) => Codes::Words(pick(all, 1, rows)),
            },
        };
        let groups = self.groups.par_iter().map(group).collect();
        Self { groups, places: self.places.clone() }
    }

    pub fn par_groups(&self) -> impl IndexedParallelIterator<Item = &TileGroup> {
        self.groups.par_iter().with_min_len(GROUPS_A_TASK)
    }

    pub fn lane(&self, feature: usize) -> &TileColumn {
        let (group, lane) = self.places[feature];
        &self.groups[group].lanes[lane]
    }

    #[inline]
    pub fn tile_codes(&self, feature: usize, tile: usize) -> TileCodes<'_> {
        let (group, lane) = self.places[feature];
        let TileGroup { lanes, codes } = &self.groups[group];
        match codes {
            Codes::Bytes(all) => TileCodes::Bytes(&all[tile * lanes.len() + lane]),
            Codes::Words(all) => TileCodes::Words(&all[tile]),
        }
    }
}

impl TileGroup {
    /// The size of its histogram.
    pub fn cells(&self) -> usize {
        (self.lanes.len() * TILE).max(self.lanes[0].bins.len())
    }

    /// The cells of its histogram that hold bins.
    pub fn used(&self) -> impl Iterator<Item = Range<usize>> {
        self.lanes.iter().map(|lane| lane.cells.clone())
    }

    /// Applies `join` to each of those cells, with the same cell of another histogram.
    #[inline]
    pub fn combine(
        &self,
        cells: &mut [GradientPair],
        others: &[GradientPair],
        join: impl Fn(&mut GradientPair, GradientPair),
    ) {
        for lane in self.used() {
            cells[lane.clone()]
                .iter_mut()
                .zip(&others[lane])
                .for_each(|(cell, &other)| join(cell, other));
        }
    }

    /// Adds the gradients of some of a tile's rows to their cells.
    #[inline]
    pub fn fill(
        &self,
        tile: usize,
        rows: &[u8],
        gradients: &[GradientPair; TILE],
        histogram: &mut [GradientPair],
    ) {
        match (&self.codes, self.lanes.len()) {
            (Codes::Bytes(all), width) => {
                by_width!(fill, width)(&all[tile * width..], rows, gradients, histogram);
            }
            (Codes::Words(all), _) => {
                for row in rows.iter().copied().map(usize::from) {
                    histogram[usize::from(all[tile][row])] += gradients[row];
                }
            }
        }
    }
}

/// With the width known, each cell takes one load and one addition to memory.
fn fill<const WIDTH: usize>(
    codes: &[[u8; TILE]],
    rows: &[u8],
    gradients: &[GradientPair; TILE],
    histogram: &mut [GradientPair],
) {
    let (codes, lanes) = (&codes[..WIDTH], &mut histogram.as_chunks_mut::<TILE>().0[..WIDTH]);
    for row in rows.iter().copied().map(usize::from) {
        let pair = gradients[row];
        for lane in 0..WIDTH {
            lanes[lane][usize::from(codes[lane][row])] += pair;
        }
    }
}

fn interleave<T: Copy + Default>(
    columns: &[Vec<u16>],
    narrow: impl Fn(u16) -> T,
) -> Vec<[T; TILE]> {
    let mut all = Vec::with_capacity(columns[0].len().div_ceil(TILE) * columns.len());
    for start in (0..columns[0].len()).step_by(TILE) {
        let tile_codes =
            |column: &Vec<u16>| padded(column[start..].iter().map(|&code| narrow(code)));
        all.extend(columns.iter().map(tile_codes));
    }
    all
}

/// The first values, in a tile that zeros complete.
pub(super) fn padded<T: Copy + Default>(values: impl Iterator<Item = T>) -> [T; TILE] {
    let mut tile = [T::default(); TILE];
    tile.iter_mut().zip(values).for_each(|(id, value)| *id = value);
    tile
}
