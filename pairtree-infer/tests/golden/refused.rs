//! One blob for each rule of `docs/format.md`, whole but for that rule. `fixtures/golden/refused`
//! keeps them for other readers; run with `UPDATE_GOLDEN=1` to write it.

use pairtree_infer::Error;
use pairtree_infer::format::{Extra, Extras, Frame, Header, Layout, Message, Output, Runs};

use crate::fixtures::{Bytes, blob, folder};

/// A blob's fields, to be changed.
struct Parts<'a> {
    version: u8,
    header: Header,
    padding: u8,
    body: Vec<u8>,
    extras: Vec<Extra<'a>>,
    after: Vec<u8>,
}

impl<'a> Parts<'a> {
    /// Replaces the part of the same kind.
    fn set(&mut self, extra: Extra<'a>) {
        let is_alike =
            |it: &&mut Extra| std::mem::discriminant(*it) == std::mem::discriminant(&extra);
        *self.extras.iter_mut().find(is_alike).unwrap() = extra;
    }

    fn runs(&mut self) -> &mut Runs<'a> {
        let Extra::Runs(runs) = &mut self.extras[0] else { panic!("not packed") };
        runs
    }

    /// The bytes of the body from an operand of the table of tests.
    fn operand(&mut self, index: usize) -> &mut [u8] {
        &mut self.body[self.header.sections().records + 4 * index..]
    }

    fn pool(&mut self) -> &mut [u8] {
        let sections = self.header.sections();
        &mut self.body[sections.total() - sections.selectors - sections.pool..]
    }
}

fn rewritten(name: &str, change: fn(&mut Parts<'_>)) -> Bytes {
    let bytes = blob(name);
    let (Message { header, body, .. }, rest) =
        postcard::take_from_bytes(&bytes[Frame::LEN..]).unwrap();
    let extras = postcard::from_bytes::<Extras>(rest).unwrap_or_default().to_vec();
    let mut parts =
        Parts { version: bytes[3], header, padding: 0, body: body.into(), extras, after: vec![] };
    change(&mut parts);
    let Parts { version, header, padding, body, extras, after } = parts;
    let framed = |len| {
        let message = Message { header, padding: &[padding; 3][..len], body: &body };
        [&bytes[..Frame::LEN], postcard::to_slice(&message, &mut [0; 1024]).unwrap()].concat()
    };
    let mut blob = (0..4).map(framed).find(|it| (it.len() - body.len()).is_multiple_of(4)).unwrap();
    if !extras.is_empty() {
        blob.extend(&*postcard::to_slice(&extras[..], &mut [0; 1024]).unwrap());
    }
    blob[3] = version;
    Bytes::new(&[blob, after].concat()).sealed()
}

type Case = (&'static str, &'static str, fn(&mut Parts<'_>));

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("too-many-splits", "stump", |it| it.header.splits = u32::MAX),
    ("too-many-tests", "sum", |it| it.header.tests = u32::MAX),
    ("feature-past-the-last", "stump", |it| it.header.features = 1),
    ("too-wide-for-narrow", "stump", |it| it.header.features = 129),
    ("action-past-the-last", "classes", |it| it.header.actions = 2),
    ("sign-of-three-actions", "stump", |it| it.header.actions = 3),
    ("unit-of-zero", "per-row", |it| it.header.output = Output::LogOdds(0.0)),
    ("three-actions-without-costs", "per-row", |it| it.header.actions = 3),
    ("sum-overflows", "sum", |it| it.header.bias = i32::MAX - 10),
    ("padding-not-zero", "stump", |it| it.padding = 1),
    ("body-too-long", "stump", |it| it.body.extend([0; 4])),
    ("bit-9-set", "stump", |it| it.body[5] |= 2),
    ("own-child", "stump", |it| it.body[5..8].fill(0)),
    ("leaf-past-the-last", "stump", |it| it.body[7] = 0xFF),
    ("leaf-code-against-score", "stump", |it| it.body[9] = 0),
    ("threshold-nan", "stump", |it| it.body[..4].fill(0xFF)),
    ("threshold-minus-zero", "stump", |it| it.body[..4].copy_from_slice(&[0, 0, 0, 0x80])),
    ("set-past-the-pool", "levels", |it| it.body[..4].fill(0xA0)),
    ("list-unsorted", "levels", |it| it.pool()[2..4].fill(0xFF)),
    ("test-past-the-table", "sum", |it| it.body[0] = 0xFF),
    ("subtree-of-wrong-size", "sum", |it| it.body[1] ^= 0x10),
    ("parts-in-version-1", "policy", |it| it.version = 1),
    ("packed-in-version-1", "packed", |it| it.version = 1),
    ("bytes-after-the-parts", "policy", |it| it.after.push(0)),
    ("empty-list-of-parts", "stump", |it| (it.version, it.after) = (2, vec![0])),
    ("parts-out-of-order", "policy", |it| it.extras.swap(0, 1)),
    ("part-twice", "policy", |it| it.extras.insert(0, it.extras[0])),
    ("packed-without-runs", "packed", |it| it.extras.clear()),
    ("runs-without-packed", "packed", |it| (it.header.layout, it.header.tests) = (Layout::Dense, 0)),
    ("packed-bit-22-set", "packed", |it| it.body[2] |= 0x40),
    ("packed-test-past-the-last", "packed", |it| it.body[3] = 0xFF),
    ("packed-child-out-of-turn", "packed", |it| it.body[0] ^= 1),
    ("packed-split-unreached", "packed", |it| it.runs().trees += 1),
    ("packed-bias-too-large", "packed", |it| it.header.bias = (1 << 30) + 1),
    ("runs-miss-a-test", "packed", |it| it.runs().runs = &it.runs().runs[2..]),
    ("blank-bits-too-few", "packed", |it| it.runs().blank_left = &[]),
    ("run-unsorted", "packed", |it| it.operand(0)[..8].rotate_left(4)),
    ("table-of-wrong-length", "packed", |it| it.pool()[0] -= 1),
    ("votes-miss-a-tree", "votes", |it| it.set(Extra::Votes(&[1, 0, 0, 0, 0, 0]))),
    ("votes-miss-an-action", "votes", |it| it.header.actions = 4),
    ("offset-of-an-action", "votes", |it| it.extras.push(Extra::Offset(1))),
    ("blank-code-infinite", "policy", |it| it.set(Extra::BlankCodes(&[0, 0, 0x80, 0x7F, 0]))),
    ("formula-past-the-row", "policy", |it| it.set(Extra::Rules(&[1, 3, 0, 1, 4]))),
    ("formula-empties-the-stack", "policy", |it| it.set(Extra::Rules(&[1, 3, 5, 1, 0]))),
    ("formula-unknown-operator", "policy", |it| it.set(Extra::Rules(&[1, 3, 20, 1, 0]))),
    ("rule-for-no-action", "policy", |it| it.set(Extra::Rules(&[2, 3, 0, 1, 0]))),
    ("derived-input", "policy", |it| it.set(Extra::Derived(&[3, 3, 0, 1, 0]))),
    ("one-stake", "policy", |it| it.set(Extra::Costs(&[1, 3, 0, 1, 0]))),
    ("costs-of-a-fixed-model", "policy", |it| it.header.output = Output::Sign),
    ("costs-miss-an-action", "policy", |it| it.header.actions = 3),
    ("names-past-the-row", "names", |it| it.set(Extra::LevelNames(&[2, 0, 0]))),
];

#[test]
fn a_blob_that_breaks_any_rule_is_refused() {
    for &(what, name, change) in CASES {
        assert_eq!(*rewritten(name, |_| {}), *blob(name));
        let (broken, path) =
            (rewritten(name, change), folder().join(format!("refused/{what}.bin")));
        assert_eq!(broken.load().err(), Some(Error::Malformed), "{what}");
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            std::fs::write(&path, &*broken).unwrap();
        }
        assert_eq!(std::fs::read(path).unwrap(), *broken, "{what}");
    }
}

#[test]
fn the_same_changes_within_the_rules_load() {
    assert!(rewritten("policy", |it| it.set(Extra::Rules(&[1, 3, 0, 1, 3]))).load().is_ok());
    assert!(rewritten("policy", |it| it.set(Extra::Derived(&[2, 3, 0, 1, 0]))).load().is_ok());
    assert!(rewritten("names", |it| it.set(Extra::LevelNames(&[1, 0, 0]))).load().is_ok());
    assert!(rewritten("packed", |it| it.header.bias = 1 << 30).load().is_ok());
    assert!(rewritten("stump", |it| it.version = 2).load().is_ok());
}
