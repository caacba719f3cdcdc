//! Takes option values as TOML and Python users write them: `1` for `"1"`, one item for a list.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Text, a number or a truth value, as text.
pub(crate) fn text<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Option::<Value>::deserialize(from)?.map(scalar).transpose()
}

/// One value or a list of them. A table gives `KEY=VALUE` for each of its values.
pub(crate) fn list<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(from)? {
        Value::Object(table) => table
            .into_iter()
            .flat_map(|(key, values)| items(values).map(move |value| (key.clone(), value)))
            .map(|(key, value)| Ok(format!("{key}={}", scalar::<D::Error>(value)?)))
            .collect(),
        other => items(other).map(scalar).collect(),
    }
}

fn items(value: Value) -> impl Iterator<Item = Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        one => vec![one],
    }
    .into_iter()
}

fn scalar<E: Error>(value: Value) -> Result<String, E> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(E::custom(format!("expected text or a number, found {value}"))),
    }
}
