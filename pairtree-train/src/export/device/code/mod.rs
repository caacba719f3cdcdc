//! A model as plain branches, in C or in Rust, which decide as its blob does.

mod formulas;
mod syntax;
#[cfg(test)]
mod tests;
mod trees;

use pairtree_infer::format::CutScale;

pub(super) use self::syntax::Syntax;
use self::syntax::Type;
use crate::core::{Ensemble, Scale, Schema};

/// Source that is being written.
struct Writer<'a> {
    syntax: Syntax<'a>,
    schema: &'a Schema,
    /// The constant that names each place in a row.
    places: &'a [String],
    tables: Vec<String>,
    text: String,
    depth: usize,
    /// The number of locals so far, which gives each a name of its own.
    locals: usize,
}

/// The function `decide`, and all that it needs but the exported constants.
pub(super) fn write(
    syntax: Syntax<'_>,
    schema: &Schema,
    ensemble: &Ensemble,
    places: &[String],
) -> String {
    let (tables, text) = (Vec::new(), String::new());
    let mut writer = Writer { syntax, schema, places, tables, text, depth: 0, locals: 0 };
    writer.derived_features(&ensemble.used_features());
    writer.decide(ensemble);
    let code = writer.tables.concat() + writer.text.trim_end();
    syntax.prelude(&code) + &code
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(["    ".repeat(self.depth).as_str(), line.as_ref(), "\n"]);
    }

    /// Writes a block that `opening` starts and `closing` ends.
    fn nested(&mut self, opening: &str, closing: &str, inside: impl FnOnce(&mut Self)) {
        self.line(opening);
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.line(closing);
    }

    fn when(&mut self, condition: &str, statements: &str) {
        self.line(format!("{} {statements} }}", self.syntax.branch(condition)));
    }

    /// Names a value.
    fn local(&mut self, kind: Type, value: &str) -> String {
        self.locals += 1;
        let name = format!("v{}", self.locals);
        self.line(self.syntax.bind(kind, &name, value));
        name
    }

    fn returning(&self, action: usize) -> String {
        format!("return {};", self.syntax.decision(Some(action)))
    }

    fn decide(&mut self, ensemble: &Ensemble) {
        let (syntax, policy) = (self.syntax, &self.schema.policy);
        let refusal = syntax.decision(None);
        self.line(format!("/* The action for a row, or {refusal} if its costs cannot decide. */"));
        self.nested(&syntax.function("decide", Type::Decision), "}", |writer| {
            for (action, program) in &policy.rules {
                let [holds] = writer.formula(program);
                let forced = writer.returning(usize::from(*action));
                writer.when(&syntax.call("is_true", &[&holds]), &forced);
            }
            match (ensemble.scale, &ensemble.trees[..]) {
                (Scale::Probability { unit }, _) => writer.cheapest(ensemble, unit),
                (Scale::Votes { .. }, _) => writer.greatest(ensemble),
                (_, [_]) => writer.action_tree(ensemble),
                _ => {
                    let score = writer.sums(ensemble).concat();
                    writer.when(&format!("{score} > {}", policy.offset), &writer.returning(1));
                    writer.line(writer.returning(0));
                }
            }
        });
    }

    /// Takes the first action whose sum is greatest.
    fn greatest(&mut self, ensemble: &Ensemble) {
        let (sums, syntax) = (self.sums(ensemble), self.syntax);
        self.line(syntax.variable(Type::Decision, "action", &syntax.decision(Some(0))));
        self.line(syntax.variable(Type::Signed, "best", &sums[0]));
        for (action, sum) in sums.iter().enumerate().skip(1) {
            let taken = format!("best = {sum}; action = {};", syntax.decision(Some(action)));
            self.when(&format!("{sum} > best"), &taken);
        }
        self.line("return action;");
    }

    /// Sets each action in turn against the cheapest so far, which keeps a tie.
    fn cheapest(&mut self, ensemble: &Ensemble, unit: f32) {
        let (syntax, policy) = (self.syntax, &self.schema.policy);
        let score = syntax.wide(&self.sums(ensemble).concat());
        let score = format!("{score} + {}", -i64::from(policy.offset));
        let CutScale { multiplier, shift } = CutScale::new(unit);
        let (multiplier, shift) = (multiplier.to_string(), shift.to_string());
        let (refuse, has_two) =
            (format!("return {};", syntax.decision(None)), policy.costs.len() == 1);
        self.line(syntax.variable(Type::Decision, "action", &syntax.decision(Some(0))));
        for held in ["held_a", "held_b"].iter().filter(|_| !has_two) {
            self.line(syntax.variable(Type::Float, held, &syntax.number(0.0)));
        }
        for (action, program) in (1..).zip(&policy.costs) {
            let [mut a, mut b] = self.formula(program);
            let both = |function| [&a, &b].map(|stake| syntax.call(function, &[stake]));
            let ([finite_a, finite_b], [rank_a, rank_b]) = (both("is_finite"), both("rank"));
            self.when(&format!("!{finite_a} || !{finite_b}"), &refuse);
            let mut taken = format!("action = {};", syntax.decision(Some(action)));
            if has_two {
                self.when(&format!("{rank_a} < 0 && {rank_b} < 0"), &refuse);
            } else {
                taken += &format!(" held_a = {a}; held_b = {b};");
                a = syntax.call("subtract", &[&a, "held_a"]);
                b = syntax.call("subtract", &[&b, "held_b"]);
            }
            self.when(&syntax.call("prefers", &[&multiplier, &shift, &score, &a, &b]), &taken);
        }
        self.line("return action;");
    }
}
