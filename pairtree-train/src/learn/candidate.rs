//! Candidate splits, the constraints on them, and the choice of the best.

use super::options::Splits;

/// How a candidate divides a node's rows by one feature.
#[derive(Debug, Clone)]
pub(super) enum Cut {
    /// Numbers up to `high` go left. `blank_left` is `None` in a node without blanks.
    Numbers { high: f32, blank_left: Option<bool> },
    /// The node's levels, blanks included, in two groups.
    Groups([Vec<f32>; 2]),
    /// A child for each level. The last also takes the levels that the node did not see.
    EachLevel(Vec<f32>),
}

#[derive(Debug, Clone)]
pub(super) struct SplitCandidate {
    pub gain: f64,
    pub feature: usize,
    pub cut: Cut,
}

/// Sums over a set of rows, from which constraints and additive criteria are computed.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RowSums {
    pub size: f64,
    /// For each class, its summed weighted gaps (or counts, under `entropy`). Boosting keeps the
    /// hessian in `size` and the gradient in `amounts[1]`.
    pub amounts: [f64; 2],
}

/// What a split must respect, whatever its gain.
#[derive(Debug, Clone)]
pub(super) struct Constraints<'a> {
    pub splits: Splits,
    /// The least size of either child of a two-way split.
    pub min_leaf: f64,
    /// For each feature, 1 if the score must rise with it, -1 if it must fall, and else 0.
    pub directions: &'a [i8],
}

/// The best split so far. It keeps every candidate within a tolerance of the best, so that the
/// winner does not depend on the search order, or on the number of threads.
#[derive(Debug)]
pub(super) struct BestSplit {
    tolerance: f64,
    floor: f64,
    close: Vec<SplitCandidate>,
}

impl SplitCandidate {
    #[inline]
    pub fn threshold(gain: f64, feature: usize, high: f32, blank_left: Option<bool>) -> Self {
        Self { gain, feature, cut: Cut::Numbers { high, blank_left } }
    }
}

impl RowSums {
    #[inline]
    pub fn net(&self) -> f64 {
        self.amounts[1] - self.amounts[0]
    }

    /// The variance of a row's signed amount, given the weighted sum of its squares.
    pub fn variance(&self, squares: f64) -> f64 {
        squares / self.size - (self.net() / self.size).powi(2)
    }

    /// Converts a histogram cell.
    #[inline]
    pub fn of([class0, class1]: [[f64; 2]; 2]) -> Self {
        Self { size: class0[0] + class1[0], amounts: [class0[1], class1[1]] }
    }
}

impl std::ops::Add for RowSums {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let amounts = [self.amounts[0] + other.amounts[0], self.amounts[1] + other.amounts[1]];
        Self { size: self.size + other.size, amounts }
    }
}

impl std::ops::Sub for RowSums {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        let amounts = [self.amounts[0] - other.amounts[0], self.amounts[1] - other.amounts[1]];
        Self { size: self.size - other.size, amounts }
    }
}

impl Constraints<'_> {
    /// Whether `left` may be split from the rest of `node`. It has no branch, so loops vectorise.
    #[inline(always)]
    pub fn allow(&self, feature: usize, left: RowSums, node: RowSums) -> bool {
        let (right, direction) = (node - left, f64::from(self.directions[feature]));
        let rise = right.net() * left.size - left.net() * right.size;
        (left.size >= self.min_leaf) & (right.size >= self.min_leaf) & (direction * rise >= 0.0)
    }
}

impl BestSplit {
    /// Only a gain above `tolerance` can win.
    pub fn new(tolerance: f64) -> Self {
        Self { tolerance, floor: tolerance.next_up(), close: Vec::new() }
    }

    /// The least gain that could still win.
    #[inline]
    pub fn least_gain(&self) -> f64 {
        self.floor
    }

    #[inline]
    pub fn offer(&mut self, candidate: SplitCandidate) {
        if candidate.gain >= self.floor {
            if candidate.gain - self.tolerance > self.floor {
                self.floor = candidate.gain - self.tolerance;
                self.close.retain(|other| other.gain >= self.floor);
            }
            self.close.push(candidate);
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        other.close.into_iter().for_each(|candidate| self.offer(candidate));
        self
    }

    /// Of those tied for best: the earliest feature, the lowest threshold, blanks to the right.
    pub fn winner(self) -> Option<SplitCandidate> {
        self.close.into_iter().min_by_key(|candidate| match candidate.cut {
            Cut::Numbers { high, blank_left } => {
                (candidate.feature, super::bins::order_key(high), blank_left)
            }
            _ => (candidate.feature, 0, None),
        })
    }
}
