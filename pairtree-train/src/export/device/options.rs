//! The options of the device exports, and which format takes each.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pairtree_infer::format::ALIGNMENT;

use crate::{Error, Result};

/// How a model is exported for a device.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "For a device"))]
pub struct DeviceOptions {
    /// Drop a tree's scores, and merge the leaves that then agree
    #[cfg_attr(feature = "cli", arg(long))]
    pub actions_only: bool,
    /// Add what a device needs to give reasons: 2 bytes a split. In SQL, give the reasons
    #[cfg_attr(feature = "cli", arg(long))]
    pub reasons: bool,
    /// Add the table by which a device turns a level's text into its value
    #[cfg_attr(feature = "cli", arg(long))]
    pub level_names: bool,
    /// With hex: where in flash the bytes go, such as 0x38000
    #[cfg_attr(feature = "cli", arg(long, value_name = "A", value_parser = parse_address))]
    pub address: Option<u32>,
    /// With blob or hex: put a slot header first. Of two slots, the higher generation decides
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub generation: Option<u32>,
    /// With C: the prefix of every name [default: model]
    #[cfg_attr(feature = "cli", arg(long, value_name = "PREFIX"))]
    pub name: Option<String>,
    /// With vectors: how they are written [default: csv]
    #[cfg_attr(feature = "cli", arg(long))]
    pub language: Option<Language>,
    /// With vectors: take the rows from this file [default: rows made to probe every split]
    #[cfg_attr(feature = "cli", arg(long, value_name = "DATA"))]
    pub data: Option<PathBuf>,
    /// With vectors: keep at most this many rows [default: 10000 probes, or all of --data]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_rows: Option<NonZeroUsize>,
}

/// How test vectors are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Language {
    /// A table, for a test rig
    #[default]
    Csv,
    /// A Rust module
    Rust,
    /// A C header
    C,
}

/// An option that only some formats take.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flag {
    /// Those that say what a blob holds.
    Parts,
    Address,
    Generation,
    Name,
    Language,
    Data,
    MaxRows,
}

impl DeviceOptions {
    /// Refuses an option that a format would ignore.
    pub(super) fn allow(&self, format: &str, allowed: &[Flag]) -> Result<()> {
        const BLOBS: &str = "--format blob, hex, rust, c or vectors";
        let flags = [
            (Flag::Parts, self.actions_only, "--actions-only", BLOBS),
            (Flag::Parts, self.reasons, "--reasons", BLOBS),
            (Flag::Parts, self.level_names, "--level-names", BLOBS),
            (Flag::Address, self.address.is_some(), "--address", "--format hex"),
            (Flag::Generation, self.generation.is_some(), "--generation", "--format blob or hex"),
            (Flag::Name, self.name.is_some(), "--name", "--format c or c-code, or --language c"),
            (Flag::Language, self.language.is_some(), "--language", "--format vectors"),
            (Flag::Data, self.data.is_some(), "--data", "--format vectors"),
            (Flag::MaxRows, self.max_rows.is_some(), "--max-rows", "--format vectors"),
        ];
        match flags.into_iter().find(|(flag, given, ..)| *given && !allowed.contains(flag)) {
            Some((.., name, home)) => Err(Error::usage(format!(
                "{name} does nothing for --format {format}; it goes with {home}"
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn address(&self) -> Result<u32> {
        match self.address {
            // A default of 0 would overwrite the firmware's vector table.
            None => Err(Error::usage(
                "--format hex needs --address, the start of the model's region of flash, such as \
                 --address 0x38000",
            )),
            Some(address) if !address.is_multiple_of(ALIGNMENT as u32) => Err(Error::usage(
                format!("--address {address:#x} must be a multiple of {ALIGNMENT}"),
            )),
            Some(address) => Ok(address),
        }
    }

    pub(super) fn name(&self) -> Result<&str> {
        let name = self.name.as_deref().unwrap_or("model");
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_identifier.then_some(name).ok_or_else(|| {
            Error::usage(format!(
                "--name {name:?} must be a letter, then letters, digits or underscores"
            ))
        })
    }
}

#[cfg(feature = "cli")]
fn parse_address(text: &str) -> Result<u32, &'static str> {
    let text = text.replace('_', "").to_ascii_lowercase();
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        // Datasheets print 08010000 for 0x08010000; read as decimal, it would be flashed elsewhere.
        None if text.len() > 1 && text.starts_with('0') => None,
        None => text.parse().ok(),
    }
    .ok_or("give a 32-bit address, in hex after 0x or in decimal with no leading zero")
}
