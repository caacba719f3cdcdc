//! What a model remembers of how its rows were made.

use super::Missing;
use super::holdout::Holdout;
use super::label::Label;
use super::{Campaign, LeftOut};
use crate::Result;
use crate::core::ReadRules;
use crate::core::text::fold;
use crate::data::costs::Costs;
use crate::formula::Expr;

/// All that scoring needs to take rows, labels and costs from a table as training did.
///
/// Formulas are kept as text and parsed when they are used, and nothing here is used as an index,
/// so a recipe from a model file needs no checks of its own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recipe {
    /// The training file's name, without its folder; empty for columns in memory.
    pub file: String,
    /// The SHA-256 of the training file's text, in hex; `None` for columns in memory.
    pub hash: Option<String>,
    /// The columns that are not features, with why.
    pub left_out: Vec<LeftOut>,
    /// The `--where` formula of training.
    pub filter: Option<String>,
    /// The column of weights.
    pub weight: Option<String>,
    /// The column that groups rows.
    pub group: Option<String>,
    /// Each priced feature with the formula of its price; `None` if tests are not priced.
    pub prices: Option<Vec<(String, String)>>,
    /// The columns in the order in which an array without names has them; empty if it was not said.
    pub columns: Vec<String>,
    /// Each derived feature's name and formula. A formula may name those before it.
    pub derived: Vec<(String, String)>,
    /// Each force rule's action and condition, in order.
    pub forced: Vec<(String, String)>,
    /// The features whose levels are in order.
    pub ordered: Vec<String>,
    pub(crate) read: ReadRules,
    pub(crate) missing: Vec<Missing>,
    pub(crate) label: Option<Label>,
    pub(crate) costs: Option<Costs>,
    /// The columns that `--known` named.
    pub(crate) known: Vec<String>,
    pub(crate) holdout: Option<Holdout>,
    /// The positions, rising, of the rows that followed an earlier copy to the holdout's other side.
    pub(crate) moved_rows: Vec<u64>,
    /// For each feature, its other spellings, each with its level or with none for a blank.
    pub(crate) spellings: Vec<Vec<(Option<u16>, String)>>,
}

impl Recipe {
    /// The label and the costs as names and formulas, for people to read.
    pub fn describe_costs(&self) -> Vec<(String, String)> {
        let mut lines = Vec::new();
        if let Some(label) = &self.label {
            lines.push(("label".into(), label.column.clone()));
            let positive = label.classes.get(1).filter(|_| self.costs.is_some());
            lines.extend(positive.map(|positive| ("positive".into(), positive.clone())));
        }
        lines.extend(self.costs.iter().flat_map(Costs::describe));
        lines
    }

    /// The formulas of fp, fn, tp and tn, presets expanded; `None` without a matrix of two actions.
    pub fn cost_matrix(&self) -> Result<Option<[Expr; 4]>> {
        Ok(self.stake_formulas()?.try_into().ok().map(|[only]: [_; 1]| only))
    }

    /// For each action after the first, the formulas of fp, fn, tp and tn between action 0 and it.
    /// Empty without a cost matrix.
    pub fn stake_formulas(&self) -> Result<Vec<[Expr; 4]>> {
        let formulas = self.costs.as_ref().filter(|costs| costs.is_matrix()).map(Costs::formulas);
        let formulas =
            Vec::from_iter(formulas.transpose()?.into_iter().flatten().map(|(_, expr)| expr));
        let [fp, fn_, tp, tn, rest @ ..] = &formulas[..] else { return Ok(Vec::new()) };
        let further = rest.as_chunks().0.iter().map(|[negative, positive]| (negative, positive));
        let matrix = |(fp, tp)| [fp, fn_, tp, tn].map(Expr::clone);
        Ok([(fp, tp)].into_iter().chain(further).map(matrix).collect())
    }

    pub(crate) fn campaign(&self) -> Option<&Campaign> {
        self.costs.as_ref()?.campaign()
    }

    /// The label's values, in the order of the actions that they call for.
    pub fn classes(&self) -> &[String] {
        self.label.as_ref().map_or(&[], |label| &label.classes)
    }

    /// How rows were held out, in words, if any were.
    pub fn describe_holdout(&self) -> Option<String> {
        self.holdout.as_ref().map(Holdout::describe)
    }

    /// The `--missing` codes of a column.
    pub fn missing_codes(&self, column: &str) -> Vec<&str> {
        let applies =
            |name: &Option<String>| name.as_ref().is_none_or(|name| fold(name) == fold(column));
        self.missing
            .iter()
            .filter(|(name, _)| applies(name))
            .map(|(_, code)| code.as_str())
            .collect()
    }

    /// The training file's other spellings of a level, which differ from the schema's only in
    /// case, spacing or Unicode form. With no level, its spellings of a blank.
    pub fn spellings(&self, feature: usize, level: Option<usize>) -> Vec<&str> {
        let spellings = self.spellings.get(feature).into_iter().flatten();
        spellings
            .filter(|(of, _)| of.map(usize::from) == level)
            .map(|(_, text)| text.as_str())
            .collect()
    }

    /// The columns of the label, the weight and the costs.
    pub(super) fn outcome_columns(&self) -> Vec<String> {
        let label = self.label.iter().map(|label| label.column.clone());
        label.chain(self.weight.clone()).chain(self.costs.iter().flat_map(Costs::columns)).collect()
    }
}
