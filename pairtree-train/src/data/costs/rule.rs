//! The forms of costs, as options give them and as a model keeps them.

use super::CostOptions;
use super::named::LABEL_OPTIONS;
use super::preset::Filled;
use crate::core::Header;
use crate::core::text::quoted;
use crate::data::Campaign;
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
    /// Each action with its formula.
    Named(Vec<(String, String)>),
    /// Each action with its formulas on a negative row and on a positive one.
    ByLabel(Vec<(String, [String; 2])>),
    /// A campaign, whose costs are estimated from all its rows together.
    Campaign(Campaign),
}

impl CostOptions {
    fn matrix(&self) -> [&Option<String>; 4] {
        [&self.cost_fp, &self.cost_fn, &self.cost_tp, &self.cost_tn]
    }

    /// Every value that may name columns.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let campaign = &self.campaign;
        let others = [
            &self.cost0,
            &self.cost1,
            &self.case.label,
            &self.case.weight,
            &campaign.treatment,
            &campaign.outcome,
            &campaign.propensity,
        ];
        let named = [
            &self.cost_param,
            &self.action_cost,
            &self.cost_if_negative,
            &self.cost_if_positive,
            &campaign.treatment_cost,
        ];
        let parameters =
            named.into_iter().flatten().filter_map(|item| Some(item.split_once('=')?.1));
        self.matrix().into_iter().chain(others).flatten().map(String::as_str).chain(parameters)
    }
}

impl Costs {
    /// The costs that options give. A whole form replaces `earlier`, and part of one amends it.
    /// `names` are the actions of a model or of `--actions`, if there are any.
    pub fn new(
        options: &CostOptions,
        earlier: Option<&Self>,
        header: &Header,
        names: &[String],
    ) -> Result<Option<Self>> {
        let formula = |text: &Option<String>| text.as_ref().map(|text| as_formula(text, header));
        let matrix = options.matrix().map(formula);
        let actions = [&options.cost0, &options.cost1].map(formula);
        let is_preset = options.costs.is_some() || !options.cost_param.is_empty();
        let any = |formulas: &[Option<String>]| formulas.iter().any(Option::is_some);
        let is_named = !options.action_cost.is_empty();
        let is_by_label =
            !options.cost_if_negative.is_empty() || !options.cost_if_positive.is_empty();
        let is_campaign = options.campaign != Default::default();
        let forms = [any(&matrix), any(&actions), is_preset, is_named, is_by_label, is_campaign];
        let costs = match forms.iter().filter(|&&is_given| is_given).count() {
            0 => return Ok(earlier.cloned()),
            2.. => {
                return Err(Error::usage(
                    "give the costs in one form only: --cost-fp and --cost-fn, or --cost0 and \
                     --cost1, or --costs with --cost-param, or --action-cost, or \
                     --cost-if-negative and --cost-if-positive, or --treatment with --outcome",
                ));
            }
            _ if is_named => Self::of_named(options, earlier, header, names)?,
            _ if is_by_label => Self::of_labels(options, earlier, header, names)?,
            _ if is_campaign => Self::Campaign(Campaign::new(
                &options.campaign,
                earlier.and_then(Self::campaign),
                header,
                names,
            )?),
            _ if names.len() > 2 => {
                return Err(Error::usage(format!(
                    "these costs are for two actions, and there are {}; give each one's with \
                     --cost-if-negative and --cost-if-positive, or with --action-cost",
                    names.len()
                )));
            }
            _ if is_preset => {
                let earlier =
                    if let Some(Self::Preset(filled)) = earlier { Some(filled) } else { None };
                Self::Preset(Filled::new(options, earlier, header)?)
            }
            _ if any(&matrix) => Self::of_matrix(matrix, earlier)?,
            _ => Self::of_actions(actions, earlier)?,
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
        matches!(self, Self::Matrix(_) | Self::Preset(_) | Self::ByLabel(_))
    }

    pub fn campaign(&self) -> Option<&Campaign> {
        if let Self::Campaign(campaign) = self { Some(campaign) } else { None }
    }

    /// The actions, if the costs name them.
    pub fn actions(&self) -> Option<Vec<String>> {
        match self {
            Self::Named(costs) => Some(costs.iter().map(|(name, _)| name.clone()).collect()),
            Self::ByLabel(costs) => Some(costs.iter().map(|(name, _)| name.clone()).collect()),
            Self::Campaign(campaign) => Some(campaign.actions()),
            Self::Matrix(_) | Self::Actions(_) | Self::Preset(_) => None,
        }
    }

    /// The formulas, each with the option that it came from: one for each action, or those of a
    /// matrix. Each action after the second adds two to a matrix, for a negative and a positive row.
    pub fn formulas(&self) -> Result<Vec<(String, Expr)>> {
        let parse =
            |(option, text): (&str, &String)| Ok((option.to_owned(), Expr::parse(text, option)?));
        match self {
            Self::Matrix(texts) => MATRIX_OPTIONS.into_iter().zip(texts).map(parse).collect(),
            Self::Actions(texts) => ACTION_OPTIONS.into_iter().zip(texts).map(parse).collect(),
            Self::Preset(filled) => Ok(filled.matrix()?.map(|expr| (filled.option(), expr)).into()),
            Self::Named(costs) => costs
                .iter()
                .map(|(name, text)| parse((&format!("--action-cost for {}", quoted(name)), text)))
                .collect(),
            Self::ByLabel(costs) => {
                let further = (2..costs.len()).flat_map(|action| [(action, 0), (action, 1)]);
                let formula = |(action, label): (usize, usize)| {
                    let (name, texts) = costs.get(action)?;
                    Some(parse((
                        &format!("{} for {}", LABEL_OPTIONS[label], quoted(name)),
                        &texts[label],
                    )))
                };
                [(1, 0), (0, 1), (1, 1), (0, 0)]
                    .into_iter()
                    .chain(further)
                    .filter_map(formula)
                    .collect()
            }
            Self::Campaign(_) => Ok(Vec::new()),
        }
    }

    /// The columns that the formulas read.
    pub fn columns(&self) -> Vec<String> {
        if let Self::Campaign(campaign) = self {
            return campaign.columns();
        }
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
            Self::Named(costs) => costs
                .iter()
                .map(|(name, text)| (format!("action-cost {name}"), text.clone()))
                .collect(),
            Self::ByLabel(costs) => {
                let lines = |(name, texts): &(String, [String; 2])| {
                    [0, 1].map(|at| {
                        (format!("{} {name}", &LABEL_OPTIONS[at][2..]), texts[at].clone())
                    })
                };
                costs.iter().flat_map(lines).collect()
            }
            Self::Campaign(campaign) => campaign.describe(),
        }
    }
}
