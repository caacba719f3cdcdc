//! A scorecard as a table of points.

use super::Model;
use super::rules::{Condition, leaves};
use crate::core::{Totals, Tree};
use crate::learn::{Learner, Scaling};

/// A row's points are the base, plus those of one bin of each characteristic.
#[derive(Debug, Clone)]
pub(crate) struct PointsTable {
    pub base: i32,
    /// One for each tree that has a split, in order.
    pub characteristics: Vec<Characteristic>,
    pub scaling: Scaling,
    /// The points of a row whose score is 0.
    at_zero: i32,
}

#[derive(Debug, Clone)]
pub(crate) struct Characteristic {
    pub feature: usize,
    /// The tree's leaves, from left to right.
    pub bins: Vec<Bin>,
}

#[derive(Debug, Clone)]
pub(crate) struct Bin {
    pub condition: Condition,
    /// The worst bin of a characteristic has 0.
    pub points: i32,
    /// The training rows.
    pub totals: Totals,
}

impl PointsTable {
    /// The points of a row with this score.
    pub fn points(&self, score: i32) -> i32 {
        self.at_zero.saturating_sub(score)
    }
}

impl Model {
    /// The table of a scorecard; `None` for any other model.
    pub(crate) fn points_table(&self) -> Option<PointsTable> {
        let (options, ensemble) = (self.options().learn(), self.ensemble());
        options.learner.filter(|&learner| learner == Learner::Scorecard)?;
        let worst =
            |tree: &Tree| tree.leaves_in_order().map(|at| tree.nodes[at].score).max().unwrap_or(0);
        let characteristic = |tree: &Tree| {
            let (feature, worst) = (tree.splits().next()?.test.feature.into(), worst(tree));
            let bins = leaves(tree).filter_map(|(at, path)| {
                let (node, condition) = (&tree.nodes[at], path.conditions().next()?.1.clone());
                Some(Bin { condition, points: worst - node.score, totals: node.totals })
            });
            Some(Characteristic { feature, bins: bins.collect() })
        };
        let scaling = Scaling::of(&options);
        let at_zero = scaling.points_at_zero(ensemble.scale);
        Some(PointsTable {
            base: at_zero
                .saturating_sub(ensemble.bias + ensemble.trees.iter().map(worst).sum::<i32>()),
            characteristics: ensemble.trees.iter().filter_map(characteristic).collect(),
            scaling,
            at_zero,
        })
    }
}
