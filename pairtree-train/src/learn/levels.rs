//! The ways to split a nominal column, whatever the criterion.

use super::candidate::{Cut, Limits, Sums};
use super::options::Splits;

/// Rows of no effect added to each level before ranking it, so that rare ones sit in the middle.
const LEVEL_PRIOR: f64 = 20.0;

/// A level that is present in a node.
#[derive(Debug, Clone, Copy)]
pub(super) struct Level {
    /// Its code, as in the feature's column.
    pub value: f32,
    pub bin: usize,
    pub sums: Sums,
}

/// A criterion's view of one nominal column in one node.
pub(super) trait LevelMerits {
    /// The merit of setting one level against the rest.
    fn alone(&self, level: &Level) -> f64;
    /// The merit of a child for each level.
    fn all_apart(&self, levels: &[Level]) -> f64;
    /// The merit of each proper prefix of `ranked` against the rest.
    fn prefixes(&mut self, ranked: &[Level]) -> Vec<f64>;
}

/// The node in which a nominal column is searched.
pub(super) struct LevelSearch<'a> {
    pub limits: &'a Limits<'a>,
    pub feature: usize,
    pub node: Sums,
    /// The variance of the net pull, per unit of size, if levels made no difference.
    pub variance: f64,
    /// Merits closer than this are tied, and the earlier level wins.
    pub tolerance: f64,
}

impl LevelSearch<'_> {
    /// The column's best split, if its merit reaches `floor`.
    pub fn best(
        &self,
        levels: &mut [Level],
        merits: &mut impl LevelMerits,
        floor: f64,
    ) -> Option<(f64, Cut)> {
        if levels.len() < 2 {
            return None;
        }
        if self.limits.splits == Splits::Multiway && levels.len() > 2 {
            let merit = merits.all_apart(levels);
            let sizes = || levels.iter().map(|level| (level.value, level.sums.size)).collect();
            return (merit >= floor).then(|| (merit, Cut::EachLevel(sizes())));
        }
        let singles = levels.iter().map(|level| (level.sums, merits.alone(level)));
        let mut best =
            self.first_best(singles, floor).map(|(at, merit)| (merit, groups(levels, at..at + 1)));

        if self.limits.splits == Splits::Subset && levels.len() > 3 {
            let trust = self.trust(levels);
            if trust > 0.0 {
                self.rank(levels);
                let lefts = levels.iter().scan(Sums::default(), |left, level| {
                    *left = *left + level.sums;
                    Some(*left)
                });
                let prefixes = lefts.zip(merits.prefixes(levels).into_iter().map(|m| m * trust));
                let floor = best.as_ref().map_or(floor, |(merit, _)| merit + self.tolerance);
                if let Some((last, merit)) = self.first_best(prefixes, floor) {
                    best = Some((merit, groups(levels, 0..last + 1)));
                }
            }
        }
        best
    }

    fn first_best(
        &self,
        candidates: impl Iterator<Item = (Sums, f64)>,
        mut floor: f64,
    ) -> Option<(usize, f64)> {
        let mut best = None;
        for (at, (left, merit)) in candidates.enumerate() {
            if merit >= floor && self.limits.allow(self.feature, left, self.node) {
                (best, floor) = (Some((at, merit)), merit + self.tolerance);
            }
        }
        best
    }

    fn excess_pull(&self, level: &Level) -> f64 {
        level.sums.net_pull() - level.sums.size * self.node.net_pull() / self.node.size
    }

    /// The share of the differences between levels that chance does not explain. Grouping many
    /// levels by their outcomes looks good on any data, so a grouping's merit is scaled by this.
    fn trust(&self, levels: &[Level]) -> f64 {
        let deviation = |level: &Level| self.excess_pull(level).powi(2) / level.sums.size;
        let chi_squared = levels.iter().map(deviation).sum::<f64>() / self.variance;
        let freedom = (levels.len() - 2) as f64;
        1.0 - (freedom + 2.0 * (2.0 * freedom).sqrt()) / chi_squared
    }

    fn rank(&self, levels: &mut [Level]) {
        let effect = |level: &Level| self.excess_pull(level) / (level.sums.size + LEVEL_PRIOR);
        levels.sort_by(|a, b| effect(a).total_cmp(&effect(b)));
    }
}

fn groups(levels: &[Level], left: std::ops::Range<usize>) -> Cut {
    let others = levels[..left.start].iter().chain(&levels[left.end..]);
    let right = others.map(|level| level.value).collect();
    Cut::Groups([levels[left].iter().map(|level| level.value).collect(), right])
}
