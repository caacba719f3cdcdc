//! The model file: a blob, then the host section.

use std::path::Path;

use super::Model;
use crate::Result;

impl Model {
    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Vec<u8> {
        todo!()
    }

    /// Checks and opens the bytes of a model file.
    pub fn from_bytes(_bytes: &[u8]) -> Result<Self> {
        todo!()
    }

    /// Writes the model file atomically.
    pub fn save(&self, _path: impl AsRef<Path>) -> Result<()> {
        todo!()
    }

    /// Checks and opens a model file.
    pub fn load(_path: impl AsRef<Path>) -> Result<Self> {
        todo!()
    }
}
