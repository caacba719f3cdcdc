//! Stakes that are linear in the row, perhaps with a floor,
//! decoded once at loading instead of for every decision.

use crate::error::Stop;
use crate::features::Row;
use crate::format::{Operand, Operator, Step, items};
use crate::math::max;
use crate::soft_float::{add, multiply};

/// The steps `max(value * slope - less, floor) + intercept`, of which all but the first may be absent.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Linear {
    /// `None` if the intercept stands alone.
    value: Option<u16>,
    slope: Option<f32>,
    less: Option<u16>,
    floor: Option<f32>,
    intercept: Option<f32>,
}

impl Linear {
    /// The two stakes of a formula of costs, if its steps have this form.
    pub fn pair(stored: &[u8]) -> Option<[Self; 2]> {
        let (mut pair, mut pushed, mut stage) = ([Self::default(); 2], 0_usize, 0);
        for step in items(stored) {
            let Step { operator, operand } = step?;
            if operator == Operator::Push {
                (pushed, stage) = (pushed + 1, 0);
            }
            let stake = pair.get_mut(pushed.wrapping_sub(1))?;
            let (reached, ()) = match (operator, operand) {
                (Operator::Push, Operand::Value(at)) => (1, stake.value = Some(at)),
                (Operator::Multiply, Operand::Number(by)) => (2, stake.slope = Some(by)),
                (Operator::Subtract, Operand::Value(at)) => (3, stake.less = Some(at)),
                (Operator::Max, Operand::Number(least)) => (4, stake.floor = Some(least)),
                (Operator::Add | Operator::Push, Operand::Number(by)) => {
                    (5, stake.intercept = Some(by))
                }
                _ => return None,
            };
            (core::mem::replace(&mut stage, reached) < reached).then_some(())?;
        }
        Some(pair)
    }

    /// What the steps give, to the bit.
    #[inline(always)]
    pub fn on(&self, row: &mut impl Row) -> Result<f32, Stop> {
        let Some(at) = self.value else { return Ok(self.intercept.unwrap_or(0.0)) };
        let mut stake = row.read(at.into())?;
        if let Some(slope) = self.slope {
            stake = multiply(stake, slope);
        }
        if let Some(at) = self.less {
            stake = add(stake, -row.read(at.into())?);
        }
        if let Some(floor) = self.floor {
            stake = max(stake, floor);
        }
        Ok(self.intercept.map_or(stake, |intercept| add(stake, intercept)))
    }
}
