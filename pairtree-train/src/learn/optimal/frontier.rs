//! The best trees of one set of rows, for each number of leaves that may be asked of it.

use std::ops::RangeInclusive;
use std::sync::Arc;

/// The trees that a search is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SizeLimit {
    pub depth: usize,
    /// It needs the best tree within each number of leaves from `fewest` to `most`.
    pub fewest: usize,
    pub most: usize,
}

/// A tree of candidates, and what it costs over deciding each row rightly.
#[derive(Debug, Clone)]
pub(super) struct Solved {
    pub cost: f64,
    pub leaves: usize,
    /// The candidate, and the trees inside and outside it.
    pub split: Option<Arc<(usize, [Solved; 2])>>,
}

#[derive(Debug, Clone)]
pub(super) struct Frontier {
    fewest: usize,
    best: Vec<Solved>,
}

impl SizeLimit {
    pub fn new(depth: usize, fewest: usize, most: usize) -> Self {
        let most = most.min(1 << depth);
        Self { depth: depth.min(most - 1), fewest: fewest.min(most), most }
    }

    /// What is asked of each child of a split.
    pub fn child(self) -> Self {
        let most = (self.most - 1).min(1 << (self.depth - 1));
        Self::new(self.depth - 1, self.fewest.saturating_sub(most).max(1), most)
    }

    /// How many of some leaves the inside child may get.
    fn shares(self, leaves: usize) -> RangeInclusive<usize> {
        let most = self.child().most;
        leaves.saturating_sub(most).max(1)..=most.min(leaves - 1)
    }

    /// The least that a split costs within some leaves, if its sides cost at least this much.
    pub fn least(self, leaves: usize, side_cost: impl Fn(usize, usize) -> f64) -> f64 {
        let cost = |share: usize| side_cost(0, share) + side_cost(1, leaves - share);
        self.shares(leaves).map(cost).fold(f64::INFINITY, f64::min)
    }
}

impl Solved {
    pub fn leaf(cost: f64) -> Self {
        Self { cost, leaves: 1, split: None }
    }

    pub fn split(candidate: usize, sides: [Self; 2]) -> Self {
        let (cost, leaves) = (sides[0].cost + sides[1].cost, sides[0].leaves + sides[1].leaves);
        Self { cost, leaves, split: Some(Arc::new((candidate, sides))) }
    }

    pub fn candidate(&self) -> Option<usize> {
        self.split.as_ref().map(|split| split.0)
    }

    /// Less is better. The order in which trees are found never picks between them.
    fn rank(&self) -> (f64, usize, Option<usize>) {
        (self.cost, self.leaves, self.candidate())
    }
}

impl Frontier {
    pub fn new(limit: SizeLimit, best: impl FnMut(usize) -> Solved) -> Self {
        Self { fewest: limit.fewest, best: (limit.fewest..=limit.most).map(best).collect() }
    }

    /// The best tree with at most so many leaves.
    pub fn within(&self, leaves: usize) -> &Solved {
        &self.best[leaves - self.fewest]
    }

    /// Keeps the split wherever it is better.
    pub fn offer(&mut self, limit: SizeLimit, candidate: usize, [inside, outside]: &[Self; 2]) {
        for (leaves, best) in (self.fewest..).zip(&mut self.best) {
            for share in limit.shares(leaves) {
                let sides = [inside.within(share), outside.within(leaves - share)];
                let cost = sides[0].cost + sides[1].cost;
                if (cost, sides[0].leaves + sides[1].leaves, Some(candidate)) < best.rank() {
                    *best = Solved::split(candidate, sides.map(Solved::clone));
                }
            }
        }
    }
}
