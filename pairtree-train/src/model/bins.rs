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

/// The weight of the rows in each bin.
#[derive(Debug, Clone)]
pub(crate) struct Histogram {
    finder: Finder,
    weights: Vec<f64>,
}

#[derive(Debug, Clone)]
enum Finder {
    /// Padded to a length that compiles to a few vector comparisons.
    Edges([f32; EDGES.next_multiple_of(4)]),
    BinByCode(Vec<u8>),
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

    /// An empty histogram over these bins.
    pub(crate) fn histogram(&self) -> Histogram {
        let finder = match self {
            Self::UpTo(edges) => {
                Finder::Edges(std::array::from_fn(|at| *edges.get(at).unwrap_or(&f32::INFINITY)))
            }
            Self::Levels(codes) => {
                let length = codes.iter().max().map_or(0, |&last| usize::from(last) + 1);
                let mut bin_by_code = vec![codes.len() as u8; length];
                for (&code, bin) in codes.iter().zip(0..) {
                    bin_by_code[usize::from(code)] = bin;
                }
                Finder::BinByCode(bin_by_code)
            }
        };
        Histogram { finder, weights: vec![0.0; self.count()] }
    }
}

impl Histogram {
    pub(crate) fn add(&mut self, values: &[f32], weights: Option<&[f64]>) {
        let blank = self.weights.len() - 1;
        let (other, unseen) = (blank - 2, blank - 1);
        for (row, &value) in values.iter().enumerate() {
            let bin = match &self.finder {
                _ if value.is_nan() => blank,
                Finder::Edges(edges) => {
                    edges.iter().map(|&edge| u32::from(value > edge)).sum::<u32>() as usize
                }
                Finder::BinByCode(_) if value == UNSEEN_LEVEL => unseen,
                Finder::BinByCode(bins) => bins.get(value as usize).map_or(other, |&at| at.into()),
            };
            self.weights[bin] += weights.map_or(1.0, |weights| weights[row]);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.weights.iter().all(|&weight| weight == 0.0)
    }

    pub(crate) fn shares(&self) -> Vec<f64> {
        let total = self.weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        self.weights.iter().map(|weight| weight / total).collect()
    }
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
        let mut histogram = bins.histogram();
        histogram.add(later, None);
        histogram.shares()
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
