//! Which columns may become features, judged by the options alone.

use super::binder::Binder;
use super::{ColumnOptions, Formula, LeftOut, Recipe, Usage};
use crate::core::text::quoted;
use crate::core::{Feature, Header, Kind};
use crate::data::costs::Costs;
use crate::{Error, Result};

const LABEL: &str = "it is the label";

/// A column that is a feature unless its values say otherwise.
#[derive(Debug)]
pub(super) struct Candidate {
    pub index: usize,
    pub usage: Usage,
    /// Whether it is nominal whatever it holds.
    pub nominal: bool,
    /// Whether it is a feature whatever it holds.
    pub forced: bool,
    /// The feature of an earlier model that it must be.
    pub pinned: Option<Feature>,
}

/// The columns that may be features, in order, and the others.
pub(super) fn assign(
    recipe: &Recipe,
    binder: &Binder,
    header: &Header,
    options: &ColumnOptions,
    pinned: Option<&[Feature]>,
) -> Result<(Vec<Candidate>, Vec<LeftOut>)> {
    let leaks = leaks(recipe, binder, header);
    let ignored = ignored(header, &options.ignore)?;
    let nominal = marked(header, header.find_all(&options.nominal, "--nominal")?);
    let numeric = marked(header, header.find_all(&options.numeric, "--numeric")?);
    let chosen = chosen(header, options, pinned)?;
    let is_chosen = marked(header, chosen.iter().flatten().copied());
    let why_not = |index: usize| match (leaks[index], &chosen) {
        (Some(LABEL), _) => Some(LABEL),
        _ if ignored[index] => Some("--ignore names it"),
        (Some(leak), _) => Some(leak),
        (None, Some(_)) if is_chosen[index] => None,
        (None, Some(_)) if pinned.is_some() => Some("the --schema model does not have it"),
        (None, Some(_)) => Some("--features does not name it"),
        _ if header.names[index].is_empty() => Some("it has no name; give it one to use it"),
        _ if binder.group.as_ref().is_some_and(|group| group.index == index) => {
            Some("it is the --group; name it in --features to use it")
        }
        _ => None,
    };
    let name = |index: usize| match &header.names[index] {
        name if name.is_empty() => format!("column {}", index + 1),
        name => name.clone(),
    };

    let all = 0..header.names.len();
    let usable = || all.clone().filter(|&index| why_not(index).is_none()).collect();
    let mut candidates = Vec::new();
    for (at, index) in chosen.clone().unwrap_or_else(usable).into_iter().enumerate() {
        let refusal =
            |why| Error::usage(format!("{} cannot be a feature: {why}", quoted(&name(index))));
        match why_not(index) {
            // --ignore may trim a list of --features, but nothing may change a pinned schema.
            Some(_) if ignored[index] && pinned.is_none() => continue,
            Some(why) => return Err(refusal(why)),
            None if nominal[index] && numeric[index] => {
                return Err(refusal("both --nominal and --numeric name it"));
            }
            None => header.find(&header.names[index], "training")?,
        };
        let pinned = pinned.map(|features| features[at].clone());
        let nominal = pinned.as_ref().map_or(nominal[index], |it| it.kind != Kind::Numeric);
        let usage = match () {
            () if nominal => Usage::Text,
            () if numeric[index] || pinned.is_some() => Usage::Numbers,
            () => Usage::Guess,
        };
        candidates.push(Candidate { index, usage, nominal, forced: chosen.is_some(), pinned });
    }
    let left_out = |index| Some(LeftOut { why: why_not(index)?.into(), name: name(index) });
    Ok((candidates, all.filter_map(left_out).collect()))
}

/// The columns that `--features` or a pinned schema asks for, in order.
fn chosen(
    header: &Header,
    options: &ColumnOptions,
    pinned: Option<&[Feature]>,
) -> Result<Option<Vec<usize>>> {
    let named = header.find_all(&options.features, "--features")?;
    let Some(pinned) = pinned else {
        return Ok(Some(named).filter(|_| !options.features.is_empty()));
    };
    let fixed = pinned.iter().map(|feature| header.find(&feature.name, "the --schema model"));
    let fixed: Vec<usize> = fixed.collect::<Result<_>>()?;
    match named.iter().find(|index| !fixed.contains(index)) {
        Some(&new) => Err(Error::usage(format!(
            "--features names {}, which the --schema model does not have; drop one of the two options",
            quoted(&header.names[new])
        ))),
        None => Ok(Some(fixed)),
    }
}

/// A repeated name may be ignored, which leaves out every column that has it.
fn ignored(header: &Header, list: &[String]) -> Result<Vec<bool>> {
    let names = header.split(list);
    match names.iter().find(|name| !header.has(name)) {
        Some(name) => Err(header.absent(name, "--ignore")),
        None => Ok(marked(header, names.iter().flat_map(|name| header.matches(name)))),
    }
}

fn marked(header: &Header, indices: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let mut marks = vec![false; header.names.len()];
    indices.into_iter().for_each(|index| marks[index] = true);
    marks
}

/// For each column, why it might give the outcome away.
pub(super) fn leaks(
    recipe: &Recipe,
    binder: &Binder,
    header: &Header,
) -> Vec<Option<&'static str>> {
    let read_by =
        |formula: &Formula| formula.fields.iter().map(|field| field.index).collect::<Vec<_>>();
    let costs = binder.pricing.iter().flat_map(|pricing| &pricing.formulas);
    let mut leaks = vec![None; header.names.len()];
    let mut mark =
        |indices: Vec<usize>, why| indices.into_iter().for_each(|index| leaks[index] = why);
    if let Some(prices) = &binder.prices {
        let columns = prices.formulas.iter().filter_map(Formula::whole_column);
        let why = "it is a test's price; name it in --known to use it";
        mark(columns.filter(|&index| !prices.lists(&header.names[index])).collect(), Some(why));
    }
    if recipe.costs.as_ref().is_some_and(Costs::is_matrix) {
        let why = "it is a cost; if it is known when the decision is made, name it in --known";
        mark(costs.filter_map(Formula::whole_column).collect(), Some(why));
    } else {
        let why = "an action's cost reads it; if it is known when the decision is made, name it in --known";
        mark(costs.flat_map(read_by).collect(), Some(why));
    }
    let why = "it is the weight; if it does not depend on the outcome, name it in --known";
    mark(binder.weight.iter().flat_map(read_by).collect(), Some(why));
    let why = "it is the propensity; if it is the same for every arm, name it in --known";
    mark(binder.trial.iter().flat_map(|trial| trial.propensity_columns()).collect(), Some(why));
    mark(recipe.known.iter().flat_map(|name| header.matches(name)).collect(), None);
    for (index, why) in binder.trial.iter().flat_map(|trial| trial.outcome_columns()) {
        mark(vec![index], Some(why));
    }
    mark(binder.label.iter().map(|label| label.index).collect(), Some(LABEL));
    leaks
}
