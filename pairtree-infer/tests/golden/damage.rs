use pairtree_infer::format::{Frame, Header, Message};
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
            for mut row in rows.iter().map(|row| row.features.clone()) {
                row.resize(model.feature_count(), 0.0);
                let action = model.action(model.score(&row).unwrap()).unwrap_or(0);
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
    bytes[3] = 2;
    let error = bytes.load().unwrap_err();
    assert_eq!(error, Error::Version { found: 2, supported: 1 });
    assert!(error.to_string().contains("format version 2"));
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

/// A golden blob, changed and then framed as a writer would.
fn rewritten(name: &str, change: impl Fn(&mut Header, &mut [u8])) -> Bytes {
    let bytes = blob(name);
    let Message { mut header, body, .. } = postcard::from_bytes(&bytes[Frame::LEN..]).unwrap();
    let mut body = body.to_vec();
    change(&mut header, &mut body);
    let framed = |padding| {
        let message = Message { header, padding: &[0; 3][..padding], body: &body };
        [&bytes[..Frame::LEN], postcard::to_slice(&message, &mut [0; 1024]).unwrap()].concat()
    };
    let aligned = (0..4).map(framed).find(|blob| (blob.len() - body.len()).is_multiple_of(4));
    Bytes::new(&aligned.unwrap()).sealed()
}

#[test]
fn contents_that_break_a_rule_are_refused() {
    type Change = fn(&mut Header, &mut [u8]);
    let cases: [(&str, &str, Change); 11] = [
        ("2^32 - 1 splits", "stump", |header, _| header.splits = u32::MAX),
        ("2^32 - 1 tests", "sum", |header, _| header.tests = u32::MAX),
        ("a feature past the last", "stump", |header, _| header.features = 1),
        ("an action past the last", "classes", |header, _| header.actions = 2),
        ("a sum that overflows", "sum", |header, _| header.bias = i32::MAX - 10),
        ("a split that is its own child", "stump", |_, body| body[5..8].fill(0)),
        ("a leaf past the last", "stump", |_, body| body[7] = 0xFF),
        ("a NaN threshold", "stump", |_, body| body[..4].fill(0xFF)),
        ("a level set past the pool", "levels", |_, body| body[..4].fill(0xA0)),
        ("a test past the table", "sum", |_, body| body[0] = 0xFF),
        ("a subtree of the wrong size", "sum", |_, body| body[1] ^= 0x10),
    ];
    for (what, name, change) in cases {
        assert!(rewritten(name, |_, _| {}).load().is_ok());
        assert_eq!(rewritten(name, change).load().err(), Some(Error::Malformed), "{what}");
    }
}
