//! The axes of the report's charts.

/// An axis with ticks at round numbers.
pub(super) struct ChartAxis {
    low: f64,
    high: f64,
    step: f64,
}

impl ChartAxis {
    pub fn exact(high: f64) -> Self {
        Self { high, ..Self::rounded(0.0, high) }
    }

    pub fn rounded(low: f64, high: f64) -> Self {
        let high = if high > low { high } else { low + 1.0 };
        let least = (high - low) / 6.0;
        let power = libm::pow(10.0, libm::log10(least).floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|n| n * power >= least).unwrap_or(10.0);
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, step }
    }

    pub fn fraction(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> impl Iterator<Item = f64> {
        let [first, last] =
            [self.low, self.high].map(|end| (end / self.step + 1e-9).floor() as i32);
        (first..=last).map(|count| f64::from(count) * self.step)
    }
}

/// A round number, briefly: `250`, `20k`, `1.5M`.
pub(super) fn tick(value: f64) -> String {
    let (unit, suffix) = match value.abs() {
        1e3..1e6 => (1e3, "k"),
        1e6..1e9 => (1e6, "M"),
        1e9..1e12 => (1e9, "bn"),
        1e12.. => return format!("{:e}", value as f32),
        _ => (1.0, ""),
    };
    crate::model::rules::decimal((value / unit) as f32) + suffix
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_range() {
        let ticks = |scale: ChartAxis| scale.ticks().map(tick).collect::<Vec<_>>().join(" ");
        assert_eq!(ticks(ChartAxis::rounded(-400.0, 2100.0)), "-500 0 500 1k 1.5k 2k 2.5k");
        assert_eq!(ticks(ChartAxis::rounded(0.0, 0.0)), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(ticks(ChartAxis::rounded(-3e-9, 0.0)).split(' ').next_back(), Some("0"));
        assert_eq!(ticks(ChartAxis::exact(37_931.0)), "0 10k 20k 30k");
    }
}
