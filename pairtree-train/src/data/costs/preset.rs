//! Ready-made cost formulas (Bahnsen et al. 2014, 2015), written in the users' own language.

use super::{CostOptions, Preset};
use crate::core::Header;
use crate::core::text::{fold, listed, quoted};
use crate::formula::{Expr, as_formula, spell_column};
use crate::{Error, Result};

struct Parameter {
    /// Its name in formulas; options take `-` for `_`.
    name: &'static str,
    meaning: &'static str,
    default: Option<&'static str>,
    /// The condition on its value, which stands for the `@`.
    domain: &'static str,
}

const fn parameter(
    name: &'static str,
    meaning: &'static str,
    default: Option<&'static str>,
    domain: &'static str,
) -> Parameter {
    Parameter { name, meaning, default, domain }
}

const CREDIT: &[Parameter] = &[
    parameter("income", "the monthly income; or give amount, the size of the loan", None, "@ > 0"),
    parameter("amount", "the size of the loan", None, "@ > 0"),
    parameter("debt_ratio", "the share of income spent on debts", Some("0"), "0 <= @ < 1"),
    parameter("rate", "the yearly interest charged, such as 0.0479", None, "@ >= 0"),
    parameter("funding", "the yearly cost of funds, such as 0.0294", None, "@ >= 0"),
    parameter("cap", "the largest credit line", None, "@ > 0"),
    parameter("multiple", "the largest line, in monthly incomes", Some("3"), "@ > 0"),
    parameter("months", "the term of the loan", Some("24"), "@ > 0"),
    parameter("lgd", "the share of a loan lost on default", Some("0.75"), "0 <= @ <= 1"),
    parameter(ESTIMATED[0], "the share of loans that default", None, "0 <= @ <= 1"),
    parameter(ESTIMATED[1], "the mean credit line", None, "@ > 0"),
];

const MARKETING: &[Parameter] = &[
    parameter("balance", "the customer's balance", None, "not blank(@)"),
    parameter(
        "rate",
        "the interest on a deposit over its term, such as 0.02463333",
        None,
        "@ >= 0",
    ),
    parameter("share", "the share of the balance deposited", Some("0.25"), "@ >= 0"),
    parameter("contact", "the cost of one contact", Some("1"), "@ >= 0"),
];

/// What the credit preset takes from the training rows, unless it is given.
const ESTIMATED: [&str; 2] = ["default_rate", "mean_line"];
/// What only serves to work out a credit line, and is idle once the loan's amount is known.
const LINE_PARAMETERS: [&str; 4] = ["income", "debt_ratio", "cap", "multiple"];
const MATRIX: [&str; 4] = ["cost_fp", "cost_fn", "cost_tp", "cost_tn"];

/// A preset with its parameters.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Filled {
    pub preset: Preset,
    /// Names and formulas.
    pub given: Vec<(String, String)>,
    /// The training rows' default rate and mean credit line, once they are known.
    pub estimates: Option<[f64; 2]>,
}

impl Filled {
    /// Takes `--costs` and `--cost-param`. Without `--costs` the parameters amend `earlier`.
    pub(super) fn new(
        options: &CostOptions,
        earlier: Option<&Self>,
        header: &Header,
    ) -> Result<Self> {
        let mut filled = match (options.costs, earlier) {
            (Some(preset), _) => {
                Self { preset, given: Vec::new(), estimates: earlier.and_then(|e| e.estimates) }
            }
            (None, Some(earlier)) => earlier.clone(),
            (None, None) => {
                return Err(Error::usage("--cost-param needs --costs credit or --costs marketing"));
            }
        };
        for item in &options.cost_param {
            let (name, text) = item.split_once('=').ok_or_else(|| filled.unknown(item))?;
            let name = fold(name).replace('-', "_");
            let parameter = filled.parameters().iter().find(|known| known.name == name);
            let text = as_formula(text, header);
            parameter.ok_or_else(|| filled.unknown(item))?.check(&text)?;
            filled.given.retain(|(other, _)| *other != name);
            filled.given.push((name, text));
        }
        filled.check_complete()?;
        Ok(filled)
    }

    pub(super) fn option(&self) -> String {
        format!("--costs {}", self.name())
    }

    fn name(&self) -> &'static str {
        match self.preset {
            Preset::Credit => "credit",
            Preset::Marketing => "marketing",
        }
    }

    fn parameters(&self) -> &'static [Parameter] {
        match self.preset {
            Preset::Credit => CREDIT,
            Preset::Marketing => MARKETING,
        }
    }

    fn given(&self, name: &str) -> Option<&str> {
        self.given.iter().find(|(given, _)| given == name).map(|(_, text)| text.as_str())
    }

    fn unknown(&self, item: &str) -> Error {
        let names = listed(self.parameters().iter().map(Parameter::spelling));
        let option = self.option();
        Error::usage(format!(
            "--cost-param {} is not NAME=F with a name that {option} takes: {names}",
            quoted(item)
        ))
    }

    fn check_complete(&self) -> Result<()> {
        let has_amount = self.given("amount").is_some();
        if let Some(idle) =
            LINE_PARAMETERS.iter().find(|name| has_amount && self.given(name).is_some())
        {
            let idle = idle.replace('_', "-");
            return Err(Error::usage(format!(
                "--cost-param amount is the loan itself, so leave out {idle}"
            )));
        }
        let is_required = |name| {
            ["balance", "rate", "funding"].contains(&name) || name == "income" && !has_amount
        };
        let lacking = self
            .parameters()
            .iter()
            .filter(|it| is_required(it.name) && self.given(it.name).is_none());
        let lacking: Vec<_> = lacking
            .map(|it| format!("--cost-param {}=F ({})", it.spelling(), it.meaning))
            .collect();
        if lacking.is_empty() {
            return Ok(());
        }
        Err(Error::usage(format!("{} needs {}", self.option(), lacking.join(", "))))
    }

    /// Whether the costs await figures from the training rows. Until then those figures are 0.
    pub fn needs_estimates(&self) -> bool {
        self.preset == Preset::Credit
            && self.estimates.is_none()
            && ESTIMATED.iter().any(|name| self.given(name).is_none())
    }

    /// The names and formulas of the parameters in force.
    fn values(&self) -> Vec<(String, String)> {
        let is_idle = |name| self.given("amount").is_some() && LINE_PARAMETERS.contains(&name);
        let value = |parameter: &Parameter| {
            let estimate = ESTIMATED.iter().position(|name| *name == parameter.name);
            let estimate = estimate.map(|at| self.estimates.unwrap_or_default()[at].to_string());
            let text =
                self.given(parameter.name).or(parameter.default).map(String::from).or(estimate)?;
            Some((parameter.name.into(), text))
        };
        self.parameters()
            .iter()
            .filter(|parameter| !is_idle(parameter.name))
            .filter_map(value)
            .collect()
    }

    /// The names and formulas that lead from the parameters to the matrix.
    fn steps(&self) -> Vec<(String, String)> {
        let annuity = |rate| {
            format!("if({rate} == 0, 1 / months, {rate} / 12 / (1 - (1 + {rate} / 12) ^ -months))")
        };
        let cap = if self.given("cap").is_some() { "cap, " } else { "" };
        let line = match self.given("amount") {
            Some(_) => "amount".into(),
            None => format!("min(multiple * income, {cap}income * (1 - debt_ratio) / payment)"),
        };
        let lost_profit = "max(0, margin * line - (1 - default_rate) * margin * mean_line + lgd * default_rate * mean_line)";
        let (mut steps, matrix) = match self.preset {
            Preset::Credit => {
                let margin = format!("payment / {} - 1", annuity("funding"));
                let steps = [("payment", annuity("rate")), ("margin", margin), ("line", line)];
                (
                    steps.map(|(name, text)| (name.into(), text)).into(),
                    [lost_profit, "lgd * line", "0", "0"],
                )
            }
            Preset::Marketing => {
                (Vec::new(), ["contact", "max(balance * share * rate, contact)", "contact", "0"])
            }
        };
        steps.extend(MATRIX.into_iter().zip(matrix).map(|(name, text)| (name.into(), text.into())));
        steps
    }

    /// The formula that a parameter or a step stands for, over the table's columns.
    pub fn expand(&self, name: &str) -> Result<Expr> {
        let mut definitions = Vec::new();
        for (name, text) in self.values() {
            definitions.push((name, Expr::parse(&text, "--cost-param")?));
        }
        for (name, text) in self.steps() {
            definitions.push((name, Expr::parse_with(&text, &self.option(), &definitions)?));
        }
        Expr::parse_with(name, &self.option(), &definitions)
    }

    pub(super) fn matrix(&self) -> Result<[Expr; 4]> {
        let [fp, fn_, tp, tn] = MATRIX.map(|name| self.expand(name));
        Ok([fp?, fn_?, tp?, tn?])
    }

    /// The condition that rows must meet, if any parameter reads a column.
    pub(super) fn domain(&self) -> Option<String> {
        let condition = |parameter: &Parameter| {
            let text = self.given(parameter.name)?;
            let operand = match Expr::parse(text, "").ok()? {
                Expr::Number(_) => return None,
                Expr::Column(name) => spell_column(&name),
                _ => format!("({text})"),
            };
            Some(parameter.domain.replace('@', &operand))
        };
        self.parameters().iter().filter_map(condition).reduce(|a, b| format!("{a} and {b}"))
    }

    /// A warning about a rate that looks like a percentage typed as a fraction.
    pub fn notice(&self) -> Option<String> {
        let rate =
            |name| Some((name, self.given(name)?.parse().ok().filter(|&rate: &f64| rate >= 1.0)?));
        let (name, rate) = ["rate", "funding"].into_iter().find_map(rate)?;
        let percent = crate::core::words::percent(rate);
        Some(format!(
            "--cost-param {name}={rate} means {percent}; for {rate} per cent write {name}={rate}%"
        ))
    }

    pub(super) fn describe(&self) -> Vec<(String, String)> {
        let step = |(name, text): (String, String)| (name.replace("cost_", "cost-"), text);
        let steps = self.steps().into_iter().map(step);
        [("costs".into(), self.name().into())]
            .into_iter()
            .chain(self.values())
            .chain(steps)
            .collect()
    }
}

impl Parameter {
    fn spelling(&self) -> String {
        self.name.replace('_', "-")
    }

    /// Refuses a bad formula, or a number outside the domain.
    fn check(&self, text: &str) -> Result<()> {
        let option = format!("--cost-param {}", self.spelling());
        let Expr::Number(value) = Expr::parse(text, &option)? else { return Ok(()) };
        if Expr::parse(&self.domain.replace('@', &format!("({value})")), &option)?
            == Expr::Number(0.0)
        {
            let condition = self.domain.replace('@', &self.spelling());
            return Err(Error::usage(format!(
                "{option} is {value}, but it is {} and needs {condition}",
                self.meaning
            )));
        }
        Ok(())
    }
}
