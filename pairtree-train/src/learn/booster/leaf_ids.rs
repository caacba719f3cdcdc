//! Which leaf of a small tree each row is in.
//!
//! Rows never move. Each holds its leaf's id, a byte, and a split rewrites the ids of a whole tile
//! with a few vector instructions.

use std::ops::AddAssign;

use multiversion::multiversion;
use wide::u8x16;

use super::tiles::{TILE, Tiles, padded};
use crate::core::{Rule, Test, Tree};

/// Moves the rows of leaf `from` that fail a test to leaf `to`.
pub(super) struct RowSplit {
    column: usize,
    /// Whether each bin passes.
    pub passes: [bool; TILE],
    /// The first bin that passes and the distance to the last, under a threshold.
    span: Option<(u8, u8)>,
    from: u8,
    to: u8,
}

impl RowSplit {
    pub fn new(tiles: &Tiles, test: &Test, from: u8, to: u8) -> Self {
        let (column, mut passes) = (usize::from(test.feature), [false; TILE]);
        let bins = &tiles.columns[column].bins;
        let span = if let Rule::AtMost(threshold) = test.rule {
            let last = bins[1..].partition_point(|bin| bin.high <= threshold);
            let first = usize::from(!test.blank_left);
            passes[first..=last].fill(true);
            last.checked_sub(first).map(|span| (first as u8, span as u8))
        } else {
            passes = padded(bins.iter().map(|bin| test.passes(bin.high)));
            None
        };
        Self { column, passes, span, from, to }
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

/// Applies a split to the leaf ids that start at tile `first`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn divide(tiles: &Tiles, first: usize, ids: &mut [u8], split: &RowSplit) {
    let &RowSplit { column, ref passes, span, from, to } = split;
    for (codes, ids) in tiles.codes(column, first).zip(ids.chunks_mut(TILE)) {
        let passed = match span {
            Some((low, span)) => codes.map(|code| code.wrapping_sub(low) <= span),
            None => codes.map(|code| passes[usize::from(code)]),
        };
        for (id, passed) in ids.iter_mut().zip(&passed) {
            *id = if (*id == from) & !passed { to } else { *id };
        }
    }
}

/// How many rows are in a leaf.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn count(ids: &[u8], leaf: u8) -> usize {
    // Short enough for a byte to hold the count.
    let in_run = |run: &[u8]| run.iter().map(|&id| u8::from(id == leaf)).sum::<u8>();
    let (runs, rest) = ids.as_chunks::<128>();
    runs.iter().map(|run| usize::from(in_run(run))).sum::<usize>() + usize::from(in_run(rest))
}

/// Adds each row's value to the sum of its leaf.
#[inline]
pub(super) fn sum_by_leaf<T: Copy + Default + AddAssign>(ids: &[u8], values: &[T], sums: &mut [T]) {
    // Neighbours often share a leaf, and would wait for each other at a single sum.
    let mut parts = vec![[T::default(); 4]; sums.len()];
    let ((fours, last), (values, last_values)) =
        (ids.as_chunks::<4>(), values[..ids.len()].as_chunks::<4>());
    for (ids, values) in fours.iter().zip(values) {
        (0..4).for_each(|at| parts[usize::from(ids[at])][at] += values[at]);
    }
    last.iter().zip(last_values).for_each(|(&id, &value)| sums[usize::from(id)] += value);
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

impl RowList {
    #[inline]
    pub fn rows(&self) -> &[u8] {
        &self.rows[..self.len]
    }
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

/// Lists each tile's rows that are in a leaf, eight at a step and without a branch.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn list(ids: &[u8], leaf: u8) -> Vec<RowList> {
    let mut lists = vec![RowList { rows: [0; TILE + 8], len: 0 }; ids.len().div_ceil(TILE)];
    for (ids, list) in ids.chunks(TILE).zip(&mut lists) {
        let ids = <[u8; TILE]>::try_from(ids)
            .unwrap_or_else(|_| std::array::from_fn(|row| ids.get(row).copied().unwrap_or(!leaf)));
        let bits: [u16; TILE / 16] = std::array::from_fn(|at| {
            u8x16::from_array(ids.as_chunks().0[at]).simd_eq(u8x16::splat(leaf)).to_bitmask() as u16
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
    lists
}
