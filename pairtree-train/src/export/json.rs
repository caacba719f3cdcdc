//! A model as JSON: enough for another program to decide as it does.

use serde_json::{Map, Value, json};

use super::levels_of;
use super::rules::{LeafValue, NodeStats};
use crate::Model;
use crate::core::{Ensemble, Feature, Kind, Money, Node, Rule, Scale, Schema, Split, Tree};
use crate::model::rules::{Detail, decimal, leaves};

/// How the model was trained, and what it saved.
pub fn training_json(model: &Model) -> Value {
    let training = model.training();
    let by_criterion =
        training.grids.iter().map(|grid| (grid.criterion.clone(), json!(grid.best().savings())));
    let settings = training
        .settings
        .iter()
        .map(|(name, value)| (name.clone(), value.parse().unwrap_or_else(|_| json!(value))));
    let gain = |money: Money| model.recipe().campaign().map(|_| 0.0 - money.cost);
    json!({
        "rows": training.rows,
        "learner": training.learner,
        "criterion": training.criterion,
        "settings": Map::from_iter(settings),
        "cv_savings": training.tuned.and_then(|tuned| tuned.money.savings()),
        "cv_standard_error": training.tuned.and_then(|tuned| tuned.money.savings().and(Some(tuned.spread))),
        "cv_cost": training.tuned.map(|tuned| tuned.money.cost),
        "cv_baseline_cost": training.tuned.map(|tuned| tuned.money.baseline),
        "cv_savings_by_criterion": Map::from_iter(by_criterion),
        "holdout_savings": training.holdout.and_then(|money| money.savings()),
        "cv_gain": training.tuned.and_then(|tuned| gain(tuned.money)),
        "holdout_gain": training.holdout.and_then(gain),
        "features": Vec::from_iter(model.schema().features.iter().map(|feature| &feature.name)),
        "left_out": model.recipe().left_out,
        "trees": model.ensemble().trees.len(),
        "splits": training.splits,
        "leaves": model.ensemble().split_count() + model.ensemble().trees.len(),
        "optimal": training.gap == Some(0.0),
        "gap": training.gap,
        "blob_bytes": model.blob().bytes().len(),
    })
}

/// [`training_json`], with the features and trees in full.
pub fn json(model: &Model) -> Value {
    let (schema, ensemble) = (model.schema(), model.ensemble());
    let importance = &model.training().importance;
    let features = schema.features.iter().enumerate();
    let tree = |tree| json!({ "nodes": nodes(model, tree) });
    let mut document = training_json(model);
    document["features"] = features.map(|(at, it)| feature(it, importance.get(at))).collect();
    document["trees"] = ensemble.trees.iter().map(tree).collect();
    document["leaves"] = json!(ensemble.split_count() + ensemble.trees.len());
    document["score"] = score(ensemble);
    if let Some(table) = model.points_table() {
        document["scorecard"] = table.json(model);
    }
    let (recipe, policy) = (model.recipe(), &schema.policy);
    if !recipe.derived.is_empty() || !recipe.forced.is_empty() || policy.offset != 0 {
        let rule = |(action, text): &(String, String)| json!({ "action": action, "if": text });
        let derived = |(name, text): &(String, String)| json!({ "name": name, "formula": text });
        document["policy"] = json!({
            "force": Vec::from_iter(recipe.forced.iter().map(rule)),
            "derive": Vec::from_iter(recipe.derived.iter().map(derived)),
            "offset": policy.offset,
        });
    }
    document["decide"] = json!(schema.decide);
    document["actions"] = json!(schema.actions);
    document["costs"] = model.recipe().describe_costs().into_iter().collect();
    document
}

fn feature(feature: &Feature, importance: Option<&f64>) -> Value {
    let mut entry = json!({ "name": feature.name, "kind": "numeric", "importance": importance });
    if let Kind::Nominal(levels) = &feature.kind {
        (entry["kind"], entry["levels"]) = (json!("nominal"), json!(levels));
    }
    entry
}

fn score(ensemble: &Ensemble) -> Value {
    let (meaning, unit) = match ensemble.scale {
        Scale::Gain { unit } => ("gain", Some(unit)),
        Scale::Odds { unit, .. } => ("odds", Some(unit)),
        Scale::Probability { unit } => ("probability", Some(unit.into())),
        Scale::Action => ("action", None),
        Scale::Votes { unit } => ("votes", Some(unit)),
    };
    json!({ "meaning": meaning, "unit": unit, "bias": ensemble.bias })
}

fn nodes(model: &Model, tree: &Tree) -> Vec<Value> {
    let (schema, ensemble) = (model.schema(), model.ensemble());
    let start = |(at, node): (usize, &Node)| {
        let mut entry = node.split.as_ref().map_or_else(|| json!({}), |it| split(schema, it));
        let stats = NodeStats::in_model(model, tree, at);
        entry["rows"] = json!(stats.rows);
        entry["positive_share"] = json!(stats.positive);
        entry["costs"] = json!(stats.cost);
        entry
    };
    let mut entries: Vec<Value> = tree.nodes.iter().enumerate().map(start).collect();
    for ((at, path), number) in leaves(tree).zip(1..) {
        let (entry, phrases) = (&mut entries[at], path.phrases(schema, Detail::Short));
        entry["leaf"] = json!(number);
        entry["rule"] = phrases.iter().map(ToString::to_string).collect();
        entry["score"] = json!(tree.nodes[at].score);
        match LeafValue::of(&tree.nodes[at], ensemble) {
            LeafValue::Action(action) => entry["action"] = json!(schema.actions[action]),
            LeafValue::Probability(probability) => entry["probability"] = json!(probability),
            LeafValue::Points(_) => {}
        }
    }
    entries
}

fn split(schema: &Schema, Split { test, left, right }: &Split) -> Value {
    let feature = &schema.features[usize::from(test.feature)];
    let (key, passing) = match &test.rule {
        // JSON has no infinity, and every number is at most the largest.
        Rule::AtMost(threshold) => {
            ("at_most", json!(decimal(threshold.min(f32::MAX)).parse::<f64>().ok()))
        }
        Rule::OneOf(codes) => {
            ("one_of", codes.iter().map(|&code| &*levels_of(feature)[usize::from(code)]).collect())
        }
    };
    let blank = if test.blank_left { "left" } else { "right" };
    json!({ "feature": feature.name, key: passing, "blank": blank, "left": left, "right": right })
}
