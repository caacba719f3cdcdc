//! Adverse impact: how often each group gets the favourable action, against the best-placed group.

use serde::Serialize;

use super::groups::{Group, Merge};
use super::interval::{Interval, Rate};
use super::totals::{Decision, Figures, Totals};
use crate::core::Rows;

/// A smaller group's rate is too uncertain for it to be the reference.
const LEAST_SHARE: f64 = 0.02;
const FEWEST_ROWS: f64 = 30.0;

/// What a model did on one group.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct GroupFigures {
    /// Its rates and money.
    #[serde(flatten)]
    pub figures: Figures,
    /// Its rate of the favourable action over that of the reference group.
    pub impact_ratio: Option<f64>,
    /// The 95% interval of that ratio; `None` for the reference group itself.
    pub impact_interval: Option<Interval>,
}

#[derive(Debug, Default)]
pub(super) struct GroupSums {
    totals: Totals,
    favoured: Rate,
}

impl GroupSums {
    pub(super) fn add(&mut self, rows: &Rows, row: usize, decision: &Decision, favourable: u16) {
        self.totals.add(rows, row, decision);
        self.favoured.add(decision.weight, decision.action == favourable);
    }
}

impl Merge for GroupSums {
    fn merge(&mut self, other: Self) {
        self.totals.merge(other.totals);
        self.favoured += other.favoured;
    }
}

/// Each group's figures, and the name of the reference group: of the named groups of some size, the
/// one that gets the favourable action most often.
pub(super) fn finish(
    groups: Vec<(String, GroupSums)>,
    figures: impl Fn(&Totals) -> Figures,
) -> (Vec<Group<GroupFigures>>, Option<String>) {
    let whole: f64 = groups.iter().map(|(_, sums)| sums.favoured.whole).sum();
    let rank = |(name, GroupSums { favoured, .. }): &(String, GroupSums)| {
        let is_large =
            favoured.whole >= LEAST_SHARE * whole && favoured.effective_rows() >= FEWEST_ROWS;
        (is_large && !name.is_empty(), favoured.value().unwrap_or(0.0).to_bits())
    };
    let reference = groups.iter().filter(|it| it.1.favoured.part > 0.0).max_by_key(|it| rank(it));
    let (reference, best) = reference.map(|(name, sums)| (name.clone(), sums.favoured)).unzip();
    let group = |(name, GroupSums { totals, favoured }): (String, GroupSums)| {
        let others = best.filter(|_| reference.as_ref() != Some(&name));
        let figures = GroupFigures {
            figures: figures(&totals),
            impact_ratio: best.and_then(|best| Some(favoured.value()? / best.value()?)),
            impact_interval: others.and_then(|best| favoured.ratio_interval(&best)),
        };
        Group { name, figures }
    };
    (groups.into_iter().map(group).collect(), reference)
}
