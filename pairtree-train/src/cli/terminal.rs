//! Progress and notices, on standard error.

use crate::progress::Progress;

/// Shows a progress bar when standard error is a terminal.
pub(super) struct Terminal {}

impl Terminal {
    /// Clears the bar and tells the user something that is not a result.
    pub(super) fn notice(&self, text: &str) {
        eprintln!("note: {text}");
    }

    /// Clears the bar and writes a result to standard output.
    pub(super) fn print(&self, text: &str) -> crate::Result<()> {
        print!("{text}");
        Ok(())
    }
}

impl Progress for Terminal {}
