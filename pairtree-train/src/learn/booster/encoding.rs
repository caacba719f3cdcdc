//! Turns a feature of many levels into numeric columns: statistics of each row's level.
//!
//! A training row's statistic leaves out the row's own inner fold, so it is as noisy as a fresh
//! row's will be, and holds nothing of the row's outcome.

use super::columns::{Column, level_slot, slots_by_frequency};
use super::gradients::Target;
use crate::core::{Rows, Rule, Test, between};
use crate::learn::folds::InnerFolds;
use crate::learn::partition::level_test;
use crate::learn::stats;

/// Levels beyond this many of the commonest count as unseen.
const MOST_LEVELS: usize = 1 << 14;

/// A number's medians are worth a column if the levels explain this share of its ranks' variance.
const LEAST_EXPLAINED: f64 = 0.25;
const MOST_MEDIANS: usize = 2;

/// The rows on which that share is measured.
const SAMPLE_ROWS: usize = 1 << 17;

/// The median of fewer rows is mostly the row's own value.
const LEAST_MEDIAN_ROWS: u32 = 3;

/// What is computed for each level.
#[derive(Clone, Copy)]
pub(in crate::learn) enum Statistic<'a> {
    /// The smoothed mean of a target.
    Mean(&'a [Target]),
    /// The number of rows.
    Count,
    /// The median bin of a numeric column, against which a row's own number can look unusual.
    Median(&'a Column),
}

/// A nominal feature that is read through statistics of its levels.
pub(in crate::learn) struct ManyLevels {
    pub feature: usize,
    /// The [`level_slot`] of each real row.
    slots: Vec<u32>,
    /// The real row whose level each synthetic row has.
    sources: Vec<u32>,
    levels: usize,
    /// The slots of the levels in use and their rows, the commonest first.
    by_frequency: Vec<(usize, u32)>,
    /// The plain columns whose medians differ most between levels.
    related: Vec<usize>,
}

impl ManyLevels {
    pub(super) fn new(
        feature: usize,
        values: &[f32],
        levels: usize,
        sources: Vec<u32>,
        plain: &[Column],
    ) -> Self {
        let slots = Vec::from_iter(values.iter().map(|&level| level_slot(level, levels) as u32));
        let mut by_frequency = slots_by_frequency(values, levels);
        by_frequency.truncate(MOST_LEVELS);
        let numeric = plain.iter().enumerate().filter(|(_, column)| !column.nominal);
        let shares = numeric.map(|(at, it)| (explained_share(&slots, levels, &it.codes), at));
        let mut shares = Vec::from_iter(shares.filter(|&(share, _)| share >= LEAST_EXPLAINED));
        shares.sort_by(|a, b| b.0.total_cmp(&a.0));
        let related = shares.iter().take(MOST_MEDIANS).map(|&(_, at)| at).collect();
        Self { feature, slots, sources, levels, by_frequency, related }
    }

    /// The number of levels in use.
    pub fn len(&self) -> usize {
        self.by_frequency.len()
    }

    /// The share of the rows that have one of the `kept` commonest levels.
    pub fn coverage(&self, kept: usize) -> f64 {
        let rows: u32 = self.by_frequency.iter().take(kept).map(|&(_, rows)| rows).sum();
        f64::from(rows) / self.slots.len() as f64
    }

    /// Every statistic that may help to predict these targets.
    pub fn statistics<'a>(
        &self,
        targets: &[&'a [Target]],
        plain: &'a [Column],
    ) -> Vec<Statistic<'a>> {
        let means = targets.iter().map(|targets| Statistic::Mean(targets));
        let medians = self.related.iter().map(|&at| Statistic::Median(&plain[at]));
        means.chain([Statistic::Count]).chain(medians).collect()
    }

    /// A statistic over the training rows of `folds`, for the `kept` commonest levels.
    pub fn encode(&self, statistic: Statistic, kept: usize, folds: &InnerFolds) -> Column {
        let (is_kept, width) = (self.kept_slots(kept), folds.count() + 1);
        let training = folds.training().filter(|&row| is_kept[self.slots[row] as usize]);
        // For each slot, its value without each inner fold, and then with them all.
        let table = match statistic {
            Statistic::Mean(targets) => {
                let pair = |row: usize| (targets[row].value.into(), targets[row].weight.into());
                let prior = stats::mean(folds.training().map(pair));
                let squares = folds.training().map(pair).map(|(it, w)| ((it - prior).powi(2), w));
                let centred = |row: usize| [(pair(row).0 - prior) * pair(row).1, pair(row).1];
                let sums = self.sums(training, folds, centred);
                let smoothing = smoothing(&sums, width, stats::mean(squares));
                Vec::from_iter(sums.iter().map(|[sum, size]| (sum / (size + smoothing)) as f32))
            }
            Statistic::Count => {
                self.sums(training, folds, |_| [0.0, 1.0]).iter().map(|it| it[1] as f32).collect()
            }
            Statistic::Median(column) => {
                let medians = self.medians(training, &column.codes).into_iter();
                medians.flat_map(|median| std::iter::repeat_n(median, width)).collect()
            }
        };
        let rows = (0..self.slots.len()).chain(self.sources.iter().map(|&row| row as usize));
        let values = rows.map(|row| table[self.slots[row] as usize * width + folds.of(row)]);
        let by_level = Some(table.chunks(width).map(|values| values[width - 1]).collect());
        Column { by_level, ..Column::of_numbers(self.feature, &Vec::from_iter(values)) }
    }

    fn kept_slots(&self, kept: usize) -> Vec<bool> {
        let mut is_kept = vec![false; self.levels + 2];
        self.by_frequency.iter().take(kept).for_each(|&(slot, _)| is_kept[slot] = true);
        is_kept[0] = true;
        is_kept
    }

    /// For each slot, the sums of two amounts without each inner fold, and then with them all.
    fn sums(
        &self,
        rows: impl Iterator<Item = usize>,
        folds: &InnerFolds,
        amounts: impl Fn(usize) -> [f64; 2],
    ) -> Vec<[f64; 2]> {
        let width = folds.count() + 1;
        let mut sums = vec![[0.0; 2]; (self.levels + 2) * width];
        for row in rows {
            let (own, [a, b]) =
                (&mut sums[self.slots[row] as usize * width + folds.of(row)], amounts(row));
            *own = [own[0] + a, own[1] + b];
        }
        for level in sums.chunks_mut(width) {
            let all = [0, 1].map(|at| level.iter().map(|own| own[at]).sum::<f64>());
            level.iter_mut().for_each(|own| *own = [all[0] - own[0], all[1] - own[1]]);
        }
        sums
    }

    /// Each slot's median code, blanks aside, or NaN if it has too few rows.
    fn medians(&self, rows: impl Iterator<Item = usize>, codes: &[u8]) -> Vec<f32> {
        let filled = rows.filter(|&row| codes[row] > 0);
        let mut keys =
            Vec::from_iter(filled.map(|row| self.slots[row] << 8 | u32::from(codes[row])));
        keys.sort_unstable();
        let mut medians = vec![f32::NAN; self.levels + 2];
        for level in keys.chunk_by(|a, b| a >> 8 == b >> 8) {
            if level.len() as u32 >= LEAST_MEDIAN_ROWS {
                medians[level[0] as usize >> 8] = f32::from(level[level.len() / 2] as u8);
            }
        }
        medians
    }
}

/// The rows at the overall mean that each level's mean is mixed with: the ratio of a row's variance
/// to that of the levels' true means, which is estimated from how much their sums exceed chance.
fn smoothing(sums: &[[f64; 2]], width: usize, variance: f64) -> f64 {
    let levels = || sums.chunks(width).map(|level| level[width - 1]).filter(|level| level[1] > 0.0);
    let excess: f64 = levels().map(|[sum, size]| sum * sum / size - variance).sum();
    let size: f64 = levels().map(|level| level[1]).sum();
    (variance * size / excess.max(f64::MIN_POSITIVE)).clamp(1.0, 1000.0)
}

/// The adjusted R² of a column's codes on the levels.
fn explained_share(slots: &[u32], levels: usize, codes: &[u8]) -> f64 {
    let (mut sums, mut squares) = (vec![[0.0_f64; 2]; levels + 2], 0.0);
    let sample = slots.iter().zip(codes).step_by(slots.len().div_ceil(SAMPLE_ROWS));
    for (&slot, code) in sample.filter(|(_, code)| **code > 0).map(|(at, &it)| (at, f64::from(it)))
    {
        let [sum, count] = &mut sums[slot as usize];
        (*sum, *count, squares) = (*sum + code, *count + 1.0, squares + code * code);
    }
    sums.retain(|level| level[1] > 0.0);
    let [sum, count] = [0, 1].map(|at| sums.iter().map(|level| level[at]).sum::<f64>());
    let within = squares - sums.iter().map(|[sum, count]| sum * sum / count).sum::<f64>();
    1.0 - within / (count - sums.len() as f64) / ((squares - sum * sum / count) / (count - 1.0))
}

impl Column {
    /// For a statistic, the column as a stored model reads the table: with no inner fold left out.
    pub fn as_deployed(&self, rows: &Rows) -> Option<Self> {
        let by_level = self.by_level.as_ref()?;
        let cuts = Vec::from_iter(
            self.bins[1..].windows(2).map(|pair| between(pair[0].high, pair[1].low)),
        );
        let code = |value: &f32| {
            u8::from(!value.is_nan()) * (1 + cuts.partition_point(|cut| cut < value) as u8)
        };
        let code_of = Vec::from_iter(by_level.iter().map(code));
        let levels = rows.features[self.feature].iter();
        let codes = levels.map(|&level| code_of[level_slot(level, by_level.len() - 2)]).collect();
        Some(Self { codes, bins: self.bins.clone(), by_level: self.by_level.clone(), ..*self })
    }

    /// A test of this column as a test of its feature, and whether the children change places.
    pub fn feature_test(&self, test: &Test) -> (Test, bool) {
        let (Some(by_level), Rule::AtMost(_)) = (&self.by_level, &test.rule) else {
            return (Test { feature: self.feature as u16, ..test.clone() }, false);
        };
        // Unseen levels always go right.
        let swapped = test.passes(by_level[by_level.len() - 1]);
        let level = |slot: usize| slot.checked_sub(1).map_or(f32::NAN, |level| level as f32);
        let left = (0..by_level.len()).filter(|&slot| test.passes(by_level[slot]) != swapped);
        (level_test(self.feature, &Vec::from_iter(left.map(level))), swapped)
    }
}
