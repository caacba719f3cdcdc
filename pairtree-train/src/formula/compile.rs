//! Turns a formula into the steps that a device runs.

use pairtree_infer::format::{MAX_DEPTH, Operand, Operator as Op, Step};

use super::{Comparison, Expr, Operator};
use crate::core::Program;
use crate::{Error, Result};

/// Says where in a device's row a formula finds what it reads.
pub(crate) trait Places {
    /// The place of a column that is read as a number.
    fn number(&mut self, column: &str) -> u16;

    /// The place of a column, whether it holds numbers or words.
    fn any(&mut self, column: &str) -> u16;

    /// The place of a column of words, and the code of one of its levels.
    fn level(&mut self, column: &str, text: &str) -> (u16, u16);

    /// The place of a comparison that needs a cell's text, and so is given as 1 or 0. `None` for a
    /// comparison that a device can make itself.
    fn condition(&mut self, comparison: &Expr) -> Option<u16>;
}

/// A program that leaves the value of each formula. `option` is where they came from.
pub(crate) fn compile(formulas: &[Expr], option: &str, places: &mut dyn Places) -> Result<Program> {
    let mut compiler = Compiler { steps: Vec::new(), places };
    formulas.iter().for_each(|formula| compiler.push(formula));
    let program = Program { steps: compiler.steps };
    program.results(usize::MAX).map(|_| program).ok_or_else(|| {
        Error::usage(format!(
            "{option} nests more than {MAX_DEPTH} deep, which a model cannot hold; \
             work part of it out in a column"
        ))
    })
}

struct Compiler<'a> {
    steps: Vec<Step>,
    places: &'a mut dyn Places,
}

impl Compiler<'_> {
    fn step(&mut self, operator: Op, operand: Operand) {
        self.steps.push(Step { operator, operand });
    }

    /// Adds a step whose operand is a formula.
    fn apply(&mut self, operator: Op, operand: &Expr) {
        let operand = match operand {
            Expr::Number(number) => Operand::Number(*number as f32),
            Expr::Column(name) if operator == Op::Blank => Operand::Value(self.places.any(name)),
            Expr::Column(name) => Operand::Value(self.places.number(name)),
            _ => {
                self.push(operand);
                Operand::Pop
            }
        };
        self.step(operator, operand)
    }

    /// `swapped` is the operator that gives the same with its sides swapped, if one does.
    fn binary(&mut self, operator: Op, swapped: Option<Op>, a: &Expr, b: &Expr) {
        // The larger side goes first, which saves steps and keeps the stack shallow.
        let (operator, a, b) = match swapped {
            Some(swapped) if b.parts().count() > a.parts().count() => (swapped, b, a),
            _ => (operator, a, b),
        };
        self.push(a);
        self.apply(operator, b)
    }

    fn push(&mut self, expr: &Expr) {
        match expr {
            Expr::Number(_) | Expr::Column(_) => self.apply(Op::Push, expr),
            Expr::Compare(..) | Expr::CompareText(..)
                if let Some(place) = self.places.condition(expr) =>
            {
                self.step(Op::Push, Operand::Value(place))
            }
            Expr::Arithmetic(operator, a, b) => {
                let (operator, commutes) = arithmetic(*operator);
                self.binary(operator, commutes.then_some(operator), a, b)
            }
            Expr::Compare(order, a, b) => {
                self.binary(comparison(*order), Some(comparison(order.mirrored())), a, b)
            }
            Expr::CompareText(order, column, text) => {
                let (place, code) = self.places.level(column, text);
                self.step(Op::Push, Operand::Value(place));
                self.step(comparison(*order), Operand::Number(code.into()))
            }
            Expr::And(a, b) => self.binary(Op::And, Some(Op::And), a, b),
            Expr::Or(a, b) => self.binary(Op::Or, Some(Op::Or), a, b),
            Expr::Not(a) => self.apply(Op::Not, a),
            Expr::Abs(a) => self.apply(Op::Abs, a),
            Expr::Blank(a) => self.apply(Op::Blank, a),
            Expr::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                self.push(otherwise);
                self.push(then);
                self.apply(Op::If, condition)
            }
        }
    }
}

/// The device's operator, and whether its sides can be swapped.
fn arithmetic(operator: Operator) -> (Op, bool) {
    match operator {
        Operator::Add => (Op::Add, true),
        Operator::Subtract => (Op::Subtract, false),
        Operator::Multiply => (Op::Multiply, true),
        Operator::Divide => (Op::Divide, false),
        Operator::Power => (Op::Power, false),
        Operator::Min => (Op::Min, true),
        Operator::Max => (Op::Max, true),
    }
}

fn comparison(comparison: Comparison) -> Op {
    match comparison {
        Comparison::Less => Op::Less,
        Comparison::AtMost => Op::AtMost,
        Comparison::Equal => Op::Equal,
        Comparison::Unequal => Op::Unequal,
        Comparison::AtLeast => Op::AtLeast,
        Comparison::Greater => Op::Greater,
    }
}

/// One amount less another, with like terms gathered. That takes a device fewer steps, and cancels
/// exactly what the two share, which `f32` would not.
pub(crate) fn difference(amount: &Expr, less: &Expr) -> Expr {
    let mut sum = Sum::default();
    sum.add(amount, 1.0);
    sum.add(less, -1.0);
    sum.into_expr()
}

/// A constant, and formulas with their coefficients.
#[derive(Default)]
struct Sum {
    constant: f64,
    terms: Vec<(Expr, f64)>,
}

impl Sum {
    fn add(&mut self, expr: &Expr, factor: f64) {
        use Operator::{Add, Divide, Max, Min, Multiply, Subtract};
        let gathered = |part: &Expr| Box::new(difference(part, &Expr::Number(0.0)));
        let term = match expr {
            Expr::Number(number) => return self.constant += factor * number,
            Expr::Arithmetic(operator, a, b) => match (operator, &**a, &**b) {
                (Add | Subtract, ..) => {
                    self.add(a, factor);
                    return self.add(b, if *operator == Add { factor } else { -factor });
                }
                (Multiply, Expr::Number(by), other) | (Multiply, other, Expr::Number(by)) => {
                    return self.add(other, factor * by);
                }
                (Divide, _, Expr::Number(by)) if *by != 0.0 => return self.add(a, factor / by),
                (Min | Max, ..) => Expr::Arithmetic(*operator, gathered(a), gathered(b)),
                _ => expr.clone(),
            },
            _ => expr.clone(),
        };
        match self.terms.iter_mut().find(|(known, _)| *known == term) {
            Some((_, coefficient)) => *coefficient += factor,
            None => self.terms.push((term, factor)),
        }
    }

    fn into_expr(self) -> Expr {
        let join = |operator, a, b| Expr::Arithmetic(operator, Box::new(a), Box::new(b));
        let constant = (self.constant != 0.0).then_some((Expr::Number(self.constant), 1.0));
        let terms = self.terms.into_iter().filter(|(_, factor)| *factor != 0.0).chain(constant);
        let add = |sum: Option<Expr>, (term, factor)| {
            let (operator, term) = match factor {
                1.0 => (Operator::Add, term),
                -1.0 if sum.is_some() => (Operator::Subtract, term),
                _ => (Operator::Add, join(Operator::Multiply, term, Expr::Number(factor))),
            };
            Some(match sum {
                Some(sum) => join(operator, sum, term),
                None => term,
            })
        };
        terms.fold(None, add).unwrap_or(Expr::Number(0.0))
    }
}

/// For tests: the columns `x0`, `x1` and so on are those places, and all hold numbers.
#[cfg(test)]
pub(crate) fn compile_numbered(formulas: &[Expr]) -> Result<Program> {
    struct Numbered;
    impl Places for Numbered {
        fn number(&mut self, column: &str) -> u16 {
            column[1..].parse().unwrap()
        }

        fn any(&mut self, column: &str) -> u16 {
            self.number(column)
        }

        fn level(&mut self, column: &str, text: &str) -> (u16, u16) {
            (self.number(column), text.parse().unwrap())
        }

        fn condition(&mut self, _: &Expr) -> Option<u16> {
            None
        }
    }
    compile(formulas, "--test", &mut Numbered)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn random_text(rng: &mut Rng, depth: usize, forms: &[&str]) -> String {
        if depth == 0 || rng.u8(..5) == 0 {
            return rng.choice(["x0", "x1", "x2", "x2", "2", "0.5", "0"]).unwrap().into();
        }
        let mut parts = rng.choice(forms).unwrap().split('_');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| {
            format!("{text}({}){part}", random_text(rng, depth - 1, forms))
        })
    }

    /// The formula's value by recursion, with each result passed through `round`.
    fn naive(expr: &Expr, row: &[f32], round: fn(f64) -> f64) -> f64 {
        let of = |part: &Expr| naive(part, row, round);
        let is_true = |part: &Expr| of(part).abs() > 0.0;
        let truth = |holds: bool| f64::from(holds);
        round(match expr {
            Expr::Number(number) => *number,
            Expr::Column(name) => row[name[1..].parse::<usize>().unwrap()].into(),
            Expr::Arithmetic(_, a, b) if of(a).is_nan() || of(b).is_nan() => f64::NAN,
            Expr::Arithmetic(operator, a, b) => operator.apply(of(a), of(b)),
            Expr::Compare(order, a, b) => {
                truth(!of(a).is_nan() && !of(b).is_nan() && order.holds(&of(a), &of(b)))
            }
            Expr::And(a, b) => truth(is_true(a) && is_true(b)),
            Expr::Or(a, b) => truth(is_true(a) || is_true(b)),
            Expr::Not(a) => truth(!is_true(a)),
            Expr::Abs(a) => of(a).abs(),
            Expr::Blank(a) => truth(of(a).is_nan()),
            Expr::If(parts) => of(&parts[if is_true(&parts[0]) { 1 } else { 2 }]),
            Expr::CompareText(..) => unreachable!("no random formula has text"),
        })
    }

    #[test]
    fn steps_give_the_formulas_value() {
        let forms = "_+_|_-_|_*_|_/3|1/abs_|min(_,_)|max(_,_)|_<_|_<=_|_==_|_!=_|_>=_|_>_|_ and _|_ or _\
                     |not _|blank_|if(_,_,_)|-_";
        let (rng, forms) = (&mut Rng::with_seed(0), Vec::from_iter(forms.split('|')));
        for _ in 0..3000 {
            let text = random_text(rng, 4, &forms);
            let Ok(expr) = Expr::parse(&text, "") else { continue };
            let program = compile_numbered(std::slice::from_ref(&expr)).unwrap();
            let row = [(); 3].map(|()| rng.choice([0.0, 2.0, -1.5, 0.1, f32::NAN]).unwrap());
            let expected = naive(&expr, &row, |value| (value as f32).into()) as f32;
            let found = program.run(&row).unwrap()[1];
            assert!(found == expected || (found.is_nan() && expected.is_nan()), "{text} {row:?}");
        }
    }

    #[test]
    fn gathering_terms_keeps_the_value() {
        let forms = ["_+_", "_-_", "_*_", "_/4", "3*_", "min(_,_)", "max(_,_)", "-_"];
        let rng = &mut Rng::with_seed(1);
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| Expr::parse(&random_text(rng, 3, &forms), "").unwrap());
            let row = [(); 3].map(|()| f32::from(rng.i8(-9..9)));
            let value = |expr| naive(expr, &row, |value| value);
            assert_eq!(value(&difference(&a, &b)), value(&a) - value(&b), "{a:?} {b:?}");
        }
    }

    #[test]
    fn what_two_costs_share_cancels() {
        let [a, b] =
            ["x1 + 1e9 + x0 * 0.5 * 4 + 1", "1e9 + x1"].map(|it| Expr::parse(it, "").unwrap());
        assert_eq!(difference(&a, &b), Expr::parse("x0 * 2 + 1", "").unwrap());
    }

    #[test]
    fn only_a_formula_that_overfills_the_stack_is_refused() {
        let nested = |form: &str| {
            let text = (0..40).fold("x0".into(), |inner: String, _| form.replace('_', &inner));
            compile_numbered(&[Expr::parse(&text, "").unwrap()])
        };
        assert!(nested("if(x0 > 1, x1, _)").is_ok() && nested("x0 * x1 + x1 * (_)").is_ok());
        assert!(nested("x1 / (_)").unwrap_err().to_string().contains("nests more than 24 deep"));
    }
}
