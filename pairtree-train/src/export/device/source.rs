//! Users' text as identifiers and literals, in which it cannot become code.

use std::collections::HashMap;
use std::fmt::Write;

use unicode_normalization::UnicodeNormalization;

const GENERATED: &str = "Written by `pairtree export`. Export again instead of editing.";

/// Hands out upper-case identifiers, no two alike.
#[derive(Default)]
pub(super) struct Identifiers {
    uses: HashMap<String, usize>,
}

impl Identifiers {
    /// `prefix`, then the letters and digits of `text`, or `index` if it has none.
    pub fn make(&mut self, prefix: &str, text: &str, index: usize) -> String {
        let plain: String = text.nfkd().filter(char::is_ascii).collect();
        let words = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        let mut tail = words.collect::<Vec<_>>().join("_").to_ascii_uppercase();
        if tail.is_empty() {
            tail = index.to_string();
        }
        let wanted = format!("{prefix}_{tail}");
        let mut name = wanted.clone();
        while self.uses.contains_key(&name) {
            let uses = self.uses.entry(wanted.clone()).or_default();
            *uses += 1;
            name = format!("{wanted}_{uses}");
        }
        self.uses.insert(name.clone(), 1);
        name
    }
}

/// A C string literal that is also safe inside a comment.
pub(super) fn c_string(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        // `*` could end a comment, and `?` could start a trigraph.
        if c.is_alphanumeric() || c == ' ' || (c.is_ascii_graphic() && !"\"\\*?".contains(c)) {
            literal.push(c);
        } else {
            for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                let _ = write!(literal, "\\{byte:03o}");
            }
        }
    }
    literal + "\""
}

/// The items of an array, each followed by a comma, on indented lines.
pub(super) fn array_lines(items: impl Iterator<Item = String>, per_line: usize) -> String {
    let items: Vec<String> = items.collect();
    items.chunks(per_line).map(|line| format!("    {},\n", line.join(", "))).collect()
}

/// Rust items as a file that works with `mod` or `include!`, and warns of nothing left unused.
pub(super) fn rust_file(items: &str) -> String {
    let indent = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    let items: String = items.lines().map(indent).collect();
    format!(
        "// {GENERATED}\n\npub use self::generated::*;\n\n#[rustfmt::skip]\n\
         #[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]\n\
         mod generated {{\n{items}}}\n"
    )
}

/// C declarations as a header that may be included twice.
pub(super) fn c_file(guard: &str, include: &[&str], declarations: &str) -> String {
    let include: String = include.iter().map(|name| format!("#include <{name}>\n")).collect();
    format!(
        "/* {GENERATED} */\n\n#ifndef {guard}\n#define {guard}\n\n{include}\n{declarations}\n#endif\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_plain_and_distinct() {
        let mut identifiers = Identifiers::default();
        let texts = ["30-59 days", "a b", "a_b_2", "a,b", "A B", "Größe", "年龄", "*/"];
        let made = (0..).zip(texts).map(|(index, text)| identifiers.make("F", text, index));
        assert_eq!(
            made.collect::<Vec<_>>(),
            ["F_30_59_DAYS", "F_A_B", "F_A_B_2", "F_A_B_3", "F_A_B_4", "F_GROE", "F_6", "F_7"]
        );
    }

    #[test]
    fn c_strings_end_no_comment_and_start_no_trigraph() {
        assert_eq!(c_string("*/ \"é\"??/\n1"), r#""\052/ \042é\042\077\077/\0121""#);
    }
}
