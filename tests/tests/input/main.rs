//! From the bytes of a table to the rows that are learned from and scored.

mod columns;
mod commands;
mod costs;
mod files;
mod formats;
mod formulas;
mod holdout;
mod independence;
mod limits;
mod memory;
mod rules;

use pairtree_tests::assert_mentions;
use pairtree_train::Result;
use pairtree_train::data::{Dataset, Purpose};
use pairtree_train::progress::Silent;
use pairtree_train::schema::Kind;
use pairtree_train::table::Source;
use serde_json::{Value, json};

/// Options with a label `y` and plain costs, and then `more`.
fn labelled(more: Value) -> Value {
    let mut options = json!({"label": "y", "cost-fp": 1, "cost-fn": 5});
    options.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    options
}

fn try_load(source: Source<'_>, options: Value, purpose: Purpose<'_>) -> Result<Dataset> {
    Dataset::load(source, &serde_json::from_value(options).unwrap(), purpose, &Silent)
}

#[track_caller]
fn load(table: impl AsRef<[u8]>, options: Value) -> Dataset {
    try_load(Source::Bytes(table.as_ref()), options, Purpose::default()).unwrap()
}

/// Asserts that a table is refused with a message that holds every one of `parts`.
#[track_caller]
fn refused(table: impl AsRef<[u8]>, options: Value, parts: &[&str]) {
    let outcome = try_load(Source::Bytes(table.as_ref()), options, Purpose::default());
    assert_mentions(&outcome.map(|data| data.schema).unwrap_err().to_string(), parts);
}

/// A header, and then a line for each of `rows`.
fn table(header: &str, rows: usize, line: impl FnMut(usize) -> String) -> String {
    let lines: Vec<String> = (0..rows).map(line).collect();
    format!("{header}\n{}\n", lines.join("\n"))
}

fn names(data: &Dataset) -> Vec<&str> {
    data.schema.features.iter().map(|feature| feature.name.as_str()).collect()
}

/// The levels of a feature; `None` if it is numeric.
fn levels(data: &Dataset, feature: usize) -> Option<Vec<&str>> {
    match &data.schema.features[feature].kind {
        Kind::Nominal(levels) => Some(levels.iter().map(String::as_str).collect()),
        Kind::Numeric => None,
    }
}

/// The schema and the rows as text, in which blanks compare equal.
fn contents(data: &Dataset) -> String {
    format!("{:?}\n{:?}", data.schema, data.rows)
}
