//! Matches text to a nominal feature's levels.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::text::{fold, is_digits, truth_number};
use super::{UNSEEN_LEVEL, date};

/// A nominal feature's levels, by their text and by their value.
#[derive(Debug)]
pub(crate) struct Levels {
    by_folded: HashMap<String, usize>,
    /// By [`value_key`], made when a cell first needs it. A key that two levels share has no code.
    by_value: OnceLock<HashMap<String, Option<usize>>>,
}

impl Levels {
    pub fn new(levels: &[String]) -> Self {
        let by_folded = levels.iter().map(|level| fold(level).into()).zip(0..).collect();
        Self { by_folded, by_value: OnceLock::new() }
    }

    /// The value that folded text takes as a feature.
    pub fn value(&self, folded: &str, is_blank: bool) -> f32 {
        let by_value = || self.by_value(&value_key(folded)?);
        match self.by_folded.get(folded).copied() {
            _ if is_blank => f32::NAN,
            None if folded == "na" => f32::NAN,
            code => code.or_else(by_value).map_or(UNSEEN_LEVEL, |code| code as f32),
        }
    }

    /// The code of the one level that has this [`value_key`].
    pub fn by_value(&self, key: &str) -> Option<usize> {
        *self.by_value.get_or_init(|| self.values()).get(key)?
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
pub(crate) fn value_key(folded: &str) -> Option<String> {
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

/// Whether a [`value_key`] is a date's.
pub(crate) fn is_date_key(key: &str) -> bool {
    key.get(1..).is_some_and(|rest| rest.contains('-'))
}
