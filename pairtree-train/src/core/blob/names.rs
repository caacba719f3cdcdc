//! The table by which a device turns a level's text into its value.

use foldhash::HashMap;
use pairtree_infer::format::{LevelNames, Spelling, fold_ascii};
use unicode_normalization::UnicodeNormalization;

use super::extras::items;
use crate::core::levels::{Levels, is_date_key, value_key};
use crate::core::text::{BLANKS, fold};
use crate::core::{Kind, Schema};

const BLANK: u32 = 0;
const UNSEEN: u32 = 1;
const FIRST_LEVEL: u32 = 2;

/// The stored names of each nominal value of a row.
pub(super) fn write(schema: &Schema) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (place, feature) in (0..).zip(schema.row()) {
        let Kind::Nominal(levels) = &feature.kind else { continue };
        let words = schema.policy.blank_words.iter().filter(|(at, _)| *at == place);
        let spellings = spellings(levels, words.map(|(_, word)| word.as_str()));
        let spellings =
            &items(spellings.iter().map(|(text, value)| Spelling { value: *value, text }));
        let has_dates =
            levels.iter().any(|it| value_key(&fold(it)).is_some_and(|it| is_date_key(&it)));
        bytes.extend(items([LevelNames { place, has_dates, spellings }]));
    }
    bytes
}

/// Each text that a device must know, with its value.
fn spellings<'a>(
    levels: &'a [String],
    blanks: impl Iterator<Item = &'a str>,
) -> Vec<(Vec<u8>, u32)> {
    let blanks = Vec::from_iter(blanks.chain(BLANKS));
    let folded = foldhash::HashSet::from_iter(blanks.iter().map(|word| fold(word)));
    // A level of the `--schema` model may have become a blank since.
    let is_blank = |level: &str| folded.contains(&*fold(level));
    let coded = (FIRST_LEVEL..)
        .zip(levels)
        .map(|(value, it)| (if is_blank(it) { BLANK } else { value }, &**it));
    let names = blanks.iter().map(|&word| (BLANK, word)).chain(coded);
    let (mut known, mut spellings) = (HashMap::default(), Vec::new());
    for (value, name) in names.chain([(BLANK, "na")]) {
        for form in forms(name) {
            known.entry(Vec::from_iter(fold_ascii(form.as_bytes()))).or_insert_with_key(|text| {
                spellings.push((text.clone(), value));
                value
            });
        }
    }
    // A number is listed by value only where its shortest spelling does not already say the same.
    let matcher = Levels::new(levels);
    let texts = spellings.iter().filter_map(|(text, _)| value_key(str::from_utf8(text).ok()?));
    let keys = std::collections::BTreeSet::from_iter(texts.chain(["0".into(), "1".into()]));
    for key in keys.into_iter().filter(|key| !is_date_key(key)) {
        let value = matcher.by_value(&key).map_or(UNSEEN, |code| FIRST_LEVEL + code as u32);
        if value != known.get(key.as_bytes()).copied().unwrap_or(UNSEEN) {
            spellings.push(([&[0], key.as_bytes()].concat(), value));
        }
    }
    spellings
}

/// A device folds only ASCII, so other text is stored in each usual case and normal form.
fn forms(name: &str) -> Vec<String> {
    if name.is_ascii() {
        return vec![name.into()];
    }
    let folded = fold(name);
    let capital = |word: &str| {
        let mut letters = word.chars();
        String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters))
    };
    let title = String::from_iter(folded.split_inclusive([' ', '-']).map(capital));
    let cases = [folded.to_string(), folded.to_uppercase(), capital(&folded), title];
    let forms = cases.into_iter().flat_map(|case| [case.nfd().collect(), case]);
    // `ß` in capitals is `SS`, which the host takes for another level.
    forms.filter(|form| fold(form) == folded).chain([name.into()]).collect()
}

#[test]
fn a_device_matches_text_as_the_host_does_or_says_that_it_cannot() {
    use crate::core::blob::samples::{GAIN, leaf, schema, sum_of};
    use crate::core::{Blob, Parts};

    let pieces = "0|0|1|2|.|.0|,00|-|a|B| |\t|\u{1}|true|FALSE|yes|no|NA|?|é|É|e\u{301}|ß|ｂ|\u{a0}|2024-01-31";
    let (rng, pieces) = (&mut fastrand::Rng::with_seed(0), Vec::from_iter(pieces.split('|')));
    let mut text =
        || String::from_iter((0..rng.usize(1..4)).map(|_| *rng.choice(&pieces).unwrap()));
    let mut matched = 0;
    for _ in 0..300 {
        let mut levels = Vec::from_iter((0..40).map(|_| text()).chain(["no".into(), "yes".into()]));
        let (mut seen, word) = (foldhash::HashSet::default(), text());
        levels.retain(|level| seen.insert(fold(level).into_owned()));
        let mut schema = schema(&[1]);
        schema.features[0].kind = Kind::Nominal(levels.clone());
        schema.policy.blank_words = vec![(0, word.clone())];
        let parts = Parts { level_names: true, ..Parts::default() };
        let (blob, host) = (
            Blob::encode(&schema, &sum_of(vec![leaf(0)], GAIN), parts).unwrap(),
            Levels::new(&levels),
        );
        for cell in (0..100).map(|_| text()).chain(levels.clone()) {
            let folded = fold(&cell);
            let expected = host.value(&folded, folded == fold(&word) || BLANKS.contains(&&*folded));
            match blob.device().level(0, &cell) {
                Ok(value) => assert_eq!(value.to_bits(), expected.to_bits(), "{cell:?} {levels:?}"),
                Err(_) => assert!(!levels.contains(&cell), "{cell:?}"),
            }
            matched += usize::from(expected >= 0.0 && blob.device().level(0, &cell).is_ok());
        }
    }
    assert!(matched > 15_000, "{matched}");
}
