//! Feeds many rows to the block scorer of `pairtree-infer`, on every core.

use multiversion::multiversion;
use pairtree_infer::ModelRef;
use pairtree_infer::batch::BLOCK;
use rayon::prelude::*;

use super::Blob;

/// The rows that a thread takes at a time.
const TASK: usize = 16 * BLOCK;

const MISSING_COLUMN: &str = "every feature that the model reads has a value for each row";

impl Blob {
    /// The features that some split reads, in schema order.
    pub fn used_features(&self) -> Vec<usize> {
        let mut used: Vec<usize> = self.device().tested_features().collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    /// Scores `scores.len()` rows held one slice a feature. Unused features may be empty.
    ///
    /// # Panics
    /// If a feature that the model reads has fewer values than there are scores.
    pub fn score_columns(&self, columns: &[&[f32]], scores: &mut [i32]) {
        let (whole, rest) = scores.split_at_mut(scores.len() / BLOCK * BLOCK);
        for_each_task(whole, |first, scores| {
            for (start, block) in (first..).step_by(BLOCK).zip(scores.as_chunks_mut().0) {
                *block = score_block(self.device(), columns, start);
            }
        });
        self.score_copies(rest, |feature, _, copy| {
            copy.copy_from_slice(&columns[feature][whole.len()..][..copy.len()]);
        });
    }

    /// Scores `scores.len()` rows held one after another, each with a value for every feature.
    /// An `f64` is rounded to the nearest `f32`, as in training.
    ///
    /// # Panics
    /// If `values` does not hold exactly that many rows.
    pub fn score_rows<T: Copy + Sync + Into<f64>>(&self, values: &[T], scores: &mut [i32]) {
        let width = self.device().header().features as usize;
        assert_eq!(values.len(), width * scores.len(), "{MISSING_COLUMN}");
        self.score_copies(scores, |feature, first, copy| {
            for (value, row) in copy.iter_mut().zip(values[first * width..].chunks_exact(width)) {
                *value = row[feature].into() as f32;
            }
        });
    }

    /// Scores copies of the used features, a block at a time. `fill` is given a feature, a block's
    /// first row and the column to fill.
    fn score_copies(&self, scores: &mut [i32], fill: impl Fn(usize, usize, &mut [f32]) + Sync) {
        let used = self.used_features();
        for_each_task(scores, |first, scores| {
            let mut copies = vec![[0.0; BLOCK]; used.len()];
            for (start, scores) in (first..).step_by(BLOCK).zip(scores.chunks_mut(BLOCK)) {
                let mut columns: Vec<&[f32]> = vec![&[]; used.last().map_or(0, |last| last + 1)];
                for (&feature, copy) in used.iter().zip(&mut copies) {
                    fill(feature, start, &mut copy[..scores.len()]);
                    columns[feature] = copy;
                }
                scores.copy_from_slice(&score_block(self.device(), &columns, 0)[..scores.len()]);
            }
        });
    }
}

/// Gives `task` each run of scores, with the index of its first row.
fn for_each_task(scores: &mut [i32], task: impl Fn(usize, &mut [i32]) + Sync) {
    match scores.len() {
        0 => {}
        1..=TASK => task(0, scores),
        _ => scores.par_chunks_mut(TASK).enumerate().for_each(|(i, run)| task(i * TASK, run)),
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn score_block(model: &ModelRef<'_>, columns: &[&[f32]], start: usize) -> [i32; BLOCK] {
    model
        .score_block(|feature| columns.get(feature)?.get(start..)?.first_chunk())
        .expect(MISSING_COLUMN)
}
