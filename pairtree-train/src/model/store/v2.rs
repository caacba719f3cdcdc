//! Version 2 of the host section, in CBOR. Fields and variants are stored by name.
//!
//! A new field takes `#[serde(default, skip_serializing_if = ...)]`, so that older files open and
//! models that do not use it still open in older releases. Types that bear on decisions deny
//! unknown fields; those that only describe the model skip them. [`v1`](super::v1) shares some of
//! these structs: copy one there before changing it.

use pairtree_infer::format;

use super::convert::{Stored, stored};
use crate::{core, data, model};

stored! {
    #[serde(deny_unknown_fields)]
    struct Host for model::Host {
        schema: Schema,
        ensemble: Ensemble,
        recipe: Recipe,
        #[serde(default)]
        options: model::Options,
        training: Training,
        profile: Profile,
        #[serde(default)]
        rates: TrainingRates,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        row_keys: Option<RowKeys>,
    }

    #[serde(deny_unknown_fields)]
    struct Schema for core::Schema {
        features: Vec<Feature>,
        actions: Vec<String>,
        decide: Decide,
        #[serde(default)]
        policy: Policy,
    }
    #[serde(deny_unknown_fields)]
    struct Feature for core::Feature { name: String, kind: Kind }
    enum Kind for core::Kind { Numeric, Nominal(levels: Vec<String>) }
    enum Decide for core::Decide { Fixed, PerRow }

    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    struct Policy for core::Policy {
        inputs: Vec<Feature>,
        blank_codes: Vec<(u16, f32)>,
        blank_words: Vec<(u16, String)>,
        derived: Vec<(u16, Program)>,
        rules: Vec<(u16, Program)>,
        costs: Vec<Program>,
        offset: i32,
        version_1: bool,
    }
    #[serde(deny_unknown_fields)]
    struct Program for core::Program { steps: Vec<Step> }
    #[serde(deny_unknown_fields)]
    struct Step for format::Step { operator: Operator, operand: Operand }
    enum Operand for format::Operand { Pop, Value(place: u16), Number(number: f32) }
    enum Operator for format::Operator {
        Push, Not, Abs, Blank, If, Add, Subtract, Multiply, Divide, Power, Min, Max,
        Less, AtMost, Equal, Unequal, AtLeast, Greater, And, Or,
    }

    #[serde(deny_unknown_fields)]
    struct Ensemble for core::Ensemble { trees: Vec<Tree>, bias: i32, scale: Scale }
    enum Scale for core::Scale {
        Gain { unit: f64 },
        Odds { unit: f64, mean_gaps: [f64; 2] },
        Probability { unit: f32 },
        Action,
        Votes { unit: f64 },
    }
    #[serde(deny_unknown_fields)]
    struct Tree for core::Tree { nodes: Vec<Node> }
    #[serde(deny_unknown_fields)]
    struct Node for core::Node { split: Option<Split>, score: i32, totals: Totals }
    #[serde(deny_unknown_fields)]
    struct Split for core::Split { test: Test, left: u32, right: u32 }
    #[serde(deny_unknown_fields)]
    struct Test for core::Test { feature: u16, rule: Rule, blank_left: bool }
    enum Rule for core::Rule { AtMost(threshold: f32), OneOf(codes: Vec<u16>) }
    struct Totals for core::Totals { rows: f64, positives: f64, cost: Vec<f64> }

    #[serde(deny_unknown_fields)]
    struct Recipe for data::Recipe {
        file: String,
        hash: Option<String>,
        left_out: Vec<LeftOut>,
        filter: Option<String>,
        weight: Option<String>,
        group: Option<String>,
        prices: Option<Vec<(String, String)>>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        columns: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        derived: Vec<(String, String)>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        forced: Vec<(String, String)>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        ordered: Vec<String>,
        #[serde(default)]
        read: ReadRules,
        missing: Vec<(Option<String>, String)>,
        label: Option<Label>,
        costs: Option<Costs>,
        known: Vec<String>,
        holdout: Option<Holdout>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        moved_rows: Vec<u64>,
        spellings: Vec<Vec<(Option<u16>, String)>>,
    }
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    struct ReadRules for core::ReadRules {
        delimiter: Option<u8>,
        decimal_mark: Option<char>,
        columns: Vec<(String, ColumnRule)>,
    }
    #[serde(deny_unknown_fields)]
    struct ColumnRule for core::ColumnRule {
        numeric: bool,
        na_is_blank: bool,
        unit: Option<String>,
        decimal_mark: Option<char>,
    }
    struct LeftOut for data::LeftOut { name: String, why: String }
    #[serde(deny_unknown_fields)]
    struct Label for data::Label { column: String, classes: Vec<String>, open: bool }
    enum Costs for data::costs::Costs {
        Matrix(formulas: Vec<String>),
        Actions(formulas: Vec<String>),
        Preset(filled: Filled),
        Named(costs: Vec<(String, String)>),
        ByLabel(costs: Vec<(String, Vec<String>)>),
        Campaign(campaign: Campaign),
    }
    #[serde(deny_unknown_fields)]
    struct Campaign for data::Campaign {
        treatment: String,
        arms: Vec<(String, Option<String>)>,
        outcome: String,
        propensity: Option<String>,
    }
    #[serde(deny_unknown_fields)]
    struct Filled for data::costs::Filled {
        preset: Preset,
        given: Vec<(String, String)>,
        estimates: Option<Vec<f64>>,
    }
    enum Preset for data::costs::Preset { Credit, Marketing }
    enum Holdout for data::Holdout {
        Random { share: f64, seed: u64, below: u64 },
        Last { share: f64, from: u64 },
        Where(formula: String),
    }

    struct Training for core::Training {
        learner: String,
        criterion: String,
        settings: Vec<(String, String)>,
        rows: u64,
        splits: u64,
        tuned: Option<Tuned>,
        grids: Vec<Grid>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gap: Option<f64>,
        holdout: Option<Money>,
        importance: Vec<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        node_costs: Vec<Vec<f64>>,
    }
    struct Tuned for core::Tuned { money: Money, spread: f64, folds: u32 }
    struct Money for core::Money { cost: f64, baseline: f64 }
    struct Grid for core::Grid {
        criterion: String,
        down: Axis,
        across: Axis,
        costs: Vec<f64>,
        baseline: f64,
        chosen: (u32, u32),
    }
    struct Axis for core::Axis { name: String, values: Vec<f64> }

    struct Profile for model::Profile {
        sampled: u32,
        features: Vec<Distribution>,
        score: Distribution,
        had_blanks: Vec<bool>,
    }
    #[derive(Default)]
    struct TrainingRates for model::rates::TrainingRates { actions: Vec<[f64; 2]>, bands: Vec<(i32, f64)> }
    struct RowKeys for model::row_keys::RowKeys { shift: u8, bound: u64, chance: f64, gaps: ciborium::Value }
    struct Distribution for model::profile::Distribution { bins: Bins, shares: Vec<f32> }
    enum Bins for model::bins::Bins { UpTo(edges: Vec<f32>), Levels(codes: Vec<u16>) }
}
