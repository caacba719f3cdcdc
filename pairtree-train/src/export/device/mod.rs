//! A model in the forms that firmware takes.

use crate::{Model, Result};

/// How a model is exported for a device.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct DeviceOptions {}

/// The device blob.
pub fn blob(model: &Model, _options: &DeviceOptions) -> Result<Vec<u8>> {
    Ok(model.blob().bytes().to_vec())
}

/// The blob as Intel HEX.
pub fn hex(_model: &Model, _options: &DeviceOptions) -> Result<String> {
    todo!()
}

/// The blob and its schema as Rust constants.
pub fn rust(_model: &Model, _options: &DeviceOptions) -> Result<String> {
    todo!()
}

/// The blob and its schema as a C header.
pub fn c(_model: &Model, _options: &DeviceOptions) -> Result<String> {
    todo!()
}

/// Rows and the decisions expected on them.
pub fn vectors(_model: &Model, _options: &DeviceOptions) -> Result<String> {
    todo!()
}
