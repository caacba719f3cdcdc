//! The ways to split a nominal column, whatever the criterion.

use super::candidate::{BestSplit, Constraints, Cut, RowSums, SplitCandidate};
use super::options::Splits;
use crate::core::UNSEEN_LEVEL;

/// Smoothing added to each level's size before ranking, so that rare levels sit in the middle.
const LEVEL_PRIOR: f64 = 20.0;

/// A level that is present in a node.
#[derive(Debug, Clone, Copy)]
pub(super) struct LevelStats {
    /// Its code, as in the feature's column.
    pub value: f32,
    pub bin: usize,
    pub sums: RowSums,
}

/// A criterion's view of one nominal column in one node.
pub(super) trait LevelGains {
    /// The gain of setting one level against the rest.
    fn alone(&self, level: &LevelStats) -> f64;
    /// The gain of a child for each level.
    fn all_apart(&self, levels: &[LevelStats]) -> f64;
    /// The gain of each proper prefix of `ranked` against the rest.
    fn prefixes(&mut self, ranked: &[LevelStats]) -> Vec<f64>;
}

/// The node in which a nominal column is searched.
pub(super) struct LevelSearch<'a> {
    pub constraints: &'a Constraints<'a>,
    pub feature: usize,
    pub node: RowSums,
    /// The variance of a row's signed amount, per unit of size, if the levels made no difference.
    pub variance: f64,
    /// Gains closer than this are tied, and the earlier level wins.
    pub tolerance: f64,
}

impl LevelSearch<'_> {
    /// Offers `best` the column's best split, its gain multiplied by the feature's `weight`.
    pub fn offer_best(
        &self,
        levels: &mut [LevelStats],
        weight: f64,
        gains: &mut impl LevelGains,
        best: &mut BestSplit,
    ) {
        if levels.len() < 2 || weight == 0.0 {
            return;
        }
        let (feature, mut floor) = (self.feature, best.least_gain() / weight);
        let mut offer =
            |gain: f64, cut| best.offer(SplitCandidate { gain: gain * weight, feature, cut });
        if self.constraints.splits == Splits::Multiway && levels.len() > 2 {
            return offer(gains.all_apart(levels), each_level(levels));
        }
        let singles = levels.iter().map(|level| (level.sums, gains.alone(level)));
        if let Some((at, gain)) = self.first_best(singles, floor) {
            offer(gain, groups(levels, at..at + 1));
            floor = gain + self.tolerance;
        }
        let groups_levels = self.constraints.splits == Splits::Subset && levels.len() > 3;
        if let Some(reliability) =
            groups_levels.then(|| self.reliability(levels)).filter(|&it| it > 0.0)
        {
            self.rank(levels);
            let gains = gains.prefixes(levels).into_iter().map(|gain| gain * reliability);
            if let Some((last, gain)) = self.first_best(running_sums(levels).zip(gains), floor) {
                offer(gain, groups(levels, 0..last + 1));
            }
        }
    }

    fn first_best(
        &self,
        candidates: impl Iterator<Item = (RowSums, f64)>,
        mut floor: f64,
    ) -> Option<(usize, f64)> {
        let mut best = None;
        for (at, (left, gain)) in candidates.enumerate() {
            if gain >= floor && self.constraints.allow(self.feature, left, self.node) {
                (best, floor) = (Some((at, gain)), gain + self.tolerance);
            }
        }
        best
    }

    fn excess(&self, level: &LevelStats) -> f64 {
        level.sums.net() - level.sums.size * self.node.net() / self.node.size
    }

    /// The share of the levels' chi-squared that noise does not explain. Grouping many levels by
    /// their outcomes looks good on any data, so a grouping's gain is scaled by this.
    fn reliability(&self, levels: &[LevelStats]) -> f64 {
        let deviation = |level: &LevelStats| self.excess(level).powi(2) / level.sums.size;
        let chi_squared = levels.iter().map(deviation).sum::<f64>() / self.variance;
        let freedom = (levels.len() - 2) as f64;
        1.0 - (freedom + 2.0 * (2.0 * freedom).sqrt()) / chi_squared
    }

    fn rank(&self, levels: &mut [LevelStats]) {
        let effect = |level: &LevelStats| self.excess(level) / (level.sums.size + LEVEL_PRIOR);
        levels.sort_by(|a, b| effect(a).total_cmp(&effect(b)));
    }
}

/// The sums of each prefix of some levels.
pub(super) fn running_sums(levels: &[LevelStats]) -> impl Iterator<Item = RowSums> {
    levels.iter().scan(RowSums::default(), |left, level| {
        *left = *left + level.sums;
        Some(*left)
    })
}

/// Puts the default level last: the unseen level if there is one, and else the largest.
fn each_level(levels: &mut [LevelStats]) -> Cut {
    let size =
        |it: &LevelStats| if it.value == UNSEEN_LEVEL { f64::INFINITY } else { it.sums.size };
    let default = (0..levels.len()).max_by(|&a, &b| size(&levels[a]).total_cmp(&size(&levels[b])));
    levels[default.unwrap_or(0)..].rotate_left(1);
    Cut::EachLevel(levels.iter().map(|level| level.value).collect())
}

fn groups(levels: &[LevelStats], left: std::ops::Range<usize>) -> Cut {
    let others = levels[..left.start].iter().chain(&levels[left.end..]);
    let right = others.map(|level| level.value).collect();
    Cut::Groups([levels[left].iter().map(|level| level.value).collect(), right])
}
