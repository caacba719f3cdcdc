//! Cuts a formula's text into tokens.

use crate::core::Header;

/// Longer symbols come first. Each is followed by the one that it stands for.
const SYMBOLS: [(&str, &str); 19] = [
    ("<=", "<="),
    (">=", ">="),
    ("==", "=="),
    ("!=", "!="),
    ("<>", "!="),
    ("&&", "and"),
    ("||", "or"),
    ("**", "^"),
    ("=", "=="),
    ("<", "<"),
    (">", ">"),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("/", "/"),
    ("^", "^"),
    ("(", "("),
    (")", ")"),
    (",", ","),
];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Number(f64),
    /// A column or a function.
    Name(String),
    Text(String),
    /// An operator, a bracket or a keyword.
    Symbol(&'static str),
    End,
}

/// What is wrong with a formula, and how many bytes into it.
pub(super) type Flaw = (String, usize);

/// A column's name as a formula spells it.
pub(crate) fn spell_column(name: &str) -> String {
    match first_token(name) {
        Ok((Token::Name(whole), _)) if whole == name => whole,
        _ => format!("`{}`", name.replace('`', "``")),
    }
}

/// An option's value as a formula: the whole name of a column needs no backticks.
pub(crate) fn as_formula(text: &str, header: &Header) -> String {
    let is_name = !text.contains('`') && text.trim().parse::<f64>().is_err() && header.has(text);
    if is_name { spell_column(text.trim()) } else { text.trim().into() }
}

/// The token at the start of `text`, and its length.
pub(super) fn first_token(text: &str) -> Result<(Token, usize), String> {
    let Some(first) = text.chars().next() else { return Ok((Token::End, 0)) };
    if let Some((written, meant)) = SYMBOLS.iter().find(|(written, _)| text.starts_with(written)) {
        return Ok((Token::Symbol(meant), written.len()));
    }
    match first {
        '`' => enclosed(text, first).map(|(name, len)| (Token::Name(name), len)),
        '"' | '\'' => enclosed(text, first).map(|(text, len)| (Token::Text(text), len)),
        '0'..='9' | '.' => number(text),
        _ if first.is_alphabetic() || first == '_' => Ok(word(text)),
        _ => Err(format!("{first:?} has no meaning here; put backticks around a column's name")),
    }
}

fn continues_name(c: char) -> bool {
    c.is_alphanumeric()
        || matches!(c, '_' | '.')
        || unicode_normalization::char::is_combining_mark(c)
}

fn word(text: &str) -> (Token, usize) {
    let word = text.split(|c| !continues_name(c)).next().unwrap_or(text);
    let keyword = ["and", "or", "not"].into_iter().find(|key| key.eq_ignore_ascii_case(word));
    (keyword.map_or_else(|| Token::Name(word.into()), Token::Symbol), word.len())
}

fn number(text: &str) -> Result<(Token, usize), String> {
    match fast_float2::parse_partial::<f64, _>(text) {
        Ok((value, _)) if !value.is_finite() => Err("the number is too large".into()),
        Ok((value, len)) if text[len..].starts_with('%') => {
            Ok((Token::Number(value / 100.0), len + 1))
        }
        Ok((value, len)) if !text[len..].starts_with(continues_name) => {
            Ok((Token::Number(value), len))
        }
        _ => Err("this is not a number; put backticks around a column's name".into()),
    }
}

/// What stands between two of `quote`, inside which it is doubled.
fn enclosed(text: &str, quote: char) -> Result<(String, usize), String> {
    let (mut inner, mut rest) = (String::new(), &text[1..]);
    loop {
        let (part, after) =
            rest.split_once(quote).ok_or_else(|| format!("{quote} is never closed"))?;
        inner.push_str(part);
        let Some(more) = after.strip_prefix(quote) else {
            return Ok((inner, text.len() - after.len()));
        };
        inner.push(quote);
        rest = more;
    }
}
