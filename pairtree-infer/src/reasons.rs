//! The features that pushed a row towards its action.

use crate::error::{Stop, ensure};
use crate::features::Row;
use crate::trees::{Node, Trees};
use crate::{Error, Features, ModelRef};

/// The most reasons given for a decision.
pub const MAX_REASONS: usize = 4;

/// A feature that pushed a row towards its action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reason {
    /// The feature's index, which is the reason code.
    pub feature: u16,
    /// How far the feature moved the score towards the action; above 0.
    pub push: i32,
}

/// Reasons, the strongest first. Of equal ones, the earlier feature comes first.
pub type Reasons = heapless::Vec<Reason, MAX_REASONS>;

impl ModelRef<'_> {
    /// The features that pushed a row furthest towards `action`, the one that it was given.
    ///
    /// Each split on the row's path credits its feature with the child's score less the split's own.
    /// Where each action has trees of its own, this action's are set against the others'.
    /// `scratch` has one entry a feature, and is left holding each feature's total credit.
    pub fn reasons(
        &self,
        features: impl Features,
        action: u16,
        scratch: &mut [i32],
    ) -> Result<Reasons, Error> {
        ensure(self.trees.reasons, Error::NoReasons)?;
        self.expect_count(scratch.len()).map_err(|stop| self.error(stop, scratch.len()))?;
        scratch.fill(0);
        let has_votes = self.policy.has_votes();
        self.on_row(features, |row| {
            let (row, mut roots) = (&mut self.prepared(row), self.trees.roots(self.trees.layout()));
            for (voter, vote) in (0..).zip(self.policy.votes().flatten()) {
                let weight = if voter == action { i32::from(self.trees.actions) - 1 } else { -1 };
                let mut own = roots.by_ref().take(vote.trees as usize);
                own.try_for_each(|root| credit_path(&self.trees, root, row, weight, scratch))?;
            }
            roots.try_for_each(|root| credit_path(&self.trees, root, row, 1, scratch))
        })?;
        Ok(strongest_reasons(scratch, if has_votes { 1 } else { action }))
    }
}

fn credit_path(
    trees: &Trees<'_>,
    root: usize,
    row: &mut impl Row,
    weight: i32,
    credits: &mut [i32],
) -> Result<(), Stop> {
    let score = |node| trees.node_score(node).ok_or(Stop::Malformed);
    let mut node = Node::Split(root);
    while let Node::Split(at) = node {
        let (feature, child) = trees.step(at, row)?;
        let credit = credits.get_mut(feature).ok_or(Stop::Malformed)?;
        *credit = credit.saturating_add(weight * (score(child)? - score(node)?));
        node = child;
    }
    Ok(())
}

/// The reasons for `action`, given each feature's total credit as [`ModelRef::reasons`] leaves it.
pub fn strongest_reasons(credits: &[i32], action: u16) -> Reasons {
    let direction = if action == 0 { -1 } else { 1 };
    let mut best = [Reason { feature: 0, push: 0 }; MAX_REASONS];
    for (feature, credit) in credits.iter().enumerate() {
        let mut reason = Reason { feature: feature as u16, push: credit.saturating_mul(direction) };
        let push = reason.push;
        for weaker in best.iter_mut().skip_while(|held| held.push >= push) {
            core::mem::swap(weaker, &mut reason);
        }
    }
    let mut reasons = Reasons::from_array(best);
    reasons.truncate(best.iter().filter(|reason| reason.push > 0).count());
    reasons
}
