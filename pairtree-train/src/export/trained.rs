//! What `train` says when it is done.

use super::summary::{self, Fact, fact, grouped, headed};
use super::text;
use crate::Model;
use crate::core::text::listed;
use crate::core::{Feature, Kind, words};

const BEST_FEATURES: usize = 5;
/// How many features of a kind are named before the list starts to be cut short.
const NAMED_FEATURES: usize = 30;

/// The columns used and left out, the features that earn most, the settings and the savings.
pub fn training_summary(model: &Model) -> String {
    let caution = "Check that each of these is known when the decision is made.\n";
    let criteria = summary::criteria(model);
    let blocks = [
        Some(summary::aligned(&summary::data(model))),
        headed("Costs", summary::costs(model)),
        headed("Columns offered as features", offered(model)),
        headed("Columns left out", left_out(model)),
        text::features(model, BEST_FEATURES).map(|table| table + caution),
        headed("Tuned savings of each criterion", criteria),
        Some(outcome(model)),
    ];
    blocks.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// The features, by how they were typed.
pub(crate) fn offered(model: &Model) -> Vec<Fact> {
    let (numeric, nominal): (Vec<&Feature>, _) =
        model.schema().features.iter().partition(|feature| feature.kind == Kind::Numeric);
    let described = |feature: &Feature| match &feature.kind {
        Kind::Numeric => feature.name.clone(),
        Kind::Nominal(levels) => {
            format!("{} ({})", feature.name, words::counted(levels.len() as u64, "level"))
        }
    };
    let line = |(kind, features): (&str, Vec<&Feature>)| {
        let mut names: Vec<String> = features.into_iter().map(described).collect();
        if names.len() > NAMED_FEATURES {
            let rest = names.split_off(NAMED_FEATURES);
            names.push(listed(rest));
        }
        (!names.is_empty()).then(|| fact(kind, names.join(", ")))
    };
    [("numeric", numeric), ("nominal", nominal)].into_iter().filter_map(line).collect()
}

/// The columns that are not features, and why.
pub(crate) fn left_out(model: &Model) -> Vec<Fact> {
    let columns = model.recipe().left_out.iter().map(|column| (&column.name, &column.why));
    grouped(columns).into_iter().map(|(names, why)| fact(&names, why)).collect()
}

fn outcome(model: &Model) -> String {
    let facts = [summary::model(model), summary::settings(model), summary::earnings(model)];
    let mut text = summary::aligned(&facts.concat());
    if model.training().tuned.is_some() && model.training().holdout.is_none() {
        text += "Tuned savings flatter, since they chose the settings; --holdout 0.2 gives a fair figure.\n";
    }
    text
}
