//! Users' names as identifiers. One depends on its own text, and never on the order of others.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// An upper-case identifier for each prefix and text, no two alike. Where several would share one,
/// it goes to a text that spells it outright, and the others end in a checksum of their own.
pub(super) fn identifiers(wanted: &[(&str, &str)]) -> Vec<String> {
    let plain =
        Vec::from_iter(wanted.iter().map(|(prefix, text)| format!("{prefix}_{}", words(text))));
    let is_outright = |at: usize| {
        let (prefix, text) = wanted[at];
        plain[at].eq_ignore_ascii_case(&format!("{prefix}_{text}"))
    };
    let mut sharing = HashMap::<&str, [usize; 2]>::new();
    for (at, name) in plain.iter().enumerate() {
        sharing.entry(name).or_default()[usize::from(is_outright(at))] += 1;
    }
    let name = |(at, name): (usize, &String)| match sharing[name.as_str()] {
        [1, 0] => name.clone(),
        [_, 1] if is_outright(at) => name.clone(),
        _ => {
            let text = format!("{}\0{}", wanted[at].0, wanted[at].1);
            // No plain identifier has two underscores together.
            format!("{name}__{:08X}", crc32fast::hash(text.as_bytes()))
        }
    };
    plain.iter().enumerate().map(name).collect()
}

/// The letters and digits of a text, with the signs that change a value's meaning spelt out.
fn words(text: &str) -> String {
    // Decomposed, these would lose their stroke or their bar.
    let text = text.replace('≠', "!=").replace('≤', "<=").replace('≥', ">=").replace('−', "-");
    let chars = Vec::from_iter(text.nfkd().filter(|&c| !is_combining_mark(c)));
    let has_latin = chars.iter().any(char::is_ascii_alphabetic);
    let mut spelt = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let (before, after) = (at.checked_sub(1).map(|at| chars[at]), chars.get(at + 1));
        let is_sign = before.is_none_or(|it| !it.is_alphanumeric())
            && after.is_some_and(|it| it.is_ascii_digit() || *it == '.');
        match c {
            '-' if is_sign || chars[at..].iter().all(|&it| it == '-') => spelt += " MINUS ",
            '+' => spelt += " PLUS ",
            '<' => spelt += " LT ",
            '>' => spelt += " GT ",
            '!' if after == Some(&'=') => spelt += " NOT ",
            '=' => spelt += " EQ ",
            '.' if before.is_none() && after.is_some_and(char::is_ascii_digit) => spelt += "0 ",
            _ if c.is_ascii() => spelt.push(c),
            _ if has_latin || !c.is_alphanumeric() => {}
            _ => spelt += &format!(" U{:04X} ", u32::from(c)),
        }
    }
    let mut words =
        Vec::from_iter(spelt.split(|c: char| !c.is_ascii_alphanumeric()).map(String::from));
    words.retain(|word| !word.is_empty());
    if words.is_empty() {
        words.extend(text.chars().map(|c| format!("U{:04X}", u32::from(c))));
    }
    if words.is_empty() { "EMPTY".into() } else { words.join("_").to_ascii_uppercase() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(texts: &[&str]) -> Vec<String> {
        identifiers(&Vec::from_iter(texts.iter().map(|&text| ("L", text))))
    }

    #[test]
    fn signs_are_spelt_out() {
        let texts =
            ["A-", "A+", "A", "-1", "1", "<=5", "30-59 days", "blue-collar", "é", "年", "*"];
        let expected = "L_A_MINUS L_A_PLUS L_A L_MINUS_1 L_1 L_LT_EQ_5 L_30_59_DAYS L_BLUE_COLLAR \
                        L_E L_U5E74 L_U002A";
        assert_eq!(named(&texts).join(" "), expected);
    }

    #[test]
    fn alike_names_are_told_apart_in_any_order() {
        let mut texts = ["a b", "a_b_2", "a,b", "a_b", "1.5", "1-5", "age", "AGE"];
        let forwards = named(&texts);
        assert_eq!(forwards[3], "L_A_B");
        assert!(!forwards.iter().any(|name| name == "L_1_5" || name == "L_AGE"));
        assert_eq!(std::collections::HashSet::<&String>::from_iter(&forwards).len(), texts.len());
        texts.reverse();
        assert!(named(&texts).iter().rev().eq(&forwards));
    }
}
