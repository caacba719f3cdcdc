//! Bootstrap intervals in constant memory.
//!
//! Rows are dealt at random into a fixed number of piles, and the piles are resampled. The piles
//! are independent and alike, as the rows are, so the interval is the one that resampling the rows
//! would give.

const PILES: usize = 4096;
const RESAMPLES: usize = 1000;
/// With fewer piles than this, resampling says too little to print.
const FEWEST_PILES: usize = 20;

/// A range that holds the true figure about 19 times in 20.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Interval {
    /// The 2.5th percentile.
    pub low: f64,
    /// The 97.5th percentile.
    pub high: f64,
}

/// Sums of `N` figures a row.
#[derive(Debug, Clone)]
pub(super) struct Bootstrap<const N: usize> {
    piles: Vec<Option<[f64; N]>>,
    rng: fastrand::Rng,
}

impl<const N: usize> Default for Bootstrap<N> {
    fn default() -> Self {
        Self { piles: vec![None; PILES], rng: fastrand::Rng::with_seed(0) }
    }
}

impl<const N: usize> Bootstrap<N> {
    pub(super) fn add(&mut self, figures: [f64; N]) {
        let pile = &mut self.piles[self.rng.u32(..PILES as u32) as usize];
        add_to(pile.get_or_insert([0.0; N]), &figures);
    }

    /// The interval of a statistic of the sums, unless it is often undefined.
    pub(super) fn interval(self, statistic: impl Fn([f64; N]) -> Option<f64>) -> Option<Interval> {
        let Self { piles, mut rng } = self;
        let piles: Vec<[f64; N]> = piles.into_iter().flatten().collect();
        if piles.len() < FEWEST_PILES {
            return None;
        }
        let resample = |_| {
            let mut sums = [0.0; N];
            for _ in 0..piles.len() {
                add_to(&mut sums, &piles[rng.u32(..piles.len() as u32) as usize]);
            }
            statistic(sums)
        };
        let mut results: Vec<f64> = (0..RESAMPLES).filter_map(resample).collect();
        let tail = RESAMPLES / 40;
        results.sort_unstable_by(f64::total_cmp);
        (results.len() + tail >= RESAMPLES)
            .then(|| Interval { low: results[tail], high: results[results.len() - 1 - tail] })
    }
}

fn add_to<const N: usize>(sums: &mut [f64; N], figures: &[f64; N]) {
    for (sum, figure) in sums.iter_mut().zip(figures) {
        *sum += figure;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sorted rows are the hard case: dealt in turn, they would make all the piles the same.
    #[test]
    fn a_mean_gets_the_textbook_interval_at_any_size() {
        for rows in [200, 5000, 100_000] {
            let mut bootstrap = Bootstrap::default();
            for row in 0..rows {
                bootstrap.add([f64::from(row < rows / 4), 1.0]);
            }
            let Interval { low, high } = bootstrap.interval(|[sum, n]| Some(sum / n)).unwrap();
            let margin = 1.96 * (0.25 * 0.75 / f64::from(rows)).sqrt();
            for side in [0.25 - low, high - 0.25] {
                assert!((side / margin - 1.0).abs() < 0.2, "{rows}: {side} against {margin}");
            }
        }
    }

    #[test]
    fn there_is_none_for_a_few_rows_or_an_undefined_figure() {
        let of = |rows, figure| {
            let mut bootstrap = Bootstrap::default();
            (0..rows).for_each(|_| bootstrap.add([1.0]));
            bootstrap.interval(|_| figure)
        };
        assert_eq!(of(100, Some(1.0)), Some(Interval { low: 1.0, high: 1.0 }));
        assert_eq!(of(5, Some(1.0)), None);
        assert_eq!(of(100, None), None);
    }
}
