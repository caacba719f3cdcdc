//! The best split of one column under a criterion that adds up over children.

use crate::learn::candidate::{BestSplit, Constraints, RowSums, SplitCandidate};
use crate::learn::levels::{LevelGains, LevelSearch, LevelStats, running_sums};

/// One node under a criterion whose gain is the children's `purity` less the node's.
pub(in crate::learn) struct AdditiveSearch<'a, Purity> {
    pub constraints: &'a Constraints<'a>,
    pub node: RowSums,
    pub purity: Purity,
    /// See [`LevelSearch::variance`].
    pub variance: f64,
    pub tolerance: f64,
}

impl<Purity: Fn(RowSums) -> f64> AdditiveSearch<'_, Purity> {
    /// Tries each threshold, with `blanks` on either side. `steps` gives, in rising order, a
    /// threshold and the sums of the rows that it adds to the left. Gains are multiplied by
    /// `weight`.
    #[inline]
    pub fn numbers(
        &self,
        feature: usize,
        weight: f64,
        blanks: RowSums,
        steps: impl Iterator<Item = (f32, RowSums)> + Clone,
        best: &mut BestSplit,
    ) {
        let base = (self.purity)(self.node);
        let sides: &[_] =
            if self.is_occupied(blanks) { &[Some(false), Some(true)] } else { &[None] };
        for &blank_left in sides {
            let start = if blank_left == Some(true) { blanks } else { RowSums::default() };
            let (mut left, mut floor, mut found) = (start, best.least_gain(), None);
            for (high, sums) in steps.clone() {
                left = left + sums;
                let gain = weight * ((self.purity)(left) + (self.purity)(self.node - left) - base);
                if gain >= floor
                    && self.is_occupied(left - start)
                    && self.constraints.allow(feature, left, self.node)
                {
                    (floor, found) = (gain + self.tolerance, Some((gain, high)));
                }
            }
            if let Some((gain, high)) = found {
                best.offer(SplitCandidate::threshold(gain, feature, high, blank_left));
            }
        }
    }

    /// Tries the splits of a nominal column.
    pub fn levels(
        &self,
        feature: usize,
        weight: f64,
        levels: impl Iterator<Item = LevelStats>,
        best: &mut BestSplit,
    ) {
        let mut levels: Vec<LevelStats> =
            levels.filter(|level| self.is_occupied(level.sums)).collect();
        let Self { constraints, node, variance, tolerance, .. } = *self;
        let search = LevelSearch { constraints, feature, node, variance, tolerance };
        search.offer_best(&mut levels, weight, &mut &*self, best);
    }

    /// Sums found by subtraction have rounding errors where they should have zeros.
    #[inline]
    fn is_occupied(&self, sums: RowSums) -> bool {
        sums.size > 1e-11 * self.node.size
    }

    fn gain(&self, left: RowSums) -> f64 {
        (self.purity)(left) + (self.purity)(self.node - left) - (self.purity)(self.node)
    }
}

impl<Purity: Fn(RowSums) -> f64> LevelGains for &AdditiveSearch<'_, Purity> {
    fn alone(&self, level: &LevelStats) -> f64 {
        self.gain(level.sums)
    }

    fn all_apart(&self, levels: &[LevelStats]) -> f64 {
        levels.iter().map(|level| (self.purity)(level.sums)).sum::<f64>() - (self.purity)(self.node)
    }

    fn prefixes(&mut self, ranked: &[LevelStats]) -> Vec<f64> {
        running_sums(&ranked[..ranked.len() - 1]).map(|left| self.gain(left)).collect()
    }
}
