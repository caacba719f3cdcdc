//! A model in the forms that firmware takes.

mod constants;
#[cfg(test)]
mod golden;
mod image;
mod options;
mod probes;
mod source;
mod vectors;

pub use options::{DeviceOptions, Language};

use self::constants::Constants;
use self::options::Flag;
use self::vectors::Vectors;
use crate::core::{Blob, Parts};
use crate::{Model, Result};

/// The blob or, with a generation, a slot: its header and then the blob.
pub fn blob(model: &Model, options: &DeviceOptions) -> Result<Vec<u8>> {
    options.allow("blob", &[Flag::Generation])?;
    Ok(image::binary(&exported(model, options)?, options.generation))
}

/// The same bytes as [`blob`], as Intel HEX for a flashing tool.
pub fn hex(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("hex", &[Flag::Address, Flag::Generation])?;
    image::intel_hex(&exported(model, options)?, options.address()?, options.generation)
}

/// A Rust module of the blob, its fingerprint, and a name for each feature, level and action.
pub fn rust(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("rust", &[])?;
    let blob = exported(model, options)?;
    Ok(Constants::new(model.schema(), &blob, capacity_for(model, &blob)).rust())
}

/// A C header of the same constants as [`rust`].
pub fn c(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("c", &[Flag::Name])?;
    let blob = exported(model, options)?;
    Ok(Constants::new(model.schema(), &blob, capacity_for(model, &blob)).c(options.name()?))
}

/// Rows as a device takes them, with the score and the action that it must give for each.
pub fn vectors(model: &Model, options: &DeviceOptions) -> Result<String> {
    let language = options.language.unwrap_or_default();
    let mut flags = vec![Flag::Language, Flag::Data, Flag::MaxRows];
    flags.extend((language == Language::C).then_some(Flag::Name));
    options.allow("vectors", &flags)?;
    let blob = exported(model, options)?;
    let vectors = match &options.data {
        Some(path) => Vectors::from_file(model, &blob, path, options.max_rows)?,
        None => Vectors::probing(model.schema(), model.ensemble(), &blob, options.max_rows)?,
    };
    Ok(match language {
        Language::Csv => vectors.csv(model.schema()),
        Language::Rust => vectors.rust(),
        Language::C => vectors.c(options.name()?),
    })
}

/// The bytes that firmware sets aside for this model and for those retrained from it: the
/// `--max-bytes` that it was trained with, or else its size with room to grow.
pub fn capacity(model: &Model) -> usize {
    capacity_for(model, model.blob())
}

fn capacity_for(model: &Model, blob: &Blob) -> usize {
    let len = blob.bytes().len();
    max_bytes(model).unwrap_or((len + len / 2).next_multiple_of(256)).max(len)
}

fn max_bytes(model: &Model) -> Option<usize> {
    model.options().learn().max_bytes
}

/// The model's own blob, or one with the parts that the options ask for.
fn exported(model: &Model, options: &DeviceOptions) -> Result<Blob> {
    if !options.reasons && !options.actions_only {
        return Ok(model.blob().clone());
    }
    let parts = Parts { reasons: options.reasons, actions_only: options.actions_only };
    let blob = Blob::encode(model.schema(), model.ensemble(), parts)?;
    match max_bytes(model).filter(|&limit| blob.bytes().len() > limit) {
        Some(limit) => Err(crate::Error::usage(format!(
            "with reasons the blob takes {} bytes, over the model's --max-bytes {limit}; train with --reasons, so that they are counted",
            blob.bytes().len()
        ))),
        None => Ok(blob),
    }
}
