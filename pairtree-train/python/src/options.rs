//! Options arrive as one flat JSON object, keyed by the command's long flags. Messages go back with
//! Python's names for them.

use std::collections::HashMap;
use std::sync::LazyLock;

use pairtree_train::score::CapOptions;
use pairtree_train::{TrainOptions, spell_settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// The flags whose Python name is not simply their snake case.
#[pyfunction]
pub fn renamed() -> HashMap<&'static str, &'static str> {
    HashMap::from([
        ("cost-fp", "fp_cost"),
        ("cost-fn", "fn_cost"),
        ("cost-tp", "tp_cost"),
        ("cost-tn", "tn_cost"),
        ("weight", "sample_weight"),
        ("group", "groups"),
        ("seed", "random_state"),
        ("threads", "n_jobs"),
        ("reasons", "blob_reasons"),
    ])
}

#[pyfunction]
pub fn python_name(flag: &str) -> String {
    renamed().get(flag).map_or_else(|| flag.replace('-', "_"), |&name| name.into())
}

/// An error's message or a notice, with a parameter in place of each flag that Python has.
#[pyfunction]
pub fn in_python_terms(message: &str) -> String {
    static OPTIONS: LazyLock<[Value; 3]> = LazyLock::new(|| {
        [
            json!(TrainOptions::default()),
            json!(CapOptions::default()),
            json!({"strict": false, "by": null, "current": null}),
        ]
    });
    spell_settings(message, |flag| {
        let is_known = OPTIONS.iter().any(|options| options.get(flag).is_some());
        is_known.then(|| format!("`{}`", python_name(flag)))
    })
}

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
        Some(format!("`{}`: {plain}", python_name(key)))
    })
}
