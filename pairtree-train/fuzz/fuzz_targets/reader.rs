//! Reads any bytes as a table, with options that reach each part of the reader.
#![no_main]

mod common;

use common::load;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|table: &[u8]| {
    load(table, json!({"cost0": 1, "cost1": 2}));
    load(
        table,
        json!({"label": "y", "cost-fp": 1, "cost-fn": "amount", "holdout": 0.3, "group": "job"}),
    );
    load(
        table,
        json!({"cost0": "x", "cost1": 1, "where": "x != 1 or day > '2024-01'", "missing": "-1"}),
    );
    load(
        table,
        json!({"cost0": 1, "cost1": 2, "encoding": "shift_jis", "decimal": "comma", "header-line": 2}),
    );
});
