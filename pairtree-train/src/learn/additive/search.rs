//! The best split of one column under a criterion that adds up over children.

use crate::learn::candidate::{Candidate, Contest, Cut, Limits, Sums};
use crate::learn::levels::{Level, LevelMerits, LevelSearch};

/// One node under a criterion whose merit is the children's `purity` less the node's.
pub(in crate::learn) struct Search<'a, Purity> {
    pub limits: &'a Limits<'a>,
    pub node: Sums,
    pub purity: Purity,
    /// See [`LevelSearch::variance`].
    pub variance: f64,
    pub tolerance: f64,
}

impl<Purity: Fn(Sums) -> f64> Search<'_, Purity> {
    /// Tries the upper edge of each step, with `blanks` on either side. A step is the highest
    /// value in some rows, and their sums. Each merit is scaled by `appeal`.
    #[inline]
    pub fn numbers(
        &self,
        feature: usize,
        appeal: f64,
        blanks: Sums,
        steps: impl Iterator<Item = (f32, Sums)> + Clone,
        contest: &mut Contest,
    ) {
        let base = (self.purity)(self.node);
        let sides: &[_] =
            if self.is_occupied(blanks) { &[Some(false), Some(true)] } else { &[None] };
        for &blank_left in sides {
            let start = if blank_left == Some(true) { blanks } else { Sums::default() };
            let (mut left, mut floor, mut best) = (start, contest.floor(), None);
            for (high, sums) in steps.clone() {
                left = left + sums;
                let merit = appeal * ((self.purity)(left) + (self.purity)(self.node - left) - base);
                if merit >= floor
                    && self.is_occupied(left - start)
                    && self.limits.allow(feature, left, self.node)
                {
                    (floor, best) = (merit + self.tolerance, Some((merit, high)));
                }
            }
            if let Some((merit, high)) = best {
                contest.enter(Candidate { merit, feature, cut: Cut::Numbers { high, blank_left } });
            }
        }
    }

    /// Tries the splits of a nominal column.
    pub fn levels(
        &self,
        feature: usize,
        appeal: f64,
        levels: impl Iterator<Item = Level>,
        contest: &mut Contest,
    ) {
        let mut levels: Vec<Level> = levels.filter(|level| self.is_occupied(level.sums)).collect();
        let Self { limits, node, variance, tolerance, .. } = *self;
        let search = LevelSearch { limits, feature, node, variance, tolerance };
        if let Some((merit, cut)) = search.best(&mut levels, &mut &*self, contest.floor() / appeal)
        {
            contest.enter(Candidate { merit: merit * appeal, feature, cut });
        }
    }

    /// Sums found by subtraction have rounding errors where they should have zeros.
    #[inline]
    fn is_occupied(&self, sums: Sums) -> bool {
        sums.size > 1e-11 * self.node.size
    }

    fn merit(&self, left: Sums) -> f64 {
        (self.purity)(left) + (self.purity)(self.node - left) - (self.purity)(self.node)
    }
}

impl<Purity: Fn(Sums) -> f64> LevelMerits for &Search<'_, Purity> {
    fn alone(&self, level: &Level) -> f64 {
        self.merit(level.sums)
    }

    fn all_apart(&self, levels: &[Level]) -> f64 {
        levels.iter().map(|level| (self.purity)(level.sums)).sum::<f64>() - (self.purity)(self.node)
    }

    fn prefixes(&mut self, ranked: &[Level]) -> Vec<f64> {
        let mut left = Sums::default();
        let merit_with = |level: &Level| {
            left = left + level.sums;
            self.merit(left)
        };
        ranked[..ranked.len() - 1].iter().map(merit_with).collect()
    }
}
