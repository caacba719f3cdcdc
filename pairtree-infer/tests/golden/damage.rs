use pairtree_infer::format::Frame;
use pairtree_infer::{Error, ModelRef};

use crate::fixtures::{Bytes, blob, names, vectors};

#[test]
fn a_blob_cut_at_any_length_is_refused() {
    for bytes in names().iter().map(|name| blob(name)) {
        for found in 0..bytes.len() {
            let expected = match found {
                ..4 => Error::NotAModel,
                4..Frame::LEN => Error::Truncated { needed: Frame::LEN, found },
                _ => Error::Truncated { needed: bytes.len(), found },
            };
            assert_eq!(ModelRef::load_any_schema(&bytes[..found]).unwrap_err(), expected);
        }
    }
}

fn with_each_bit_flipped(bytes: &Bytes) -> impl Iterator<Item = Bytes> {
    (0..8 * bytes.len()).map(|bit| {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        flipped
    })
}

#[test]
fn any_flipped_bit_is_refused() {
    for name in names() {
        assert!(with_each_bit_flipped(&blob(&name)).all(|bytes| bytes.load().is_err()), "{name}");
    }
}

#[test]
fn whatever_loads_behind_a_mended_checksum_decides() {
    let (mut loaded, mut refused) = (0, 0);
    for name in names() {
        let rows = vectors(&name);
        for bytes in with_each_bit_flipped(&blob(&name)).map(Bytes::sealed) {
            let Ok(model) = bytes.load() else {
                refused += 1;
                continue;
            };
            loaded += 1;
            for mut row in rows.iter().step_by(1 + rows.len() / 30).map(|row| row.features.clone())
            {
                row.resize(model.feature_count(), 0.0);
                model.score(&row).unwrap();
                let action = model.decide(&row).unwrap_or_else(|error| {
                    assert!(matches!(error, Error::NeedsStakes | Error::BadStakes), "{error}");
                    0
                });
                assert!(usize::from(action) < model.action_count());
            }
        }
    }
    assert!(loaded > 1000 && refused > 1000, "{loaded} loaded, {refused} refused");
}

#[test]
fn erased_flash_is_no_model_but_may_follow_one() {
    assert_eq!(Bytes::new(&[0xFF; 64]).load().unwrap_err(), Error::NotAModel);
    let followed = Bytes::new(&[&blob("sum"), &[0xFF; 101][..]].concat());
    assert_eq!(followed.load().unwrap().bytes(), &*blob("sum"));
}

#[test]
fn a_later_version_is_refused_by_name() {
    let mut bytes = blob("stump");
    bytes[3] = 3;
    let error = bytes.load().unwrap_err();
    assert_eq!(error, Error::Version { found: 3, supported: 2 });
    assert!(error.to_string().contains("format version 3"));
}

#[test]
fn misaligned_bytes_are_refused() {
    let shifted = Bytes::new(&[&[0], &*blob("stump")].concat());
    assert_eq!(ModelRef::load_any_schema(&shifted[1..]).unwrap_err(), Error::Misaligned);
}

#[test]
fn another_schema_is_refused() {
    let (bytes, expected) = (blob("stump"), blob("numbers").fingerprint());
    let error = ModelRef::load(&bytes, expected).unwrap_err();
    assert_eq!(error, Error::Schema { found: bytes.fingerprint(), expected });
}
