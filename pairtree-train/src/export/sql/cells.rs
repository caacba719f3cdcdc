//! Reads a table's cells in SQL as the reader would.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;

use super::Dialect;
use crate::core::text::{BLANKS, fold};
use crate::core::{Feature, Rule, Schema, Test};
use crate::data::Recipe;
use crate::export::levels_of;

/// Above every number, and below NaN and text in the engines that order those.
const CEILING: f64 = 1e308;

/// Writes conditions on the columns of one model.
pub(super) struct Cells<'a> {
    pub schema: &'a Schema,
    pub recipe: &'a Recipe,
    pub dialect: Dialect,
}

impl Cells<'_> {
    /// A condition that is true for the rows on one side of a test, and false or null otherwise.
    pub(super) fn side(&self, test: &Test, left: bool) -> String {
        let at = usize::from(test.feature);
        let feature @ Feature { name, .. } = &self.schema.features[at];
        match &test.rule {
            Rule::AtMost(threshold) if left == test.blank_left => {
                format!("NOT COALESCE({}, FALSE)", self.numbers(name, *threshold, !left))
            }
            Rule::AtMost(threshold) => self.numbers(name, *threshold, left),
            Rule::OneOf(codes) => {
                let levels = levels_of(feature);
                let mut texts = Vec::new();
                if test.blank_left {
                    texts.extend(self.blanks(name, levels));
                    texts.extend(self.recipe.spellings(at, None));
                }
                for code in codes.iter().map(|&code| usize::from(code)) {
                    texts.push(&levels[code]);
                    texts.extend(self.recipe.spellings(at, Some(code)));
                    texts.extend(as_boolean(&levels[code], levels));
                }
                self.among(name, &texts, left)
            }
        }
    }

    /// True for the numbers on one side of a threshold, and never for a blank.
    fn numbers(&self, name: &str, threshold: f32, left: bool) -> String {
        let column = self.dialect.name(name);
        let (boundary, inclusive) = boundary(threshold);
        let (boundary, ceiling) = (self.dialect.number(boundary), self.dialect.number(CEILING));
        let range = match (left, inclusive) {
            (true, true) => format!("{column} <= {boundary}"),
            (true, false) => format!("{column} < {boundary}"),
            (false, true) => format!("{column} > {boundary} AND {column} < {ceiling}"),
            (false, false) => format!("{column} >= {boundary} AND {column} < {ceiling}"),
        };
        range + &self.not_missing(name)
    }

    fn not_missing(&self, name: &str) -> String {
        let codes = self.recipe.missing_codes(name).into_iter();
        let numbers = codes.filter_map(|code| code.parse().ok().filter(|n: &f64| n.is_finite()));
        let column = self.dialect.name(name);
        numbers.map(|code| format!(" AND {column} <> {}", self.dialect.number(code))).collect()
    }

    /// A column's number, or null for a blank.
    pub(super) fn number(&self, name: &str) -> String {
        let (column, ceiling) = (self.dialect.name(name), self.dialect.number(CEILING));
        let (known, value) = (self.not_missing(name), self.dialect.as_double(&column));
        format!("CASE WHEN {column} < {ceiling}{known} THEN {value} END")
    }

    /// A column's text, folded as far as SQL can, and empty for a null.
    pub(super) fn folded(&self, name: &str) -> String {
        format!("LOWER(TRIM(COALESCE(CAST({} AS VARCHAR(1048576)), '')))", self.dialect.name(name))
    }

    /// The texts that make a column's cell blank. Engines load `\N` as a null, and do not agree on
    /// how to write it.
    pub(super) fn blanks(&self, name: &str, levels: &[String]) -> Vec<&str> {
        let usual = BLANKS.into_iter().filter(|blank| !blank.contains('\\'));
        let na = (!levels.iter().any(|level| level.eq_ignore_ascii_case("na"))).then_some("na");
        usual.chain(na).chain(self.recipe.missing_codes(name)).collect()
    }

    /// Whether a column's text is one of `texts`, or is none of them. It is never null.
    pub(super) fn among(&self, name: &str, texts: &[&str], wanted: bool) -> String {
        let forms: BTreeSet<String> = texts.iter().flat_map(|text| forms(text)).collect();
        if forms.is_empty() {
            return (!wanted).to_string().to_uppercase();
        }
        let mut cell = self.folded(name);
        if forms.iter().any(|form| form.contains(' ')) {
            cell = format!("REPLACE(REPLACE({cell}, '  ', ' '), '  ', ' ')");
        }
        let list: Vec<String> = forms.iter().map(|form| self.dialect.text(form)).collect();
        format!("{cell} {} ({})", if wanted { "IN" } else { "NOT IN" }, list.join(", "))
    }
}

/// The double at which rounding to `f32` passes a threshold, and whether it rounds down to it.
fn boundary(threshold: f32) -> (f64, bool) {
    if threshold >= f32::MAX {
        return (CEILING, false);
    }
    let midpoint = f64::from(threshold).midpoint(threshold.next_up().into());
    (midpoint, midpoint as f32 <= threshold)
}

/// What engines make of a level's usual spellings. None can normalise Unicode, SQLite lowers only
/// ASCII, and a column of doubles prints 2 as `2.0`.
fn forms(text: &str) -> Vec<String> {
    let folded = fold(text).to_string();
    let whole = folded.parse::<i64>().is_ok().then(|| format!("{folded}.0"));
    let cased = [text.to_owned(), text.to_uppercase(), folded.clone()].into_iter().chain(whole);
    cased
        .flat_map(|text| [text.nfc().collect(), text.nfd().collect(), text])
        .flat_map(|text| [text.to_ascii_lowercase(), text.to_lowercase()])
        .map(|text| text.trim_matches(' ').replace("  ", " ").replace("  ", " "))
        .filter(|form| fold(form) == *folded)
        .collect()
}

/// DuckDB loads a column of yes and no as booleans, which print as `true` and `false`.
pub(super) fn as_boolean(level: &str, levels: &[String]) -> Option<&'static str> {
    let truth = |level: &str| match &*fold(level) {
        "yes" | "t" => Some("true"),
        "no" | "f" => Some("false"),
        _ => None,
    };
    let truths: Option<BTreeSet<_>> = levels.iter().take(3).map(|level| truth(level)).collect();
    truth(level).filter(|_| truths.is_some_and(|truths| truths.len() == levels.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_fall_on_the_side_of_the_f32_that_they_round_to() {
        let mut rng = fastrand::Rng::with_seed(1);
        let random = std::iter::repeat_with(|| f32::from_bits(rng.u32(..))).take(10_000);
        let edges = [0.0, -0.0, 0.1, 16_777_216.0, 16_777_218.0, 3e38, f32::MIN];
        for threshold in random.filter(|it| it.is_finite()).chain(edges) {
            let (boundary, inclusive) = boundary(threshold);
            for value in [boundary.next_down(), boundary, boundary.next_up()] {
                let left = value < boundary || (inclusive && value == boundary);
                assert_eq!(left, value as f32 <= threshold, "{threshold} {value}");
            }
        }
    }

    #[test]
    fn a_level_has_a_form_for_each_usual_spelling() {
        let forms = |text| BTreeSet::from_iter(forms(text));
        assert_eq!(forms(" Blue  Collar"), ["blue collar".into()].into());
        assert_eq!(forms("2"), ["2".into(), "2.0".into()].into());
        assert_eq!(forms("Été"), ["ÉtÉ", "Été", "été", "e\u{301}te\u{301}"].map(Into::into).into());
    }
}
