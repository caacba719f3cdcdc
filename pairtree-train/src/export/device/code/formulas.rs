//! Writes a row's values, and formulas over them.

use pairtree_infer::format::{Operand, Operator, Step};

use super::Writer;
use super::syntax::Type;
use crate::core::Program;

impl Writer<'_> {
    /// A place in the row, as formulas see it.
    fn screened(&self, place: usize) -> String {
        let syntax = self.syntax;
        let codes = self.schema.policy.blank_codes.iter().filter(|it| usize::from(it.0) == place);
        codes.fold(format!("row[{}]", syntax.constant(&self.places[place])), |value, &(_, code)| {
            syntax.call("blank_if", &[&value, &syntax.number(code)])
        })
    }

    /// A feature, as the trees see it.
    pub fn feature(&self, feature: usize) -> String {
        match self.schema.policy.formula_of(feature) {
            Some(_) => self.syntax.call(&format!("derive_{feature}"), &["row"]),
            None => self.screened(feature),
        }
    }

    /// Writes a function for each of these features that is derived.
    pub fn derived_features(&mut self, used: &[usize]) {
        let (syntax, policy) = (self.syntax, &self.schema.policy);
        for (feature, program) in used.iter().filter_map(|&at| Some((at, policy.formula_of(at)?))) {
            let opening = syntax.function(&format!("derive_{feature}"), Type::Float);
            self.nested(&opening, "}\n", |writer| {
                let [value] = writer.formula(program);
                writer.line(format!("return {};", syntax.call("finite_or_blank", &[&value])));
            });
        }
    }

    /// Writes a formula's steps, and names the values that they leave.
    pub fn formula<const N: usize>(&mut self, program: &Program) -> [String; N] {
        const SOUND: &str = "a model's formulas are checked when it is made or opened";
        let (syntax, mut stack) = (self.syntax, Vec::new());
        for &Step { operator, operand } in &program.steps {
            let b = &match operand {
                Operand::Pop => stack.pop().expect(SOUND),
                Operand::Value(place) => self.screened(place.into()),
                Operand::Number(number) => syntax.number(number),
            };
            let mut pop = || stack.pop().expect(SOUND);
            let truth = |holds: String| syntax.call("truth", &[&holds]);
            let is_true = |value: &str| syntax.call("is_true", &[value]);
            let order = |a: String, mask| {
                truth(format!("({} & {mask}) != 0", syntax.call("order", &[&a, b])))
            };
            let value = match operator {
                Operator::Push => b.clone(),
                Operator::Not => truth(format!("!{}", is_true(b))),
                Operator::Abs => syntax.call("abs", &[b]),
                Operator::Blank => truth(syntax.call("is_blank", &[b])),
                Operator::If => syntax.call("choose", &[b, &pop(), &pop()]),
                Operator::Add => syntax.call("add", &[&pop(), b]),
                Operator::Subtract => syntax.call("subtract", &[&pop(), b]),
                Operator::Multiply => syntax.call("multiply", &[&pop(), b]),
                Operator::Divide => syntax.call("divide", &[&pop(), b]),
                Operator::Power => syntax.call("power", &[&pop(), b]),
                Operator::Min => syntax.call("min", &[&pop(), b]),
                Operator::Max => syntax.call("max", &[&pop(), b]),
                Operator::Less => order(pop(), 1),
                Operator::Equal => order(pop(), 2),
                Operator::AtMost => order(pop(), 3),
                Operator::Greater => order(pop(), 4),
                Operator::Unequal => order(pop(), 5),
                Operator::AtLeast => order(pop(), 6),
                Operator::And => truth(format!("{} && {}", is_true(&pop()), is_true(b))),
                Operator::Or => truth(format!("{} || {}", is_true(&pop()), is_true(b))),
            };
            stack.push(self.local(Type::Float, &value));
        }
        stack.try_into().expect(SOUND)
    }
}
