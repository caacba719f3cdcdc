// The arithmetic of decisions, in integers where it can be, so that every target agrees.

const INFINITY: u32 = 0x7F80_0000;

/// For each first five bits of a fraction: in the low byte r, which is about 256 over the
/// significand, and above it ln(256 / r) times 2^24.
#[rustfmt::skip]
pub static LN_TABLE: [u32; 32] = [
    0x040816FC, 0x0B3E4AF5, 0x13BDF6ED, 0x1A4E76E7, 0x222F1DE0, 0x29227BDA, 0x2F131BD5, 0x3663B1CF,
    0x3CA61ECA, 0x4310B6C5, 0x485116C1, 0x4F094ABC, 0x548AB8B8, 0x5A2B21B4, 0x5FEBE9B0, 0x65CE8DAC,
    0x6A4FB5A9, 0x707182A5, 0x752409A2, 0x79ED0B9F, 0x7ECD639C, 0x83C5F899, 0x88D7C196, 0x8C477294,
    0x91858791, 0x96DFAB8E, 0x9A81458C, 0x9E30408A, 0xA3D0A987, 0xA7A2D485, 0xAB83D183, 0xAF741581,
];

/// The natural logarithm of a finite number's size, times 2^23.
#[inline(never)]
pub fn ln(number: f32) -> i32 {
    let bits = number.to_bits();
    let entry = *LN_TABLE.get((bits >> 18) as usize % 32).unwrap_or(&0);
    // The significand times r / 256 is 1 + x, with x so small that three terms of the series do.
    let x = (((bits & 0x007F_FFFF | 0x0080_0000) * (entry & 0xFF)) ^ (1 << 31)) as i32;
    let square = (x >> 11) * (x >> 11);
    let series = x - (square >> 10) + (((square >> 16) * (x >> 11)) >> 21) * 85;
    let exponent = ((bits >> 23) & 0xFF) as i32 - 127;
    exponent * 5_814_540 + (((entry >> 8 << 7) as i32 + series + 128) >> 8)
}

/// Turns a result of [`ln`] into steps of a score.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scale {
    /// 2^53 over the significand of the unit, rounded down.
    pub multiplier: i32,
    /// The unit's biased exponent less 74, kept from 0 to 63.
    pub shift: u8,
}

impl Scale {
    /// The scale of scores that give log-odds when multiplied by `unit`.
    pub fn new(unit: f32) -> Self {
        let significand = unit.to_bits() & 0x007F_FFFF | 0x0080_0000;
        // Long division, since a small core would link a kilobyte to divide 64 bits.
        let (mut multiplier, mut rest) = (0, 1_u32 << 23);
        for _ in 0..31 {
            let fits = rest >= significand;
            multiplier = multiplier * 2 + i32::from(fits);
            rest = 2 * if fits { rest - significand } else { rest };
        }
        Self { multiplier, shift: ((unit.to_bits() >> 23) as u8).clamp(74, 137) - 74 }
    }

    /// The highest score whose odds are at most `a / b`.
    #[inline(never)]
    pub fn cut(self, a: f32, b: f32) -> i64 {
        (i64::from(ln(a) - ln(b)) * i64::from(self.multiplier)) >> (self.shift % 64)
    }

    /// Whether `p * b > (1 - p) * a` for finite stakes, where `p` is the score's probability.
    #[inline(always)]
    pub fn prefers(self, score: i64, a: f32, b: f32) -> bool {
        if a.to_bits() as i32 > 0 && b.to_bits() as i32 > 0 {
            self.is_above_cut(a, b, score)
        } else if rank(a) < 0 && rank(b) < 0 {
            self.is_above_cut(b, a, score.wrapping_neg())
        } else {
            rank(b) > rank(a)
        }
    }

    /// A float's bits are within 0.09 of its logarithm to base 2, which settles all but the scores
    /// that lie near the cut.
    #[inline(never)]
    fn is_above_cut(self, a: f32, b: f32, score: i64) -> bool {
        if let (Some(shift), Ok(score)) = ((self.shift % 64).checked_sub(32), i32::try_from(score))
        {
            let high = self.multiplier >> 16;
            let doublings = (a.to_bits().wrapping_sub(b.to_bits()) as i32) >> 16;
            let (rough, slack) = (doublings * ((high * 45_426) >> 16), 16 * high);
            if score > (rough + slack) >> shift {
                return true;
            } else if score <= (rough - slack) >> shift {
                return false;
            }
        }
        score > self.cut(a, b)
    }
}

/// An integer that orders numbers as they order. Both zeros give 0.
#[inline(always)]
pub fn rank(number: f32) -> i32 {
    let bits = number.to_bits() as i32;
    if bits < 0 { i32::MIN.wrapping_sub(bits) } else { bits }
}

/// Whether a value is any NaN.
#[inline(always)]
pub fn is_blank(value: f32) -> bool {
    value.to_bits() << 1 > INFINITY << 1
}

/// Whether a value is neither blank nor infinite.
#[inline(always)]
pub fn is_finite(value: f32) -> bool {
    value.to_bits() << 1 < INFINITY << 1
}

/// Whether a value holds as a condition: it is neither 0 nor blank.
#[inline(always)]
pub fn is_true(value: f32) -> bool {
    (value.to_bits() << 1).wrapping_sub(1) < INFINITY << 1
}

/// A value, or a blank if it is infinite.
#[inline(always)]
pub fn finite_or_blank(value: f32) -> f32 {
    if is_finite(value) { value } else { f32::NAN }
}

/// A truth as a value.
#[inline(always)]
pub fn truth(holds: bool) -> f32 {
    if holds { 1.0 } else { 0.0 }
}

/// `a` where the condition is true, and otherwise `b`.
#[inline(always)]
pub fn choose(condition: f32, a: f32, b: f32) -> f32 {
    if is_true(condition) { a } else { b }
}

/// The whole number from 0 to 65,535 that a value equals, found without float arithmetic.
#[inline(always)]
pub fn level_code(value: f32) -> Option<u16> {
    let bits = value.to_bits();
    // The sign bit is left in, so that a negative value's exponent is out of range too.
    let exponent = (bits >> 23).wrapping_sub(127);
    if exponent >= 16 {
        // Hidden, or the compiler would call a routine that compares floats.
        return (core::hint::black_box(bits) << 1 == 0).then_some(0);
    }
    let digits = bits << 8 | 1 << 31;
    (digits << (exponent + 1) == 0).then(|| (digits >> (31 - exponent)) as u16)
}

/// 1 if `a` is less, 2 if they are equal, 4 if it is greater, and 0 if either is blank.
#[inline]
pub fn order(a: f32, b: f32) -> u8 {
    if is_blank(a) || is_blank(b) { 0 } else { 1 << (rank(a).cmp(&rank(b)) as i8 + 1) }
}

/// The lesser of two values, or a blank if either is.
#[inline]
pub fn min(a: f32, b: f32) -> f32 {
    if is_blank(a) || (!is_blank(b) && rank(a) <= rank(b)) { a } else { b }
}

/// The greater of two values, or a blank if either is.
#[inline(never)]
pub fn max(a: f32, b: f32) -> f32 {
    if is_blank(a) || (!is_blank(b) && rank(a) >= rank(b)) { a } else { b }
}

/// A power. The whole part of the exponent is taken by squaring, and the rest by inverting [`ln`].
#[inline(never)]
pub fn power(base: f32, exponent: f32) -> f32 {
    let size = exponent.abs();
    if is_blank(base) || is_blank(size) || rank(size) >= rank(16_777_216.0) {
        return f32::NAN;
    }
    let mut whole = size as i32;
    let (fraction, mut square) = (size - whole as f32, base);
    let mut result = match rank(base) {
        _ if rank(fraction) == 0 => 1.0,
        ..0 => return f32::NAN,
        0 | 0x7F80_0000 => base.abs(),
        _ => {
            let target = (ln(base) as f32 * fraction) as i32;
            let with_bit = |bits: u32, bit: u32| match bits | 1 << bit {
                higher if higher < INFINITY && ln(f32::from_bits(higher)) <= target => higher,
                _ => bits,
            };
            f32::from_bits((0..31).rev().fold(0, with_bit))
        }
    };
    while whole > 0 {
        result = if whole % 2 == 1 { result * square } else { result };
        (square, whole) = (square * square, whole / 2);
    }
    if rank(exponent) < 0 { 1.0 / result } else { result }
}
