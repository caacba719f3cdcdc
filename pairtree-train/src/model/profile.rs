//! The training data's distributions, as a model keeps them.

use super::bins::{Bins, shares};
use crate::core::{Blob, Kind, Rows, Schema};
use crate::data::Dataset;
use rayon::prelude::*;

/// A sample of this size adds about 0.002 to a PSI, against the 0.1 that calls for a look.
const LARGEST_SAMPLE: usize = 4096;
const SMALLEST_SAMPLE: usize = 512;
/// Wide tables get smaller samples, so that profiling stays a small part of training.
const SAMPLED_CELLS: usize = 1 << 19;
/// Less work than this is not worth handing to another thread.
const CELLS_A_TASK: usize = 1 << 18;

/// The training data's distributions, from which drift is measured.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Profile {
    /// The number of rows that the shares come from.
    pub(crate) sampled: u32,
    pub(crate) features: Vec<Distribution>,
    pub(crate) score: Distribution,
    /// For each feature, whether any training row at all was blank there. One that the model does
    /// not use is not searched, and counts as having had blanks.
    pub(crate) had_blanks: Vec<bool>,
}

/// The share of the training rows in each of a column's bins.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Distribution {
    pub(crate) bins: Bins,
    pub(crate) shares: Vec<f32>,
}

impl Profile {
    /// Profiles a repeatable sample of the training rows, and its scores.
    pub fn of(data: &Dataset, blob: &Blob) -> Self {
        let Dataset { schema, rows, .. } = data;
        let sampled = rows.pick(&sample(rows));
        let mut scores = vec![0; sampled.len];
        blob.score_columns(&sampled.columns(), &mut scores);

        let describe =
            |values: &[f32], kind| Distribution::of(values, kind, sampled.weights.as_deref());
        let feature = |at: usize| {
            let mut distribution = describe(&sampled.features[at], &schema.features[at].kind);
            distribution.expect_unseen(&rows.features[at]);
            distribution
        };
        Self {
            sampled: sampled.len as u32,
            features: (0..schema.features.len()).map(feature).collect(),
            score: describe(&as_column(&scores), &Kind::Numeric),
            had_blanks: had_blanks(rows, &blob.used_features()),
        }
    }

    /// Whether a profile read from a file fits the schema beside it.
    pub(crate) fn check(&self, schema: &Schema) -> bool {
        let mut features = self.features.iter().zip(&schema.features);
        self.features.len() == schema.features.len()
            && self.had_blanks.len() == schema.features.len()
            && features.all(|(distribution, feature)| distribution.fits(&feature.kind))
            && self.score.fits(&Kind::Numeric)
    }
}

impl Distribution {
    fn of(values: &[f32], kind: &Kind, weights: Option<&[f64]>) -> Self {
        let bins = Bins::choose(values, kind);
        let mut histogram = vec![0.0; bins.count()];
        bins.add(&mut histogram, values, weights);
        Self { shares: shares(&histogram).iter().map(|&share| share as f32).collect(), bins }
    }

    /// Fresh rows have unseen levels about as often as a training row has a level to itself
    /// (Good-Turing), so that share goes from the rare levels' bin to the unseen ones'.
    fn expect_unseen(&mut self, column: &[f32]) {
        if let (Bins::Levels(_), [.., rare, unseen, _]) = (&self.bins, &mut self.shares[..])
            && *rare > 0.0
        {
            let mut counts = vec![0_u8; 1 << 16];
            for code in column.iter().filter(|&&code| code >= 0.0).map(|&code| code as u16) {
                counts[usize::from(code)] = counts[usize::from(code)].saturating_add(1);
            }
            let alone = counts.iter().filter(|&&count| count == 1).count();
            let moved = rare.min(alone as f32 / column.len() as f32);
            (*rare, *unseen) = (*rare - moved, (*unseen + moved).min(1.0));
        }
    }

    /// The shares to compare with rows of which `unseen_now` have an unseen level. Fewer such rows
    /// than expected, as in the training file itself, are no drift.
    pub(crate) fn expected(&self, unseen_now: f64) -> Vec<f32> {
        let mut shares = self.shares.clone();
        if let [.., rare, unseen, _] = &mut shares[..] {
            let spare = (*unseen - unseen_now as f32).max(0.0);
            (*rare, *unseen) = (*rare + spare, *unseen - spare);
        }
        shares
    }

    /// The first edge with at least half of the numbers up to it; infinity if there is none.
    pub(crate) fn median(&self) -> f32 {
        let Bins::UpTo(edges) = &self.bins else { return f32::INFINITY };
        let half = self.shares[..=edges.len()].iter().sum::<f32>() / 2.0;
        let reaches = |&(at, _): &(usize, &f32)| self.shares[..=at].iter().sum::<f32>() >= half;
        edges.iter().enumerate().find(reaches).map_or(f32::INFINITY, |(_, &edge)| edge)
    }

    fn fits(&self, kind: &Kind) -> bool {
        self.bins.fit(kind)
            && self.shares.len() == self.bins.count()
            && self.shares.iter().all(|share| (0.0..=1.0).contains(share))
    }
}

/// Scores in the form that bins take.
pub(crate) fn as_column(scores: &[i32]) -> Vec<f32> {
    scores.iter().map(|&score| score as f32).collect()
}

/// A stratified sample, of one random row from each equal stretch, so that neither a trend nor a cycle in the
/// order of the rows skews the sample.
fn sample(rows: &Rows) -> Vec<usize> {
    let affordable = SAMPLED_CELLS / rows.features.len().max(1);
    let size = affordable.clamp(SMALLEST_SAMPLE, LARGEST_SAMPLE).min(rows.len);
    let start = |stretch: usize| (stretch as u64 * rows.len as u64 / size as u64) as u32;
    let mut rng = fastrand::Rng::with_seed(0);
    (0..size).map(|stretch| rng.u32(start(stretch)..start(stretch + 1)) as usize).collect()
}

fn had_blanks(rows: &Rows, used: &[usize]) -> Vec<bool> {
    let columns = rows.features.par_iter().with_min_len(CELLS_A_TASK / rows.len.max(1));
    columns
        .enumerate()
        .map(|(at, column)| used.binary_search(&at).is_err() || has_blank(column))
        .collect()
}

fn has_blank(column: &[f32]) -> bool {
    // Without an early exit inside a chunk, the compiler checks it with vector instructions.
    column.chunks(1024).any(|chunk| chunk.iter().fold(false, |any, value| any | value.is_nan()))
}
