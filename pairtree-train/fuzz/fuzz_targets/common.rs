//! What the fuzz targets share.

use pairtree_train::data::{Dataset, Purpose};
use pairtree_train::progress::Silent;
use pairtree_train::table::Source;

/// Loads a table, and checks what the learners rely on if it loads.
pub fn load(table: &[u8], options: serde_json::Value) {
    let options = serde_json::from_value(options).expect("known options");
    let Ok(data) = Dataset::load(Source::Bytes(table), &options, Purpose::default(), &Silent)
    else {
        return;
    };
    let rows = data.rows;
    assert!(rows.len > 0 && rows.features.len() == data.schema.features.len());
    for column in &rows.features {
        assert!(column.len() == rows.len && !column.iter().any(|value| value.is_infinite()));
    }
    for cost in rows.costs.expect("costs") {
        assert!(cost.len() == rows.len && cost.iter().all(|value| value.is_finite()));
    }
}
