//! Lets a caller watch long work and stop it.

use crate::{Error, Result};

/// Hears about long work, possibly from several threads at once.
pub trait Progress: Sync {
    /// A stage begins. `steps` is its length, where that is known.
    fn begin(&self, _stage: &str, _steps: Option<u64>) {}

    /// More steps of the current stage are done.
    fn advance(&self, _steps: u64) {}

    /// Whether the work should stop. It is asked often, so it must be cheap.
    fn cancelled(&self) -> bool {
        false
    }

    /// Fails with [`Interrupted`](crate::ErrorKind::Interrupted) once the work should stop.
    fn check(&self) -> Result<()> {
        if self.cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }
}

/// Shows nothing and never stops the work.
#[derive(Debug, Clone, Copy)]
pub struct Silent;

impl Progress for Silent {}
