//! The distinct texts of a column, and the codes that they get.

use std::sync::OnceLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::Field;
use crate::core::text::{fold, is_digits, trim, truth_number};
use crate::core::{UNSEEN_LEVEL, date, limits};
use crate::table::Coded;

/// Room for every level in two spellings.
const MOST_TEXTS: usize = 2 * limits::LEVELS;

/// A whole column of text, gathered a block at a time.
#[derive(Debug, Default)]
pub(super) struct Dictionary {
    pub coded: Coded,
    index: HashMap<String, u32>,
}

/// Texts that fold alike.
#[derive(Debug)]
pub(super) struct Value {
    /// The first spelling, trimmed and in NFC.
    pub text: String,
    pub folded: String,
    /// How many rows hold it.
    pub count: usize,
}

/// Gives a nominal feature's cells their codes.
#[derive(Debug)]
pub(crate) struct Levels {
    by_folded: HashMap<String, usize>,
    /// By [`value_key`], made when a cell first needs it. A key that two levels share has no code.
    by_value: OnceLock<HashMap<String, Option<usize>>>,
}

impl Dictionary {
    /// Whether it has too many texts to be a feature or a label, and so has stopped growing.
    pub fn is_full(&self) -> bool {
        self.coded.texts.len() > MOST_TEXTS
    }

    pub fn append(&mut self, block: &Coded) {
        if self.is_full() {
            return;
        }
        let codes = block.map(|text| {
            self.index.get(text).copied().unwrap_or_else(|| {
                let code = self.coded.texts.len() as u32;
                self.index.insert(text.into(), code);
                self.coded.texts.push(text.into());
                code
            })
        });
        self.coded.codes.extend(codes);
    }

    /// The values, by first appearance, of the rows that are not `skipped`.
    pub fn values(&self, skipped: Option<&[bool]>) -> Vec<Value> {
        let (mut counts, mut order) = (vec![0; self.coded.texts.len()], Vec::new());
        for (row, &code) in self.coded.codes.iter().enumerate() {
            if skipped.is_none_or(|skipped| !skipped[row]) {
                if counts[code as usize] == 0 {
                    order.push(code as usize);
                }
                counts[code as usize] += 1;
            }
        }
        let (mut values, mut index) = (Vec::new(), HashMap::default());
        for code in order {
            let text = trim(&self.coded.texts[code]);
            let folded = fold(text);
            let key =
                truth_number(&folded).map_or(folded.clone(), |truth| truth.to_string().into());
            let at = *index.entry(key).or_insert_with(|| {
                let text = if folded.parse::<i64>().is_ok() { &folded } else { text };
                values.push(Value {
                    text: if text.is_ascii() { text.into() } else { text.nfc().collect() },
                    folded: folded.to_string(),
                    count: 0,
                });
                values.len() - 1
            });
            values[at].count += counts[code];
        }
        values
    }
}

impl Levels {
    pub fn new(levels: &[String]) -> Self {
        let by_folded = levels.iter().map(|level| fold(level).into()).zip(0..).collect();
        Self { by_folded, by_value: OnceLock::new() }
    }

    /// A cell's value as a feature.
    pub fn code(&self, field: &Field, text: &str) -> f32 {
        let folded = fold(text);
        let by_value = || *self.by_value.get_or_init(|| self.values()).get(&value_key(&folded)?)?;
        match self.by_folded.get(&*folded).copied() {
            _ if field.is_blank(&folded) => f32::NAN,
            None if folded == "na" => f32::NAN,
            code => code.or_else(by_value).map_or(UNSEEN_LEVEL, |code| code as f32),
        }
    }

    fn values(&self) -> HashMap<String, Option<usize>> {
        let has_answers = ["no", "yes"].iter().all(|word| self.by_folded.contains_key(*word));
        let mut values = HashMap::default();
        for (folded, &code) in &self.by_folded {
            let key = match folded.as_str() {
                "no" | "yes" if has_answers => Some(u8::from(folded == "yes").to_string()),
                _ => value_key(folded),
            };
            if let Some(key) = key {
                values.entry(key).and_modify(|shared| *shared = None).or_insert(Some(code));
            }
        }
        values
    }
}

/// What is left of a number, a truth or a date once another program has typed and rewritten it:
/// `1234` for `01234`, `2.5` for `2.50`, `1` for `true`. `None` for any other folded text.
pub(super) fn value_key(folded: &str) -> Option<String> {
    let (sign, size) = folded.split_at(usize::from(folded.starts_with('-')));
    let (whole, fraction) = size.split_once('.').unwrap_or((size, "0"));
    if is_digits(whole) && is_digits(fraction) {
        let whole = Some(whole.trim_start_matches('0')).filter(|it| !it.is_empty()).unwrap_or("0");
        let key = format!("{sign}{whole}.{fraction}");
        return Some(key.trim_end_matches('0').trim_end_matches('.').into());
    }
    let day = || Some(date::only_reading(folded)?.trim_end_matches(" 00:00:00").into());
    truth_number(folded).map(|truth| truth.to_string()).or_else(day)
}
