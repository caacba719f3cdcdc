//! What a cell's text means, whatever its case, spacing or Unicode form.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// What stands for a blank in any column, [folded](fold).
pub const BLANKS: [&str; 9] = ["", "n/a", "#n/a", "nan", "null", "(null)", "<na>", "\\n", "?"];

/// What else stands for a blank among numbers, [folded](fold). Among words these may be levels.
pub const NUMBER_BLANKS: [&str; 10] =
    ["na", "n.a", "none", "nil", "missing", "-", "--", "–", "—", "."];

/// The form in which names and levels are matched: NFKC, lower case, single spaces, nothing
/// invisible, no full stop after a last letter, and `2` for `2.0`.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase()) {
        return without_idle_ending(text).into();
    }
    let mut folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().flat_map(char::to_lowercase).collect()
    };
    if !folded.bytes().all(|byte| byte.is_ascii_graphic()) {
        folded.retain(|c| c.is_whitespace() || !is_invisible(c));
        folded = folded.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    folded.truncate(without_idle_ending(&folded).len());
    folded.into()
}

fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
}

fn without_idle_ending(text: &str) -> &str {
    if let Some(word) = text.strip_suffix('.').filter(|word| word.ends_with(char::is_alphabetic)) {
        return word;
    }
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros));
    whole.filter(|whole| is_digits(whole.strip_prefix('-').unwrap_or(whole))).unwrap_or(text)
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The text without the spaces and invisible characters around it.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
}

/// Whether folded text is a blank in a column of numbers.
pub(crate) fn is_number_blank(folded: &str) -> bool {
    BLANKS.contains(&folded) || NUMBER_BLANKS.contains(&folded)
}

/// Whether `NA` is a blank among these words, rather than one of many such codes as `FR`.
pub(crate) fn na_is_blank<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    let others = words.map(trim).filter(|word| *word != "NA" && !BLANKS.contains(&&*fold(word)));
    let is_code = |word: &str| {
        (2..=5).contains(&word.len())
            && word != "YES"
            && word.bytes().all(|c| c.is_ascii_uppercase())
    };
    let (codes, rest): (Vec<&str>, Vec<&str>) = others.partition(|word| is_code(word));
    codes.len() <= rest.len()
}

/// The truth that a folded `true` or `false` stands for, as the number that means the same.
pub fn truth_number(folded: &str) -> Option<f64> {
    folded.parse::<bool>().ok().map(f64::from)
}

/// A cell's text as a message shows it: in quotes, on one line, and cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    const MOST: usize = 40;
    let shown: String = text.chars().take(MOST).collect();
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("\"{}{more}\"", shown.replace(char::is_control, " "))
}

/// The first few items with commas between, and a count of the rest.
pub(crate) fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 12;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(MOST).map(|item| item.as_ref().into()).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {} more", shown.join(", "), crate::core::words::count(rest as u64)),
    }
}

/// An option's value as it is typed at a shell.
pub(crate) fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "_-.=,/".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spacing_and_unicode_form_fold_away() {
        for spelling in
            ["Café Noir.", " CAFE\u{301}  noir\0", "ｃａｆé\u{a0}noir", "\u{feff}café\nnoir"]
        {
            assert_eq!(fold(spelling), "café noir");
        }
        assert_eq!(
            ["2.0", "-2,00", "02", "2.10", "v2.0"].map(fold),
            ["2", "-2", "02", "2.10", "v2.0"]
        );
    }
}
