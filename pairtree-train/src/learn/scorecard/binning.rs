//! Merges one feature's fine bins into a few, and gives each its log-odds.
//!
//! A gain is twice the rise in log-likelihood, so on a feature that is pure noise each free bin
//! gains about 1, and the best of many places to cut about 4.

use std::ops::{Add, Range};

use super::backfit::Limits;
use super::columns::FINE_BINS;

/// The gain that each further bin must bring: if the bins rise or fall throughout, and if not.
const MONOTONE_PENALTY: f64 = 2.0;
const FREE_PENALTY: f64 = 8.0;

/// The share of a feature's gain that is given up to keep it monotone.
const MONOTONE_ALLOWANCE: f64 = 0.05;

/// The further gain that a feature needs to be used at all.
const ENTRY_PENALTY: f64 = 2.0;

/// The precision of the prior on the log-odds of a bin of numbers: a standard deviation of 0.5.
const L2: f64 = 4.0;

/// The precisions among which that of a feature's levels is estimated.
const LEVEL_L2: [f64; 10] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 512.0];

/// Newton's method overshoots where a class is rare, so no step in log-odds is longer.
const LONGEST_STEP: f64 = 1.5;

/// Sums over some rows. Their best log-odds are `response / hessian`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    pub response: f64,
    pub hessian: f64,
    /// Their present log-odds, times the hessian.
    pub present: f64,
    pub size: f64,
}

/// One feature's part of a scorecard.
#[derive(Debug, Clone, Default)]
pub(super) struct Binning {
    /// The log-odds of each fine bin. Fine bins with equal values form one bin.
    pub values: Vec<f64>,
    /// The gain, less the penalties.
    pub gain: f64,
}

impl Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            response: self.response + other.response,
            hessian: self.hessian + other.hessian,
            present: self.present + other.present,
            size: self.size + other.size,
        }
    }
}

impl Sums {
    pub fn total(all: &[Self]) -> Self {
        all.iter().copied().fold(Self::default(), Add::add)
    }

    fn value(self, l2: f64) -> f64 {
        self.response / (self.hessian + l2).max(f64::MIN_POSITIVE)
    }

    pub fn gain(self, l2: f64) -> f64 {
        self.response * self.value(l2)
    }

    /// The value, or as near to it as one step goes.
    fn stepped(self, l2: f64) -> f64 {
        let present = self.present / self.hessian.max(f64::MIN_POSITIVE);
        present + (self.value(l2) - present).clamp(-LONGEST_STEP, LONGEST_STEP)
    }
}

/// Bins numbers, whose last fine bin is the blanks. `direction` is 1 if the log-odds must rise,
/// -1 if they must fall, and 0 if the data is to say. `None` if the feature is not worth using.
pub(super) fn of_numbers(fine: &[Sums], direction: i8, limits: Limits) -> Option<Binning> {
    let (&blanks, numbers) = fine.split_last()?;
    let has_blanks = blanks.size > 0.0;
    let limits = Limits { bins: limits.bins - usize::from(has_blanks), ..limits };
    let monotone = |sign: f64| {
        let blocks = pool_violators(numbers, sign, |sums| sums.value(0.0));
        let sums = Vec::from_iter(blocks.iter().map(|block| Sums::total(&numbers[block.clone()])));
        let (gain, runs) = best_runs(&sums, L2, MONOTONE_PENALTY, limits);
        (gain, sign, Vec::from_iter(runs.iter().map(|run| span(&blocks[run.clone()]))))
    };
    let mut best = monotone(if direction < 0 { -1.0 } else { 1.0 });
    if direction == 0 {
        let falling = monotone(-1.0);
        best = if falling.0 > best.0 { falling } else { best };
        let (gain, runs) = best_runs(numbers, L2, FREE_PENALTY, limits);
        if gain * (1.0 - MONOTONE_ALLOWANCE) > best.0 + ENTRY_PENALTY {
            best = (gain, 0.0, runs);
        }
    }
    let (gain, sign, runs) = best;
    let blank_gain = if has_blanks { blanks.gain(L2) - MONOTONE_PENALTY } else { 0.0 };
    let gain = gain + blank_gain - ENTRY_PENALTY;

    // Shrinking a small bin can put it out of order.
    let sums = Vec::from_iter(runs.iter().map(|run| Sums::total(&numbers[run.clone()])));
    let (mut values, mut largest) = (vec![0.0; fine.len()], (0.0, 0.0));
    for block in pool_violators(&sums, sign, |sums| sums.stepped(L2)) {
        let bin = Sums::total(&sums[block.clone()]);
        values[span(&runs[block])].fill(bin.stepped(L2));
        largest = if bin.size > largest.0 { (bin.size, bin.stepped(L2)) } else { largest };
    }
    values[numbers.len()] = if has_blanks { blanks.stepped(L2) } else { largest.1 };
    (gain > 0.0).then_some(Binning { values, gain })
}

/// Bins levels. Each is first shrunk towards the mean by as much as the spread of them all calls
/// for (empirical Bayes), so that rare levels cannot be sorted by their noise.
pub(super) fn of_levels(fine: &[Sums], limits: Limits) -> Option<Binning> {
    let seen = || fine.iter().filter(|level| level.hessian > 0.0);
    let evidence = |l2: f64| seen().map(|it| it.gain(l2) - libm::log1p(it.hessian / l2)).sum();
    let evidences = LEVEL_L2.map(|l2| -> (f64, f64) { (evidence(l2), l2) });
    let (gain, l2) = evidences.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let (low, high) = seen().fold((0.0_f64, 0.0_f64), |(low, high), level| {
        (low.min(level.stepped(l2)), high.max(level.stepped(l2)))
    });
    if gain <= 0.0 || low == high {
        return None;
    }
    let group_of = |level: &Sums| {
        let share = (level.stepped(l2) - low) / (high - low);
        ((share * FINE_BINS as f64) as usize).min(FINE_BINS - 1)
    };
    let mut groups = [Sums::default(); FINE_BINS];
    for level in seen() {
        let group = &mut groups[group_of(level)];
        *group = *group + Sums { response: level.stepped(l2) * level.hessian, ..*level };
    }
    let (_, runs) = best_runs(&groups, 0.0, MONOTONE_PENALTY / 2.0, limits);
    let mut values = [0.0; FINE_BINS];
    for run in &runs {
        values[run.clone()].fill(Sums::total(&groups[run.clone()]).value(0.0));
    }
    let nearest_zero = values.into_iter().min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    let value =
        |level: &Sums| if level.hessian > 0.0 { values[group_of(level)] } else { nearest_zero };
    (runs.len() > 1).then(|| Binning { values: fine.iter().map(value).collect(), gain })
}

fn span(ranges: &[Range<usize>]) -> Range<usize> {
    ranges[0].start..ranges[ranges.len() - 1].end
}

/// Merges neighbours until their values, times `sign`, never fall. Empty items join a neighbour.
fn pool_violators(items: &[Sums], sign: f64, value: impl Fn(Sums) -> f64) -> Vec<Range<usize>> {
    let mut blocks: Vec<(Range<usize>, Sums)> = Vec::new();
    for (at, &item) in items.iter().enumerate() {
        let (mut start, mut sums) = (at, item);
        while let Some((range, before)) = blocks.pop_if(|(_, before)| {
            before.size == 0.0 || sums.size == 0.0 || sign * value(*before) > sign * value(sums)
        }) {
            (start, sums) = (range.start, before + sums);
        }
        blocks.push((start..at + 1, sums));
    }
    blocks.into_iter().map(|(range, _)| range).collect()
}

/// The division into runs with the most gain, less `penalty` for each run after the first.
pub(super) fn best_runs(
    items: &[Sums],
    l2: f64,
    penalty: f64,
    limits: Limits,
) -> (f64, Vec<Range<usize>>) {
    let (count, most) = (items.len(), limits.bins.min(items.len()));
    // For the first `end` items in `runs` runs: the most gain, and where the last run starts.
    let mut best = vec![(f64::NEG_INFINITY, 0); (count + 1) * (most + 1)];
    let at = |end: usize, runs: usize| end * (most + 1) + runs;
    best[0].0 = penalty;
    for end in 1..=count {
        let mut run = Sums::default();
        for start in (0..end).rev() {
            run = run + items[start];
            if run.size > 0.0 && run.size >= limits.min_size || end - start == count {
                let gain = run.gain(l2) - penalty;
                for runs in 1..=most.min(start + 1) {
                    let total = best[at(start, runs - 1)].0 + gain;
                    if total > best[at(end, runs)].0 {
                        best[at(end, runs)] = (total, start);
                    }
                }
            }
        }
    }
    let gain_of = |runs: usize| best[at(count, runs)].0;
    let chosen =
        (2..=most).fold(1, |best, runs| if gain_of(runs) > gain_of(best) { runs } else { best });
    let (mut ranges, mut end) = (vec![0..0; chosen], count);
    for runs in (1..=chosen).rev() {
        ranges[runs - 1] = best[at(end, runs)].1..end;
        end = ranges[runs - 1].start;
    }
    (gain_of(chosen), ranges)
}
