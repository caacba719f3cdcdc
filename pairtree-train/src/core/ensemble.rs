//! A sum of trees, and what its score means.

use super::Tree;

/// One tree or several, whose leaf scores add up to a row's score.
#[derive(Debug, Clone, PartialEq)]
pub struct Ensemble {
    /// At least one tree. A lone tree's scores fit an `i16`; those of several are at most
    /// [`Self::SUMMAND_LIMIT`] in size.
    pub trees: Vec<Tree>,
    /// Added to every row's score. It is 0 for a lone tree.
    pub bias: i32,
    /// What the score means.
    pub scale: Scale,
}

/// What a score means. With [`Gain`](Self::Gain) and [`Odds`](Self::Odds), action 1 is taken
/// when the score is above 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// `score * unit` is the money that action 1 saves on such a row.
    Gain {
        /// Money per step of the score.
        unit: f64,
    },
    /// `score * unit` is the log-odds that action 1 is the cheaper one, rows weighted by their gap.
    Odds {
        /// Log-odds per step of the score.
        unit: f64,
        /// The mean gap of the training rows on which action 0, and action 1, is the cheaper.
        /// They turn the odds into money.
        mean_gaps: [f64; 2],
    },
    /// `score * unit` is the log-odds of label 1, and each row's costs set the cut.
    Probability {
        /// Log-odds per step of the score.
        unit: f32,
    },
    /// A lone tree's leaf score is the index of its action.
    Action,
    /// Tree `i` adds to the sum of action `i % actions`, and the first action with the greatest sum
    /// is taken. The blob's score is that action. A tree of one leaf may have any score.
    Votes {
        /// Money saved per step of a sum.
        unit: f64,
    },
}

impl Ensemble {
    /// The largest size of a node's score in a sum of several trees.
    pub const SUMMAND_LIMIT: i32 = 511;

    /// The trees of each sum: one for each action with [`Scale::Votes`], and otherwise one in all.
    pub fn sums(&self, actions: usize) -> impl Iterator<Item = Vec<&Tree>> {
        let sums = if matches!(self.scale, Scale::Votes { .. }) { actions } else { 1 };
        (0..sums).map(move |sum| self.trees.iter().skip(sum).step_by(sums).collect())
    }

    /// The number of splits in all the trees.
    pub fn split_count(&self) -> usize {
        self.trees.iter().map(|tree| tree.splits().count()).sum()
    }

    /// The features that some split reads, in schema order.
    pub fn used_features(&self) -> Vec<usize> {
        let splits = self.trees.iter().flat_map(Tree::splits);
        let mut used: Vec<usize> = splits.map(|split| split.test.feature.into()).collect();
        used.sort_unstable();
        used.dedup();
        used
    }
}

/// The log-odds of a probability.
pub fn logit(probability: f64) -> f64 {
    libm::log(probability / (1.0 - probability))
}

/// The inverse of [`logit`].
pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}
