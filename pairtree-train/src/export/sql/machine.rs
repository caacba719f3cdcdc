//! A device's formulas in SQL. Each result is rounded to `f32`, as a device rounds it.

use std::fmt;

use pairtree_infer::format::{Operand, Operator, Step, evaluate};

use super::dialect::number;
use super::numbers::OVERFLOW;
use super::{Query, Row};
use crate::core::Program;
use crate::core::text::quoted;
use crate::{Error, Result};

/// Stands for infinity, which some engines lack. Its product with any `f32` but 0 overflows again.
const INFINITY: f64 = 1e100;

/// An `f32`, held in a double. A blank is null.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Number {
    Constant(f32),
    Named(String),
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) if value.is_nan() => f.write_str("NULLIF(0e0, 0e0)"),
            Self::Constant(value) => {
                f.write_str(&number(f64::from(*value).clamp(-INFINITY, INFINITY)))
            }
            Self::Named(name) => f.write_str(name),
        }
    }
}

/// The last two values of a program. With `exact`, the name of what it works out, a step that SQL
/// can follow to only six digits is refused.
pub(super) fn run(row: &mut Row, program: &Program, exact: Option<&str>) -> Result<[Number; 2]> {
    let mut stack = Vec::new();
    let pop = |stack: &mut Vec<Number>| stack.pop().unwrap_or(Number::Constant(0.0));
    for &Step { operator, operand } in &program.steps {
        let b = match operand {
            Operand::Pop => pop(&mut stack),
            Operand::Value(place) => row.single(place.into())?,
            Operand::Number(value) => Number::Constant(value),
        };
        let result = match operator {
            Operator::Push => b,
            Operator::If => {
                let (then, otherwise) = (pop(&mut stack), pop(&mut stack));
                named(
                    &mut row.query,
                    format!("CASE WHEN {b} <> 0 THEN {then} ELSE {otherwise} END"),
                )
            }
            Operator::Not | Operator::Abs | Operator::Blank => {
                apply(&mut row.query, operator, &b, &b)
            }
            _ => {
                let a = pop(&mut stack);
                let is_rough = operator == Operator::Power
                    && whole_exponent(&b).is_none()
                    && !matches!((&a, &b), (Number::Constant(_), Number::Constant(_)));
                if let Some(name) = exact.filter(|_| is_rough) {
                    return Err(Error::model(format!(
                        "{} has a power that is not a whole number, which SQL cannot round as a device does; \
                         make it a column of the table, and train on that",
                        quoted(name)
                    )));
                }
                apply(&mut row.query, operator, &a, &b)
            }
        };
        stack.push(result);
    }
    let last = pop(&mut stack);
    Ok([pop(&mut stack), last])
}

fn named(query: &mut Query, sql: String) -> Number {
    let sql = query.dialect.as_double(&sql);
    Number::Named(query.bind("term", sql))
}

/// An operator of one value takes `b`.
pub(super) fn apply(query: &mut Query, operator: Operator, a: &Number, b: &Number) -> Number {
    if let (&Number::Constant(a), &Number::Constant(b)) = (a, b) {
        let steps = [(Operator::Push, a), (operator, b)];
        let steps =
            steps.map(|(operator, value)| Step { operator, operand: Operand::Number(value) });
        return Number::Constant(
            evaluate(&steps, &[0.0_f32; 0][..]).map_or(f32::NAN, |[_, top]| top),
        );
    }
    let infinity = number(INFINITY);
    let truth = |condition: String| format!("CASE WHEN {condition} THEN 1 ELSE 0 END");
    let is_ordinary = |it: &Number| matches!(it, Number::Constant(value) if value.is_normal());
    // Some results of infinity are blank.
    let arithmetic = |sign: &str, is_blank: String| match rounded(&format!("({a} {sign} {b})")) {
        result if is_ordinary(a) || is_ordinary(b) => result,
        result => format!("CASE WHEN {is_blank} THEN NULL ELSE {result} END"),
    };
    let sql = match operator {
        Operator::Push | Operator::If => return b.clone(),
        Operator::Not => format!("1 - {}", truth(format!("{b} <> 0"))),
        Operator::Abs => format!("ABS({b})"),
        Operator::Blank => truth(format!("{b} IS NULL")),
        Operator::Add => arithmetic("+", format!("ABS({a}) = {infinity} AND {a} = -{b}")),
        Operator::Subtract => arithmetic("-", format!("ABS({a}) = {infinity} AND {a} = {b}")),
        Operator::Multiply => {
            arithmetic("*", format!("{a} * {b} = 0 AND ABS({a} + {b}) = {infinity}"))
        }
        Operator::Divide => {
            let by_zero = format!("SIGN(NULLIF({a}, 0)) * {infinity}");
            if *b == Number::Constant(0.0) {
                return named(query, by_zero);
            }
            let quotient =
                arithmetic("/", format!("ABS({a}) = {infinity} AND ABS({b}) = {infinity}"));
            format!("CASE WHEN {b} = 0 THEN {by_zero} ELSE {quotient} END")
        }
        Operator::Power => return power(query, a, b),
        Operator::Min => format!("CASE WHEN {a} <= {b} THEN {a} WHEN {a} > {b} THEN {b} END"),
        Operator::Max => format!("CASE WHEN {a} >= {b} THEN {a} WHEN {a} < {b} THEN {b} END"),
        Operator::Less => truth(format!("{a} < {b}")),
        Operator::AtMost => truth(format!("{a} <= {b}")),
        Operator::Equal => truth(format!("{a} = {b}")),
        Operator::Unequal => truth(format!("{a} <> {b}")),
        Operator::AtLeast => truth(format!("{a} >= {b}")),
        Operator::Greater => truth(format!("{a} > {b}")),
        Operator::And => truth(format!("{a} <> 0 AND {b} <> 0")),
        Operator::Or => truth(format!("{a} <> 0 OR {b} <> 0")),
    };
    named(query, sql)
}

/// The `f32` nearest to a double, by Veltkamp's splitting; some engines have no such type.
pub(super) fn rounded(value: &str) -> String {
    let (split, shift) = (number(f64::from(1 << 29) + 1.0), number(1.5 * libm::exp2(-97.0)));
    let [least, overflow, infinity] = [f32::MIN_POSITIVE.into(), OVERFLOW, INFINITY].map(number);
    format!(
        "CASE WHEN ABS({value}) >= {overflow} THEN SIGN({value}) * {infinity} \
         WHEN ABS({value}) < {least} THEN ({value} + {shift}) - {shift}\n    \
         ELSE {value} * {split} - ({value} * {split} - {value}) END"
    )
}

fn whole_exponent(exponent: &Number) -> Option<i32> {
    let &Number::Constant(value) = exponent else { return None };
    (value.fract() == 0.0 && value.abs() < 16_777_216.0).then_some(value as i32)
}

fn power(query: &mut Query, base: &Number, exponent: &Number) -> Number {
    let Some(whole) = whole_exponent(exponent) else {
        // `POWER` fails on a result that is out of range or not real.
        let log = format!("{exponent} * {}", query.dialect.ln(&format!("ABS(NULLIF({base}, 0))")));
        let sign = format!(
            "CASE WHEN {base} < 0 AND FLOOR({exponent} / 2) * 2 <> {exponent} THEN -1 ELSE 1 END"
        );
        let (infinity, base) = (number(INFINITY), query.dialect.as_double(&base.to_string()));
        let sql = format!(
            "CASE WHEN {exponent} IS NULL OR ABS({exponent}) >= 16777216 THEN NULL \
             WHEN {base} < 0 AND FLOOR({exponent}) <> {exponent} THEN NULL \
             WHEN {base} = 0 AND {exponent} < 0 THEN {infinity} WHEN {log} > 100 THEN {sign} * {infinity} \
             WHEN {log} < -110 THEN 0 ELSE POWER({base}, {exponent}) END"
        );
        let exact = named(query, sql);
        return named(query, rounded(&exact.to_string()));
    };
    let (mut result, mut square, mut rest) = (None, base.clone(), whole.unsigned_abs());
    while rest > 0 {
        if rest % 2 == 1 {
            let times = |result| apply(query, Operator::Multiply, &result, &square);
            result = Some(result.map_or_else(|| square.clone(), times));
        }
        (square, rest) = (apply(query, Operator::Multiply, &square, &square), rest / 2);
    }
    let result = result.unwrap_or_else(|| named(query, format!("{base} * 0 + 1")));
    if whole < 0 { apply(query, Operator::Divide, &Number::Constant(1.0), &result) } else { result }
}

#[cfg(test)]
mod tests {
    #[test]
    fn splitting_rounds_as_a_cast_does() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..10_000 {
            let low = (rng.f32() - 0.5) * 10_f32.powi(rng.i32(-30..30));
            let tie = f64::from(low).midpoint(low.next_up().into());
            for value in [tie.next_down(), tie, tie.next_up()] {
                let scaled = value * 536_870_913.0;
                assert_eq!(scaled - (scaled - value), f64::from(value as f32), "{value}");
            }
        }
    }
}
