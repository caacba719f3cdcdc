//! Binds the options of training to a table's columns, before any row is read.

use super::roles::{Candidate, Roles};
use super::{DataOptions, Goal, Recipe};
use crate::core::text::{listed, quoted};
use crate::core::{Decide, Header};
use crate::data::Formula;
use crate::data::costs::{Costs, PriceList, Prices, Pricing};
use crate::formula::{as_formula, names_in};
use crate::table::{Columns, Field, Reader};
use crate::{Error, Result};

/// What is read from each block of a training table.
pub(super) struct Plan {
    /// All of the recipe that the options settle.
    pub recipe: Recipe,
    pub width: usize,
    pub filter: Option<Formula>,
    pub label: Option<Field>,
    pub pricing: Option<Pricing>,
    pub weight: Option<Formula>,
    pub prices: Option<Prices>,
    pub group: Option<Field>,
    pub holdout_filter: Option<Formula>,
    /// A credit line, while the preset's estimates are still to be made.
    pub line: Option<Formula>,
    pub candidates: Vec<Candidate>,
}

/// The names that the options lead one to expect in the header.
pub(super) fn expected_names(options: &DataOptions, goal: Goal<'_>) -> Vec<String> {
    let DataOptions { costs, columns, holdout, read, .. } = options;
    let lists = [&columns.features, &columns.ignore, &columns.nominal].into_iter().flatten();
    let texts =
        lists.chain(&read.filter).chain(&holdout.group).map(String::as_str).chain(costs.texts());
    let pinned = goal.pinned().into_iter().flat_map(|model| &model.schema().features);
    texts.flat_map(names_in).chain(pinned.map(|feature| feature.name.clone())).collect()
}

impl Plan {
    pub fn new(
        reader: &Reader<'_>,
        options: &DataOptions,
        prices: Option<PriceList>,
        goal: Goal<'_>,
    ) -> Result<Self> {
        let header = &reader.header;
        let recipe = Recipe { prices, ..recipe(reader, options, goal)? };
        let label = options.costs.case.label.as_ref();
        let label =
            label.or(goal.pinned().and_then(|model| Some(&model.recipe().label.as_ref()?.column)));
        check_outcomes(recipe.costs.as_ref(), label.is_some(), options, goal, header)?;

        let missing = recipe.missing.clone();
        let columns = reader.columns(&missing);
        let formula = |text: Option<&str>, option| {
            text.map(|text| Formula::parse(text, option, &columns)).transpose()
        };
        let field = |name: Option<&String>, option| {
            name.map(|name| columns.field(name, option)).transpose()
        };
        let mut plan = Self {
            width: header.names.len(),
            label: field(label, "--label")?,
            filter: formula(recipe.filter.as_deref(), "--where")?,
            pricing: None,
            weight: formula(recipe.weight.as_deref(), "--weight")?,
            prices: recipe.prices.as_ref().map(|list| Prices::bind(list, &columns)).transpose()?,
            group: field(recipe.group.as_ref(), "--group")?,
            holdout_filter: formula(
                recipe.holdout.as_ref().and_then(|rule| rule.formula()),
                "--holdout-where",
            )?,
            line: None,
            candidates: Vec::new(),
            recipe,
        };
        plan.bind_costs(&columns)?;
        let roles = Roles::assign(&plan, &columns, &options.columns, goal.pinned())?;
        (plan.candidates, plan.recipe.left_out) = (roles.candidates, roles.left_out);
        Ok(plan)
    }

    /// Binds the recipe's costs, as they now stand.
    pub fn bind_costs(&mut self, columns: &Columns<'_>) -> Result<()> {
        self.pricing =
            self.recipe.costs.as_ref().map(|costs| Pricing::bind(costs, columns)).transpose()?;
        self.line = match &self.recipe.costs {
            Some(Costs::Preset(filled)) if filled.needs_estimates() => {
                Some(Formula::bind(filled.expand("line")?, "the credit line", columns)?)
            }
            _ => None,
        };
        Ok(())
    }
}

/// A pinned model lends its `--missing` codes and `--known` columns, and its costs unless others
/// are given.
fn recipe(reader: &Reader<'_>, options: &DataOptions, goal: Goal<'_>) -> Result<Recipe> {
    let header = &reader.header;
    let earlier = goal.pinned().map(|model| model.recipe().clone()).unwrap_or_default();
    let mut costs = Costs::new(&options.costs, earlier.costs.as_ref(), header)?;
    if let Some(Costs::Preset(filled)) = &mut costs {
        filled.estimates = None;
    }
    let mut missing = earlier.missing;
    missing.extend(
        reader
            .missing(&options.read)?
            .into_iter()
            .filter(|code| !missing.contains(code))
            .collect::<Vec<_>>(),
    );
    let known = header.find_all(&options.columns.known, "--known")?;
    Ok(Recipe {
        filter: options.read.filter.as_ref().map(|text| as_formula(text, header)),
        weight: options.costs.case.weight.clone(),
        group: options.holdout.group.clone(),
        missing,
        costs,
        known: known
            .into_iter()
            .map(|index| header.names[index].clone())
            .chain(earlier.known)
            .collect(),

        holdout: options.holdout.rule(goal.purpose().seed)?,
        ..Recipe::default()
    })
}

fn check_outcomes(
    costs: Option<&Costs>,
    has_label: bool,
    options: &DataOptions,
    goal: Goal<'_>,
    header: &Header,
) -> Result<()> {
    let problem = match (goal, costs) {
        (Goal::Classes, _) if has_label => return Ok(()),
        (Goal::Classes, _) => "give the column of classes with --label COL",
        (_, None) => {
            "say what each decision costs, in one of three forms: --label COL --cost-fp F --cost-fn F; \
             or --cost0 F --cost1 F; or --label COL --costs credit|marketing --cost-param NAME=F"
        }
        (_, Some(costs)) if costs.is_matrix() && !has_label => {
            "these costs need the outcome: give --label COL"
        }
        (_, Some(costs)) if !costs.is_matrix() && goal.purpose().decide == Decide::PerRow => {
            return Err(Error::usage(
                "--decide per-row needs --label and costs that are known before the outcome: give \
                 --cost-fp and --cost-fn in place of --cost0 and --cost1",
            ));
        }
        _ if !has_label && options.costs.positive.is_some() => "--positive needs --label COL",
        _ => return Ok(()),
    };
    let columns = listed(header.names.iter().map(|name| quoted(name)));
    Err(Error::usage(format!("{problem}. The columns are {columns}")))
}
