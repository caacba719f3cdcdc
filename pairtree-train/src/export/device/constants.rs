//! A blob and its schema as source code, so that no one counts columns by hand.

use std::fmt::Write;

use pairtree_infer::slot;

use super::Needs;
use super::identifiers::identifiers;
use super::source::{array_lines, c_file, c_string, rust_file};
use crate::core::text::fold;
use crate::core::{Blob, Ensemble, Kind, Schema};

/// What the Rust and the C exports both declare.
pub(super) struct Constants<'a> {
    schema: &'a Schema,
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

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Flag,
    Hash,
    Count,
    Place,
    Level,
    Action,
}

impl<'a> Constants<'a> {
    pub fn new(schema: &'a Schema, ensemble: &Ensemble, blob: &Blob, capacity: usize) -> Self {
        let one = |about, kind, name: &str, value| {
            let constant = Constant { name: name.into(), value, text: None, unused: false };
            Group { about, kind, constants: vec![constant] }
        };
        let fingerprint = blob.device().fingerprint() as usize;
        let needs = Needs::of(schema, ensemble, blob);
        let count = |about, name, value| one(about, Type::Count, name, value);
        let mut groups = vec![
            one(
                "Pass this when loading, to refuse a model for other columns.",
                Type::Hash,
                "FINGERPRINT",
                fingerprint,
            ),
            count(
                "The most bytes in this blob, or in one retrained with --schema.",
                "CAPACITY",
                capacity,
            ),
            count(
                "The most bytes in a slot's image of such a blob. Set this aside for each slot.",
                "SLOT_BYTES",
                slot::image_len(capacity),
            ),
            count("The most tests and steps of formulas in a decision.", "MAX_STEPS", needs.steps),
            count(
                "The most stack that pairtree-infer takes to load this model and decide.",
                "STACK_BYTES",
                needs.stack_bytes,
            ),
            one(
                "Whether each row's costs pick the action.",
                Type::Flag,
                "PER_ROW",
                blob.device().is_per_row().into(),
            ),
            count(
                "The number of values in a row: the features, then any others that formulas read.",
                "FEATURES",
                schema.row().count(),
            ),
            count("The number of actions.", "ACTIONS", schema.actions.len()),
        ];
        groups.extend(named(schema, &schema.policy.places_read(&blob.used_features())));
        groups.retain(|group| !group.constants.is_empty());
        Self { schema, groups }
    }

    /// The name of each place in a row.
    pub fn places(&self) -> Vec<String> {
        let places = self.groups.iter().filter(|group| group.kind == Type::Place);
        places.flat_map(|group| &group.constants).map(|place| place.name.clone()).collect()
    }

    /// A module of the constants, and then of `model`.
    pub fn rust(&self, model: &str) -> String {
        let mut text = self.declare(
            |comment| format!("// {comment}"),
            |text| format!("{text:?}"),
            |kind, name, value| match kind {
                Type::Flag => format!("pub const {name}: bool = {};", value == 1),
                Type::Hash => format!("pub const {name}: u32 = {value:#010x};"),
                Type::Count | Type::Place => format!("pub const {name}: usize = {value};"),
                Type::Level => format!("pub const {name}: f32 = {value}.0;"),
                Type::Action => format!("pub const {name}: u16 = {value};"),
            },
        );
        for (count, names) in self.name_tables() {
            let names = array_lines(names.iter().map(|name| format!("{name:?}")), 1);
            let _ = writeln!(text, "pub static NAMES_OF_{count}: [&str; {count}] = [\n{names}];\n");
        }
        rust_file(&(text + model))
    }

    /// A header of the constants, and then of `model`.
    pub fn c(&self, prefix: &str, model: &str) -> String {
        let (lower, upper) = (prefix.to_ascii_lowercase(), prefix.to_ascii_uppercase());
        let mut text = self.declare(
            |comment| format!("/* {comment} */"),
            c_string,
            |kind, name, value| match kind {
                Type::Hash => format!("#define {upper}_{name} UINT32_C({value:#010x})"),
                Type::Flag | Type::Count | Type::Place | Type::Action => {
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
        c_file(&format!("{upper}_PAIRTREE_H"), &["stdint.h"], &format!("{text}{model}\n"))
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
        [
            ("FEATURES", self.schema.row().map(|feature| feature.name.as_str()).collect()),
            ("ACTIONS", self.schema.actions.iter().map(String::as_str).collect()),
        ]
    }
}

/// A constant for each feature, level and action.
fn named<'a>(schema: &'a Schema, used: &[usize]) -> [Group<'a>; 3] {
    let constant = |(name, (value, text)): (String, (usize, &'a String))| Constant {
        name,
        value,
        text: Some(text),
        unused: false,
    };
    let numbered = |prefix, texts: Vec<&'a String>| -> Vec<Constant<'a>> {
        let names = identifiers(&Vec::from_iter(texts.iter().map(|text| (prefix, text.as_str()))));
        names.into_iter().zip(texts.into_iter().enumerate()).map(constant).collect()
    };
    let mut features = numbered("FEATURE", schema.row().map(|feature| &feature.name).collect());
    let mut levels = Vec::new();
    for (feature, place) in schema.row().zip(&mut features) {
        place.unused = used.binary_search(&place.value).is_err();
        if let Kind::Nominal(names) = &feature.kind {
            let prefix = place.name.replacen("FEATURE", "LEVEL", 1);
            // Folded, since a level keeps whichever of its spellings came first.
            levels.extend(names.iter().enumerate().map(|it| (prefix.clone(), fold(it.1), it)));
        }
    }
    let names = identifiers(&Vec::from_iter(levels.iter().map(|it| (&*it.0, &*it.1))));
    let levels = names.into_iter().zip(levels.iter().map(|it| it.2)).map(constant).collect();
    let actions = numbered("ACTION", schema.actions.iter().collect());
    [
        Group {
            about: "Each feature's place in a row, which is also its reason code. A blank is NaN.",
            kind: Type::Place,
            constants: features,
        },
        Group {
            about: "Each level's value in a row. Any other level is -1.",
            kind: Type::Level,
            constants: levels,
        },
        Group { about: "What a decision can be.", kind: Type::Action, constants: actions },
    ]
}
