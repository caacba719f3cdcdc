//! A cost formula in SQL, where a blank is null.

use super::cells::{Cells, as_boolean};
use crate::core::text::fold;
use crate::core::{Feature, Kind};
use crate::export::levels_of;
use crate::formula::{Comparison, Expr, Operator};
use crate::{Error, Result};

/// The longest SQL for one formula. `min` and `max` repeat their arguments, since engines share
/// no function for them, and so nesting multiplies the length.
const LONGEST: usize = 1 << 20;
/// Stands for infinity, which engines do not write alike or get from a division by 0.
const HUGE: f64 = 1e200;

impl Cells<'_> {
    /// A formula's value, as a double.
    pub(super) fn value(&self, formula: &Expr) -> Result<String> {
        let sql = match formula {
            Expr::Number(number) if number.is_nan() => self.dialect.as_double("NULL"),
            Expr::Number(number) => self.dialect.number(number.clamp(-HUGE, HUGE)),
            Expr::Column(name) => self.number(name),
            Expr::Arithmetic(Operator::Divide, a, b) if matches!(**b, Expr::Number(n) if n != 0.0) =>
            {
                format!("({} / {})", self.value(a)?, self.value(b)?)
            }
            Expr::Arithmetic(operator, a, b) => {
                arithmetic(*operator, self.value(a)?, self.value(b)?)
            }
            Expr::Abs(a) => format!("ABS({})", self.value(a)?),
            Expr::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let (then, otherwise) = (self.value(then)?, self.value(otherwise)?);
                format!("CASE WHEN {} THEN {then} ELSE {otherwise} END", self.truth(condition)?)
            }
            _ => self
                .dialect
                .as_double(&format!("CASE WHEN {} THEN 1 ELSE 0 END", self.truth(formula)?)),
        };
        if sql.len() > LONGEST { Err(unsuited("is too long")) } else { Ok(sql) }
    }

    /// A condition that is true where a formula is, and false or null elsewhere.
    fn truth(&self, formula: &Expr) -> Result<String> {
        Ok(match formula {
            Expr::And(a, b) => format!("({} AND {})", self.truth(a)?, self.truth(b)?),
            Expr::Or(a, b) => format!("({} OR {})", self.truth(a)?, self.truth(b)?),
            Expr::Not(a) => format!("NOT COALESCE({}, FALSE)", self.truth(a)?),
            Expr::Blank(a) => match &**a {
                Expr::Column(name) => self.blank(name),
                other => format!("{} IS NULL", self.value(other)?),
            },
            Expr::CompareText(
                comparison @ (Comparison::Equal | Comparison::Unequal),
                name,
                text,
            ) => {
                let texts = [Some(text.as_str()), as_boolean(text, self.levels(name))];
                let texts = Vec::from_iter(texts.into_iter().flatten());
                let matches = self.among(name, &texts, *comparison == Comparison::Equal);
                format!("({matches} AND NOT {})", self.blank(name))
            }
            Expr::CompareText(..) => return Err(unsuited("orders dates")),
            Expr::Compare(comparison, a, b) => self.compare(*comparison, a, b)?,
            number => format!("{} <> 0", self.value(number)?),
        })
    }

    fn compare(&self, comparison: Comparison, a: &Expr, b: &Expr) -> Result<String> {
        let sign = match comparison {
            Comparison::Less => "<",
            Comparison::AtMost => "<=",
            Comparison::Equal => "=",
            Comparison::Unequal => "<>",
            Comparison::AtLeast => ">=",
            Comparison::Greater => ">",
        };
        if let ("=" | "<>", Expr::Column(a), Expr::Column(b)) = (sign, a, b) {
            let kind = self.feature(a).or(self.feature(b)).map(|feature| &feature.kind);
            let kind = kind.ok_or_else(|| unsuited("compares two columns of unknown type"))?;
            if *kind != Kind::Numeric {
                let known = format!("NOT {} AND NOT {}", self.blank(a), self.blank(b));
                return Ok(format!("({} {sign} {} AND {known})", self.folded(a), self.folded(b)));
            }
        }
        Ok(format!("{} {sign} {}", self.value(a)?, self.value(b)?))
    }

    fn feature(&self, name: &str) -> Option<&Feature> {
        self.schema.features.iter().find(|feature| fold(&feature.name) == fold(name))
    }

    fn levels(&self, name: &str) -> &[String] {
        self.feature(name).map_or(&[], levels_of)
    }

    fn blank(&self, name: &str) -> String {
        match self.feature(name).map(|feature| &feature.kind) {
            Some(Kind::Numeric) => format!("({} IS NULL)", self.number(name)),
            _ => format!("({})", self.among(name, &self.blanks(name, self.levels(name)), true)),
        }
    }
}

fn arithmetic(operator: Operator, a: String, b: String) -> String {
    match operator {
        Operator::Add => format!("({a} + {b})"),
        Operator::Subtract => format!("({a} - {b})"),
        Operator::Multiply => format!("({a} * {b})"),
        Operator::Divide => {
            format!("CASE {b} WHEN 0 THEN NULLIF({a}, 0) * {HUGE:e} ELSE {a} / {b} END")
        }
        Operator::Power => format!("POWER({a}, {b})"),
        Operator::Min => format!("CASE WHEN {a} <= {b} THEN {a} WHEN {a} > {b} THEN {b} END"),
        Operator::Max => format!("CASE WHEN {a} >= {b} THEN {a} WHEN {a} < {b} THEN {b} END"),
    }
}

fn unsuited(fault: &str) -> Error {
    Error::model(format!(
        "a cost formula {fault}, so it cannot be written in SQL; compute the cost as a column and train on that, or export \
         the probability with --score"
    ))
}
