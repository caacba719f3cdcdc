//! Candidate splits, the limits that they must keep, and how one wins.

use super::options::Splits;

/// How a candidate divides a node's rows by one feature.
#[derive(Debug, Clone)]
pub(super) enum Cut {
    /// Numbers up to `high` go left. `blank_left` is `None` in a node without blanks.
    Numbers { high: f32, blank_left: Option<bool> },
    /// The node's levels, blanks included, in two groups.
    Groups([Vec<f32>; 2]),
    /// A child for each level, with its size.
    EachLevel(Vec<(f32, f64)>),
}

#[derive(Debug, Clone)]
pub(super) struct Candidate {
    pub merit: f64,
    pub feature: usize,
    pub cut: Cut,
}

/// Sums over some rows, on which every limit and additive criterion is worked out.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    pub size: f64,
    /// The amounts that pull towards action 0 and towards action 1.
    pub pull: [f64; 2],
}

/// What a split must respect, whatever its merit.
#[derive(Debug, Clone)]
pub(super) struct Limits<'a> {
    pub splits: Splits,
    /// The least size of either child of a two-way split.
    pub min_leaf: f64,
    /// For each feature, 1 if the score must rise with it, -1 if it must fall, and else 0.
    pub directions: &'a [i8],
}

/// Keeps the candidates within a tolerance of the best, so that the order in which they are
/// found, and hence the number of threads, cannot pick the winner.
#[derive(Debug, Clone)]
pub(super) struct Contest {
    tolerance: f64,
    floor: f64,
    close: Vec<Candidate>,
}

impl Sums {
    #[inline]
    pub fn net_pull(&self) -> f64 {
        self.pull[1] - self.pull[0]
    }

    /// The variance of a row's pull, given the weighted sum of its squares.
    pub fn variance(&self, squares: f64) -> f64 {
        squares / self.size - (self.net_pull() / self.size).powi(2)
    }

    /// The sums in a histogram cell of weights and amounts by class.
    #[inline]
    pub fn of([class0, class1]: [[f64; 2]; 2]) -> Self {
        Self { size: class0[0] + class1[0], pull: [class0[1], class1[1]] }
    }
}

impl std::ops::Add for Sums {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let pull = [self.pull[0] + other.pull[0], self.pull[1] + other.pull[1]];
        Self { size: self.size + other.size, pull }
    }
}

impl std::ops::Sub for Sums {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        let pull = [self.pull[0] - other.pull[0], self.pull[1] - other.pull[1]];
        Self { size: self.size - other.size, pull }
    }
}

impl Limits<'_> {
    /// Whether `left` may be split from the rest of `node`.
    #[inline]
    pub fn allow(&self, feature: usize, left: Sums, node: Sums) -> bool {
        self.allow_sides(self.direction(feature), left, node - left)
    }

    #[inline(always)]
    pub fn direction(&self, feature: usize) -> f64 {
        self.directions[feature].into()
    }

    /// The same with no branch, for loops that vectorise.
    #[inline(always)]
    pub fn allow_sides(&self, direction: f64, left: Sums, right: Sums) -> bool {
        let rise = right.net_pull() * left.size - left.net_pull() * right.size;
        (left.size >= self.min_leaf) & (right.size >= self.min_leaf) & (direction * rise >= 0.0)
    }
}

impl Contest {
    /// Only a merit above `tolerance` can win.
    pub fn new(tolerance: f64) -> Self {
        Self { tolerance, floor: tolerance.next_up(), close: Vec::new() }
    }

    /// The least merit that could still win.
    #[inline]
    pub fn floor(&self) -> f64 {
        self.floor
    }

    #[inline]
    pub fn enter(&mut self, candidate: Candidate) {
        if candidate.merit >= self.floor {
            if candidate.merit - self.tolerance > self.floor {
                self.floor = candidate.merit - self.tolerance;
                self.close.retain(|other| other.merit >= self.floor);
            }
            self.close.push(candidate);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.close.into_iter().for_each(|candidate| self.enter(candidate));
    }

    /// Of those tied for best: the earliest feature, the lowest threshold, blanks to the right.
    pub fn winner(self) -> Option<Candidate> {
        self.close.into_iter().min_by_key(|candidate| match candidate.cut {
            Cut::Numbers { high, blank_left } => {
                (candidate.feature, super::bins::order_key(high), blank_left)
            }
            _ => (candidate.feature, 0, None),
        })
    }
}
