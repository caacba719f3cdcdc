//! Which leaf of a small tree each row is in.
//!
//! Rows never move. Each holds its leaf's *slot*, a byte, and a split rewrites the slots of a whole
//! tile with a few vector instructions.

use std::ops::AddAssign;

use multiversion::multiversion;
use wide::u8x16;

use super::tiles::{Strip, TILE, Tiles, padded};
use crate::core::{Rule, Test, Tree};

/// A slot for each of some rows, starting at a tile's first.
pub(super) type Slots = [u8];

/// Sends the rows of one slot that fail a test to another.
pub(super) struct Route {
    feature: usize,
    /// Whether each bin passes.
    pub passes: Vec<bool>,
    /// The first bin that passes and the distance to the last, if all between them do.
    span: Option<(u8, u8)>,
    pub from: u8,
    pub to: u8,
}

impl Route {
    pub fn new(tiles: &Tiles, test: &Test, from: u8, to: u8) -> Self {
        let feature = usize::from(test.feature);
        let bins = &tiles.lane(feature).bins;
        let mut passes = vec![false; bins.len().max(TILE)];
        passes[0] = test.blank_left;
        match &test.rule {
            &Rule::AtMost(threshold) => {
                passes[1..=bins[1..].partition_point(|bin| bin.high <= threshold)].fill(true);
            }
            Rule::OneOf(levels) => levels.iter().for_each(|&at| passes[usize::from(at) + 1] = true),
        }
        let (low, count) =
            (passes.iter().take_while(|&&it| !it).count(), passes.iter().filter(|&&it| it).count());
        let is_span = count > 0 && !passes[low..low + count].contains(&false);
        let span = is_span.then(|| (low as u8, (count - 1) as u8));
        Self { feature, passes, span, from, to }
    }

    /// The routes of a tree whose nodes are in the order of their growth, and each node's slot.
    pub fn all(tiles: &Tiles, tree: &Tree) -> (Vec<Self>, Vec<u8>) {
        let (mut routes, mut slots) = (Vec::new(), vec![0; tree.nodes.len()]);
        for (at, node) in tree.nodes.iter().enumerate() {
            let Some(split) = &node.split else { continue };
            let (from, to) = (slots[at], routes.len() as u8 + 1);
            (slots[split.left as usize], slots[split.right as usize]) = (from, to);
            routes.push(Self::new(tiles, &split.test, from, to));
        }
        (routes, slots)
    }
}

/// Applies a route to the slots that start at tile `first`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn divide(tiles: &Tiles, first: usize, slots: &mut Slots, route: &Route) {
    #[inline(always)]
    fn sweep<T: Copy>(slots: &mut Slots, cells: &[T], route: &Route, passes: impl Fn(T) -> bool) {
        let (from, to) = (route.from, route.to);
        for (slot, &cell) in slots.iter_mut().zip(cells) {
            *slot = if (*slot == from) & !passes(cell) { to } else { *slot };
        }
    }
    let table = &route.passes[..];
    for (tile, slots) in (first..).zip(slots.chunks_mut(TILE)) {
        match (tiles.strip(route.feature, tile), route.span) {
            (Strip::Bytes(codes), Some((low, span))) => {
                sweep(slots, codes, route, |code| code.wrapping_sub(low) <= span);
            }
            (Strip::Bytes(codes), None) => {
                let table = &table[..TILE];
                let passes = padded(codes.iter().map(|&code| table[usize::from(code)]));
                sweep(slots, &passes, route, |passes| passes);
            }
            (Strip::Words(codes), _) => {
                let passes = padded(codes.iter().map(|&code| table[usize::from(code)]));
                sweep(slots, &passes, route, |passes| passes);
            }
        }
    }
}

/// How many rows are in a slot.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn count(slots: &Slots, wanted: u8) -> usize {
    // Short enough for a byte to hold the count.
    let in_run = |run: &[u8]| run.iter().map(|&slot| u8::from(slot == wanted)).sum::<u8>();
    let (runs, rest) = slots.as_chunks::<128>();
    runs.iter().map(|run| usize::from(in_run(run))).sum::<usize>() + usize::from(in_run(rest))
}

/// Adds each row's value to the sum of its slot.
#[inline]
pub(super) fn tally<T: Copy + Default + AddAssign>(slots: &Slots, values: &[T], sums: &mut [T]) {
    // Neighbours often share a slot, and would wait for each other at a single sum.
    let mut parts = vec![[T::default(); 4]; sums.len()];
    let ((slots, last_slots), (values, last_values)) =
        (slots.as_chunks::<4>(), values[..slots.len()].as_chunks::<4>());
    for (slots, values) in slots.iter().zip(values) {
        (0..4).for_each(|at| parts[usize::from(slots[at])][at] += values[at]);
    }
    last_slots.iter().zip(last_values).for_each(|(&slot, &value)| sums[usize::from(slot)] += value);
    for (sum, parts) in sums.iter_mut().zip(parts) {
        parts.into_iter().for_each(|part| *sum += part);
    }
}

/// Some of a tile's rows.
#[derive(Clone)]
pub(super) struct List {
    /// With room to write eight at the end.
    rows: [u8; TILE + 8],
    len: usize,
}

/// For each byte, the places of its set bits, a byte each, and their number.
const SET_BITS: [(u64, u8); 256] = {
    let (mut table, mut byte) = ([(0, 0); 256], 1usize);
    while byte < 256 {
        let (later, count) = table[byte & (byte - 1)];
        table[byte] = (later << 8 | byte.trailing_zeros() as u64, count + 1);
        byte += 1;
    }
    table
};

impl List {
    pub const EMPTY: Self = Self { rows: [0; TILE + 8], len: 0 };

    /// A tile's first rows.
    #[inline]
    pub fn first(len: usize) -> Self {
        Self { rows: std::array::from_fn(|row| row as u8), len }
    }

    #[inline]
    pub fn rows(&self) -> &[u8] {
        &self.rows[..self.len]
    }
}

/// Lists each tile's rows that are in a slot, eight at a step and without a branch.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn list(slots: &Slots, wanted: u8, lists: &mut [List]) {
    for (slots, list) in slots.chunks(TILE).zip(lists) {
        let slots = <[u8; TILE]>::try_from(slots).unwrap_or_else(|_| {
            std::array::from_fn(|row| slots.get(row).copied().unwrap_or(!wanted))
        });
        let bits: [u16; TILE / 16] = std::array::from_fn(|at| {
            u8x16::from_array(slots.as_chunks().0[at]).simd_eq(u8x16::splat(wanted)).to_bitmask()
                as u16
        });
        let mut len = 0;
        for (step, &bits) in (0..).zip(bits.map(u16::to_le_bytes).as_flattened()) {
            let (places, count) = SET_BITS[usize::from(bits)];
            let rows = places + step * u64::from_le_bytes([8; 8]);
            list.rows[len % TILE..][..8].copy_from_slice(&rows.to_le_bytes());
            len += usize::from(count);
        }
        list.len = len;
    }
}
