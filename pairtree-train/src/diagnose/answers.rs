//! Turns a feature's values into the answers of a categorical test.

use crate::core::{Kind, between};

/// How one feature answers. A blank is an answer of its own, after all the others.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Answers {
    /// Each level answers with its code.
    Levels(u16),
    /// A number answers with how many of the cuts lie below it.
    Ranges {
        cuts: Vec<f32>,
        /// Whether some range holds more than one of the values.
        binned: bool,
    },
}

impl Answers {
    /// Numbers with more than `bins` distinct values are put into ranges of about equal counts.
    pub(super) fn of(kind: &Kind, values: &[f32], bins: u16) -> Self {
        if let Kind::Nominal(levels) = kind {
            return Self::Levels(levels.len() as u16);
        }
        let mut sorted: Vec<f32> = values.iter().copied().filter(|x| !x.is_nan()).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let runs: Vec<&[f32]> = sorted.chunk_by(|a, b| a == b).collect();
        let mut cuts = Vec::new();
        let (mut in_bin, mut unbinned) = (0, sorted.len());
        for (at, pair) in runs.windows(2).enumerate() {
            in_bin += pair[0].len();
            let bins_left = usize::from(bins) - cuts.len();
            // A bin closes where the next value would take it further from its fair share.
            let full = (2 * in_bin + pair[1].len()) * bins_left >= 2 * unbinned;
            if bins_left > 1 && (full || runs.len() - at <= bins_left) {
                cuts.push(between(pair[0][0], pair[1][0]));
                (in_bin, unbinned) = (0, unbinned - in_bin);
            }
        }
        Self::Ranges { cuts, binned: runs.len() > bins.into() }
    }

    pub(super) fn answer(&self, value: f32) -> u16 {
        match self {
            _ if value.is_nan() => self.blank(),
            Self::Levels(_) => value as u16,
            Self::Ranges { cuts, .. } => cuts.partition_point(|&cut| cut < value) as u16,
        }
    }

    pub(super) fn blank(&self) -> u16 {
        match self {
            Self::Levels(count) => *count,
            Self::Ranges { cuts, .. } => cuts.len() as u16 + 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bin_sizes(values: &[f32], bins: u16) -> Vec<usize> {
        let answers = Answers::of(&Kind::Numeric, values, bins);
        let size = |bin| values.iter().filter(|&&value| answers.answer(value) == bin).count();
        (0..=answers.blank()).map(size).collect()
    }

    #[test]
    fn few_values_answer_for_themselves_however_rare() {
        let values = [[1.0].as_slice(), &[2.0], &[3.0; 50], &[f32::NAN; 2], &[-0.0, 0.0]].concat();
        assert_eq!(bin_sizes(&values, 4), [2, 1, 1, 50, 2]);
    }

    #[test]
    fn many_values_share_bins_evenly() {
        let even: Vec<f32> = (0..100u8).map(f32::from).collect();
        assert_eq!(bin_sizes(&even, 4), [25, 25, 25, 25, 0]);
        let mostly_zero = [even, vec![0.0; 900]].concat();
        assert_eq!(bin_sizes(&mostly_zero, 4), [901, 33, 33, 33, 0]);
    }
}
