//! Users' text and a blob as literals, in which they cannot become code.

use std::fmt::Write;

const GENERATED: &str = "Written by `pairtree export`. Export again instead of editing.";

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

fn blob_lines(bytes: &[u8]) -> String {
    array_lines(bytes.iter().map(|byte| format!("{byte:#04x}")), 12)
}

pub(super) fn rust_blob(bytes: &[u8]) -> String {
    format!(
        "// The model, aligned as loading needs.\n\
         pub static BLOB: &[u8] = &ALIGNED.0;\n\n\
         #[repr(C, align(4))]\nstruct Aligned([u8; {}]);\n\n\
         static ALIGNED: Aligned = Aligned([\n{}]);",
        bytes.len(),
        blob_lines(bytes),
    )
}

pub(super) fn c_blob(prefix: &str, bytes: &[u8]) -> String {
    let (lower, upper, len) =
        (prefix.to_ascii_lowercase(), prefix.to_ascii_uppercase(), bytes.len());
    format!(
        "/* The model. The union aligns it as loading needs. */\n\
         #define {upper}_BLOB ({lower}_blob.bytes)\n#define {upper}_BLOB_SIZE {len}\n\n\
         static const union {{\n    uint8_t bytes[{len}];\n    uint32_t aligned;\n}} \
         {lower}_blob = {{{{\n{}}}}};",
        blob_lines(bytes),
    )
}

/// Rust items as a file that works with `mod` or `include!`, and warns of nothing left unused.
pub(super) fn rust_file(items: &str) -> String {
    let indent = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    let items: String = items.lines().map(indent).collect();
    format!(
        "// {GENERATED}\n\npub use self::generated::*;\n\n#[rustfmt::skip]\n\
         #[allow(unused, missing_docs, clippy::all, clippy::pedantic)]\n\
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
    fn c_strings_end_no_comment_and_start_no_trigraph() {
        assert_eq!(c_string("*/ \"é\"??/\n1"), r#""\052/ \042é\042\077\077/\0121""#);
    }
}
