//! A condition in words.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use super::condition::{Condition, Levels};
use crate::core::{Feature, Kind, words};

/// How much of a long list of levels is spelled out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The first few, and a count of the rest.
    Short,
    /// Every level.
    Full,
}

/// The most levels that a [`Detail::Short`] list names.
const SHORT_LIST: usize = 8;
/// The most characters that it gives of one level.
const SHORT_LEVEL: usize = 100;

/// A condition in words. It prints as `age <= 30 (or blank)`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Phrase {
    /// The condition on ordinary values: `age <= 30`.
    pub main: String,
    /// What else meets it: `or blank`.
    pub aside: Option<&'static str>,
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.main)?;
        self.aside.map_or(Ok(()), |aside| write!(f, " ({aside})"))
    }
}

impl Condition {
    /// The condition in words, on one line. A blank meets it only where the words say so.
    pub fn phrase(&self, feature: &Feature, detail: Detail) -> Phrase {
        let name = printable(&feature.name);
        let plain = |claim: &str| Phrase { main: format!("{name} {claim}"), aside: None };
        let bounded = self.above.is_finite() || self.at_most.is_finite();
        let no_level = matches!(&self.levels, Levels::Only(codes) if codes.is_empty());
        if no_level || self.above >= self.at_most {
            return plain(if self.blank { "is blank" } else { "matches nothing" });
        }
        let or_blank = self.blank.then_some("or blank");
        match (&feature.kind, &self.levels) {
            (Kind::Numeric, _) if bounded => {
                Phrase { main: self.range(&name, &bound(self.at_most)), aside: or_blank }
            }
            (Kind::Nominal(levels), Levels::Only(codes)) => {
                let named = list(levels, codes.iter().copied(), codes.len(), detail);
                Phrase { main: format!("{name} is {}", joined(named, "or")), aside: or_blank }
            }
            (Kind::Nominal(levels), Levels::Except(codes)) if !codes.is_empty() => {
                let (claim, aside) = self.all_but(levels, codes, detail);
                Phrase { main: format!("{name} is {claim}"), aside }
            }
            _ => plain(if self.blank { "is anything" } else { "is not blank" }),
        }
    }

    /// The bounds of a number in words, with the upper one written as `high`.
    pub(crate) fn range(&self, name: &str, high: &str) -> String {
        let low = bound(self.above);
        match (self.above.is_finite(), self.at_most.is_finite()) {
            (true, true) => format!("{low} < {name} <= {high}"),
            (true, false) => format!("{name} > {low}"),
            (false, _) => format!("{name} <= {high}"),
        }
    }

    /// Names the levels that remain where they are the fewer, so that the last link of a chain
    /// reads like the others.
    fn all_but(
        &self,
        levels: &[String],
        excluded: &BTreeSet<u16>,
        detail: Detail,
    ) -> (String, Option<&'static str>) {
        let remaining = levels.len().saturating_sub(excluded.len());
        if remaining == 0 {
            return ("unseen".into(), self.blank.then_some("or blank"));
        }
        if remaining <= excluded.len() {
            let codes = (0..=u16::MAX).filter(|code| !excluded.contains(code));
            let aside = if self.blank { "or unseen or blank" } else { "or unseen" };
            return (joined(list(levels, codes, remaining, detail), "or"), Some(aside));
        }
        let named = list(levels, excluded.iter().copied(), excluded.len(), detail);
        let claim = match named.len() {
            2 => format!("neither {}", joined(named, "nor")),
            _ => format!("not {}", joined(named, "or")),
        };
        (claim, self.blank.then_some("or is blank"))
    }
}

/// The names of the first `count` codes, or of a few of them and then the number left.
fn list(
    levels: &[String],
    codes: impl Iterator<Item = u16>,
    count: usize,
    detail: Detail,
) -> Vec<String> {
    let shown = if detail == Detail::Short && count > SHORT_LIST { SHORT_LIST - 2 } else { count };
    let mut names: Vec<String> =
        codes.take(shown).map(|code| level(&levels[usize::from(code)], detail)).collect();
    names.sort_unstable();
    if shown < count {
        names.push(words::counted((count - shown) as u64, "other level"));
    }
    names
}

fn joined(mut names: Vec<String>, conjunction: &str) -> String {
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} {conjunction} {last}", names.join(", ")) }
}

/// A level, in quotes if it could be taken for the words around it.
fn level(name: &str, detail: Detail) -> String {
    if let (Detail::Short, Some((cut, _))) = (detail, name.char_indices().nth(SHORT_LEVEL)) {
        return level(&format!("{}...", &name[..cut]), Detail::Full);
    }
    const GRAMMAR: [&str; 8] =
        ["or", "nor", "and", "not", "neither", "blank", "unseen", "anything"];
    let confusing = name.contains([',', '(', ')', '"'])
        || name.split(' ').any(|word| word.is_empty() || GRAMMAR.contains(&word));
    let name = printable(name);
    if confusing { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.into_owned() }
}

/// A threshold as a rule gives it. Where several whole numbers round to one `f32`, it is the greatest
/// of them, so that the rule holds of a timestamp or an identifier as it is written.
pub fn bound(threshold: f32) -> String {
    if !(16_777_216.0..9e15).contains(&threshold.abs()) {
        return decimal(threshold);
    }
    let middle = f64::midpoint(threshold.into(), threshold.next_up().into()).floor();
    (middle - f64::from(middle as f32 > threshold)).to_string()
}

/// The shortest decimal that reads back as this `f32`.
pub fn decimal(value: f32) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e-5..1e16 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// A user's text on one line, with control characters spelled as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spelled = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spelled).collect()
}
