//! Limits on time and on work.

use std::time::{Duration, Instant};

use crate::core::Progress;

/// When work must stop: at a deadline, or when the caller cancels it.
#[derive(Clone, Copy)]
pub(super) struct Deadline<'a> {
    start: Instant,
    allowed: Duration,
    pub(super) progress: &'a dyn Progress,
}

impl<'a> Deadline<'a> {
    pub(super) fn new(allowed: Duration, progress: &'a dyn Progress) -> Self {
        Self { start: Instant::now(), allowed, progress }
    }

    /// A deadline for one of `parts` stages that share the time that is left.
    pub(super) fn share(self, parts: usize) -> Self {
        Self::new(self.allowed.saturating_sub(self.start.elapsed()) / parts as u32, self.progress)
    }

    pub(super) fn has_passed(self) -> bool {
        self.start.elapsed() >= self.allowed || self.progress.cancelled()
    }

    /// An allowance of `steps`, each of about a nanosecond, that also ends with the deadline.
    pub(super) fn budget(self, steps: u64) -> StepBudget<'a> {
        StepBudget { deadline: self, allowed: steps, spent: 0, next_check: STEPS_BETWEEN_CHECKS }
    }
}

const STEPS_BETWEEN_CHECKS: u64 = 1 << 16;

/// The work allowed to one case.
pub(super) struct StepBudget<'a> {
    deadline: Deadline<'a>,
    allowed: u64,
    spent: u64,
    next_check: u64,
}

impl StepBudget<'_> {
    pub(super) fn spend(&mut self, steps: usize) {
        self.spent += steps as u64;
    }

    pub(super) fn is_spent(&mut self) -> bool {
        if self.spent >= self.next_check {
            self.next_check = self.spent + STEPS_BETWEEN_CHECKS;
            if self.deadline.has_passed() {
                self.allowed = 0;
            }
        }
        self.spent >= self.allowed
    }
}
