//! The features that pushed a row towards its action.

use crate::error::ensure;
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
    /// `scratch` has one entry a feature, and is left holding each feature's total credit.
    pub fn reasons(
        &self,
        mut features: impl Features,
        action: u16,
        scratch: &mut [i32],
    ) -> Result<Reasons, Error> {
        ensure(self.trees.reasons, Error::NoReasons)?;
        self.trees.expect_features(features.count())?;
        self.trees.expect_features(scratch.len())?;
        scratch.fill(0);
        credit_paths(&self.trees, &mut features, scratch).ok_or(Error::Malformed)?;
        Ok(strongest_reasons(scratch, action))
    }
}

fn credit_paths(trees: &Trees<'_>, row: &mut impl Features, credits: &mut [i32]) -> Option<()> {
    let layout = trees.layout();
    for span in trees.spans(layout) {
        let mut node = Node::Split(span.start);
        while let Node::Split(at) = node {
            let split = trees.split(layout, at)?;
            let child = if trees.passes(split.test, row)? { split.left } else { split.right };
            let credit = credits.get_mut(usize::from(split.test.feature))?;
            *credit = credit.saturating_add(trees.node_score(child)? - trees.node_score(node)?);
            node = child;
        }
    }
    Some(())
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
