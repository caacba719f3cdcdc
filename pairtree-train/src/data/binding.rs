//! Binds one model to the columns of a table that it is to score.

use super::holdout::{Holdout, group_keys, positions};
use super::label::Label;
use super::levels::Levels;
use super::select;
use super::{Batch, Needs, Outcomes, Recipe, Rows};
use crate::core::text::{fold, quoted};
use crate::core::{Decide, Kind};
use crate::data::Formula;
use crate::data::costs::{CostOptions, Costs, Outside, PriceList, Prices, Pricing};
use crate::table::{Block, Columns, Field};
use crate::{Error, Model, Result};

/// How one model reads a table.
pub(super) struct Binding<'a> {
    pub model: &'a Model,
    /// One for each of the schema's features; `None` for one that is not read.
    features: Vec<Option<Input>>,
    has_outcomes: bool,
    has_stakes: bool,
    /// Whether the options give stakes other than those that training checked.
    has_new_stakes: bool,
    label: Option<(Label, Field)>,
    pub pricing: Option<Pricing>,
    weight: Option<Formula>,
    prices: Option<Prices>,
    training_filter: Option<Formula>,
    holdout: Option<HoldoutReader<'a>>,
    pub notices: Vec<String>,
}

struct Input {
    field: Field,
    /// `None` for a numeric feature.
    levels: Option<Levels>,
    /// Whether the model decides by it, so that every cell must be readable.
    used: bool,
}

struct HoldoutReader<'a> {
    rule: &'a Holdout,
    filter: Option<Formula>,
    group: Option<Field>,
}

impl<'a> Binding<'a> {
    pub fn new(
        model: &'a Model,
        columns: &Columns<'_>,
        options: &CostOptions,
        prices: Option<&PriceList>,
        needs: Needs<'_>,
    ) -> Result<Self> {
        let (recipe, header) = (model.recipe(), columns.header);
        let features = inputs(model, columns, needs.all_features)?;
        let costs = Costs::new(options, recipe.costs.as_ref(), header)?;
        let label = label(recipe, options);
        let has_outcomes = match needs.outcomes {
            Outcomes::Unwanted => false,
            Outcomes::IfPresent if options.case.label.is_none() => match (&costs, &label) {
                (Some(costs), _) if !costs.is_matrix() => {
                    costs.columns().iter().all(|name| header.has(name))
                }
                (_, label) => label.as_ref().is_none_or(|label| header.has(&label.column)),
            },
            Outcomes::IfPresent => true,
        };
        let has_stakes = model.schema().decide == Decide::PerRow && !needs.scores_only;
        let has_new_stakes = has_stakes && costs != recipe.costs;
        let is_matrix = costs.as_ref().is_none_or(Costs::is_matrix);
        let label = label.filter(|label| has_outcomes && (is_matrix || header.has(&label.column)));
        let costs = costs.filter(|_| has_outcomes || has_stakes);
        check_costs(model, costs.as_ref(), has_stakes, has_outcomes && label.is_none())?;

        let mut notices = Vec::new();
        let wants_weights = needs.weights || needs.outcomes != Outcomes::Unwanted;
        let prices = prices.or(recipe.prices.as_ref()).filter(|_| has_outcomes);
        let prices = prices.map(|list| Prices::of_features(list, &model.schema().features));
        Ok(Self {
            model,
            features,
            has_outcomes,
            has_stakes,
            has_new_stakes,
            label: label
                .map(|label| columns.field(&label.column, "the label").map(|field| (label, field)))
                .transpose()?,
            pricing: costs.map(|costs| Pricing::bind(&costs, columns)).transpose()?,
            weight: if wants_weights {
                weight(recipe, options, columns, &mut notices)?
            } else {
                None
            },
            prices: prices.map(|list| Prices::bind(&list, columns)).transpose()?,
            training_filter: recipe
                .filter
                .as_ref()
                .and_then(|text| Formula::parse(text, "", columns).ok()),
            holdout: HoldoutReader::new(recipe, columns)
                .filter(|_| needs.outcomes != Outcomes::Unwanted),
            notices,
        })
    }

    /// Those of `rows` that have a weight.
    pub fn weighty(&self, block: &Block<'_>, rows: Vec<u32>) -> Result<Vec<u32>> {
        let Some(weight) = &self.weight else { return Ok(rows) };
        Ok(select(
            &rows,
            &weight.sizes(block, &rows)?.iter().map(|&weight| weight > 0.0).collect::<Vec<_>>(),
        ))
    }

    /// Fills a batch with its picked rows, unless some cannot be priced.
    pub fn fill(&self, batch: &mut Batch<'_>, block: &Block<'_>) -> Result<Outside> {
        let picked = &batch.picked[..];
        let mut rows = Rows { len: picked.len(), ..Rows::default() };
        batch.labelled = vec![self.has_outcomes; picked.len()];
        if let Some((label, field)) = &self.label {
            let classes = label.read(field, block, picked)?;
            batch.labelled = classes.iter().map(Option::is_some).collect();
            rows.labels = Some(classes.into_iter().map(Option::unwrap_or_default).collect());
        }
        let read = |input: &Option<Input>| {
            input.as_ref().map_or(Ok(Vec::new()), |input| input.read(block, picked))
        };
        rows.features = self.features.iter().map(read).collect::<Result<_>>()?;
        if let Some(pricing) = &self.pricing {
            let is_priced: Vec<bool> =
                batch.labelled.iter().map(|&labelled| labelled || self.has_stakes).collect();
            let priced = select(picked, &is_priced);
            let outside = pricing.outside(block, &priced)?;
            if !outside.is_empty() {
                return Ok(outside);
            }
            let amounts = pricing.amounts(block, &priced)?;
            let is_checked =
                self.has_new_stakes && batch.first_row == 0 && !batch.labelled.contains(&false);
            if let (true, Some((_, field)), Some(labels)) = (is_checked, &self.label, &rows.labels)
            {
                let (schema, known) = (self.model.schema(), &self.model.recipe().known);
                pricing.refuse_giveaways(
                    &amounts,
                    (field, labels),
                    schema,
                    &rows.features,
                    known,
                )?;
            }
            rows.stakes = self
                .has_stakes
                .then(|| amounts.stakes(|at| block.place(priced[at])))
                .transpose()?;
            if self.has_outcomes {
                let labels = rows.labels.as_ref().map(|labels| select(labels, &is_priced));
                let costs = amounts.into_costs(labels.as_deref());
                rows.costs =
                    Some(costs.map(|cost| spread(cost, &is_priced, &batch.labelled)).into());
            }
        }
        rows.weights =
            self.weight.as_ref().map(|weight| weight.sizes(block, picked)).transpose()?;
        if let Some(prices) = &self.prices {
            rows.prices =
                Some(prices.of(&self.model.schema().features, &prices.amounts(block, picked)?));
        }
        let none = || vec![false; picked.len()];
        let failing = |filter: &Formula| {
            filter.truths_or_false(block, picked).into_iter().map(|holds| !holds).collect()
        };
        batch.outside = self.training_filter.as_ref().map_or_else(none, failing);
        batch.held_out = self
            .holdout
            .as_ref()
            .and_then(|holdout| holdout.read(block, picked))
            .unwrap_or_else(none);
        batch.rows = rows;
        Ok(Outside::default())
    }
}

/// Puts the costs of the priced rows among all rows, with 0 for each that has no label.
fn spread(costs: Vec<f64>, is_priced: &[bool], labelled: &[bool]) -> Vec<f64> {
    let mut costs = costs.into_iter();
    let cost = |(&priced, &labelled)| if priced { costs.next().filter(|_| labelled) } else { None };
    is_priced.iter().zip(labelled).map(cost).map(Option::unwrap_or_default).collect()
}

fn inputs(model: &Model, columns: &Columns<'_>, all: bool) -> Result<Vec<Option<Input>>> {
    let used_features = model.ensemble().used_features();
    let mut inputs = Vec::new();
    for (index, feature) in model.schema().features.iter().enumerate() {
        let used = used_features.binary_search(&index).is_ok();
        let wanted = used || all && columns.header.matches(&feature.name).len() == 1;
        let field = wanted.then(|| columns.field(&feature.name, "the model")).transpose()?;
        inputs.push(field.map(|field| {
            let levels = if let Kind::Nominal(levels) = &feature.kind {
                Some(Levels::new(levels))
            } else {
                None
            };
            Input { field, levels, used }
        }));
    }
    Ok(inputs)
}

/// The model's label, with whatever the options change.
fn label(recipe: &Recipe, options: &CostOptions) -> Option<Label> {
    let column =
        options.case.label.as_ref().or(recipe.label.as_ref().map(|label| &label.column))?;
    let mut label = recipe.label.clone().unwrap_or_else(|| Label::conventional(column));
    label.column.clone_from(column);
    Some(match &options.positive {
        Some(positive) if label.classifier()(&fold(positive)) != Some(1) => {
            Label::of_positive(column, positive)
        }
        _ => label,
    })
}

fn check_costs(
    model: &Model,
    costs: Option<&Costs>,
    has_stakes: bool,
    lacks_label: bool,
) -> Result<()> {
    Err(Error::usage(match costs {
        Some(_) if model.schema().actions.len() != 2 => {
            "costs of mistakes need a model with two actions"
        }
        Some(Costs::Preset(filled)) if filled.needs_estimates() => {
            "the model holds no estimates for --costs credit; add --cost-param default-rate=F and \
             --cost-param mean-line=F"
        }
        _ if has_stakes && !costs.is_some_and(Costs::is_matrix) => {
            "a per-row model decides by --cost-fp and --cost-fn, not by --cost0 and --cost1"
        }
        _ if lacks_label && costs.is_none_or(Costs::is_matrix) => {
            "these costs need the outcome: give --label COL"
        }
        _ => return Ok(()),
    }))
}

/// A table may well lack the weights of a sampled training set.
fn weight(
    recipe: &Recipe,
    options: &CostOptions,
    columns: &Columns<'_>,
    notices: &mut Vec<String>,
) -> Result<Option<Formula>> {
    let parse = |text| Formula::parse(text, "--weight", columns);
    match (&options.case.weight, &recipe.weight) {
        (Some(given), _) => parse(given).map(Some),
        (None, Some(stored)) if columns.header.has(stored) || parse(stored).is_ok() => {
            parse(stored).map(Some)
        }
        (None, Some(stored)) => {
            notices.push(format!(
                "there is no column {} of weights, so each row counts once",
                quoted(stored)
            ));
            Ok(None)
        }
        (None, None) => Ok(None),
    }
}

impl Input {
    fn read(&self, block: &Block<'_>, rows: &[u32]) -> Result<Vec<f32>> {
        let field = &self.field;
        match &self.levels {
            Some(levels) => Ok(field.texts(block, rows).map(|text| levels.code(field, text))),
            None if self.used => {
                field.features(block, rows, false).map_err(|row| field.not_a_number(block, row, ""))
            }
            None => Ok(field.features(block, rows, false).unwrap_or_default()),
        }
    }
}

impl<'a> HoldoutReader<'a> {
    /// A table that lacks the rule's columns is not the training file, and has no holdout.
    fn new(recipe: &'a Recipe, columns: &Columns<'_>) -> Option<Self> {
        let rule = recipe.holdout.as_ref()?;
        let filter = rule.formula().and_then(|text| Formula::parse(text, "", columns).ok());
        Some(Self {
            rule,
            filter,
            group: recipe.group.as_ref().and_then(|name| columns.field(name, "").ok()),
        })
    }

    fn read(&self, block: &Block<'_>, rows: &[u32]) -> Option<Vec<bool>> {
        if let Some(filter) = &self.filter {
            return Some(filter.truths_or_false(block, rows));
        }
        let groups = self.group.as_ref().map(|group| group_keys(group, block, rows));
        self.rule.holds(&positions(block, rows), groups.as_deref())
    }
}
