//! 95% intervals in constant memory: a bootstrap for money, and Wilson's for rates.
//!
//! Each row, or each group of rows, goes at random into one of a fixed number of buckets, and the
//! buckets are resampled. They are independent and identically distributed, so the interval is that
//! of resampling the rows or groups.
//!
//! Resampling alone is too narrow where a few rare or large cases carry the money, since it cannot
//! draw a case that the rows happen to lack. So each end allows for half of one more such case,
//! under an exponential weight, as the gamma interval of a weighted count does.

use std::cell::OnceCell;

const BUCKETS: usize = 4096;
const RESAMPLES: usize = 1000;
/// With fewer buckets than this, resampling says too little to print.
const FEWEST_BUCKETS: usize = 20;
const Z: f64 = 1.959_964;

/// A range that holds the true figure about 19 times in 20, or more often.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// Sums of the same few figures for each row, of which the first is money that the decision moves.
#[derive(Debug, Clone)]
pub(super) struct Bootstrap {
    buckets: Vec<Vec<f64>>,
    largest_stake: f64,
    is_grouped: bool,
    rng: fastrand::Rng,
    resamples: OnceCell<Vec<Vec<f64>>>,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self {
            buckets: vec![Vec::new(); BUCKETS],
            largest_stake: 0.0,
            is_grouped: false,
            rng: fastrand::Rng::with_seed(0),
            resamples: OnceCell::new(),
        }
    }
}

impl Bootstrap {
    /// Adds a row. Rows with one `group` key are drawn together. `stake` is how far another
    /// decision could move the row's first figure.
    pub(super) fn add(
        &mut self,
        group: Option<u64>,
        figures: impl IntoIterator<Item = f64>,
        stake: f64,
    ) {
        self.is_grouped |= group.is_some();
        self.largest_stake = self.largest_stake.max(stake);
        let draw =
            group.map_or_else(|| self.rng.u64(..), |it| fastrand::Rng::with_seed(it).u64(..));
        match &mut self.buckets[(draw % BUCKETS as u64) as usize] {
            bucket if bucket.is_empty() => bucket.extend(figures),
            bucket => bucket.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure),
        }
    }

    /// The interval of a statistic of the sums, or why there is none.
    pub(super) fn interval(
        &self,
        statistic: impl Fn(&[f64]) -> Option<f64>,
    ) -> Result<Interval, &'static str> {
        const UNDEFINED: &str = "the figure is often undefined on rows like these";
        let buckets =
            Vec::from_iter(self.buckets.iter().map(Vec::as_slice).filter(|it| !it.is_empty()));
        match (buckets.len() < FEWEST_BUCKETS, self.is_grouped) {
            (true, true) => return Err("under 20 groups have an outcome"),
            (true, false) => return Err("under 20 rows have an outcome"),
            _ => {}
        }
        let whole = sum(&buckets);
        let found = statistic(&whole).ok_or(UNDEFINED)?;
        let mut large_case = vec![0.0; whole.len()];
        large_case[0] = self.largest_stake;
        let influence = |case: &&[f64]| Some((statistic(&sum(&[&whole, case]))? - found).abs());
        let cases = buckets.iter().copied().chain([&large_case[..]]);
        let allowance = cases.filter_map(|case| influence(&case)).fold(0.0, f64::max) / 2.0;

        let mut rng = self.rng.clone();
        let mut resample = |_| {
            let draw = |_| buckets[rng.u32(..buckets.len() as u32) as usize];
            sum(&Vec::from_iter((0..buckets.len()).map(draw)))
        };
        let resamples = self.resamples.get_or_init(|| (0..RESAMPLES).map(&mut resample).collect());
        let results = Vec::from_iter(resamples.iter().filter_map(|sums| statistic(sums)));
        let tail = RESAMPLES / 40;
        if results.len() + tail < RESAMPLES {
            return Err(UNDEFINED);
        }
        let end = |sign: f64| {
            let exponential = |at: usize| -libm::log((at as f64 + 0.5) / results.len() as f64);
            let moved = |(at, result): (usize, &f64)| allowance * exponential(at) + sign * result;
            let mut moved = Vec::from_iter(results.iter().enumerate().map(moved));
            sign * *moved.select_nth_unstable_by(tail, |a, b| b.total_cmp(a)).1 + 0.0
        };
        Ok(Interval { low: end(-1.0), high: end(1.0) })
    }
}

fn sum(cases: &[&[f64]]) -> Vec<f64> {
    (0..cases[0].len()).map(|figure| cases.iter().map(|case| case[figure]).sum()).collect()
}

/// The weighted share of some rows that have a property.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Rate {
    pub part: f64,
    pub whole: f64,
    /// The sum of the squared weights.
    squares: f64,
}

impl Rate {
    pub(super) fn add(&mut self, weight: f64, has_property: bool) {
        let part = if has_property { weight } else { 0.0 };
        *self += Self { part, whole: weight, squares: weight * weight };
    }

    pub(super) fn value(&self) -> Option<f64> {
        (self.whole > 0.0).then(|| self.part / self.whole)
    }

    /// How many rows of equal weight would tell as much.
    pub(super) fn effective_rows(&self) -> f64 {
        self.whole * self.whole / self.squares
    }

    /// Wilson's interval.
    pub(super) fn interval(&self) -> Option<Interval> {
        let (rate, pseudo) = (self.value()?, Z * Z / self.effective_rows());
        let middle = rate + pseudo / 2.0;
        let margin = (pseudo * (rate * (1.0 - rate) + pseudo / 4.0)).sqrt();
        let end = |end: f64| (end / (1.0 + pseudo)).clamp(0.0, 1.0);
        Some(Interval { low: end(middle - margin).min(rate), high: end(middle + margin).max(rate) })
    }

    /// The interval of this rate divided by an independent one, from their own intervals (MOVER).
    pub(super) fn ratio_interval(&self, other: &Self) -> Option<Interval> {
        let (a, b) = (self.value()?, other.value().filter(|&rate| rate > 0.0)?);
        let (of_a, of_b) = (self.interval()?, other.interval()?);
        let terms = |end_a: f64, end_b: f64| (end_a * (2.0 * a - end_a), end_b * (2.0 * b - end_b));
        let root = |(x, y): (f64, f64)| a * b + (a * a * b * b - x * y).max(0.0).sqrt();
        let (lower, upper) = (terms(of_a.low, of_b.high), terms(of_a.high, of_b.low));
        let low = if a > 0.0 { lower.0 / root(lower) } else { 0.0 };
        Some(Interval { low, high: root(upper) / upper.1 })
    }
}

impl std::ops::AddAssign for Rate {
    fn add_assign(&mut self, more: Self) {
        self.part += more.part;
        self.whole += more.whole;
        self.squares += more.squares;
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Sorted rows are the hard case: assigned in turn, they would make all the buckets the same.
    #[test]
    fn a_mean_gets_the_textbook_interval_at_any_size() {
        for rows in [500, 5000, 100_000] {
            let mut bootstrap = Bootstrap::default();
            for row in 0..rows {
                bootstrap.add(None, [f64::from(row < rows / 4), 1.0], 1.0);
            }
            let Interval { low, high } =
                bootstrap.interval(|sums| Some(sums[0] / sums[1])).unwrap();
            let margin = 1.96 * (0.25 * 0.75 / f64::from(rows)).sqrt();
            for side in [0.25 - low, high - 0.25] {
                assert!((side / margin - 1.0).abs() < 0.2, "{rows}: {side} against {margin}");
            }
        }
    }

    /// How many of 150 intervals hold the true savings. Action 1 is taken on shares `acts` of the
    /// negative and the positive rows, and a mistake costs `fp` or 1 times an amount of mean 1.
    fn covered(positive: f64, acts: [f64; 2], fp: f64, amount: fn(&mut Rng) -> f64) -> usize {
        let savings = |sums: &[f64]| Some(1.0 - sums[0] / sums[1].min(sums[2]).max(1e-9));
        let constant = [positive, (1.0 - positive) * fp];
        let cost = constant[0] * (1.0 - acts[1]) + constant[1] * acts[0];
        let (truth, rng) = (savings(&[cost, constant[0], constant[1]]), &mut Rng::with_seed(1));
        let covers = |_: &usize| {
            let mut bootstrap = Bootstrap::default();
            for _ in 0..300 {
                let (label, size) = (usize::from(rng.f64() < positive), amount(rng));
                let costs = [[0.0, fp * size], [size, 0.0]][label];
                let cost = costs[usize::from(rng.f64() < acts[label])];
                bootstrap.add(None, [cost, costs[0], costs[1]], costs[0] + costs[1]);
            }
            let Interval { low, high } = bootstrap.interval(savings).unwrap();
            (Some(low)..=Some(high)).contains(&truth)
        };
        (0..150).filter(covers).count()
    }

    #[test]
    fn it_covers_with_fifteen_positive_rows() {
        assert!(covered(0.05, [0.01, 0.1], 0.15, |_| 1.0) >= 140);
    }

    #[test]
    fn it_covers_with_heavy_tailed_costs() {
        assert!(
            covered(0.1, [0.1, 0.5], 0.2, |rng| (1.0 - rng.f64()).powf(-2.0 / 3.0) / 3.0) >= 140
        );
    }

    #[test]
    fn copies_in_a_group_do_not_narrow_it() {
        let width = |copies: u64| {
            let mut bootstrap = Bootstrap::default();
            for group in (0..400 * copies).map(|row| row % 400) {
                bootstrap.add(Some(group), [f64::from(group < 100), 1.0], 1.0);
            }
            let Interval { low, high } = bootstrap.interval(|it| Some(it[0] / it[1])).unwrap();
            high - low
        };
        assert!((width(25) / width(1) - 1.0).abs() < 0.15);
    }

    #[test]
    fn there_is_none_for_a_few_rows_or_an_undefined_figure() {
        let of = |rows, group, figure| {
            let mut bootstrap = Bootstrap::default();
            (0..rows).for_each(|_| bootstrap.add(group, [1.0], 1.0));
            bootstrap.interval(|_| figure)
        };
        assert_eq!(of(100, None, Some(1.0)), Ok(Interval { low: 1.0, high: 1.0 }));
        assert!(of(5, None, Some(1.0)).is_err_and(|why| why.contains("20 rows")));
        assert!(of(100, Some(7), Some(1.0)).is_err_and(|why| why.contains("20 groups")));
        assert!(of(100, None, None).is_err());
    }

    #[test]
    fn the_interval_of_a_ratio_of_rates_covers() {
        let rng = &mut Rng::with_seed(2);
        let mut rate = |rows, chance| {
            let mut rate = Rate::default();
            (0..rows).for_each(|_| rate.add(2.0, rng.f64() < chance));
            rate
        };
        let mut covers = || {
            let Interval { low, high } = rate(30, 0.12).ratio_interval(&rate(200, 0.6)).unwrap();
            (low..=high).contains(&0.2)
        };
        assert!((930..=980).contains(&(0..1000).filter(|_| covers()).count()));
    }
}
