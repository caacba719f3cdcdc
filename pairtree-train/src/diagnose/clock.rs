//! Limits on time and on work.

use std::time::{Duration, Instant};

use crate::core::Progress;

/// When work must stop: at a deadline, or when the caller cancels it.
#[derive(Clone, Copy)]
pub(super) struct Clock<'a> {
    start: Instant,
    allowed: Duration,
    pub(super) progress: &'a dyn Progress,
}

impl<'a> Clock<'a> {
    pub(super) fn new(allowed: Duration, progress: &'a dyn Progress) -> Self {
        Self { start: Instant::now(), allowed, progress }
    }

    /// A clock for one of `parts` stages that share the time that is left.
    pub(super) fn share(self, parts: usize) -> Self {
        Self::new(self.allowed.saturating_sub(self.start.elapsed()) / parts as u32, self.progress)
    }

    pub(super) fn is_out(self) -> bool {
        self.start.elapsed() >= self.allowed || self.progress.cancelled()
    }

    /// An allowance of `steps`, each of about a nanosecond, that also ends with the clock.
    pub(super) fn effort(self, steps: u64) -> Effort<'a> {
        Effort { clock: self, allowed: steps, spent: 0, next_look: STEPS_BETWEEN_LOOKS }
    }
}

const STEPS_BETWEEN_LOOKS: u64 = 1 << 16;

/// The work allowed to one case.
pub(super) struct Effort<'a> {
    clock: Clock<'a>,
    allowed: u64,
    spent: u64,
    next_look: u64,
}

impl Effort<'_> {
    pub(super) fn spend(&mut self, steps: usize) {
        self.spent += steps as u64;
    }

    pub(super) fn is_spent(&mut self) -> bool {
        if self.spent >= self.next_look {
            self.next_look = self.spent + STEPS_BETWEEN_LOOKS;
            if self.clock.is_out() {
                self.allowed = 0;
            }
        }
        self.spent >= self.allowed
    }
}
