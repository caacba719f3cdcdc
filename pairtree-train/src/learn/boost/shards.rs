//! The rows being boosted, in a stretch for each thread.
//!
//! A split takes microseconds, so each thread keeps to its own rows and meets the others once a
//! split. Marks add up exactly, and other sums are taken a run at a time, so the number of shards
//! changes no result.

use std::num::Wrapping;
use std::ops::AddAssign;

use rayon::prelude::*;

use super::marks::{Goal, Mark, Marks, Units};
use super::slots::{self, List, Route};
use super::tiles::{Group, RUN, TILE, Tiles};

/// The fewest rows that are worth a thread, and a histogram of their own.
const SHARD_ROWS: usize = 8192;

/// For each group, its cells' summed marks.
pub(super) type Histogram = Vec<Vec<Mark>>;

pub(super) struct Shards<'a> {
    tiles: &'a Tiles,
    /// Each row's own weight, if the table has weights.
    sizes: Option<&'a [f64]>,
    /// The size of all the rows.
    pub size: f64,
    shards: Vec<Shard>,
    /// Evenly spread rows and their slots, which tell a split's smaller side before it is made.
    scouts: (Tiles, Vec<u8>),
    pub units: Units,
    /// Histograms to use again: a wide table's are megabytes each.
    pub spare: Vec<Histogram>,
}

struct Shard {
    first_tile: usize,
    marks: Marks,
    slots: Vec<u8>,
    /// For each tile, the rows of the next histogram.
    lists: Vec<List>,
    histogram: Histogram,
}

impl<'a> Shards<'a> {
    /// `tiles`, `sizes` and `goals` are of the same rows, which all start at these odds.
    pub fn new(tiles: &'a Tiles, sizes: Option<&'a [f64]>, goals: &[Goal], odds: f32) -> Self {
        let count = (goals.len() / SHARD_ROWS).clamp(1, rayon::current_num_threads());
        let length = goals.len().div_ceil(count).next_multiple_of(RUN).max(RUN);
        let shard = |(index, goals): (usize, &[Goal])| Shard {
            first_tile: index * length / TILE,
            marks: Marks::new(goals, odds),
            slots: vec![0; goals.len()],
            lists: vec![List::EMPTY; goals.len().div_ceil(TILE)],
            histogram: Histogram::new(),
        };
        let scouts = Vec::from_iter((0..goals.len() as u32).step_by(goals.len() / TILE + 1));
        let mut all = Self {
            tiles,
            sizes,
            size: sizes.map_or(goals.len() as f64, |sizes| sizes.iter().sum()),
            shards: goals.par_chunks(length).enumerate().map(shard).collect(),
            scouts: (tiles.pick(&scouts), vec![0; scouts.len()]),
            units: Units::default(),
            spare: Vec::new(),
        };
        all.advance(&[1.0; TILE]);
        all
    }

    pub fn odds(&self, row: usize) -> f32 {
        let length = self.shards[0].slots.len();
        self.shards[row / length].marks.odds(row % length)
    }

    /// Puts every row in slot 0, and returns their histogram.
    pub fn plant(&mut self) -> Histogram {
        let (tiles, units) = (self.tiles, self.units);
        self.scouts.1.fill(0);
        self.shards.par_iter_mut().for_each(|shard| {
            shard.plant(units);
            let lists = shard.lists.iter_mut().zip(shard.slots.chunks(TILE));
            lists.for_each(|(list, slots)| *list = List::first(slots.len()));
            shard.fill(tiles);
        });
        self.gather()
    }

    /// The slot that a route seems to leave with fewer rows.
    pub fn scout(&mut self, route: &Route) -> u8 {
        let (tiles, slots) = &mut self.scouts;
        slots::divide(tiles, 0, slots, route);
        let is_fewer = slots::count(slots, route.to) < slots::count(slots, route.from);
        if is_fewer { route.to } else { route.from }
    }

    /// Applies a route. Returns the size of the rows that moved, and a slot's histogram if wanted.
    pub fn divide(&mut self, route: &Route, wanted: Option<u8>) -> (f64, Option<Histogram>) {
        let (tiles, sizes) = (self.tiles, self.sizes);
        let moved = self.shards.par_iter_mut().map(|shard| {
            slots::divide(tiles, shard.first_tile, &mut shard.slots, route);
            if let Some(slot) = wanted {
                slots::list(&shard.slots, slot, &mut shard.lists);
                shard.fill(tiles);
            }
            shard.sizes_in(route.to, sizes)
        });
        (moved.collect::<Vec<_>>().iter().flatten().sum(), wanted.map(|_| self.gather()))
    }

    /// Sends every row through a whole tree's routes, and sums each slot's marks.
    pub fn revisit(&mut self, routes: &[Route]) -> Vec<Mark> {
        let (tiles, units) = (self.tiles, self.units);
        let none = || vec![Wrapping(0); routes.len() + 1];
        let sums = self.shards.par_iter_mut().map(|shard| {
            shard.plant(units);
            for route in routes {
                slots::divide(tiles, shard.first_tile, &mut shard.slots, route);
            }
            let mut sums = none();
            slots::tally(&shard.slots, shard.marks.rounded.as_flattened(), &mut sums);
            sums
        });
        sums.reduce(none, |mut sums, more| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            sums
        })
    }

    /// Multiplies each row's odds by the factor of its slot.
    pub fn advance(&mut self, factors: &[f32; TILE]) {
        let sums = self.shards.par_iter_mut().map(|it| it.marks.advance(&it.slots, factors));
        self.units = Units::for_sums(&sums.collect::<Vec<_>>().concat());
    }

    /// The sum of the shards' histograms.
    fn gather(&mut self) -> Histogram {
        let mut total = self.spare.pop().unwrap_or_default();
        let [first, others @ ..] = &mut self.shards[..] else { return total };
        std::mem::swap(&mut total, &mut first.histogram);
        for other in others {
            for ((group, cells), more) in
                self.tiles.groups.iter().zip(&mut total).zip(&other.histogram)
            {
                group.combine(cells, more, Mark::add_assign);
            }
        }
        total
    }
}

impl Shard {
    fn plant(&mut self, units: Units) {
        self.slots.fill(0);
        self.marks.round(units);
    }

    /// Makes the histogram of the listed rows.
    fn fill(&mut self, tiles: &Tiles) {
        let Self { first_tile, marks, lists, histogram, .. } = self;
        histogram.resize(tiles.groups.len(), Vec::new());
        let fill = |(group, cells): (&Group, &mut Vec<Mark>)| {
            cells.resize(group.cells(), Wrapping(0));
            group.used().for_each(|lane| cells[lane].fill(Wrapping(0)));
            for (tile, (list, marks)) in (*first_tile..).zip(lists.iter().zip(&marks.rounded)) {
                group.fill(tile, list.rows(), marks, cells);
            }
        };
        tiles.par_groups().zip(histogram).for_each(fill);
    }

    /// The size of a slot's rows, in parts that do not depend on the number of shards.
    fn sizes_in(&self, wanted: u8, sizes: Option<&[f64]>) -> Vec<f64> {
        let Some(sizes) = sizes else { return vec![slots::count(&self.slots, wanted) as f64] };
        let in_run = |(slots, sizes): (&[u8], &[f64])| {
            slots.iter().zip(sizes).map(|(&slot, size)| f64::from(slot == wanted) * size).sum()
        };
        self.slots
            .chunks(RUN)
            .zip(sizes[self.first_tile * TILE..].chunks(RUN))
            .map(in_run)
            .collect()
    }
}
