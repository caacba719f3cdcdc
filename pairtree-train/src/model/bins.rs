//! The few bins in which a column's values are counted, at training and afterwards.

use crate::core::{Kind, UNSEEN_LEVEL};

/// Numbers are cut at their deciles.
const EDGES: usize = 9;
/// Edges need only be near the deciles, since the shares between them are counted afterwards.
const VALUES_FOR_EDGES: usize = 256;
/// A level has a bin of its own if it holds at least one row in this many.
const MOST_LEVELS: usize = 50;

/// The bins of ordinary values. Three more follow them: all other values, unseen levels, blanks.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Bins {
    /// Numbers up to and including each of these edges, which rise.
    UpTo(Vec<f32>),
    /// Each of these level codes.
    Levels(Vec<u16>),
}

impl Bins {
    pub(crate) fn choose(values: &[f32], kind: &Kind) -> Self {
        match kind {
            Kind::Numeric => Self::UpTo(deciles(values)),
            Kind::Nominal(levels) => Self::Levels(common_levels(values, levels.len())),
        }
    }

    pub(crate) fn count(&self) -> usize {
        3 + match self {
            Self::UpTo(edges) => edges.len(),
            Self::Levels(codes) => codes.len(),
        }
    }

    /// Whether these could be the bins of such a feature.
    pub(crate) fn fit(&self, kind: &Kind) -> bool {
        match (self, kind) {
            (Self::UpTo(edges), Kind::Numeric) => edges.len() <= EDGES,
            (Self::Levels(codes), Kind::Nominal(levels)) => {
                codes.len() <= MOST_LEVELS
                    && codes.iter().all(|&code| usize::from(code) < levels.len())
            }
            _ => false,
        }
    }

    /// Adds each row's weight to its bin of `histogram`.
    pub(crate) fn add(&self, histogram: &mut [f64], values: &[f32], weights: Option<&[f64]>) {
        let blank = histogram.len() - 1;
        let (other, unseen) = (blank - 2, blank - 1);
        // Padded to a length that compiles to a few vector comparisons.
        let mut edges = [f32::INFINITY; EDGES.next_multiple_of(4)];
        let mut bin_by_code = Vec::new();
        match self {
            Self::UpTo(own) => edges[..own.len()].copy_from_slice(own),
            Self::Levels(codes) => {
                bin_by_code.resize(codes.iter().max().map_or(0, |&it| usize::from(it) + 1), other);
                codes.iter().zip(0..).for_each(|(&code, bin)| bin_by_code[usize::from(code)] = bin);
            }
        }
        for (row, &value) in values.iter().enumerate() {
            let bin = match self {
                _ if value.is_nan() => blank,
                Self::UpTo(_) => {
                    edges.iter().map(|&it| u32::from(value > it)).sum::<u32>() as usize
                }
                Self::Levels(_) if value == UNSEEN_LEVEL => unseen,
                Self::Levels(_) => *bin_by_code.get(value as usize).unwrap_or(&other),
            };
            histogram[bin] += weights.map_or(1.0, |weights| weights[row]);
        }
    }
}

/// Each bin's share of a histogram.
pub(crate) fn shares(histogram: &[f64]) -> Vec<f64> {
    let total = histogram.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    histogram.iter().map(|weight| weight / total).collect()
}

fn deciles(values: &[f32]) -> Vec<f32> {
    let mut numbers: Vec<f32> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let stride = numbers.len().div_ceil(VALUES_FOR_EDGES).max(1);
    numbers = numbers.into_iter().step_by(stride).collect();
    numbers.sort_unstable_by(f32::total_cmp);
    let deciles = (1..=EDGES).filter_map(|at| numbers.get(at * numbers.len() / (EDGES + 1)));
    let mut edges: Vec<f32> = Vec::new();
    for ties in deciles.copied().collect::<Vec<_>>().chunk_by(|a, b| a == b) {
        // A common value gets a bin to itself, or it would hide a rare one below it.
        let below = ties[0].next_down();
        if ties.len() > 1 && edges.last() != Some(&below) {
            edges.push(below);
        }
        edges.push(ties[0]);
    }
    edges
}

fn common_levels(values: &[f32], levels: usize) -> Vec<u16> {
    let mut counts = vec![0; levels];
    for &value in values.iter().filter(|&&value| value >= 0.0) {
        counts[value as usize] += 1;
    }
    let least = values.len().div_ceil(MOST_LEVELS).max(1);
    (0..=u16::MAX).zip(counts).filter(|&(_, count)| count >= least).map(|(code, _)| code).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(training: &[f32], kind: &Kind, later: &[f32]) -> Vec<f64> {
        let bins = Bins::choose(training, kind);
        assert!(bins.fit(kind));
        let mut histogram = vec![0.0; bins.count()];
        bins.add(&mut histogram, later, None);
        super::shares(&histogram)
    }

    #[test]
    fn numbers_fall_in_tenths() {
        let values: Vec<f32> = (0..5000).map(|value| value as f32).collect();
        let shares = shares(&values, &Kind::Numeric, &values);
        assert!(shares[..10].iter().all(|share| (share - 0.1).abs() < 0.01), "{shares:?}");
    }

    #[test]
    fn a_common_value_hides_neither_neighbour() {
        let found = shares(&[1.0; 100], &Kind::Numeric, &[0.0, 1.0, 2.0, f32::NAN]);
        assert_eq!(found, [0.25, 0.25, 0.25, 0.0, 0.25]);
    }

    #[test]
    fn rare_levels_share_a_bin_and_unseen_ones_have_their_own() {
        let kind = Kind::Nominal(vec![String::new(); 3]);
        let mut training = [1.0; 200];
        training[..2].copy_from_slice(&[0.0, 2.0]);
        let found = shares(&training, &kind, &[0.0, 1.0, 2.0, UNSEEN_LEVEL]);
        assert_eq!(found, [0.25, 0.5, 0.25, 0.0]);
    }
}
