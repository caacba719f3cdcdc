//! Formulas over a row, as steps of a stack machine in `f32`.

use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::Features;
use crate::error::Stop;
use crate::features::Row;
use crate::format::items;
use crate::math::{self, is_blank, is_true};

/// The most values on a formula's stack.
pub const MAX_DEPTH: usize = 24;

/// The steps that are decoded at a time.
const BATCH: usize = 8;

/// One step of a formula: it fetches its operand, and then applies its operator.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What is done.
    pub operator: Operator,
    /// What it is done with.
    pub operand: Operand,
}

/// Where a step gets a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Operand {
    /// Off the top of the stack.
    #[default]
    Pop,
    /// From this place in the row.
    Value(u16),
    /// A constant.
    Number(f32),
}

/// The first four push a function of the operand. `If` leaves one of the top two values: the upper
/// if the operand is true. The rest combine the top value with the operand.
///
/// A blank makes arithmetic blank, and a comparison false. A truth is 1 or 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Operator {
    #[default]
    Push,
    Not,
    Abs,
    Blank,
    If,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
    And,
    Or,
}

impl Operator {
    /// The number of values that it takes off the stack, beside its operand. It puts one back.
    pub fn pops(self) -> usize {
        match self {
            Self::Push | Self::Not | Self::Abs | Self::Blank => 0,
            Self::If => 2,
            _ => 1,
        }
    }
}

/// A formula's values so far. The top one is apart, so that reaching it needs no check.
struct Stack {
    top: f32,
    below: Vec<f32, MAX_DEPTH>,
}

impl Stack {
    #[inline(always)]
    fn new() -> Self {
        Self { top: 0.0, below: Vec::new() }
    }

    #[inline(never)]
    fn run(&mut self, steps: &[Step], row: &mut impl Row) -> Result<(), Stop> {
        for step in steps {
            let operand = match step.operand {
                Operand::Number(number) => number,
                Operand::Value(at) => row.read(at.into())?,
                Operand::Pop => self.pop(),
            };
            self.top = self.apply(step.operator, operand);
        }
        Ok(())
    }

    /// Makes room for a new top value. Loading has checked the depth, so nothing is lost.
    #[inline]
    fn push(&mut self, value: f32) -> f32 {
        let _ = self.below.push(self.top);
        value
    }

    #[inline]
    fn pop(&mut self) -> f32 {
        core::mem::replace(&mut self.top, self.below.pop().unwrap_or(0.0))
    }

    #[inline(always)]
    fn apply(&mut self, operator: Operator, b: f32) -> f32 {
        let a = self.top;
        let ordered = |orders: u8| math::truth(math::order(a, b) & orders != 0);
        match operator {
            Operator::Push => self.push(b),
            Operator::Not => self.push(math::truth(!is_true(b))),
            Operator::Abs => self.push(b.abs()),
            Operator::Blank => self.push(math::truth(is_blank(b))),
            Operator::If => math::choose(b, self.pop(), self.top),
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide => a / b,
            Operator::Power => math::power(a, b),
            Operator::Min => math::min(a, b),
            Operator::Max => math::max(a, b),
            Operator::Less => ordered(1),
            Operator::Equal => ordered(2),
            Operator::AtMost => ordered(3),
            Operator::Greater => ordered(4),
            Operator::Unequal => ordered(5),
            Operator::AtLeast => ordered(6),
            Operator::And => math::truth(is_true(a) && is_true(b)),
            Operator::Or => math::truth(is_true(a) || is_true(b)),
        }
    }

    #[inline(always)]
    fn results(&self) -> [f32; 2] {
        [self.below.last().copied().unwrap_or(0.0), self.top]
    }
}

/// The top two values that stored steps leave, the top one last.
#[inline(never)]
pub(crate) fn run_stored(stored: &[u8], row: &mut impl Row) -> Result<[f32; 2], Stop> {
    let (mut stack, mut batch) = (Stack::new(), Vec::<Step, BATCH>::new());
    for step in items(stored).flatten() {
        if batch.is_full() {
            stack.run(&batch, row)?;
            batch.clear();
        }
        let _ = batch.push(step);
    }
    stack.run(&batch, row).map(|()| stack.results())
}

/// The top two values that sound steps leave, the top one last; `None` if they read past the row.
#[inline]
pub fn evaluate(steps: &[Step], mut row: impl Features) -> Option<[f32; 2]> {
    let mut stack = Stack::new();
    stack.run(steps, &mut row).ok().map(|()| stack.results())
}

/// The number of values that steps leave, if they read only the first `values` places of a row and
/// neither empty nor overfill the stack.
pub fn results(mut steps: impl Iterator<Item = Option<Step>>, values: usize) -> Option<usize> {
    steps.try_fold(0_usize, |depth, step| {
        let Step { operator, operand } = step?;
        let popped = match operand {
            Operand::Value(at) if usize::from(at) >= values => return None,
            _ => operator.pops() + usize::from(matches!(operand, Operand::Pop)),
        };
        Some(depth.checked_sub(popped)? + 1).filter(|&depth| depth <= MAX_DEPTH)
    })
}
