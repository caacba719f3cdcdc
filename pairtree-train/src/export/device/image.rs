//! The bytes that go into flash.

use ihex::Record;
use pairtree_infer::slot;

use crate::core::Blob;
use crate::{Error, Result};

const RECORD_LEN: u32 = 16;

pub(super) fn binary(blob: &Blob, generation: Option<u32>) -> Vec<u8> {
    let Some(generation) = generation else { return blob.bytes().into() };
    let mut image = [&slot::header(generation, blob.device().checksum()), blob.bytes()].concat();
    image.resize(slot::image_len(blob.bytes().len()), slot::ERASED);
    image
}

/// Records are in order of address, as some flashing tools require. A slot stays safe in any order
/// of writing, since its header names the checksum of a blob that must be whole.
pub(super) fn intel_hex(blob: &Blob, address: u32, generation: Option<u32>) -> Result<String> {
    let bytes = binary(blob, generation);
    if u64::from(address) + bytes.len() as u64 > 1 << 32 {
        return Err(Error::usage(format!(
            "{} bytes at --address {address:#x} run past the end of a 32-bit address space",
            bytes.len()
        )));
    }
    let mut records = Vec::new();
    let (mut at, mut rest) = (address, bytes.as_slice());
    while !rest.is_empty() {
        if at == address || at as u16 == 0 {
            records.push(Record::ExtendedLinearAddress((at >> 16) as u16));
        }
        // Ending each record on a multiple of its length keeps it within one 64 KiB segment.
        let (value, after) = rest.split_at(rest.len().min((RECORD_LEN - at % RECORD_LEN) as usize));
        records.push(Record::Data { offset: at as u16, value: value.to_vec() });
        (at, rest) = (at.wrapping_add(value.len() as u32), after);
    }
    records.push(Record::EndOfFile);
    Ok(ihex::create_object_file_representation(&records).expect("short records, and one end"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Parts;
    use crate::core::blob::samples::{GAIN, leaf, schema, sum_of};

    fn blob() -> Blob {
        Blob::encode(&schema(&[0]), &sum_of(vec![leaf(1)], GAIN), Parts::default()).unwrap()
    }

    #[test]
    fn hex_places_every_byte_even_across_a_segment() {
        for address in [0, 0x0800_FFEC, 0x0003_0004] {
            let (mut segment, mut placed) = (0, Vec::new());
            for record in ihex::Reader::new(&intel_hex(&blob(), address, Some(7)).unwrap()) {
                match record.unwrap() {
                    Record::ExtendedLinearAddress(high) => segment = u32::from(high) << 16,
                    Record::Data { offset, value } => placed.extend(
                        (0..).zip(value).map(|(i, byte)| (segment + u32::from(offset + i), byte)),
                    ),
                    other => assert_eq!(other, Record::EndOfFile),
                }
            }
            assert_eq!(placed, Vec::from_iter((address..).zip(binary(&blob(), Some(7)))));
        }
    }

    #[test]
    fn hex_does_not_wrap_round_memory() {
        assert!(intel_hex(&blob(), 0xFFFF_FFF0, None).unwrap_err().to_string().contains("32-bit"));
    }
}
