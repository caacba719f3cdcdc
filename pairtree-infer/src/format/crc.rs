//! The checksum of blobs and slots.

const POLYNOMIAL: u32 = 0xEDB8_8320;

/// The remainder of each four bits. The `crc` crate offers a table of 1 KiB, or none, which on a
/// Cortex-M0 is four times slower than these 64 bytes.
static REMAINDERS: [u32; 16] = {
    let mut table = [0; 16];
    let (mut nibble, mut rest): (u32, &mut [u32]) = (0, &mut table);
    while let [entry, later @ ..] = rest {
        *entry = shifted(shifted(shifted(shifted(nibble))));
        (nibble, rest) = (nibble + 1, later);
    }
    table
};

const fn shifted(crc: u32) -> u32 {
    (crc >> 1) ^ (POLYNOMIAL * (crc & 1))
}

/// The CRC-32 of zlib and Ethernet.
#[inline(never)]
pub fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32| (crc >> 4) ^ REMAINDERS.get(crc as usize % 16).unwrap_or(&0);
    !bytes.iter().fold(u32::MAX, |crc, &byte| step(step(crc ^ u32::from(byte))))
}

#[test]
fn the_checksum_is_the_crc_crates() {
    let bytes: [u8; 300] = core::array::from_fn(|at| (at * at / 3) as u8);
    let reference = ::crc::Crc::<u32>::new(&::crc::CRC_32_ISO_HDLC);
    assert!((0..=300).all(|len| crc32(&bytes[..len]) == reference.checksum(&bytes[..len])));
}
