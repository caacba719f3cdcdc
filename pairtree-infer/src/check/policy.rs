//! The rules of the optional parts.

use core::ops::Range;

use super::Sums;
use crate::format::{Formula, Layout, LevelNames, MAX_ACTIONS, MAX_FEATURES, Output, items};
use crate::math::is_finite;
use crate::{ModelRef, formula};

#[inline(never)]
pub(super) fn is_sound(model: &ModelRef<'_>) -> bool {
    let (trees, policy, values) = (&model.trees, &model.policy, model.feature_count());
    let sound = |stored: &[u8], targets: Range<u16>, results| {
        stored.is_empty() || formulas_are_sound(stored, targets, results, values)
    };
    let costs_are_whole = || {
        let targets = crate::policy::formulas(policy.costs.get()).map(|it| it.target);
        model.is_per_row() && model.action_count() <= MAX_ACTIONS && targets.eq(1..trees.actions)
    };
    let is_placed = |names: LevelNames<'_>| usize::from(names.place) < values;
    values <= MAX_FEATURES
        && (policy.offset() == 0 || matches!(trees.output, Output::Sign | Output::LogOdds(_)))
        && (trees.layout() == Layout::Packed) == trees.runs.get().is_some()
        && sound(policy.derived.get(), 0..trees.features, 1)
        && sound(policy.rules.get(), 0..trees.actions, 1)
        && sound(policy.costs.get(), 1..trees.actions, 2)
        && (!policy.has_costs() || costs_are_whole())
        && policy.blank_codes().all(|code| code.is_some_and(|it| is_finite(it.code)))
        && items(policy.level_names()).all(|names| names.is_some_and(is_placed))
}

#[inline(never)]
fn formulas_are_sound(stored: &[u8], targets: Range<u16>, results: usize, values: usize) -> bool {
    items(stored).all(|formula| {
        formula.is_some_and(|Formula { target, steps }| {
            targets.contains(&target) && formula::results(items(steps), values) == Some(results)
        })
    })
}

/// Whether each action has a vote, which between them take all the trees and cannot overflow.
#[inline(never)]
pub(super) fn votes_are_sound(model: &ModelRef<'_>, sums: &Sums) -> bool {
    let totals = model.policy.votes().try_fold((0, 0_u32), |(actions, trees), vote| {
        let vote = vote?;
        vote.bias.checked_add(sums.least).and(vote.bias.checked_add(sums.most))?;
        Some((actions + 1, trees.checked_add(vote.trees)?))
    });
    totals == Some((model.action_count(), sums.trees))
        && model.action_count() <= MAX_ACTIONS
        && matches!(model.trees.output, Output::Action)
        && model.trees.bias == 0
}
