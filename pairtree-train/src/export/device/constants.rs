//! A blob and its schema as source code, so that no one counts columns by hand.

use std::fmt::Write;

use super::source::{Identifiers, array_lines, c_file, c_string, rust_file};
use crate::core::{Blob, Kind, Schema};

/// What the Rust and the C exports both declare.
pub(super) struct Constants<'a> {
    schema: &'a Schema,
    blob: &'a Blob,
    groups: Vec<Group<'a>>,
}

/// Constants of one type, under one comment.
struct Group<'a> {
    about: &'static str,
    kind: Type,
    constants: Vec<Constant<'a>>,
}

struct Constant<'a> {
    name: String,
    value: usize,
    /// The user's own name for it.
    text: Option<&'a str>,
    unused: bool,
}

#[derive(Clone, Copy)]
enum Type {
    Flag,
    Hash,
    Index,
    Level,
    Action,
}

impl<'a> Constants<'a> {
    pub fn new(schema: &'a Schema, blob: &'a Blob, capacity: usize) -> Self {
        let one = |about, kind, name: &str, value| {
            let constant = Constant { name: name.into(), value, text: None, unused: false };
            Group { about, kind, constants: vec![constant] }
        };
        let fingerprint = blob.device().fingerprint() as usize;
        let mut groups = vec![
            one(
                "Pass this when loading, to refuse a model for other columns.",
                Type::Hash,
                "FINGERPRINT",
                fingerprint,
            ),
            one(
                "The bytes to set aside for this model, and for any retrained with --schema.",
                Type::Index,
                "CAPACITY",
                capacity,
            ),
            one(
                "Whether each row's stakes pick the action.",
                Type::Flag,
                "PER_ROW",
                blob.device().is_per_row().into(),
            ),
            one("The number of values in a row.", Type::Index, "FEATURES", schema.features.len()),
            one("The number of actions.", Type::Index, "ACTIONS", schema.actions.len()),
        ];
        groups.extend(named(schema, &blob.used_features()));
        groups.retain(|group| !group.constants.is_empty());
        Self { schema, blob, groups }
    }

    pub fn rust(&self) -> String {
        let mut text = self.declare(
            |comment| format!("// {comment}"),
            |text| format!("{text:?}"),
            |kind, name, value| match kind {
                Type::Flag => format!("pub const {name}: bool = {};", value == 1),
                Type::Hash => format!("pub const {name}: u32 = {value:#010x};"),
                Type::Index => format!("pub const {name}: usize = {value};"),
                Type::Level => format!("pub const {name}: f32 = {value}.0;"),
                Type::Action => format!("pub const {name}: u16 = {value};"),
            },
        );
        for (count, names) in self.name_tables() {
            let names = array_lines(names.iter().map(|name| format!("{name:?}")), 1);
            let _ = writeln!(text, "pub static NAMES_OF_{count}: [&str; {count}] = [\n{names}];\n");
        }
        let _ = writeln!(
            text,
            "// The model, aligned as loading needs.\n\
             pub static BLOB: &[u8] = &ALIGNED.0;\n\n\
             #[repr(C, align(4))]\nstruct Aligned([u8; {}]);\n\n\
             static ALIGNED: Aligned = Aligned([\n{}]);",
            self.blob.bytes().len(),
            self.blob_lines(),
        );
        rust_file(&text)
    }

    pub fn c(&self, prefix: &str) -> String {
        let (lower, upper) = (prefix.to_ascii_lowercase(), prefix.to_ascii_uppercase());
        let mut text = self.declare(
            |comment| format!("/* {comment} */"),
            c_string,
            |kind, name, value| match kind {
                Type::Hash => format!("#define {upper}_{name} UINT32_C({value:#010x})"),
                Type::Flag | Type::Index | Type::Action => {
                    format!("#define {upper}_{name} {value}")
                }
                Type::Level => format!("#define {upper}_{name} {value}.0f"),
            },
        );
        for (count, names) in self.name_tables().into_iter().filter(|(_, names)| !names.is_empty())
        {
            let _ = writeln!(
                text,
                "static const char *const {lower}_names_of_{}[{upper}_{count}] = {{\n{}}};\n",
                count.to_ascii_lowercase(),
                array_lines(names.into_iter().map(c_string), 1),
            );
        }
        let len = self.blob.bytes().len();
        let _ = writeln!(
            text,
            "/* The model. The union aligns it as loading needs. */\n\
             #define {upper}_BLOB ({lower}_blob.bytes)\n#define {upper}_BLOB_SIZE {len}\n\n\
             static const union {{\n    uint8_t bytes[{len}];\n    uint32_t aligned;\n}} \
             {lower}_blob = {{{{\n{}}}}};",
            self.blob_lines(),
        );
        c_file(&format!("{upper}_PAIRTREE_H"), &["stdint.h"], &text)
    }

    fn declare(
        &self,
        comment: impl Fn(&str) -> String,
        quote: impl Fn(&str) -> String,
        declaration: impl Fn(Type, &str, usize) -> String,
    ) -> String {
        let mut source = String::new();
        for Group { about, kind, constants } in &self.groups {
            let _ = writeln!(source, "{}", comment(about));
            for Constant { name, value, text, unused } in constants {
                source += &declaration(*kind, name, *value);
                if let Some(text) = text {
                    let note = if *unused { ", not read by this model" } else { "" };
                    let _ = write!(source, " {}", comment(&(quote(text) + note)));
                }
                source.push('\n');
            }
            source.push('\n');
        }
        source
    }

    fn name_tables(&self) -> [(&'static str, Vec<&str>); 2] {
        let Schema { features, actions, .. } = self.schema;
        [
            ("FEATURES", features.iter().map(|feature| feature.name.as_str()).collect()),
            ("ACTIONS", actions.iter().map(String::as_str).collect()),
        ]
    }

    fn blob_lines(&self) -> String {
        array_lines(self.blob.bytes().iter().map(|byte| format!("{byte:#04x}")), 12)
    }
}

/// A constant for each feature, level and action.
fn named<'a>(schema: &'a Schema, used: &[usize]) -> [Group<'a>; 3] {
    let mut identifiers = Identifiers::default();
    let mut constant = |prefix: &str, value, text: &'a String| Constant {
        name: identifiers.make(prefix, text, value),
        value,
        text: Some(text),
        unused: false,
    };
    let (mut features, mut levels) = (Vec::new(), Vec::new());
    for (index, feature) in schema.features.iter().enumerate() {
        let named = constant("FEATURE", index, &feature.name);
        if let Kind::Nominal(names) = &feature.kind {
            let prefix = named.name.replacen("FEATURE", "LEVEL", 1);
            levels.extend((0..).zip(names).map(|(code, name)| constant(&prefix, code, name)));
        }
        features.push(Constant { unused: used.binary_search(&index).is_err(), ..named });
    }
    let actions = (0..).zip(&schema.actions).map(|(index, name)| constant("ACTION", index, name));
    [
        Group {
            about: "Each feature's place in a row, which is also its reason code. A blank is NaN.",
            kind: Type::Index,
            constants: features,
        },
        Group {
            about: "Each level's value in a row. Any other level is -1.",
            kind: Type::Level,
            constants: levels,
        },
        Group {
            about: "What a decision can be.",
            kind: Type::Action,
            constants: actions.collect(),
        },
    ]
}
