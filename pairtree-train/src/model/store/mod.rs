//! The model file: a blob, then the host section. `docs/model-file.md` specifies it.

mod check;
mod convert;
#[cfg(test)]
mod tests;
mod v1;
mod v2;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pairtree_infer::format;

use super::{Blob, Host, Model};
use crate::core::output::Output;
use crate::{Error, Result};
use convert::Stored;

const MAGIC: [u8; 4] = *b"PTHS";
/// The first byte of a message.
const VERSION: u8 = 2;

impl Model {
    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let message = [vec![VERSION], cbor(&v2::Host::store(&self.host))].concat();
        [self.blob.bytes(), &seal(&message)].concat()
    }

    /// Checks and opens the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(&format::MAGIC) {
            return Err(Error::model(
                "this is not a PairTree model; give the file that `pairtree train -o` wrote",
            ));
        }
        let blob = Blob::from_prefix(bytes)?;
        let host = decode(unseal(&bytes[blob.bytes().len()..])?)?;
        match check::broken_part(&host, &blob) {
            Some(part) => Err(damaged(&format!("its {part} cannot be right"))),
            None => Ok(Self { blob, host }),
        }
    }

    /// Writes the model file atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::create(Some(path.as_ref()), &[])?.finish_with(&self.to_bytes())
    }

    /// Checks and opens a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display();
        let bytes = read(path.as_ref()).map_err(|e| Error::io(format_args!("read {name}"), &e))?;
        Self::from_bytes(&bytes).map_err(|error| error.within(name))
    }
}

/// Reads no further than the magic number of a file that is no model, which may be a huge table.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(format::MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == format::MAGIC {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Puts the frame, which is the same in every version, around a message.
fn seal(message: &[u8]) -> Vec<u8> {
    let length = (message.len() as u64).to_le_bytes();
    [&MAGIC[..], &length, &crc32fast::hash(message).to_le_bytes(), message].concat()
}

fn unseal(section: &[u8]) -> Result<&[u8]> {
    if section.is_empty() {
        return Err(Error::model(
            "this is a device blob, which holds no column names; \
             give the model file that it was exported from",
        ));
    }
    let cut_short = || damaged("it is cut short");
    let (magic, rest) = section.split_first_chunk().ok_or_else(cut_short)?;
    if *magic != MAGIC {
        return Err(damaged("no host section follows the blob"));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (checksum, message) = rest.split_first_chunk().ok_or_else(cut_short)?;
    // Fuzz builds skip the length and the checksum, so that mutated bytes reach the decoder.
    if cfg!(fuzzing) {
        return Ok(message);
    }
    if (message.len() as u64) < u64::from_le_bytes(*length) {
        return Err(cut_short());
    }
    if message.len() as u64 > u64::from_le_bytes(*length) {
        return Err(damaged("other bytes follow its end"));
    }
    if crc32fast::hash(message) != u32::from_le_bytes(*checksum) {
        return Err(damaged("its checksum is wrong"));
    }
    Ok(message)
}

fn decode(message: &[u8]) -> Result<Host> {
    match message {
        [] => Err(damaged("its host section is empty")),
        [1, body @ ..] => v1::migrate(body).ok_or_else(|| damaged("it cannot be decoded")),
        [VERSION, body @ ..] => decode_cbor(body),
        [version, ..] => Err(Error::model(format!(
            "the model file is of version {version}, and this release reads up to version \
             {VERSION}; upgrade pairtree"
        ))),
    }
}

fn cbor(value: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("`Model::new` checked the options");
    bytes
}

/// The checksum held, so well-formed CBOR that does not fit the types comes from a later release.
fn decode_cbor(mut body: &[u8]) -> Result<Host> {
    let later = |what: &str| {
        let what = super::rules::printable(what);
        Error::model(format!("the model needs a later release ({what}); upgrade pairtree"))
    };
    match ciborium::from_reader::<v2::Host, _>(&mut body) {
        Ok(host) if body.is_empty() => host.restore().ok_or_else(|| later("it has more actions")),
        Err(ciborium::de::Error::Semantic(_, what)) => Err(later(&what)),
        _ => Err(damaged("it cannot be decoded")),
    }
}

fn damaged(how: &str) -> Error {
    Error::model(format!("the model file is damaged: {how}; copy it again, or train it again"))
}
