//! A model in the forms that firmware takes.

mod code;
mod constants;
#[cfg(test)]
mod golden;
mod identifiers;
mod image;
mod needs;
mod options;
mod probes;
mod source;
mod vectors;

pub use needs::Needs;
pub use options::{DeviceOptions, Language};

use self::code::Syntax;
use self::constants::Constants;
use self::options::Flag;
use self::vectors::Vectors;
use crate::core::{Blob, Decide, Parts};
use crate::{Error, Model, Result};

/// The blob or, with a generation, a slot image: a header, the blob, and padding to a whole word.
pub fn blob(model: &Model, options: &DeviceOptions) -> Result<Vec<u8>> {
    options.allow("blob", &[Flag::Parts, Flag::Generation])?;
    Ok(image::binary(&exported(model, options)?, options.generation))
}

/// The same bytes as [`blob`], as Intel HEX for a flashing tool.
pub fn hex(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("hex", &[Flag::Parts, Flag::Address, Flag::Generation])?;
    image::intel_hex(&exported(model, options)?, options.address()?, options.generation)
}

/// A Rust module of the blob, its fingerprint, and a name for each feature, level and action.
pub fn rust(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("rust", &[Flag::Parts])?;
    let blob = exported(model, options)?;
    Ok(constants(model, &blob).rust(&source::rust_blob(blob.bytes())))
}

/// A C header of the same constants as [`rust`].
pub fn c(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("c", &[Flag::Parts, Flag::Name])?;
    let (blob, prefix) = (exported(model, options)?, options.name()?);
    Ok(constants(model, &blob).c(prefix, &source::c_blob(prefix, blob.bytes())))
}

/// The constants of [`rust`], and in place of the blob a function `decide` that needs no crate.
pub fn rust_code(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("rust-code", &[])?;
    let constants = constants(model, model.blob());
    Ok(constants.rust(&branches(model, Syntax::Rust, &constants)?))
}

/// The constants of [`c`], and in place of the blob a function `model_decide` that needs no library.
pub fn c_code(model: &Model, options: &DeviceOptions) -> Result<String> {
    options.allow("c-code", &[Flag::Name])?;
    let (constants, prefix) = (constants(model, model.blob()), options.name()?);
    Ok(constants.c(prefix, &branches(model, Syntax::C(&prefix.to_ascii_lowercase()), &constants)?))
}

/// Rows as a device takes them, with the score and the action that it must give for each.
pub fn vectors(model: &Model, options: &DeviceOptions) -> Result<String> {
    let language = options.language.unwrap_or_default();
    let mut flags = vec![Flag::Parts, Flag::Language, Flag::Data, Flag::MaxRows];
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

/// The most that one of the model's decisions asks of a device.
pub fn needs(model: &Model) -> Needs {
    Needs::of(model.schema(), model.ensemble(), model.blob())
}

/// The bytes that firmware sets aside for this model and for those retrained from it: the
/// `--max-bytes` that it was trained with, or else its size with room to grow.
pub fn capacity(model: &Model) -> usize {
    capacity_for(model, model.blob())
}

fn capacity_for(model: &Model, blob: &Blob) -> usize {
    // A retrained model may fill the room of the model's own blob, whatever this export leaves out.
    let len = blob.bytes().len().max(model.blob().bytes().len());
    max_bytes(model).unwrap_or((len + len / 2).next_multiple_of(256)).max(len)
}

fn max_bytes(model: &Model) -> Option<usize> {
    model.options().learn().max_bytes
}

fn constants<'a>(model: &'a Model, blob: &Blob) -> Constants<'a> {
    Constants::new(model.schema(), model.ensemble(), blob, capacity_for(model, blob))
}

fn branches(model: &Model, syntax: Syntax<'_>, constants: &Constants<'_>) -> Result<String> {
    let mut schema = model.schema().clone();
    if schema.decide == Decide::PerRow && schema.policy.costs.is_empty() {
        return Err(Error::model(
            "this per-row model is for firmware that supplies its own prices, so its code could not \
             decide from a row; train it again without --schema",
        ));
    }
    if schema.policy.version_1 {
        schema.policy.blank_codes = model.recipe().blank_codes(&schema);
    }
    Ok(code::write(syntax, &schema, model.ensemble(), &constants.places()))
}

/// The model's own blob, or one with the parts that the options ask for.
fn exported(model: &Model, options: &DeviceOptions) -> Result<Blob> {
    let own = model.blob().parts();
    let parts = Parts {
        reasons: options.reasons || (own.reasons && !options.actions_only),
        actions_only: options.actions_only,
        level_names: options.level_names || own.level_names,
    };
    if parts == own {
        return Ok(model.blob().clone());
    }
    let blob = Blob::encode(model.schema(), model.ensemble(), parts)?;
    let added = if parts.level_names == own.level_names { "--reasons" } else { "--level-names" };
    match max_bytes(model).filter(|&limit| blob.bytes().len() > limit) {
        Some(limit) => Err(Error::usage(format!(
            "with {added} the blob takes {} bytes, over the model's --max-bytes {limit}; train with {added}, so that they are counted",
            blob.bytes().len()
        ))),
        None => Ok(blob),
    }
}
