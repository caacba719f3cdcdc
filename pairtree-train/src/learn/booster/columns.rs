//! A table's features as columns of bytes, binned once for every fold and booster.

use std::borrow::Cow;

use fastrand::Rng;
use rayon::prelude::*;

use super::encoding::ManyLevels;
use super::tiles::TILE;
use crate::core::{Kind, Rows, UNSEEN_LEVEL};
use crate::learn::bins::{self, Bin};
use crate::learn::config::Config;
use crate::learn::weights::Weighting;
use crate::learn::{Learner, Search, Splits};

/// A nominal feature is encoded if it has more levels than the first number, or more than the
/// second with few rows each. Sets of that many levels, chosen by their outcomes, mostly fit noise.
const MANY_LEVELS: (usize, usize) = (64, 16);
const FEW_ROWS_PER_LEVEL: usize = 100;

/// A table is filled up to this many rows with synthetic ones, but to at most so many times its size.
const FILLED_ROWS: usize = 16_000;
const MOST_GROWTH: usize = 5;

/// For a tree it is filled in whole multiples of its size, and less far.
const FILLED_TREE_ROWS: usize = 10_000;

/// The probability that a synthetic row takes a feature from a random row instead of its original.
const SWAP_PROBABILITY: f64 = 0.3;

/// A binned feature, or a binned statistic of a feature's levels.
pub(in crate::learn) struct Column {
    pub feature: usize,
    pub nominal: bool,
    /// The first is the blanks'.
    pub bins: Vec<Bin>,
    /// Each row's bin.
    pub codes: Vec<u8>,
    /// For a statistic, its value at each [`level_slot`].
    pub by_level: Option<Vec<f32>>,
}

/// The rows that boosters learn from and predict: the table's own, and then any synthetic ones.
///
/// A synthetic row has no outcome. A teacher labels it, which shows a student what lies between
/// the few real rows.
pub(in crate::learn) struct Inputs<'a> {
    pub rows: &'a Rows,
    pub config: &'a Config<'a>,
    /// The features that are used as they are.
    pub plain: Vec<Column>,
    pub many_levels: Vec<ManyLevels>,
    /// The real row that each synthetic one started from.
    originals: Vec<u32>,
    /// The observations in a unit of weight.
    weight_scale: f64,
}

impl<'a> Inputs<'a> {
    pub fn new(rows: &'a Rows, config: &'a Config) -> Self {
        let options = config.options;
        let has_student = options.learner == Some(Learner::Boost) && options.trees.is_none();
        let has_tree = config.is_policy_tree()
            && !config.is_per_row()
            && options.search != Some(Search::Optimal);
        let filled = match has_student {
            true => FILLED_ROWS.min(MOST_GROWTH * rows.len),
            false if has_tree => rows.len * (FILLED_TREE_ROWS / rows.len).min(MOST_GROWTH),
            false => 0,
        };
        let originals = Vec::from_iter((rows.len..filled).map(|row| (row % rows.len) as u32));
        let sources = |feature: usize| sources(&originals, rows.len, config.seed, feature);
        let levels = |feature: usize| match &config.schema.features[feature].kind {
            Kind::Nominal(levels) => Some(levels.len()),
            Kind::Numeric => None,
        };
        let is_many = |levels: usize| {
            levels > MANY_LEVELS.0 || levels > MANY_LEVELS.1.max(rows.len / FEW_ROWS_PER_LEVEL)
        };
        let (many, plain): (Vec<usize>, Vec<usize>) = (0..rows.features.len()).partition(|&at| {
            levels(at).is_some_and(is_many) && options.splits != Some(Splits::OneVsRest)
        });
        let column = |feature: usize| {
            let values = &rows.features[feature];
            let mut column = match levels(feature) {
                Some(levels) => Column::of_levels(feature, values, levels),
                None => Column::of_numbers(feature, values),
            };
            if !column.nominal && has_student && options.max_bytes.is_some() {
                column.shorten_edges(values);
            }
            let copied = sources(feature).into_iter().map(|row| column.codes[row as usize]);
            column.codes.append(&mut copied.collect());
            column
        };
        let plain: Vec<Column> = plain.into_par_iter().map(column).collect();
        let encoded = |at: usize| {
            ManyLevels::new(at, &rows.features[at], levels(at).unwrap_or(0), sources(at), &plain)
        };
        let many_levels = many.into_par_iter().map(encoded).collect();

        let weights = || (0..rows.len).map(|row| rows.weight(row));
        let total: f64 = weights().sum();
        let weight_scale = match config.weighting {
            // The weights then add up to Kish's effective sample size.
            Weighting::Sampling => 1.0 / weights().map(|it| it * (it / total)).sum::<f64>(),
            Weighting::Counts => (rows.len as f64 / total).max(1.0),
        };
        Self { rows, config, plain, many_levels, originals, weight_scale }
    }

    /// The number of rows, real and synthetic.
    pub fn len(&self) -> usize {
        self.rows.len + self.originals.len()
    }

    /// The real and the synthetic rows as one table. A synthetic row has its original's outcome,
    /// weight and group.
    pub fn table(&self) -> Cow<'a, Rows> {
        let Self { rows, originals, .. } = self;
        if originals.is_empty() {
            return Cow::Borrowed(rows);
        }
        let picked = Vec::from_iter((0..self.len()).map(|row| self.original(row)));
        let mut table = rows.pick(&picked);
        table.groups.get_or_insert_with(|| picked.iter().map(|&row| row as u32).collect());
        for (feature, values) in table.features.iter_mut().enumerate() {
            for (at, source) in
                (rows.len..).zip(sources(originals, rows.len, self.config.seed, feature))
            {
                values[at] = values[source as usize];
            }
        }
        Cow::Owned(table)
    }

    /// The row itself if it is real, and else the one that it started from.
    pub fn original(&self, row: usize) -> usize {
        row.checked_sub(self.rows.len).map_or(row, |at| self.originals[at] as usize)
    }

    /// How many observations a real row counts for.
    pub fn weight(&self, row: usize) -> f64 {
        self.rows.weight(row) * self.weight_scale
    }

    /// `--min-leaf`, in observations.
    pub fn min_leaf(&self) -> Option<f64> {
        self.config.options.min_leaf.map(|rows| rows as f64 * self.weight_scale.min(1.0))
    }
}

/// For each synthetic row, the one among `len` real rows whose value of a feature it has.
fn sources(originals: &[u32], len: usize, seed: u64, feature: usize) -> Vec<u32> {
    let mut random = Rng::with_seed(seed ^ (feature as u64 + 1) << 32);
    let source = |&row: &u32| match random.f64() < SWAP_PROBABILITY {
        true => random.u32(..len as u32),
        false => row,
    };
    originals.iter().map(source).collect()
}

impl Column {
    pub(super) fn of_numbers(feature: usize, values: &[f32]) -> Self {
        let (codes, bins) = bins::bin_numbers(values, (values.len() / 4).clamp(64, TILE));
        let codes = codes.into_iter().map(|code| code as u8).collect();
        Self { feature, nominal: false, bins, codes, by_level: None }
    }

    /// Moves each bin's upper edge, by at most half the bin, to a threshold that a blob stores in
    /// two bytes: one whose low 16 bits are zero.
    fn shorten_edges(&mut self, values: &[f32]) {
        for at in 1..self.bins.len() - 1 {
            let (Bin { low, high, .. }, below) = (self.bins[at], self.bins[at + 1].low.next_down());
            let carry = if below < 0.0 { 0xFFFF } else { 0 };
            let short = f32::from_bits((below.to_bits() + carry) & 0xFFFF_0000) + 0.0;
            if short >= low.midpoint(high) {
                (self.bins[at].high, self.bins[at + 1].low) = (short, short.next_up());
            }
        }
        for (code, &value) in self.codes.iter_mut().zip(values) {
            *code += u8::from(value > self.bins[usize::from(*code)].high);
        }
    }

    /// A bin for each of the commonest levels, and the last for all the others.
    fn of_levels(feature: usize, values: &[f32], levels: usize) -> Self {
        let commonest = slots_by_frequency(values, levels).into_iter().take(TILE - 2);
        let mut kept = Vec::from_iter(commonest.map(|(slot, _)| slot));
        kept.sort_unstable();
        let mut code_of = vec![kept.len() as u8 + 1; levels + 2];
        (0..=u8::MAX).zip([&0].into_iter().chain(&kept)).for_each(|(code, &at)| code_of[at] = code);
        let own = kept.iter().map(|&slot| (slot - 1) as f32);
        let all = [f32::NAN].into_iter().chain(own).chain([UNSEEN_LEVEL]);
        let mut bins = Vec::from_iter(all.map(|level| Bin { low: level, high: level, rows: 0 }));
        let codes = Vec::from_iter(values.iter().map(|&level| code_of[level_slot(level, levels)]));
        codes.iter().for_each(|&code| bins[usize::from(code)].rows += 1);
        Self { feature, nominal: true, bins, codes, by_level: None }
    }

    /// Whether most of the column's rows are in the bins that `passes` accepts.
    pub(super) fn is_mostly(&self, passes: impl Fn(&Bin) -> bool) -> bool {
        let signed = |bin: &Bin| i64::from(bin.rows) * if passes(bin) { 1 } else { -1 };
        self.bins.iter().map(signed).sum::<i64>() > 0
    }
}

/// A level's place in a table of `levels + 2`: the blank comes first, and unseen levels last.
#[inline]
pub(super) fn level_slot(level: f32, levels: usize) -> usize {
    if level == UNSEEN_LEVEL { levels + 1 } else { (level + 1.0) as usize }
}

/// The slots of the levels that occur and their rows, the commonest first.
pub(super) fn slots_by_frequency(values: &[f32], levels: usize) -> Vec<(usize, u32)> {
    let mut counts = vec![0_u32; levels + 2];
    values.iter().for_each(|&level| counts[level_slot(level, levels)] += 1);
    let mut slots = Vec::from_iter((1..=levels).map(|at| (at, counts[at])).filter(|it| it.1 > 0));
    slots.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
    slots
}
