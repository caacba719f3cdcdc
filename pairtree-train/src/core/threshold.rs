//! Thresholds that print exactly and briefly.

/// The shortest decimal that is at least `low` and below `high`; of two, the more central.
pub fn between(low: f32, high: f32) -> f32 {
    if high == f32::INFINITY {
        return high;
    }
    let middle = f64::midpoint(low.into(), high.into());
    let leading = libm::log10(low.abs().max(high.abs()).into()).floor() as i32;
    // Nine digits tell any two f32 values apart.
    let mut candidates = (leading - 9..=leading).rev().flat_map(|exponent| {
        let power = libm::exp10(exponent.abs().into());
        let (up, down) = if exponent < 0 { (1.0, power) } else { (power, 1.0) };
        let digits = middle * down / up;
        let other = digits.floor() + digits.ceil() - digits.round();
        [digits.round(), other].map(|digits| (digits * up / down) as f32)
    });
    candidates.find(|&candidate| low <= candidate && candidate < high).unwrap_or(low) + 0.0
}

#[cfg(test)]
mod tests {
    use super::between;

    #[test]
    fn thresholds_are_short() {
        assert_eq!(between(0.1, 0.3), 0.2);
        assert_eq!(between(3.0, 4.0), 3.0);
        assert_eq!(between(30_000.0, 50_000.0), 40_000.0);
        assert_eq!(between(0.8291, 0.8374), 0.83);
        assert_eq!(between(-0.26, -0.2), -0.23);
        assert_eq!(between(3.0e38, 3.2e38), 3.0e38);
        assert_eq!(between(-0.0, 1e-45).to_bits(), 0);
    }

    #[test]
    fn no_float_between_the_neighbours_prints_shorter() {
        let digits = |value: f32| format!("{:e}", value.abs()).find('e');
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let low = (random.f32() - 0.5) * 10f32.powi(random.i32(-35..35));
            let inside: Vec<f32> = std::iter::successors(Some(low), |v| Some(v.next_up()))
                .take(random.usize(1..300))
                .collect();
            let threshold = between(low, inside[inside.len() - 1].next_up());
            assert!(inside.contains(&threshold));
            assert_eq!(Some(digits(threshold)), inside.iter().map(|&v| digits(v)).min());
        }
    }
}
