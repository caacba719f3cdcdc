//! The rows being boosted, in one contiguous shard for each thread.
//!
//! A split takes microseconds, so each thread keeps to its own rows. Gradients add up exactly, and
//! other sums are taken a run at a time, so the number of shards changes no result.

use std::num::Wrapping;
use std::ops::AddAssign;

use rayon::prelude::*;

use super::gradients::{GradientPair, GradientUnits, Gradients, Target};
use super::leaf_ids::{self, RowList, RowSplit};
use super::tiles::{RUN, TILE, TileGroup, Tiles};

/// The fewest rows that are worth a thread, and a histogram of their own.
const SHARD_ROWS: usize = 8192;

/// For each group, its cells' summed gradients.
pub(super) type LeafHistogram = Vec<Vec<GradientPair>>;

pub(super) struct Shards<'a> {
    tiles: &'a Tiles,
    /// Each row's own weight, if the table has weights.
    sizes: Option<&'a [f64]>,
    /// The size of all the rows.
    pub size: f64,
    shards: Vec<Shard>,
    /// A sample of the rows and their leaf ids, to estimate which child of a split is the smaller.
    sample: (Tiles, Vec<u8>),
    pub units: GradientUnits,
    /// Histograms to use again: a wide table's are megabytes each.
    pub spare: Vec<LeafHistogram>,
}

struct Shard {
    first_tile: usize,
    gradients: Gradients,
    ids: Vec<u8>,
    /// For each tile, the rows of the next histogram.
    lists: Vec<RowList>,
    histogram: LeafHistogram,
}

impl<'a> Shards<'a> {
    /// `tiles`, `sizes` and `targets` are of the same rows, which all start at these odds.
    pub fn new(tiles: &'a Tiles, sizes: Option<&'a [f64]>, targets: &[Target], odds: f32) -> Self {
        let count = (targets.len() / SHARD_ROWS).clamp(1, rayon::current_num_threads());
        let length = targets.len().div_ceil(count).next_multiple_of(RUN).max(RUN);
        let shard = |(index, targets): (usize, &[Target])| Shard {
            first_tile: index * length / TILE,
            gradients: Gradients::new(targets, odds),
            ids: vec![0; targets.len()],
            lists: vec![RowList::EMPTY; targets.len().div_ceil(TILE)],
            histogram: LeafHistogram::new(),
        };
        let sample = Vec::from_iter((0..targets.len() as u32).step_by(targets.len() / TILE + 1));
        let mut all = Self {
            tiles,
            sizes,
            size: sizes.map_or(targets.len() as f64, |sizes| sizes.iter().sum()),
            shards: targets.par_chunks(length).enumerate().map(shard).collect(),
            sample: (tiles.pick(&sample), vec![0; sample.len()]),
            units: GradientUnits::default(),
            spare: Vec::new(),
        };
        all.advance(&[1.0; TILE]);
        all
    }

    pub fn odds(&self, row: usize) -> f32 {
        let length = self.shards[0].ids.len();
        self.shards[row / length].gradients.odds(row % length)
    }

    /// Puts every row in leaf 0, and returns their histogram.
    pub fn start_tree(&mut self) -> LeafHistogram {
        let (tiles, units) = (self.tiles, self.units);
        self.sample.1.fill(0);
        self.shards.par_iter_mut().for_each(|shard| {
            shard.start_tree(units);
            let lists = shard.lists.iter_mut().zip(shard.ids.chunks(TILE));
            lists.for_each(|(list, ids)| *list = RowList::first(ids.len()));
            shard.fill(tiles);
        });
        self.gather()
    }

    /// The child that a split gives fewer of the sampled rows.
    pub fn smaller_child(&mut self, split: &RowSplit) -> u8 {
        let (tiles, ids) = &mut self.sample;
        leaf_ids::divide(tiles, 0, ids, split);
        let is_fewer = leaf_ids::count(ids, split.to) < leaf_ids::count(ids, split.from);
        if is_fewer { split.to } else { split.from }
    }

    /// Applies a split. Returns the size of the rows that moved, and a leaf's histogram if wanted.
    pub fn divide(&mut self, split: &RowSplit, wanted: Option<u8>) -> (f64, Option<LeafHistogram>) {
        let (tiles, sizes) = (self.tiles, self.sizes);
        let moved = self.shards.par_iter_mut().map(|shard| {
            leaf_ids::divide(tiles, shard.first_tile, &mut shard.ids, split);
            if let Some(id) = wanted {
                leaf_ids::list(&shard.ids, id, &mut shard.lists);
                shard.fill(tiles);
            }
            shard.sizes_in(split.to, sizes)
        });
        (moved.collect::<Vec<_>>().iter().flatten().sum(), wanted.map(|_| self.gather()))
    }

    /// Sends every row through a whole tree, and sums each leaf's gradients.
    pub fn reassign(&mut self, splits: &[RowSplit]) -> Vec<GradientPair> {
        let (tiles, units) = (self.tiles, self.units);
        let none = || vec![Wrapping(0); splits.len() + 1];
        let sums = self.shards.par_iter_mut().map(|shard| {
            shard.start_tree(units);
            for split in splits {
                leaf_ids::divide(tiles, shard.first_tile, &mut shard.ids, split);
            }
            let mut sums = none();
            leaf_ids::sum_by_leaf(&shard.ids, shard.gradients.rounded.as_flattened(), &mut sums);
            sums
        });
        sums.reduce(none, |mut sums, more| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            sums
        })
    }

    /// Multiplies each row's odds by its leaf's factor.
    pub fn advance(&mut self, factors: &[f32; TILE]) {
        let sums = self.shards.par_iter_mut().map(|it| it.gradients.advance(&it.ids, factors));
        self.units = GradientUnits::for_sums(&sums.collect::<Vec<_>>().concat());
    }

    /// The sum of the shards' histograms.
    fn gather(&mut self) -> LeafHistogram {
        let mut total = self.spare.pop().unwrap_or_default();
        let [first, others @ ..] = &mut self.shards[..] else { return total };
        std::mem::swap(&mut total, &mut first.histogram);
        for other in others {
            for ((group, cells), more) in
                self.tiles.groups.iter().zip(&mut total).zip(&other.histogram)
            {
                group.combine(cells, more, GradientPair::add_assign);
            }
        }
        total
    }
}

impl Shard {
    fn start_tree(&mut self, units: GradientUnits) {
        self.ids.fill(0);
        self.gradients.round(units);
    }

    /// Makes the histogram of the listed rows.
    fn fill(&mut self, tiles: &Tiles) {
        let Self { first_tile, gradients, lists, histogram, .. } = self;
        histogram.resize(tiles.groups.len(), Vec::new());
        let fill = |(group, cells): (&TileGroup, &mut Vec<GradientPair>)| {
            cells.resize(group.cells(), Wrapping(0));
            group.used().for_each(|lane| cells[lane].fill(Wrapping(0)));
            for (tile, (list, gradients)) in
                (*first_tile..).zip(lists.iter().zip(&gradients.rounded))
            {
                group.fill(tile, list.rows(), gradients, cells);
            }
        };
        tiles.par_groups().zip(histogram).for_each(fill);
    }

    /// The size of a leaf's rows, in parts that do not depend on the number of shards.
    fn sizes_in(&self, wanted: u8, sizes: Option<&[f64]>) -> Vec<f64> {
        let Some(sizes) = sizes else {
            return vec![leaf_ids::count(&self.ids, wanted) as f64];
        };
        let in_run = |(ids, sizes): (&[u8], &[f64])| {
            ids.iter().zip(sizes).map(|(&id, size)| f64::from(id == wanted) * size).sum()
        };
        self.ids.chunks(RUN).zip(sizes[self.first_tile * TILE..].chunks(RUN)).map(in_run).collect()
    }
}
