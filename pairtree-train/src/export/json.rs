//! A model as JSON: enough for another program to decide as it does.

use serde_json::{Map, Value, json};

use super::levels_of;
use super::outcome::{Tally, Verdict};
use crate::Model;
use crate::model::{Ensemble, Money, Node, Rule, Scale, Split, Tree};
use crate::rules::{Detail, decimal, leaves};
use crate::schema::{Feature, Kind, Schema};

/// The model's features, trees and rules, and how it was trained.
pub fn json(model: &Model) -> Value {
    let (schema, ensemble, training) = (model.schema(), model.ensemble(), model.training());
    let features = schema.features.iter().enumerate();
    let trees = ensemble.trees.iter().map(|tree| json!({ "nodes": nodes(schema, ensemble, tree) }));
    json!({
        "learner": training.learner,
        "criterion": training.criterion,
        "decide": schema.decide,
        "actions": schema.actions,
        "rows": training.rows,
        "splits": training.splits,
        "leaves": ensemble.split_count() + ensemble.trees.len(),
        "blob_bytes": model.blob().bytes().len(),
        "costs": object(model.recipe().describe_costs()),
        "settings": object(training.settings.clone()),
        "tuned": training.tuned.map(|tuned| money(tuned.money)),
        "holdout": training.holdout.map(money),
        "features": Value::from_iter(features.map(|(at, f)| feature(f, training.importance.get(at)))),
        "score": score(ensemble),
        "trees": Value::from_iter(trees),
    })
}

fn object(pairs: Vec<(String, String)>) -> Map<String, Value> {
    pairs.into_iter().map(|(name, text)| (name, text.into())).collect()
}

fn money(money: Money) -> Value {
    json!({ "cost": money.cost, "baseline_cost": money.baseline, "savings": money.savings() })
}

fn feature(feature: &Feature, importance: Option<&f64>) -> Value {
    let name = &feature.name;
    match &feature.kind {
        Kind::Numeric => json!({ "name": name, "kind": "numeric", "importance": importance }),
        Kind::Nominal(levels) => {
            json!({ "name": name, "kind": "nominal", "importance": importance, "levels": levels })
        }
    }
}

fn score(ensemble: &Ensemble) -> Value {
    let (meaning, unit) = match ensemble.scale {
        Scale::Gain { unit } => ("gain", Some(unit)),
        Scale::Odds { unit, .. } => ("odds", Some(unit)),
        Scale::Probability { unit } => ("probability", Some(unit.into())),
        Scale::Action => ("action", None),
    };
    json!({ "meaning": meaning, "unit": unit, "bias": ensemble.bias })
}

fn nodes(schema: &Schema, ensemble: &Ensemble, tree: &Tree) -> Vec<Value> {
    let start = |node: &Node| {
        let mut entry = node.split.as_ref().map_or_else(|| json!({}), |it| split(schema, it));
        let tally = Tally::of(node, &tree.nodes[0], ensemble);
        entry["rows"] = json!(tally.rows);
        entry["positive_share"] = json!(tally.positive);
        entry["costs"] = json!(tally.cost);
        entry
    };
    let mut entries: Vec<Value> = tree.nodes.iter().map(start).collect();
    for ((at, path), number) in leaves(tree).zip(1..) {
        let (entry, phrases) = (&mut entries[at], path.phrases(schema, Detail::Short));
        entry["leaf"] = json!(number);
        entry["rule"] = phrases.iter().map(ToString::to_string).collect();
        entry["score"] = json!(tree.nodes[at].score);
        match Verdict::of(&tree.nodes[at], ensemble) {
            Verdict::Action(action) => entry["action"] = json!(schema.actions[action]),
            Verdict::Probability(probability) => entry["probability"] = json!(probability),
            Verdict::Points(_) => {}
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
