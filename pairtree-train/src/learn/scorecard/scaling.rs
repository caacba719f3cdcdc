//! How log-odds become points.

use crate::core::Scale;
use crate::learn::LearnOptions;

/// A row with `odds` to 1 against label 1 has `points`, and each `pdo` more doubles those odds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Scaling {
    pub points: f64,
    pub odds: f64,
    pub pdo: f64,
}

impl Scaling {
    pub fn of(options: &LearnOptions) -> Self {
        Self {
            points: options.points.unwrap_or(600.0),
            odds: options.odds.unwrap_or(50.0),
            pdo: options.pdo.unwrap_or(20.0),
        }
    }

    /// The log-odds of one point, which is also one step of the score.
    pub fn unit(self) -> f64 {
        std::f64::consts::LN_2 / self.pdo
    }

    /// The points of a row whose score is 0. Each step of the score takes one away.
    pub fn points_at_zero(self, scale: Scale) -> i32 {
        let odds_at_zero = match scale {
            Scale::Odds { mean_gaps: [gap0, gap1], .. } => gap1 / gap0,
            _ => 1.0,
        };
        (self.points + self.pdo * libm::log2(odds_at_zero / self.odds)).round() as i32
    }

    pub(super) fn settings(self) -> Vec<(String, String)> {
        let named = [("points", self.points), ("odds", self.odds), ("pdo", self.pdo)];
        named.map(|(name, value)| (name.into(), value.to_string())).into()
    }
}
