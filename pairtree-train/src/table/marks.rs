//! Finds the bytes that give delimited text its shape, 64 at a time.

use multiversion::multiversion;
use wide::u8x16;

/// Where a text's delimiters, quotes and line ends are.
pub(super) struct Marks {
    /// The position of each.
    pub all: Vec<u32>,
    /// Which of those are quotes and line ends.
    pub special: Vec<u32>,
}

#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub(super) fn find(text: &[u8], delimiter: u8) -> Marks {
    let (mut all, mut special) = (Vec::with_capacity(text.len() / 3), Vec::new());
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (block, start) in blocks.iter().chain([&last]).zip((0u32..).step_by(64)) {
        let mut specials = bits_of(block, [b'"', b'\n', b'\r']);
        let mut marks = specials | bits_of(block, [delimiter]);
        while specials != 0 {
            let earlier = marks & (specials - 1) & !specials;
            special.push(all.len() as u32 + earlier.count_ones());
            specials &= specials - 1;
        }
        // Eight at a time, too many at the end, spares a branch for each.
        let end = all.len() + marks.count_ones() as usize;
        while marks != 0 {
            all.extend_from_slice(&std::array::from_fn::<_, 8, _>(|_| {
                let position = start + marks.trailing_zeros();
                marks &= marks.wrapping_sub(1);
                position
            }));
        }
        all.truncate(end);
    }
    Marks { all, special }
}

/// A bit for each byte that is one of those `wanted`.
#[inline(always)]
fn bits_of<const N: usize>(block: &[u8; 64], wanted: [u8; N]) -> u64 {
    let mut bits = 0;
    for (at, &bytes) in block.as_chunks::<16>().0.iter().enumerate() {
        let equals = |byte| u8x16::from_array(bytes).simd_eq(u8x16::splat(byte));
        let found = wanted.iter().fold(u8x16::ZERO, |found, &byte| found | equals(byte));
        bits |= u64::from(found.to_bitmask()) << (16 * at);
    }
    bits
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_finds_what_a_look_at_each_byte_does(text in "[aé,;\"\r\n]{0,200}") {
            let marks = super::find(text.as_bytes(), b';');
            let places = |wanted| Vec::from_iter(text.match_indices::<&[char]>(wanted).map(|(at, _)| at as u32));
            let special = Vec::from_iter(marks.special.iter().map(|&at| marks.all[at as usize]));
            prop_assert_eq!(special, places(&['"', '\r', '\n']));
            prop_assert_eq!(marks.all, places(&[';', '"', '\r', '\n']));
        }
    }
}
