//! The best split of rows that each favour one of two choices by some amount.

use wide::f32x4;

use super::sample::Sample;
use crate::core::Test;
use crate::learn::optimal::BinnedFeature;
use crate::learn::options::Splits;

/// The most bins in a column, the blanks' included.
pub(super) const MOST_BINS: usize = 256;

/// Columns summed in one pass, which hides the wait between two additions to one cell.
const GROUP: usize = 4;

/// By how much some rows favour the first choice and the second, and their weight.
type Amounts = [f64; 3];

/// What a split is to gain.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Objective {
    /// The fall in Gini impurity, with rows weighted by their amounts.
    Gini,
    /// The amount saved if one side gets each choice, over all getting the first.
    Saving,
}

pub(super) struct ScoredTest {
    pub gain: f64,
    pub test: Test,
    /// Whether the rows that pass the test favour the second choice more than the rest do.
    pub left_takes_second: bool,
}

/// A search in one node.
pub(super) struct SplitSearch<'a> {
    pub sample: &'a Sample<'a>,
    pub columns: &'a [&'a BinnedFeature],
    pub rows: &'a [u32],
    pub objective: Objective,
}

/// The first `len` bins of a column in some order, with or without the blanks.
#[derive(Clone, Copy)]
struct BinRun {
    gain: f64,
    first: usize,
    len: usize,
    with_blanks: bool,
    inside: Amounts,
}

fn add(a: Amounts, b: Amounts) -> Amounts {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

fn subtract(a: Amounts, b: Amounts) -> Amounts {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

impl SplitSearch<'_> {
    /// `favours` gives a row's two amounts, unweighted. `net` turns a feature's gain into what it
    /// is worth once paid for. Of equal splits the earliest column wins, then the lowest threshold.
    pub fn best(
        &self,
        favours: impl Fn(usize) -> [f64; 2],
        net: impl Fn(usize, f64) -> f64,
    ) -> Option<ScoredTest> {
        let Self { sample, rows, .. } = *self;
        let ([per_weight, per_cost], mut all) =
            ([sample.mean_weight, sample.mean_stake].map(f64::recip), [0.0; 3]);
        let amounts = |&row: &u32| {
            let (weight, [first, second]) =
                (sample.table.weight(row as usize), favours(row as usize));
            let sums = [weight * first * per_cost, weight * second * per_cost, weight * per_weight];
            all = add(all, sums);
            f32x4::from_array([sums[0] as f32, sums[1] as f32, sums[2] as f32, 0.0])
        };
        let amounts: Vec<f32x4> = rows.iter().map(amounts).collect();

        let (mut best, mut bins, mut order) = (None::<ScoredTest>, Vec::new(), Vec::new());
        let mut histograms = [[f32x4::ZERO; MOST_BINS]; GROUP];
        for group in self.columns.chunks(GROUP) {
            let codes: [&[u16]; GROUP] =
                std::array::from_fn(|at| &group[at % group.len()].codes[..sample.table.len]);
            for (&row, &amount) in rows.iter().zip(&amounts) {
                for (histogram, codes) in histograms.iter_mut().zip(codes) {
                    histogram[usize::from(codes[row as usize] as u8)] += amount;
                }
            }
            for (column, histogram) in group.iter().zip(&mut histograms) {
                bins.clear();
                bins.extend(histogram[..column.bin_count()].iter_mut().map(|cell| {
                    let [first, second, size, _] = std::mem::take(cell).to_array();
                    [first, second, size].map(f64::from)
                }));
                let Some(cut) = self.best_cut(column, &bins, all, &mut order) else { continue };
                let gain = net(column.feature, cut.gain * sample.mean_stake);
                if best.as_ref().is_none_or(|best| gain > best.gain + 1e-6 * best.gain.abs()) {
                    best = Some(self.scored_test(
                        column,
                        &bins,
                        (all, &order),
                        BinRun { gain, ..cut },
                    ));
                }
            }
        }
        best
    }

    /// How strongly some rows favour the second choice.
    fn lean(&self, [first, second, size]: Amounts) -> f64 {
        match self.objective {
            Objective::Gini => (second - first) / (first + second + f64::MIN_POSITIVE),
            Objective::Saving => (second - first) / size,
        }
    }

    #[inline]
    fn gain(&self, inside: Amounts, outside: Amounts) -> f64 {
        let ([a, b, _], [c, d, _]) = (inside, outside);
        match self.objective {
            Objective::Gini => {
                // The floor keeps rounding from making much of a side with nothing at stake.
                let (left, right, floor) = (a + b, c + d, 1e-5 * (a + b + c + d) + 1e-30);
                (a * d - b * c).powi(2)
                    / ((left + floor) * (right + floor) * (left + right + floor))
            }
            Objective::Saving => (b - a).max(d - c),
        }
    }

    fn best_cut(
        &self,
        column: &BinnedFeature,
        bins: &[Amounts],
        all: Amounts,
        order: &mut Vec<usize>,
    ) -> Option<BinRun> {
        let sample = self.sample;
        let min_leaf = (sample.min_leaf / sample.mean_weight * (1.0 - 1e-5)).max(1e-5 * all[2]);
        let direction = f64::from(sample.config.directions[column.feature]);
        let mut best: Option<BinRun> = None;
        let mut offer =
            |inside: Amounts, first: usize, len: usize, with_blanks: bool, direction: f64| {
                let outside = subtract(all, inside);
                let gain = self.gain(inside, outside);
                if best.is_none_or(|best| gain > best.gain) && inside[2].min(outside[2]) >= min_leaf
                {
                    let rise = self.lean(outside) - self.lean(inside);
                    if self.objective == Objective::Saving || direction * rise >= 0.0 {
                        best = Some(BinRun { gain, first, len, with_blanks, inside });
                    }
                }
            };
        order.clear();
        order.extend((1..bins.len()).filter(|&bin| bins[bin][2] > 0.0));
        let has_blanks = bins[0][2] > 0.0;
        if has_blanks {
            offer(bins[0], 0, 0, true, 0.0);
        }
        if column.is_nominal() && sample.config.options.splits == Some(Splits::OneVsRest) {
            let alone = order.iter().enumerate().filter(|(_, bin)| column.is_one_level(**bin));
            alone.for_each(|(at, &bin)| offer(bins[bin], at, 1, false, 0.0));
            return best;
        }
        if column.is_nominal() {
            order.sort_by(|&a, &b| self.lean(bins[a]).total_cmp(&self.lean(bins[b])));
        }
        let mut inside = [0.0; 3];
        for len in 1..order.len() {
            inside = add(inside, bins[order[len - 1]]);
            offer(inside, 0, len, false, direction);
            if has_blanks {
                offer(add(inside, bins[0]), 0, len, true, direction);
            }
        }
        best
    }

    fn scored_test(
        &self,
        column: &BinnedFeature,
        bins: &[Amounts],
        (all, order): (Amounts, &[usize]),
        cut: BinRun,
    ) -> ScoredTest {
        let mut inside = vec![false; bins.len()];
        order[cut.first..][..cut.len].iter().for_each(|&bin| inside[bin] = true);
        inside[0] = cut.with_blanks;
        let (test, inside_is_left) =
            column.test(&inside, &Vec::from_iter(bins.iter().map(|bin| bin[2])));
        let [inside, outside] =
            [cut.inside, subtract(all, cut.inside)].map(|sums| sums[1] - sums[0]);
        ScoredTest { gain: cut.gain, test, left_takes_second: (inside > outside) == inside_is_left }
    }
}
