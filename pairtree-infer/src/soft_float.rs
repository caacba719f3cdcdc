//! Adding and multiplying for a core without a floating-point unit. The results are IEEE 754's, to
//! the bit, in about half the time that a Cortex-M0 takes over the compiler's general routines.

const IS_SOFT: bool = cfg!(all(target_arch = "arm", target_abi = "eabi"));

#[inline(always)]
pub(crate) fn add(a: f32, b: f32) -> f32 {
    if IS_SOFT { sum(a, b) } else { a + b }
}

#[inline(always)]
pub(crate) fn multiply(a: f32, b: f32) -> f32 {
    if IS_SOFT { product(a, b) } else { a * b }
}

#[inline(never)]
fn sum(a: f32, b: f32) -> f32 {
    let (x, y) = (a.to_bits(), b.to_bits());
    let (x, y) = if x << 1 < y << 1 { (y, x) } else { (x, y) };
    let exponent = x << 1 >> 24;
    // Between these, the sum is normal or 0 however much cancels.
    if !(32..254).contains(&exponent) {
        return a + b;
    }
    let gap = exponent - (y << 1 >> 24);
    if gap > 25 {
        return f32::from_bits(x);
    }
    // Seven bits follow the significand, the lowest of which says whether any was shifted out.
    let (large, small) = ((x << 8 | 1 << 31) >> 1, (y << 8 | 1 << 31) >> 1);
    let small = small >> gap | u32::from(small >> gap << gap != small);
    let (mut start, mut digits) = ((x >> 23) - 1, large + small);
    if (x ^ y) >> 31 == 1 {
        digits = large - small;
        if digits == 0 {
            return 0.0;
        }
        while digits >> 30 == 0 {
            (start, digits) = (start - 1, digits << 1);
        }
    } else if digits >> 31 == 1 {
        (start, digits) = (start + 1, digits >> 1 | digits & 1);
    }
    f32::from_bits((start << 23) + ((digits + (digits >> 7 & 1) + 0x3F) >> 7))
}

#[inline(never)]
fn product(a: f32, b: f32) -> f32 {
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
fn sums_and_products_are_the_processors() {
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
    for round in 0..2_000_000_u32 {
        let (a, b) = (random(round % 3 == 0), random(round % 5 < 2));
        // Only numbers of about one size round when they are added.
        let near = f32::from_bits(
            (b.to_bits() & 0x807F_FFFF | a.to_bits() & 0x7F80_0000) ^ (round % 32) << 23,
        );
        for (ours, exact) in [
            (product(a, b), a * b),
            (sum(a, b), a + b),
            (sum(a, near), a + near),
            (sum(a, -a), a + -a),
        ] {
            let is_same = ours.to_bits() == exact.to_bits() || (ours.is_nan() && exact.is_nan());
            assert!(is_same, "{a:e} {b:e} {near:e}");
        }
    }
}
