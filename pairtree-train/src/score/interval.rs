//! Bootstrap intervals in constant memory.
//!
//! Each row goes at random into one of a fixed number of buckets, and the buckets are resampled.
//! They are independent and identically distributed, so the interval is that of resampling rows.

const BUCKETS: usize = 4096;
const RESAMPLES: usize = 1000;
/// With fewer buckets than this, resampling says too little to print.
const FEWEST_BUCKETS: usize = 20;

/// A range that holds the true figure about 19 times in 20.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Interval {
    /// The 2.5th percentile.
    pub low: f64,
    /// The 97.5th percentile.
    pub high: f64,
}

/// Sums of the same few figures for each row.
#[derive(Debug, Clone)]
pub(super) struct Bootstrap {
    buckets: Vec<Vec<f64>>,
    rng: fastrand::Rng,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { buckets: vec![Vec::new(); BUCKETS], rng: fastrand::Rng::with_seed(0) }
    }
}

impl Bootstrap {
    pub(super) fn add(&mut self, figures: impl IntoIterator<Item = f64>) {
        match &mut self.buckets[self.rng.u32(..BUCKETS as u32) as usize] {
            bucket if bucket.is_empty() => bucket.extend(figures),
            bucket => bucket.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure),
        }
    }

    /// The interval of a statistic of the sums, unless it is often undefined.
    pub(super) fn interval(self, statistic: impl Fn(&[f64]) -> Option<f64>) -> Option<Interval> {
        let Self { mut buckets, mut rng } = self;
        buckets.retain(|bucket| !bucket.is_empty());
        if buckets.len() < FEWEST_BUCKETS {
            return None;
        }
        let resample = |_| {
            let drawn = Vec::from_iter(
                buckets.iter().map(|_| &buckets[rng.u32(..buckets.len() as u32) as usize][..]),
            );
            let sum = |figure: usize| drawn.iter().map(|bucket| bucket[figure]).sum();
            statistic(&Vec::from_iter((0..buckets[0].len()).map(sum)))
        };
        let mut results: Vec<f64> = (0..RESAMPLES).filter_map(resample).collect();
        let tail = RESAMPLES / 40;
        results.sort_unstable_by(f64::total_cmp);
        (results.len() + tail >= RESAMPLES)
            .then(|| Interval { low: results[tail], high: results[results.len() - 1 - tail] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sorted rows are the hard case: assigned in turn, they would make all the buckets the same.
    #[test]
    fn a_mean_gets_the_textbook_interval_at_any_size() {
        for rows in [200, 5000, 100_000] {
            let mut bootstrap = Bootstrap::default();
            for row in 0..rows {
                bootstrap.add([f64::from(row < rows / 4), 1.0]);
            }
            let Interval { low, high } =
                bootstrap.interval(|sums| Some(sums[0] / sums[1])).unwrap();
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
