//! Monotone constraints, kept over a whole tree by bounding each node's value.

use crate::core::{Rule, Test};

/// The range that a node's value, and so that of every node beneath it, must lie in.
#[derive(Debug, Clone, Copy)]
pub(super) struct ValueRange {
    low: f64,
    high: f64,
}

impl ValueRange {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn clamp(self, value: f64) -> f64 {
        value.clamp(self.low, self.high)
    }

    /// The ranges of a split's children, given their unconstrained values. On a monotone feature,
    /// the midpoint of the two bounds every leaf on either side.
    pub fn divide(self, test: &Test, directions: &[i8], [left, right]: [f64; 2]) -> [Self; 2] {
        let line = f64::midpoint(self.clamp(left), self.clamp(right));
        let (below, above) = (Self { high: line, ..self }, Self { low: line, ..self });
        match directions[usize::from(test.feature)] {
            _ if test.rule == Rule::AtMost(f32::INFINITY) => [self; 2],
            1 => [below, above],
            -1 => [above, below],
            _ => [self; 2],
        }
    }
}
