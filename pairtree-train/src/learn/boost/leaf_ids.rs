//! Which leaf of a small tree each row is in.
//!
//! Rows never move. Each holds its leaf's id, a byte, and a split rewrites the ids of a whole tile
//! with a few vector instructions.

use std::ops::AddAssign;

use multiversion::multiversion;
use wide::u8x16;

use super::tiles::{TILE, TileCodes, Tiles, padded};
use crate::core::{Rule, Test, Tree};

/// A leaf id for each of some rows, starting at a tile's first.
pub(super) type LeafIds = [u8];

/// Moves the rows of leaf `from` that fail a test to leaf `to`.
pub(super) struct RowSplit {
    feature: usize,
    /// Whether each bin passes.
    pub passes: Vec<bool>,
    /// The first bin that passes and the distance to the last, if all between them do.
    span: Option<(u8, u8)>,
    pub from: u8,
    pub to: u8,
}

impl RowSplit {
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

    /// A tree's splits, and each node's leaf id. Parents must come before their children.
    pub fn all(tiles: &Tiles, tree: &Tree) -> (Vec<Self>, Vec<u8>) {
        let (mut splits, mut ids) = (Vec::new(), vec![0; tree.nodes.len()]);
        for (at, node) in tree.nodes.iter().enumerate() {
            let Some(split) = &node.split else { continue };
            let (from, to) = (ids[at], splits.len() as u8 + 1);
            (ids[split.left as usize], ids[split.right as usize]) = (from, to);
            splits.push(Self::new(tiles, &split.test, from, to));
        }
        (splits, ids)
    }
}

/// Applies a row split to the leaf ids that start at tile `first`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn divide(tiles: &Tiles, first: usize, ids: &mut LeafIds, split: &RowSplit) {
    #[inline(always)]
    fn sweep<T: Copy>(
        ids: &mut LeafIds,
        cells: &[T],
        split: &RowSplit,
        passes: impl Fn(T) -> bool,
    ) {
        let (from, to) = (split.from, split.to);
        for (id, &cell) in ids.iter_mut().zip(cells) {
            *id = if (*id == from) & !passes(cell) { to } else { *id };
        }
    }
    let table = &split.passes[..];
    for (tile, ids) in (first..).zip(ids.chunks_mut(TILE)) {
        match (tiles.tile_codes(split.feature, tile), split.span) {
            (TileCodes::Bytes(codes), Some((low, span))) => {
                sweep(ids, codes, split, |code| code.wrapping_sub(low) <= span);
            }
            (TileCodes::Bytes(codes), None) => {
                let table = &table[..TILE];
                let passes = padded(codes.iter().map(|&code| table[usize::from(code)]));
                sweep(ids, &passes, split, |passes| passes);
            }
            (TileCodes::Words(codes), _) => {
                let passes = padded(codes.iter().map(|&code| table[usize::from(code)]));
                sweep(ids, &passes, split, |passes| passes);
            }
        }
    }
}

/// How many rows are in a leaf.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn count(ids: &LeafIds, wanted: u8) -> usize {
    // Short enough for a byte to hold the count.
    let in_run = |run: &[u8]| run.iter().map(|&id| u8::from(id == wanted)).sum::<u8>();
    let (runs, rest) = ids.as_chunks::<128>();
    runs.iter().map(|run| usize::from(in_run(run))).sum::<usize>() + usize::from(in_run(rest))
}

/// Adds each row's value to the sum of its leaf.
#[inline]
pub(super) fn sum_by_leaf<T: Copy + Default + AddAssign>(
    ids: &LeafIds,
    values: &[T],
    sums: &mut [T],
) {
    // Neighbours often share a leaf, and would wait for each other at a single sum.
    let mut parts = vec![[T::default(); 4]; sums.len()];
    let ((ids, last_slots), (values, last_values)) =
        (ids.as_chunks::<4>(), values[..ids.len()].as_chunks::<4>());
    for (ids, values) in ids.iter().zip(values) {
        (0..4).for_each(|at| parts[usize::from(ids[at])][at] += values[at]);
    }
    last_slots.iter().zip(last_values).for_each(|(&id, &value)| sums[usize::from(id)] += value);
    for (sum, parts) in sums.iter_mut().zip(parts) {
        parts.into_iter().for_each(|part| *sum += part);
    }
}

/// Some of a tile's rows.
#[derive(Clone)]
pub(super) struct RowList {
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

impl RowList {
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

/// Lists each tile's rows that are in a leaf, eight at a step and without a branch.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn list(ids: &LeafIds, wanted: u8, lists: &mut [RowList]) {
    for (ids, list) in ids.chunks(TILE).zip(lists) {
        let ids = <[u8; TILE]>::try_from(ids).unwrap_or_else(|_| {
            std::array::from_fn(|row| ids.get(row).copied().unwrap_or(!wanted))
        });
        let bits: [u16; TILE / 16] = std::array::from_fn(|at| {
            u8x16::from_array(ids.as_chunks().0[at]).simd_eq(u8x16::splat(wanted)).to_bitmask()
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
