//! The facts about a model that `show` and the report both give.

use super::outcome::action_name;
use crate::Model;
use crate::core::text::listed;
use crate::core::{Money, Scale, words};
use crate::model::rules::printable;

/// A label and its value.
pub(crate) type Fact = (String, String);

pub(crate) const RULES_LEGEND: &str =
    "A blank meets a condition only where it says so; \"unseen\" is a level new since training.";

pub(crate) fn fact(label: &str, value: impl AsRef<str>) -> Fact {
    (printable(label).into_owned(), printable(value.as_ref()).into_owned())
}

/// Facts indented under a heading, unless there are none.
pub(crate) fn headed(heading: &str, facts: impl IntoIterator<Item = Fact>) -> Option<String> {
    let facts: Vec<Fact> = facts.into_iter().map(|(k, v)| (format!("  {k}"), v)).collect();
    (!facts.is_empty()).then(|| format!("{heading}\n{}", aligned(&facts)))
}

/// Labels and values in two columns. A label too long for its column has its value beneath it.
pub(crate) fn aligned(facts: &[Fact]) -> String {
    const LONGEST: usize = 44;
    let lengths = facts.iter().map(|(label, _)| label.chars().count());
    let width = lengths.filter(|&length| length <= LONGEST).max().unwrap_or(2);
    let line = |(label, value): &Fact| match label.chars().count() {
        ..=LONGEST => format!("{label:width$}  {value}\n"),
        _ => format!("{label}\n{:width$}  {value}\n", ""),
    };
    facts.iter().map(line).collect()
}

/// Each distinct value after a list of the names that have it.
pub(super) fn grouped<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<Fact> {
    let mut groups: Vec<(Vec<&String>, &String)> = Vec::new();
    for (name, value) in pairs {
        match groups.iter_mut().find(|(_, shared)| *shared == value) {
            Some((names, _)) => names.push(name),
            None => groups.push((vec![name], value)),
        }
    }
    groups.into_iter().map(|(names, value)| (listed(names), value.clone())).collect()
}

/// `A tree with 12 leaves`.
pub(crate) fn kind(model: &Model) -> String {
    let ensemble = model.ensemble();
    let leaves = words::counted((ensemble.split_count() + ensemble.trees.len()) as u64, "leaf");
    let trees = words::count(ensemble.trees.len() as u64);
    match (ensemble.trees.len(), model.training().learner.as_str()) {
        (1, _) => format!("A tree with {leaves}"),
        (_, "forest") => format!("A forest of {trees} trees with {leaves}"),
        _ => format!("{trees} boosted trees with {leaves}"),
    }
}

/// What the model is, and how it decides.
pub(crate) fn model(model: &Model) -> Vec<Fact> {
    let (schema, ensemble) = (model.schema(), model.ensemble());
    let name = |action| action_name(schema, action);
    let mut facts = vec![fact("Model", kind(model)), fact("Actions", listed(&schema.actions))];
    if ensemble.trees.len() > 1 {
        facts.push(fact("Score", format!("{} plus the points of one leaf a tree", ensemble.bias)));
    }
    match ensemble.scale {
        Scale::Probability { .. } => {
            let how = "whichever has the lower expected cost, by the row's probability and costs";
            facts.push(fact("Decision", how));
        }
        _ if ensemble.trees.len() > 1 => {
            let how = format!("{} if the score is above 0, else {}", name(1), name(0));
            facts.push(fact("Decision", how));
        }
        _ => {}
    }
    facts.push(fact("On a device", words::counted(model.blob().bytes().len() as u64, "byte")));
    facts
}

/// The label and the cost formulas.
pub(crate) fn costs(model: &Model) -> Vec<Fact> {
    let recipe = model.recipe();
    let mut facts: Vec<_> = recipe.describe_costs().iter().map(|(k, v)| fact(k, v)).collect();
    let prices = recipe.prices.iter().flatten().map(|(feature, price)| (feature, price));
    let price = |(features, price): &Fact| fact("test price", format!("{price} for {features}"));
    facts.extend(grouped(prices).iter().map(price));
    facts
}

/// The rows that the model learned from.
pub(crate) fn data(model: &Model) -> Vec<Fact> {
    let (training, recipe) = (model.training(), model.recipe());
    let mut source = words::counted(training.rows, "row");
    if !recipe.file.is_empty() {
        source += &format!(" of {}", recipe.file);
    }
    let mut facts = vec![fact("Trained on", source)];
    facts.extend(recipe.filter.iter().map(|formula| fact("Rows kept", formula)));
    facts.extend(recipe.describe_holdout().map(|rows| fact("Held out", rows)));
    facts.extend(recipe.weight.iter().map(|column| fact("Weighted by", column)));
    facts.extend(recipe.group.iter().map(|column| fact("Grouped by", column)));
    facts
}

/// The criterion and the settings in force.
pub(crate) fn settings(model: &Model) -> Vec<Fact> {
    let training = model.training();
    let mut facts = vec![fact("Criterion", &training.criterion)];
    let settings: Vec<_> = training.settings.iter().map(|(k, v)| format!("{k} {v}")).collect();
    if !settings.is_empty() {
        facts.push(fact("Settings", settings.join(", ")));
    }
    facts
}

/// The savings measured in training.
pub(crate) fn earnings(model: &Model) -> Vec<Fact> {
    let training = model.training();
    let mut facts = Vec::new();
    if let Some(tuned) = training.tuned {
        let spread = words::percent(tuned.spread);
        let how = format!("standard error {spread}, {} folds", tuned.folds);
        facts.push(fact("Tuned savings", format!("{}; {how}", savings(tuned.money))));
    }
    facts.extend(training.holdout.map(|money| fact("Held-out savings", savings(money))));
    facts
}

/// `47.2% (1,180.00 of 2,500.00)`.
pub(crate) fn savings(money: Money) -> String {
    let (saved, baseline) = (words::money(money.saved()), words::money(money.baseline));
    let amounts = format!("{saved} of {baseline}");
    money.savings().map_or(amounts.clone(), |part| format!("{} ({amounts})", words::percent(part)))
}

/// A feature that the model reads.
#[derive(Debug, Clone)]
pub(crate) struct Importance {
    /// Its index in the schema.
    pub feature: usize,
    pub name: String,
    pub splits: u64,
    /// What its splits earn on the training rows, if that was recorded.
    pub earned: Option<f64>,
}

impl Importance {
    /// Its money or, failing that, its splits.
    pub(crate) fn worth(&self) -> f64 {
        self.earned.unwrap_or(self.splits as f64)
    }
}

/// The features that the model reads, the most valuable first.
pub(crate) fn importance(model: &Model) -> Vec<Importance> {
    let mut features: Vec<Importance> = (model.schema().features.iter().enumerate())
        .map(|(at, feature)| Importance {
            feature: at,
            name: printable(&feature.name).into_owned(),
            splits: 0,
            earned: model.training().importance.get(at).copied(),
        })
        .collect();
    for split in model.ensemble().trees.iter().flat_map(|tree| tree.splits()) {
        features[usize::from(split.test.feature)].splits += 1;
    }
    features.retain(|feature| feature.splits > 0);
    features.sort_by(|a, b| b.worth().total_cmp(&a.worth()));
    features
}

/// The best savings of each criterion, if several were tried.
pub(crate) fn criteria(model: &Model) -> Vec<Fact> {
    let grids = &model.training().grids;
    let rivals = grids.iter().filter(|_| grids.len() > 1);
    rivals.map(|grid| fact(&grid.criterion, savings(grid.best()))).collect()
}
