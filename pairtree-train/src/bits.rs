//! Flags as bits, in portable code.

/// Eight flags, each 0 or 1, as the bits of a byte; the first is the lowest.
#[inline(always)]
pub(crate) fn gather(flags: [u8; 8]) -> u8 {
    (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}
