//! Decisions that depend on a row's own costs.

use crate::error::{Stop, ensure};
use crate::features::Row;
use crate::format::{Formula, Output};
use crate::linear::Linear;
use crate::math::{Scale, is_finite, rank};
use crate::policy::formulas;
use crate::{Error, Features, ModelRef, formula};

/// What each mistake would cost on one row, over the cost of the right decision. With more than two
/// actions, each after the first has stakes of its own, and takes the place of action 1 here.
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
        self.cut_by(|a, b| Scale::new(unit).cut(a, b))
    }

    #[inline(always)]
    fn of([false_positive, false_negative]: [f32; 2]) -> Self {
        Self { false_positive, false_negative }
    }

    /// The cut, given that of two positive stakes.
    #[inline(always)]
    fn cut_by(self, cut: impl FnOnce(f32, f32) -> i64) -> Result<Cut, Error> {
        ensure(self.suit_two_actions(), Error::BadStakes)?;
        let (a, b) = (rank(self.false_positive), rank(self.false_negative));
        Ok(Cut(if a > 0 && b > 0 {
            cut(self.false_positive, self.false_negative).clamp(i32::MIN.into(), i32::MAX.into())
                as i32
        } else if b > a {
            i32::MIN
        } else {
            i32::MAX
        }))
    }

    #[inline(always)]
    fn are_finite(self) -> bool {
        is_finite(self.false_positive) && is_finite(self.false_negative)
    }

    /// With both negative, the cheaper action would fall as the probability rises.
    #[inline(always)]
    fn suit_two_actions(self) -> bool {
        self.are_finite() && (rank(self.false_positive) >= 0 || rank(self.false_negative) >= 0)
    }
}

impl ModelRef<'_> {
    /// The action with the lower expected cost on a row, for a per-row model of two actions, at
    /// stakes that replace any that the blob holds. Force rules still come first.
    #[inline]
    pub fn decide_with(&self, features: impl Features, stakes: Stakes) -> Result<u16, Error> {
        let cut = self.cut_after_rules(stakes)?;
        self.on_row(features, |row| match self.policy.forced(row)? {
            Some(forced) => Ok(forced.action),
            None => Ok(cut.action(self.score_from(0, row)?)),
        })
    }

    /// The cut that a row's stakes set on a per-row model's score, unless it has force rules.
    #[inline]
    pub fn cut(&self, stakes: Stakes) -> Result<Cut, Error> {
        ensure(!self.policy.has_rules(), Error::NeedsRow)?;
        self.cut_after_rules(stakes)
    }

    #[inline]
    fn cut_after_rules(&self, stakes: Stakes) -> Result<Cut, Error> {
        let unit = self.unit()?;
        ensure(self.trees.actions == 2, Error::ManyActions)?;
        stakes.cut_by(|a, b| match self.policy.scale() {
            Some(scale) => scale.cut(a, b) + i64::from(self.policy.offset()),
            // Version 1 defines the cut in floats.
            None => libm::floorf(libm::logf(a / b) / unit) as i32 as i64,
        })
    }

    /// What the blob's cost formulas give on a row, for an action after the first.
    pub fn stakes(&self, features: impl Features, action: u16) -> Result<Stakes, Error> {
        let found = formulas(self.policy.costs.get()).find(|formula| formula.target == action);
        self.on_row(features, |row| self.stakes_on(row, found.ok_or(Stop::NeedsStakes)?))
    }

    #[inline(always)]
    fn stakes_on(&self, row: &mut impl Row, formula: Formula<'_>) -> Result<Stakes, Stop> {
        formula::run_stored(formula.steps, &mut self.policy.screened(row)).map(Stakes::of)
    }

    /// The action with the least expected cost at a per-row model's score, given the stakes of each
    /// action after the first. Force rules are left to the caller: see [`Self::forced`].
    pub fn cheapest(&self, score: i32, stakes: &[Stakes]) -> Result<u16, Error> {
        self.unit()?;
        ensure(stakes.len() + 1 == self.action_count(), Error::ManyActions)?;
        match stakes {
            &[only] => Ok(self.cut_after_rules(only)?.action(score)),
            _ => self.least(score, stakes.iter().copied().map(Ok)).or(Err(Error::BadStakes)),
        }
    }

    #[inline(never)]
    pub(crate) fn cheapest_on(&self, row: &mut impl Row, score: i32) -> Result<u16, Stop> {
        match self.policy.linear() {
            Some(linear) => self.cheaper_by(linear, &mut self.policy.screened(row), score),
            None => self.cheapest_on_stored(row, score),
        }
    }

    /// The decision of a lone tree with linear stakes, and no other part that bears on it. Its
    /// instructions are counted in CI.
    #[inline(never)]
    pub(crate) fn decide_linear_tree(&self, mut row: impl Features) -> Result<u16, Stop> {
        let score = self.trees.narrow_tree_score(0, &mut row)?.wrapping_add(self.trees.bias);
        self.cheaper_by(self.policy.linear().ok_or(Stop::Malformed)?, &mut row, score)
    }

    #[inline(always)]
    fn cheaper_by(
        &self,
        [a, b]: &[Linear; 2],
        row: &mut impl Row,
        score: i32,
    ) -> Result<u16, Stop> {
        let (a, b) = (a.on(row)?, b.on(row)?);
        if !Stakes::of([a, b]).suit_two_actions() {
            return Err(Stop::BadStakes);
        }
        let scale = self.policy.scale().ok_or(Stop::Malformed)?;
        Ok(scale.prefers(i64::from(score) - i64::from(self.policy.offset()), a, b).into())
    }

    #[inline(never)]
    fn cheapest_on_stored(&self, row: &mut impl Row, score: i32) -> Result<u16, Stop> {
        self.least(score, formulas(self.policy.costs.get()).map(|it| self.stakes_on(row, it)))
    }

    /// Sets each action in turn against the cheapest so far, which keeps a tie.
    #[inline(always)]
    fn least(
        &self,
        score: i32,
        stakes: impl Iterator<Item = Result<Stakes, Stop>>,
    ) -> Result<u16, Stop> {
        let scale = self.policy.scale().ok_or(Stop::Malformed)?;
        let score = i64::from(score) - i64::from(self.policy.offset());
        let (mut action, mut best, mut held) = (0_u16, 0, [0.0; 2]);
        for stakes in stakes {
            let stakes = stakes?;
            if !stakes.are_finite() || (self.trees.actions == 2 && !stakes.suit_two_actions()) {
                return Err(Stop::BadStakes);
            }
            let own @ [a, b] = [stakes.false_positive, stakes.false_negative];
            let [a, b] = if best == 0 { own } else { [a - held[0], b - held[1]] };
            action = action.wrapping_add(1);
            if scale.prefers(score, a, b) {
                (best, held) = (action, own);
            }
        }
        Ok(best)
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
    fn logarithms_are_right_to_seven_places() {
        for bits in (f32::MIN_POSITIVE.to_bits()..f32::INFINITY.to_bits()).step_by(4099) {
            let exact = libm::log(f32::from_bits(bits).into());
            let error = f64::from(crate::math::ln(f32::from_bits(bits))) - exact * 8_388_608.0;
            assert!(error.abs() < 1.5 + exact.abs() / 30.0, "{bits:#x}: {error}");
        }
    }

    #[test]
    fn stakes_of_any_sign_prefer_the_lower_expected_cost() {
        let stakes = [-400.0, -7.0, -0.3, -0.0, 0.0, 0.9, 13.0];
        for (a, b) in stakes.into_iter().flat_map(|a| stakes.map(|b| (a, b))) {
            for score in -900..=900_i32 {
                let odds = libm::exp(0.01 * f64::from(score));
                let expected = odds * f64::from(b) > f64::from(a);
                assert_eq!(
                    Scale::new(0.01).prefers(score.into(), a, b),
                    expected,
                    "{a} {b} {score}"
                );
            }
        }
    }

    #[test]
    fn a_rough_logarithm_never_overrules_the_cut() {
        let numbers = || (1..f32::INFINITY.to_bits()).step_by(10_000_019).map(f32::from_bits);
        for scale in [3e-7, 0.004, 1.0 / 128.0, 0.999, 40.0].map(Scale::new) {
            for (a, b) in numbers().flat_map(|a| numbers().map(move |b| (a, b))) {
                let cut = scale.cut(a, b);
                assert!(scale.prefers(cut + 1, a, b) && !scale.prefers(cut, a, b), "{a} {b}");
            }
        }
    }

    #[test]
    fn powers_are_those_of_libm() {
        for base in [-3.0, -0.0, 0.0, 1e-3, 0.7, 1.0, 1.004, 9.0, 4e4, f32::INFINITY] {
            for exponent in [-7.0, -2.5, -0.5, 0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 3.3] {
                let (ours, exact) =
                    (crate::math::power(base, exponent), libm::powf(base, exponent));
                let same = ours == exact || (ours.is_nan() && exact.is_nan());
                assert!(same || (ours / exact - 1.0).abs() < 2e-6, "{base}^{exponent}: {ours}");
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
