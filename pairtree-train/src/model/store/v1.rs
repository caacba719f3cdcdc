//! Version 1 of the host section, in postcard, which stores fields by position. It is only read.
//!
//! Its fields have the names that they have in version 2, so writing it as CBOR migrates it: arrays
//! become sequences, and newer fields take their defaults.

use serde::{Deserialize, Serialize};

use super::v2::{
    Decide, Feature, Grid, Holdout, Label, LeftOut, Money, Preset, Profile, Scale, Split, Tuned,
};
use crate::model::{self, Options};

/// The host section that `body` holds, if it is whole.
pub(super) fn migrate(body: &[u8]) -> Option<model::Host> {
    let (old, []) = postcard::take_from_bytes::<Host>(body).ok()? else { return None };
    let mut host = super::decode_cbor(&super::cbor(&old)).ok()?;
    host.schema.policy.version_1 = true;
    let Training { options, learner, .. } = &old.training;
    let options = match learner.as_str() {
        "diagnose" => serde_json::from_str(options).map(Options::Diagnose),
        _ => serde_json::from_str(options).map(Options::Train),
    };
    // `Model::new` took any text for the options.
    host.options = options.unwrap_or_default();
    if let Options::Train(options) = &host.options {
        host.recipe.read.decimal_mark = options.data.read.decimal.map(|decimal| decimal.mark());
    }
    Some(host)
}

#[derive(Serialize, Deserialize)]
struct Host {
    schema: Schema,
    ensemble: Ensemble,
    recipe: Recipe,
    training: Training,
    profile: Profile,
}

#[derive(Serialize, Deserialize)]
struct Schema {
    features: Vec<Feature>,
    actions: Vec<String>,
    decide: Decide,
}

#[derive(Serialize, Deserialize)]
struct Ensemble {
    trees: Vec<Tree>,
    bias: i32,
    scale: Scale,
}

#[derive(Serialize, Deserialize)]
struct Tree {
    nodes: Vec<Node>,
}

#[derive(Serialize, Deserialize)]
struct Node {
    split: Option<Split>,
    score: i32,
    totals: Totals,
}

#[derive(Serialize, Deserialize)]
struct Totals {
    rows: f64,
    positives: f64,
    cost: [f64; 2],
}

#[derive(Serialize, Deserialize)]
struct Recipe {
    file: String,
    hash: Option<String>,
    left_out: Vec<LeftOut>,
    filter: Option<String>,
    weight: Option<String>,
    group: Option<String>,
    prices: Option<Vec<(String, String)>>,
    missing: Vec<(Option<String>, String)>,
    label: Option<Label>,
    costs: Option<Costs>,
    known: Vec<String>,
    holdout: Option<Holdout>,
    spellings: Vec<Vec<(Option<u16>, String)>>,
}

#[derive(Serialize, Deserialize)]
enum Costs {
    Matrix([String; 4]),
    Actions([String; 2]),
    Preset { preset: Preset, given: Vec<(String, String)>, estimates: Option<[f64; 2]> },
}

#[derive(Serialize, Deserialize)]
struct Training {
    #[serde(skip_serializing)]
    options: String,
    learner: String,
    criterion: String,
    settings: Vec<(String, String)>,
    rows: u64,
    splits: u64,
    tuned: Option<Tuned>,
    grids: Vec<Grid>,
    holdout: Option<Money>,
    importance: Vec<f64>,
}
