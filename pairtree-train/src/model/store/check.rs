//! What a host section must satisfy, so that no later step can panic or hang on it.

use pairtree_infer::format::Output;

use crate::core::{
    Blob, Decide, Ensemble, Grid, Kind, Node, Program, Rule, Scale, Schema, Test, Training, Tree,
};
use crate::model::Host;

const MAX_ACTIONS: usize = 1 << 16;

/// The first part of the host section that breaks the rules, if any does.
pub(super) fn broken_part(host: &Host, blob: &Blob) -> Option<&'static str> {
    let Host { schema, ensemble, training, profile, .. } = host;
    // The recipe holds only text, which is parsed like any other when it is used.
    if !schema_is_sound(schema) {
        Some("schema")
    } else if host.recipe.forced.len() != schema.policy.rules.len() {
        Some("list of rules")
    } else if !ensemble_is_sound(ensemble, schema) {
        Some("trees")
    } else if !training_is_sound(training, schema) || !node_costs_are_sound(host) {
        Some("training record")
    } else if !profile.check(schema) {
        Some("profile of the data")
    } else if !describes(host, blob) {
        Some("description of the blob")
    } else {
        None
    }
}

fn schema_is_sound(schema: &Schema) -> bool {
    let fits_codes = |kind: &Kind| match kind {
        Kind::Numeric => true,
        Kind::Nominal(levels) => u16::try_from(levels.len()).is_ok(),
    };
    (1..=MAX_ACTIONS).contains(&schema.actions.len())
        && schema.row().all(|feature| fits_codes(&feature.kind))
        && policy_is_sound(schema)
}

fn policy_is_sound(schema: &Schema) -> bool {
    let (policy, values) = (&schema.policy, schema.row().count());
    let targeted = |list: &[(u16, Program)], targets: usize| {
        list.iter().all(|(at, it)| usize::from(*at) < targets && it.results(values) == Some(1))
    };
    targeted(&policy.derived, schema.features.len())
        && targeted(&policy.rules, schema.actions.len())
        && [0, schema.actions.len() - 1].contains(&policy.costs.len())
        && policy.costs.iter().all(|program| program.results(values) == Some(2))
        && policy.blank_codes.iter().all(|&(at, code)| usize::from(at) < values && code.is_finite())
}

fn ensemble_is_sound(ensemble: &Ensemble, schema: &Schema) -> bool {
    let has_votes = matches!(ensemble.scale, Scale::Votes { .. });
    let is_lone = ensemble.trees.len() == 1 && !has_votes;
    let scores = match ensemble.scale {
        Scale::Action => 0..=schema.actions.len() as i32 - 1,
        _ if is_lone => i16::MIN.into()..=i16::MAX.into(),
        _ => -Ensemble::SUMMAND_LIMIT..=Ensemble::SUMMAND_LIMIT,
    };
    let node_is_sound = |node: &Node| {
        scores.contains(&node.score)
            && node.split.as_ref().is_none_or(|split| test_is_sound(&split.test, schema))
    };
    let is_bias = |tree: &Tree| has_votes && tree.nodes.len() == 1 && tree.nodes[0].split.is_none();
    let largest = |tree: &Tree| tree.nodes.iter().map(|node| i64::from(node.score).abs()).max();
    let largest_sum: i64 = ensemble.trees.iter().filter_map(largest).sum();
    let suits_actions = match ensemble.scale {
        Scale::Action => is_lone,
        Scale::Votes { .. } => true,
        _ => schema.actions.len() == 2 || !schema.policy.costs.is_empty(),
    };
    !ensemble.trees.is_empty()
        && suits_actions
        && matches!(ensemble.scale, Scale::Probability { .. }) == (schema.decide == Decide::PerRow)
        && (!is_lone || ensemble.bias == 0)
        && i32::try_from(i64::from(ensemble.bias).abs() + largest_sum).is_ok()
        && ensemble
            .trees
            .iter()
            .all(|tree| is_bias(tree) || (is_a_tree(tree) && tree.nodes.iter().all(node_is_sound)))
}

/// Whether each node but the root has one parent, which comes before it.
fn is_a_tree(tree: &Tree) -> bool {
    let mut has_parent = vec![false; tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate() {
        for child in node.split.iter().flat_map(|split| [split.left, split.right]) {
            match has_parent.get_mut(child as usize) {
                Some(taken @ false) if child as usize > at => *taken = true,
                _ => return false,
            }
        }
    }
    has_parent.get(1..).is_some_and(|children| !children.contains(&false))
}

fn test_is_sound(test: &Test, schema: &Schema) -> bool {
    let kind = schema.features.get(usize::from(test.feature)).map(|feature| &feature.kind);
    match (&test.rule, kind) {
        (Rule::AtMost(threshold), Some(Kind::Numeric)) => *threshold > f32::NEG_INFINITY,
        (Rule::OneOf(codes), Some(Kind::Nominal(levels))) => {
            codes.is_sorted_by(|a, b| a < b)
                && codes.last().is_none_or(|&last| usize::from(last) < levels.len())
        }
        _ => false,
    }
}

fn training_is_sound(training: &Training, schema: &Schema) -> bool {
    let grid_is_sound = |grid: &Grid| {
        let (rows, columns) = (grid.down.values.len(), grid.across.values.len());
        rows.checked_mul(columns) == Some(grid.costs.len())
            && (grid.chosen.0 as usize) < rows
            && (grid.chosen.1 as usize) < columns
    };
    [0, schema.features.len()].contains(&training.importance.len())
        && training.grids.iter().all(grid_is_sound)
}

fn node_costs_are_sound(Host { schema, ensemble, training, .. }: &Host) -> bool {
    let costs = &training.node_costs;
    costs.is_empty()
        || ensemble.scale == Scale::Action
            && schema.actions.len() > 1
            && costs.len() == ensemble.trees[0].nodes.len()
            && costs.iter().all(|costs| costs.len() == schema.actions.len())
}

/// Whether the blob's features, actions and leaves are those of the host section. The trees are
/// not encoded again to compare, since a later release may encode them better.
fn describes(Host { schema, ensemble, .. }: &Host, blob: &Blob) -> bool {
    let (device, header) = (blob.device(), blob.device().header());
    let used = ensemble.used_features();
    let same_output = match (header.output, ensemble.scale) {
        (Output::LogOdds(a), Scale::Probability { unit: b }) => a == b,
        (Output::Sign, Scale::Gain { .. } | Scale::Odds { .. }) => true,
        (Output::Action, Scale::Action | Scale::Votes { .. }) => true,
        (Output::ActionOnly, _) => schema.decide == Decide::Fixed,
        _ => false,
    };
    // Fuzz builds skip the fingerprint, so that mutated schemas get further.
    (cfg!(fuzzing) || device.fingerprint() == Blob::fingerprint_of(schema))
        && device.feature_count() == schema.row().count()
        && device.input_count() == schema.policy.inputs.len()
        && device.has_costs() != schema.policy.costs.is_empty()
        && device.action_count() == schema.actions.len()
        && same_output
        && (blob.parts().actions_only || header.splits as usize == ensemble.split_count())
        && device.tested_features().all(|feature| used.binary_search(&feature).is_ok())
}
