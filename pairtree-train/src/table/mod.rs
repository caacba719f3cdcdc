//! Reads a table, as people save one, into typed columns.

use std::path::Path;

/// Where a table comes from.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    /// A file; `-` is standard input.
    File(&'a Path),
}
