//! Writes results so that a failure leaves the old file whole.

use std::io::{self, Write};
use std::path::Path;

use crate::Result;

/// A buffered destination that takes effect only on [`Output::finish`].
#[derive(Debug)]
pub struct Output {}

impl Output {
    /// Opens `path`, or standard output for `None` or `-`. Refuses a path that is one of `inputs`.
    pub fn create(_path: Option<&Path>, _inputs: &[&Path]) -> Result<Self> {
        todo!()
    }

    /// Flushes, and puts the file in place.
    pub fn finish(self) -> Result<()> {
        todo!()
    }
}

impl Write for Output {
    fn write(&mut self, _bytes: &[u8]) -> io::Result<usize> {
        todo!()
    }

    fn flush(&mut self) -> io::Result<()> {
        todo!()
    }
}
