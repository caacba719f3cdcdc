//! Multiplication for a core with neither a floating-point unit nor a long multiply.

/// `a * b`, to the bit. On a Cortex-M0 the compiler's routine takes three times as long.
#[inline(always)]
pub(crate) fn multiply(a: f32, b: f32) -> f32 {
    if cfg!(all(target_arch = "arm", target_abi = "eabi")) { in_integers(a, b) } else { a * b }
}

#[inline(never)]
fn in_integers(a: f32, b: f32) -> f32 {
    let (x, y) = (a.to_bits(), b.to_bits());
    // Within 2^-63 and 2^63, both numbers and their product are normal.
    let (x_exponent, y_exponent) =
        ((x << 1 >> 24).wrapping_sub(64), (y << 1 >> 24).wrapping_sub(64));
    if x_exponent > 126 || y_exponent > 126 {
        return a * b;
    }
    let start = (x ^ y) >> 31 << 31 | (x_exponent + y_exponent) << 23;
    let (x, y) = ((x << 8 | 1 << 31) >> 8, (y << 8 | 1 << 31) >> 8);
    // The top 32 bits of the 48, and in the lowest of them whether any bit below is set.
    let middle = (x >> 8) * (y & 0xFF) + (((x & 0xFF) * y) >> 8);
    let top = (x >> 8) * (y >> 8) + (middle >> 8);
    let (start, top) = if top >> 31 == 1 { (start + (1 << 23), top) } else { (start, top << 1) };
    let top = top | u32::from(x.wrapping_mul(y) << 16 != 0);
    let half_to_even = ((top & 0xFF) + (top >> 8 & 1) + 0x7F) >> 8;
    f32::from_bits(start + (top >> 8) + half_to_even)
}

#[test]
fn the_product_is_the_processors() {
    let mut state = 1_u64;
    let mut random = |short: bool| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        // Short significands make ties, and long runs of ones carry.
        let (bits, low) = ((state >> 32) as u32, (1 << ((state >> 20) % 24)) - 1);
        f32::from_bits(if !short {
            bits
        } else if state >> 30 & 1 == 1 {
            bits & !low
        } else {
            bits | low
        })
    };
    for round in 0..2_000_000 {
        let (a, b) = (random(round % 2 == 0), random(round % 4 < 2));
        let (ours, exact) = (in_integers(a, b), a * b);
        assert!(
            ours.to_bits() == exact.to_bits() || (ours.is_nan() && exact.is_nan()),
            "{a:e} {b:e}"
        );
    }
}
