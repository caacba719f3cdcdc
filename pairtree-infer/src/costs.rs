//! Decisions that depend on a row's own costs. Only this module does float arithmetic, and it is
//! linked only when called.

use crate::error::ensure;
use crate::format::Output;
use crate::{Error, Features, ModelRef};

/// What each mistake would cost on one row, over the cost of the right decision.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stakes {
    /// `fp - tn`: the price of action 1 on a negative row.
    pub false_positive: f32,
    /// `fn - tp`: the price of action 0 on a positive row.
    pub false_negative: f32,
}

/// The highest score at which action 0 is taken. Keep one for as long as the costs stay the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cut(pub i32);

impl Cut {
    /// Action 1 if the score is above the cut, and otherwise action 0.
    #[inline]
    pub fn action(self, score: i32) -> u16 {
        (score > self.0).into()
    }
}

impl Stakes {
    /// The cut above which `p * false_negative > (1 - p) * false_positive`, for scores that give the
    /// log-odds of `p` when multiplied by `unit`. A tie takes action 0.
    #[inline]
    pub fn cut(self, unit: f32) -> Result<Cut, Error> {
        let Self { false_positive, false_negative } = self;
        // With both negative, the cheaper action would fall as the probability rises.
        let reversed = false_positive < 0.0 && false_negative < 0.0;
        let finite = false_positive.is_finite() && false_negative.is_finite();
        ensure(finite && !reversed, Error::BadStakes)?;
        Ok(Cut(if false_positive > 0.0 && false_negative > 0.0 {
            libm::floorf(libm::logf(false_positive / false_negative) / unit) as i32
        } else if false_negative > false_positive {
            i32::MIN
        } else {
            i32::MAX
        }))
    }
}

impl ModelRef<'_> {
    /// The action with the lower expected cost on a row, for a per-row model.
    #[inline]
    pub fn decide_with(&self, features: impl Features, stakes: Stakes) -> Result<u16, Error> {
        Ok(self.cut(stakes)?.action(self.score(features)?))
    }

    /// The cut that a row's stakes set on a per-row model's score.
    #[inline]
    pub fn cut(&self, stakes: Stakes) -> Result<Cut, Error> {
        stakes.cut(self.unit()?)
    }

    /// The probability of label 1 that a per-row model's score stands for.
    #[inline]
    pub fn probability(&self, score: i32) -> Result<f32, Error> {
        Ok(1.0 / (1.0 + libm::expf(-(score as f32) * self.unit()?)))
    }

    #[inline]
    fn unit(&self) -> Result<f32, Error> {
        match self.trees.output {
            Output::LogOdds(unit) => Ok(unit),
            _ => Err(Error::NotPerRow),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(false_positive: f32, false_negative: f32) -> Result<Cut, Error> {
        Stakes { false_positive, false_negative }.cut(0.01)
    }

    #[test]
    fn the_cut_picks_the_lower_expected_cost() {
        let stakes = [-7.0, -0.0, 0.0, 1e-3, 0.9, 1.0, 13.0, 4e4];
        for (fp, fn_) in stakes.into_iter().flat_map(|fp| stakes.map(|fn_| (fp, fn_))) {
            for score in (-2000..=2000).filter(|_| fp >= 0.0 || fn_ >= 0.0) {
                let p = 1.0 / (1.0 + libm::exp(-0.01 * f64::from(score)));
                let acts = p * f64::from(fn_) > (1.0 - p) * f64::from(fp);
                assert_eq!(cut(fp, fn_).unwrap().action(score), acts.into(), "{fp} {fn_} {score}");
            }
        }
    }

    #[test]
    fn the_currency_does_not_matter() {
        for scale in [libm::exp2f(-30.0), libm::exp2f(30.0)] {
            assert_eq!(cut(3.0 * scale, 70.0 * scale), cut(3.0, 70.0));
        }
    }

    #[test]
    fn senseless_stakes_are_refused() {
        for (fp, fn_) in [(-1.0, -2.0), (f32::NAN, 1.0), (1.0, f32::INFINITY)] {
            assert_eq!(cut(fp, fn_), Err(Error::BadStakes));
        }
    }
}
