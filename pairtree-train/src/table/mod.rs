//! Reads a table, as people save one, into typed columns.

pub(crate) mod loose;
mod memory;
mod options;

pub use memory::{Column, Table};
pub use options::{Decimal, Delimiter, ReadOptions};

use std::path::Path;

/// Where a table comes from.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    /// A file; `-` is standard input.
    File(&'a Path),
    /// The contents of a file.
    Bytes(&'a [u8]),
    /// Columns in memory.
    Memory(&'a Table<'a>),
}

/// The positions in `names` of the columns that `list` names. Each item of the list is a name, or
/// several with commas between; `option` is the flag that it came from.
pub fn find_columns(_names: &[&str], _list: &[String], _option: &str) -> crate::Result<Vec<usize>> {
    todo!()
}

/// A source that can be read again and again: a pipe is copied to a nameless temporary file.
#[derive(Debug)]
pub struct Replay<'a>(Source<'a>);

impl<'a> Replay<'a> {
    /// Makes a source repeatable.
    pub fn new(source: Source<'a>) -> crate::Result<Self> {
        Ok(Self(source))
    }

    /// The source, from its start. Read one at a time.
    pub fn source(&self) -> Source<'_> {
        self.0
    }
}
