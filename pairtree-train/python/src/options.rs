//! Options arrive as one flat JSON object, keyed by the command's long flags.

use pyo3::PyResult;
use pyo3::exceptions::PyValueError;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub fn parse<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|error| {
        PyValueError::new_err(first_bad_option::<T>(text).unwrap_or_else(|| error.to_string()))
    })
}

/// Serde's errors name no key in a flattened struct, so each option is tried alone.
fn first_bad_option<T: DeserializeOwned>(text: &str) -> Option<String> {
    let options: Map<String, Value> = serde_json::from_str(text).ok()?;
    options.iter().find_map(|(key, value)| {
        let error = T::deserialize(json!({key: value})).err()?;
        let plain = error.to_string().replace("f64", "a number");
        let plain = ["u64", "usize"]
            .iter()
            .fold(plain, |text, name| text.replace(name, "a whole number, 0 or more"));
        Some(format!("--{key}: {plain}"))
    })
}
