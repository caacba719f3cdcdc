//! Parses a formula, within limits that bound every later walk over it.

use super::tokens::{Flaw, Token, first_token};
use super::{Comparison, Expr, Operator};
use crate::core::date;
use crate::core::text::{fold, quoted};
use crate::{Error, Result};

const MOST_BRACKETS: usize = 64;
const MOST_TERMS: usize = 1_000;

pub(crate) const COMPARISONS: [(&str, Comparison); 6] = [
    ("<", Comparison::Less),
    ("<=", Comparison::AtMost),
    ("==", Comparison::Equal),
    ("!=", Comparison::Unequal),
    (">=", Comparison::AtLeast),
    (">", Comparison::Greater),
];

/// Names that stand for formulas rather than columns.
type Definitions = [(String, Expr)];

type Parsed<T = Expr> = Result<T, Flaw>;

/// One side of a comparison.
#[derive(Clone)]
enum Side {
    Value(Expr),
    Text(String),
}

impl Expr {
    /// Parses the value of `option`.
    pub fn parse(text: &str, option: &str) -> Result<Self> {
        Self::parse_with(text, option, &[])
    }

    pub(crate) fn parse_with(text: &str, option: &str, definitions: &Definitions) -> Result<Self> {
        let mut parser =
            Parser { text, definitions, token: Token::End, at: 0, end: 0, depth: 0, terms: 0 };
        parser.whole().map_err(|(problem, at)| {
            let place = match &text[at..] {
                "" => "at its end".into(),
                rest => format!("at {}", quoted(rest)),
            };
            Error::usage(format!("{option} {}, {place}: {problem}", quoted(text)))
        })
    }
}

/// The names that an option's value may hold, whether it is a formula, a name or a list.
pub(crate) fn names_in(text: &str) -> Vec<String> {
    let columns =
        Expr::parse(text, "").map(|expr| expr.columns().into_iter().map(String::from).collect());
    let mut names: Vec<String> =
        columns.unwrap_or_else(|_| text.split(',').map(String::from).collect());
    names.push(text.into());
    names.retain(|name| name.trim().parse::<f64>().is_err());
    names
}

struct Parser<'a> {
    text: &'a str,
    definitions: &'a Definitions,
    /// The next token, and where it starts and ends.
    token: Token,
    at: usize,
    end: usize,
    depth: usize,
    terms: usize,
}

impl Parser<'_> {
    fn whole(&mut self) -> Parsed {
        self.advance()?;
        let expr = self.either()?;
        match self.token {
            Token::End => Ok(expr),
            Token::Symbol(",") => {
                self.flaw("numbers in a formula take a decimal point and no commas")
            }
            Token::Symbol(")") => self.flaw("this bracket was never opened"),
            _ => self.flaw("an operator is missing; put backticks around a name that holds spaces"),
        }
    }

    fn either(&mut self) -> Parsed {
        let mut expr = self.both()?;
        while self.take("or")? {
            expr = Expr::Or(expr.into(), self.both()?.into());
        }
        Ok(expr)
    }

    fn both(&mut self) -> Parsed {
        let mut expr = self.negation()?;
        while self.take("and")? {
            expr = Expr::And(expr.into(), self.negation()?.into());
        }
        Ok(expr)
    }

    fn negation(&mut self) -> Parsed {
        let nots = self.take_all("not")?;
        Ok((0..nots).fold(self.comparisons()?, |expr, _| Expr::Not(expr.into())))
    }

    /// `a < b < c` is `a < b and b < c`.
    fn comparisons(&mut self) -> Parsed {
        let (mut left, mut chain) = (self.side()?, None);
        while let Some(comparison) = self.take_one_of(&COMPARISONS)? {
            let right = self.side()?;
            if let (Some(_), Side::Value(repeated)) = (&chain, &left) {
                self.count(repeated.parts().count())?;
            }
            let link = self.compare(comparison, left, right.clone())?;
            chain = Some(match chain {
                Some(Expr::Number(0.0)) => Expr::Number(0.0),
                Some(Expr::Number(_)) | None => link,
                Some(earlier) => Expr::And(Box::new(earlier), link.into()),
            });
            left = right;
        }
        match (chain, left) {
            (Some(expr), _) | (None, Side::Value(expr)) => Ok(expr),
            (None, Side::Text(_)) => self.misplaced_text(),
        }
    }

    fn compare(&self, comparison: Comparison, left: Side, right: Side) -> Parsed {
        let (comparison, column, text) = match (left, right) {
            (Side::Value(Expr::Number(a)), Side::Value(Expr::Number(b))) => {
                return Ok(Expr::Number(u8::from(comparison.holds(&a, &b)).into()));
            }
            (Side::Value(a), Side::Value(b)) => {
                return Ok(Expr::Compare(comparison, a.into(), b.into()));
            }
            (Side::Value(Expr::Column(column)), Side::Text(text)) => (comparison, column, text),
            (Side::Text(text), Side::Value(Expr::Column(column))) => {
                (comparison.mirrored(), column, text)
            }
            _ => return self.misplaced_text(),
        };
        match date::only_reading(&fold(&text)) {
            _ if !comparison.needs_order() => Ok(Expr::CompareText(comparison, column, text)),
            Some(date) => Ok(Expr::CompareText(comparison, column, date)),
            None => self.flaw("only numbers, and dates written as \"2024-01-31\", have an order"),
        }
    }

    fn side(&mut self) -> Parsed<Side> {
        let Token::Text(text) = self.token.clone() else { return self.sum().map(Side::Value) };
        self.advance()?;
        Ok(Side::Text(text))
    }

    fn sum(&mut self) -> Parsed {
        self.series(&[("+", Operator::Add), ("-", Operator::Subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.series(&[("*", Operator::Multiply), ("/", Operator::Divide)], |parser| {
            parser.signed(Self::power)
        })
    }

    fn series(&mut self, operators: &[(&str, Operator)], part: fn(&mut Self) -> Parsed) -> Parsed {
        let mut expr = part(self)?;
        while let Some(operator) = self.take_one_of(operators)? {
            expr = arithmetic(operator, expr, part(self)?);
        }
        Ok(expr)
    }

    fn signed(&mut self, part: fn(&mut Self) -> Parsed) -> Parsed {
        self.take("+")?;
        let negative = self.take_all("-")? % 2 == 1;
        let expr = part(self)?;
        Ok(if negative { arithmetic(Operator::Subtract, Expr::Number(0.0), expr) } else { expr })
    }

    fn power(&mut self) -> Parsed {
        let base = self.value()?;
        if !self.take("^")? {
            return Ok(base);
        }
        let exponent = self.signed(Self::value)?;
        if self.token == Token::Symbol("^") {
            return self.flaw("put brackets around one of the two powers");
        }
        Ok(arithmetic(Operator::Power, base, exponent))
    }

    fn value(&mut self) -> Parsed {
        let at = self.at;
        match self.token.clone() {
            Token::Number(number) => self.advance().map(|()| Expr::Number(number)),
            Token::Symbol("(") => match <[Expr; 1]>::try_from(self.bracketed()?) {
                Ok([inner]) => Ok(inner),
                Err(_) => Err(("these brackets hold a comma but follow no function".into(), at)),
            },
            Token::Name(name) => {
                self.advance()?;
                if self.token == Token::Symbol("(") {
                    return call(&name, self.bracketed()?).map_err(|problem| (problem.into(), at));
                }
                let defined = self.definitions.iter().find(|(defined, _)| *defined == name);
                Ok(defined.map_or(Expr::Column(name), |(_, expr)| expr.clone()))
            }
            Token::Text(_) => self.misplaced_text(),
            Token::Symbol(_) | Token::End => self.flaw("a number or a column is missing"),
        }
    }

    fn bracketed(&mut self) -> Parsed<Vec<Expr>> {
        self.depth += 1;
        if self.depth > MOST_BRACKETS {
            return self.flaw("the formula is past the limit of 64 nested brackets");
        }
        self.advance()?;
        let mut items = vec![self.either()?];
        while self.take(",")? {
            items.push(self.either()?);
        }
        self.depth -= 1;
        if self.take(")")? {
            Ok(items)
        } else {
            self.flaw("a closing bracket or an operator is missing")
        }
    }

    fn advance(&mut self) -> Parsed<()> {
        let rest = self.text[self.end..].trim_start();
        self.at = self.text.len() - rest.len();
        let (token, len) = first_token(rest).map_err(|problem| (problem, self.at))?;
        (self.token, self.end) = (token, self.at + len);
        self.count(usize::from(!matches!(self.token, Token::End | Token::Symbol("(" | ")"))))
    }

    fn count(&mut self, terms: usize) -> Parsed<()> {
        self.terms += terms;
        if self.terms > MOST_TERMS {
            return self.flaw("the formula is past the limit of 1,000 values and operators");
        }
        Ok(())
    }

    fn take(&mut self, symbol: &str) -> Parsed<bool> {
        Ok(self.take_one_of(&[(symbol, ())])?.is_some())
    }

    fn take_all(&mut self, symbol: &str) -> Parsed<usize> {
        let mut taken = 0;
        while self.take(symbol)? {
            taken += 1;
        }
        Ok(taken)
    }

    fn take_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Parsed<Option<T>> {
        let Token::Symbol(next) = self.token else { return Ok(None) };
        let found = choices.iter().find(|(symbol, _)| *symbol == next);
        found.map(|&(_, meaning)| self.advance().map(|()| meaning)).transpose()
    }

    fn misplaced_text<T>(&self) -> Parsed<T> {
        self.flaw(
            "text in quotes can only be compared with a column; a column's name takes backticks",
        )
    }

    fn flaw<T>(&self, problem: &str) -> Parsed<T> {
        Err((problem.into(), self.at))
    }
}

fn call(name: &str, mut arguments: Vec<Expr>) -> Result<Expr, &'static str> {
    let count = arguments.len();
    let first = arguments.remove(0);
    let extreme = |operator, rest: Vec<Expr>, first| {
        rest.into_iter().fold(first, |a, b| arithmetic(operator, a, b))
    };
    match (name.to_lowercase().as_str(), count) {
        ("min", 2..) => Ok(extreme(Operator::Min, arguments, first)),
        ("max", 2..) => Ok(extreme(Operator::Max, arguments, first)),
        ("abs", 1) => Ok(Expr::Abs(first.into())),
        ("blank", 1) => Ok(Expr::Blank(first.into())),
        ("if", 3) => {
            let (then, otherwise) = (arguments.remove(0), arguments.remove(0));
            Ok(match first {
                Expr::Number(0.0) => otherwise,
                Expr::Number(_) => then,
                condition => Expr::If(Box::new([condition, then, otherwise])),
            })
        }
        _ => Err(
            "the functions are min(a, b, ...), max(a, b, ...), abs(x), blank(x) and if(test, a, b)",
        ),
    }
}

/// Works out at once what needs no row.
fn arithmetic(operator: Operator, a: Expr, b: Expr) -> Expr {
    match (&a, &b) {
        (Expr::Number(x), Expr::Number(y)) if operator.apply(*x, *y).is_finite() => {
            Expr::Number(operator.apply(*x, *y))
        }
        _ => Expr::Arithmetic(operator, a.into(), b.into()),
    }
}
