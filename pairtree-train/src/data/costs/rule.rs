//! The three forms of costs, as options give them and as a model keeps them.

use super::CostOptions;
use super::preset::Filled;
use crate::core::Header;
use crate::formula::{Expr, as_formula};
use crate::{Error, Result};

const MATRIX_OPTIONS: [&str; 4] = ["--cost-fp", "--cost-fn", "--cost-tp", "--cost-tn"];
const ACTION_OPTIONS: [&str; 2] = ["--cost0", "--cost1"];

/// Where a row's costs come from. Formulas are kept as text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Costs {
    /// The formulas of fp, fn, tp and tn.
    Matrix([String; 4]),
    /// The formulas of action 0 and action 1.
    Actions([String; 2]),
    /// A preset, which expands to a matrix.
    Preset(Filled),
}

impl CostOptions {
    fn matrix(&self) -> [&Option<String>; 4] {
        [&self.cost_fp, &self.cost_fn, &self.cost_tp, &self.cost_tn]
    }

    /// Every value that may name columns.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let others = [&self.cost0, &self.cost1, &self.case.label, &self.case.weight];
        let parameters = self.cost_param.iter().filter_map(|item| Some(item.split_once('=')?.1));
        self.matrix().into_iter().chain(others).flatten().map(String::as_str).chain(parameters)
    }
}

impl Costs {
    /// The costs that options give. A whole form replaces `earlier`, and part of one amends it.
    pub fn new(
        options: &CostOptions,
        earlier: Option<&Self>,
        header: &Header,
    ) -> Result<Option<Self>> {
        let formula = |text: &Option<String>| text.as_ref().map(|text| as_formula(text, header));
        let matrix = options.matrix().map(formula);
        let actions = [&options.cost0, &options.cost1].map(formula);
        let is_preset = options.costs.is_some() || !options.cost_param.is_empty();
        let any = |formulas: &[Option<String>]| formulas.iter().any(Option::is_some);
        let costs = match (any(&matrix), any(&actions), is_preset) {
            (false, false, false) => return Ok(earlier.cloned()),
            (true, false, false) => Self::of_matrix(matrix, earlier)?,
            (false, true, false) => Self::of_actions(actions, earlier)?,
            (false, false, true) => {
                let earlier =
                    if let Some(Self::Preset(filled)) = earlier { Some(filled) } else { None };
                Self::Preset(Filled::new(options, earlier, header)?)
            }
            _ => {
                return Err(Error::usage(
                    "give the costs in one form only: --cost-fp and --cost-fn, or --cost0 and \
                     --cost1, or --costs with --cost-param",
                ));
            }
        };
        Ok(Some(costs))
    }

    fn of_matrix(given: [Option<String>; 4], earlier: Option<&Self>) -> Result<Self> {
        let mut matrix = match earlier {
            _ if given[0].is_some() && given[1].is_some() => ["0"; 4].map(String::from),
            None => ["0"; 4].map(String::from),
            Some(Self::Matrix(matrix)) => matrix.clone(),
            Some(_) => {
                return Err(Error::usage(
                    "to replace the model's costs, give both --cost-fp and --cost-fn",
                ));
            }
        };
        for (formula, given) in matrix.iter_mut().zip(given) {
            *formula = given.unwrap_or(std::mem::take(formula));
        }
        Ok(Self::Matrix(matrix))
    }

    fn of_actions([first, second]: [Option<String>; 2], earlier: Option<&Self>) -> Result<Self> {
        let kept = |action: usize| match earlier {
            Some(Self::Actions(formulas)) => Some(formulas[action].clone()),
            _ => None,
        };
        let both = first.or(kept(0)).zip(second.or(kept(1)));
        both.map(|both| Self::Actions(both.into())).ok_or_else(|| {
            Error::usage("--cost0 and --cost1 go together; give 0 for an action that costs nothing")
        })
    }

    /// Whether a row's costs depend on its label.
    pub fn is_matrix(&self) -> bool {
        !matches!(self, Self::Actions(_))
    }

    /// The formulas, each with the option that it came from: those of a matrix, or of the actions.
    pub fn formulas(&self) -> Result<Vec<(String, Expr)>> {
        let parse =
            |(option, text): (&str, &String)| Ok((option.into(), Expr::parse(text, option)?));
        match self {
            Self::Matrix(texts) => MATRIX_OPTIONS.into_iter().zip(texts).map(parse).collect(),
            Self::Actions(texts) => ACTION_OPTIONS.into_iter().zip(texts).map(parse).collect(),
            Self::Preset(filled) => Ok(filled.matrix()?.map(|expr| (filled.option(), expr)).into()),
        }
    }

    /// The columns that the formulas read.
    pub fn columns(&self) -> Vec<String> {
        let formulas = self.formulas().unwrap_or_default();
        formulas.iter().flat_map(|(_, expr)| expr.columns()).map(String::from).collect()
    }

    /// Names and formulas, for people to read.
    pub fn describe(&self) -> Vec<(String, String)> {
        let named = |(option, text): (&str, &String)| (option[2..].to_owned(), text.clone());
        match self {
            Self::Matrix(texts) => MATRIX_OPTIONS.into_iter().zip(texts).map(named).collect(),
            Self::Actions(texts) => ACTION_OPTIONS.into_iter().zip(texts).map(named).collect(),
            Self::Preset(filled) => filled.describe(),
        }
    }
}
