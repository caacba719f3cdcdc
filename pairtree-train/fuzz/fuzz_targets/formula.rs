//! Parses a formula, and works it out as a filter, a cost and a preset's parameter.
#![no_main]

mod common;

use common::load;
use serde_json::json;

/// A table with numbers, levels, dates, blanks and a label `y`.
const TABLE: &[u8] = include_bytes!("../table.csv");

libfuzzer_sys::fuzz_target!(|formula: &str| {
    load(TABLE, json!({"label": "y", "cost-fp": 1, "where": formula}));
    load(TABLE, json!({"cost0": formula, "cost1": 1}));
    let parameters = json!({"amount": formula, "rate": 0.05, "funding": 0.03});
    load(TABLE, json!({"label": "y", "costs": "credit", "cost-param": parameters}));
});
