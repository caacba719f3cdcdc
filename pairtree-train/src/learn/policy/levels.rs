//! Turns a feature of many levels into one number: how strongly each level leans to one action.
//!
//! A set of many levels, chosen by their rows' costs, fits those rows far better than new ones. So
//! the search sees each row's level as the other rows rank it, and thresholds become sets last.

use super::sample::Sample;
use super::subtree::Subtree;
use crate::core::{Kind, Rule, Test, UNSEEN_LEVEL};
use crate::learn::options::Splits;
use crate::learn::partition::level_test;

/// A feature with more levels is ranked.
const MANY_LEVELS: usize = 32;

/// A row's rank leaves out one of this many parts of the rows, its own.
const PARTS: usize = 8;

/// Average rows added to each level, so that rare ones sit in the middle.
const PRIOR_ROWS: f64 = 5.0;

pub(super) struct RankedLevels {
    pub feature: usize,
    /// For the blanks and then each level, each part's weight and summed lean.
    sums: Vec<[[f64; 2]; PARTS]>,
    prior: f64,
}

/// Copies of a row share a group, and so a part.
fn part(all: &Sample, row: usize) -> usize {
    let unit = all.table.groups.as_ref().map_or(row as u32, |groups| groups[row]);
    // Scattered, since a file may list its levels in turn.
    fastrand::Rng::with_seed(unit.into()).u8(..PARTS as u8).into()
}

/// Unseen levels have none, and count as average.
fn entry(level: f32) -> Option<usize> {
    (level != UNSEEN_LEVEL).then_some((level + 1.0) as usize)
}

impl RankedLevels {
    /// Every feature of many levels, ranked on some rows.
    pub fn all_of(all: &Sample, rows: &[u32]) -> Vec<Self> {
        let config = all.config;
        let many =
            config.schema.features.iter().enumerate().filter_map(|(at, it)| match &it.kind {
                Kind::Nominal(levels) if levels.len() > MANY_LEVELS => Some((at, levels.len())),
                _ => None,
            });
        let many = Vec::from_iter(many);
        if many.is_empty() || config.options.splits == Some(Splits::OneVsRest) {
            return Vec::new();
        }
        let (leans, size) = (all.leans(rows), all.sum(rows, |_| 1.0));
        let mean = all.sum(rows, |row| leans[row]) / size;
        let rank = |(feature, levels): (usize, usize)| {
            let mut sums = vec![[[0.0; 2]; PARTS]; levels + 1];
            for row in rows.iter().map(|&row| row as usize) {
                let Some(entry) = entry(all.table.features[feature][row]) else { continue };
                let ([size, sum], weight) =
                    (&mut sums[entry][part(all, row)], all.table.weight(row));
                (*size, *sum) = (*size + weight, *sum + weight * (leans[row] - mean));
            }
            Self { feature, sums, prior: PRIOR_ROWS * size / rows.len() as f64 }
        };
        many.into_iter().map(rank).collect()
    }

    fn effect(&self, entry: usize, left_out: Option<usize>) -> f32 {
        let parts = self.sums[entry].iter().enumerate().filter(|(at, _)| Some(*at) != left_out);
        let (size, sum) =
            parts.fold((self.prior, 0.0), |all, (_, it)| (all.0 + it[0], all.1 + it[1]));
        (sum / size) as f32
    }

    /// The number that stands for a row's level.
    pub fn value(&self, all: &Sample, row: usize) -> f32 {
        let entry = entry(all.table.features[self.feature][row]);
        entry.map_or(0.0, |entry| self.effect(entry, Some(part(all, row))))
    }

    /// Rewrites a tree's thresholds on this feature as sets of levels.
    pub fn restore(&self, tree: &mut Subtree) {
        let Some((test, children)) = tree.split.as_deref_mut() else { return };
        children.iter_mut().for_each(|child| self.restore(child));
        if let Test { feature, rule: Rule::AtMost(threshold), .. } = *test
            && usize::from(feature) == self.feature
        {
            // The average side goes right, where a test sends the levels that it does not list.
            let lists_high = threshold >= 0.0;
            let is_listed = |&entry: &usize| (self.effect(entry, None) > threshold) == lists_high;
            let level = |entry: usize| if entry == 0 { f32::NAN } else { entry as f32 - 1.0 };
            *test = level_test(
                self.feature,
                &Vec::from_iter((0..self.sums.len()).filter(is_listed).map(level)),
            );
            children.rotate_left(lists_high.into());
        }
    }
}
