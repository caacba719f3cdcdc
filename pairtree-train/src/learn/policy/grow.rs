//! Adds leaves to a tree, the most promising first.

use super::sample::Sample;
use super::split::{Objective, ScoredTest, SplitSearch};
use super::subtree::{Subtree, divide};
use crate::core::cheapest;
use crate::learn::optimal::BinnedFeature;

/// The actions that are each set against a node's cheapest one in the search for a split.
const RIVALS: usize = 3;

/// A leaf, and its best split.
struct OpenLeaf<'t> {
    leaf: &'t mut Subtree,
    rows: &'t mut [u32],
    /// The feature of each split above.
    read: Vec<usize>,
    best: ScoredTest,
}

/// Grows trees by Gini impurity, with each row weighted by its gap.
pub(super) struct GiniGrower<'a> {
    pub sample: &'a Sample<'a>,
    pub columns: &'a [&'a BinnedFeature],
    /// A priced feature's gain is divided by `1 + cost_penalty * price / regret`, the regret being
    /// the most that the node could save.
    pub cost_penalty: f64,
}

impl GiniGrower<'_> {
    pub fn grow(&self, mut tree: Subtree, leaves: usize) -> Subtree {
        let sample = self.sample;
        let (mut rows, mut count) = (sample.rows(), tree.leaves());
        let (mut waiting, mut open) = (vec![(&mut tree, &mut rows[..], Vec::new())], Vec::new());
        loop {
            while let Some((node, rows, mut read)) = waiting.pop() {
                if node.split.is_none() {
                    let may_split = count < leaves && read.len() < sample.max_depth();
                    let best = may_split.then(|| self.best_split(rows, &read)).flatten();
                    open.extend(best.map(|best| OpenLeaf { leaf: node, rows, read, best }));
                } else if let Some((test, children)) = node.split.as_deref_mut() {
                    read.push(test.feature.into());
                    let sides = children.iter_mut().zip(divide(&sample.table, test, rows));
                    waiting.extend(sides.map(|(child, rows)| (child, rows, read.clone())));
                }
            }
            if open.is_empty() || count >= leaves {
                return tree.fitted(sample);
            }
            let next = cheapest(open.iter().map(|open| -open.best.gain));
            let OpenLeaf { leaf, rows, read, best } = open.remove(next);
            leaf.split = Some(Box::new((best.test, Default::default())));
            waiting.push((leaf, rows, read));
            count += 1;
        }
    }

    fn best_split(&self, rows: &[u32], read: &[usize]) -> Option<ScoredTest> {
        let Self { sample, columns, cost_penalty } = *self;
        let (costs, rivals) = (&sample.targets.costs, sample.rivals(rows));
        let search = SplitSearch { sample, columns, rows, objective: Objective::Gini };
        let net = |regret: f64| {
            move |feature: usize, gain: f64| match sample.price(feature, rows, read) {
                0.0 => gain,
                price if price < regret => gain / (1.0 + cost_penalty * price / regret),
                _ => 0.0,
            }
        };
        let best = match (&sample.table.stakes, &sample.targets.probabilities) {
            // A row's own stakes are read when it is decided, so only the probability is learned.
            (Some(stakes), Some(probabilities)) => {
                let size = sample.sum(rows, |_| 1.0);
                let mean = |stakes: &[f32]| sample.sum(rows, |row| stakes[row].abs().into()) / size;
                let (first, second) = (mean(&stakes.false_positive), mean(&stakes.false_negative));
                let favours =
                    |row: usize| [(1.0 - probabilities[row]) * first, probabilities[row] * second];
                search.best(favours, net(rivals.iter().map(|rival| rival.0).sum()))
            }
            _ => (rivals.into_iter().take(RIVALS))
                .filter_map(|(regret, [first, second])| {
                    let (first, second) = (&costs[first][..], &costs[second][..]);
                    let favours = |row: usize| {
                        [second[row] - first[row], first[row] - second[row]].map(|it| it.max(0.0))
                    };
                    search.best(favours, net(regret))
                })
                .min_by(|a, b| b.gain.total_cmp(&a.gain)),
        };
        best.filter(|best| best.gain > sample.tolerance())
    }
}
