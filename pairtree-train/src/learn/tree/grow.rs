//! Grows a tree from the top, with any split finder.

use std::sync::Mutex;

use super::context::TreeContext;
use super::unpruned::{GrownSplit, StopRule, UnprunedNode, UnprunedTree};
use crate::Result;
use crate::core::{Rule, Test};
use crate::learn::candidate::Cut;
use crate::learn::finder::{FoundSplit, SplitFinder};
use crate::learn::{Criterion, partition, prices, sample_features};

/// Rows above which a subtree is worth handing to another thread.
const TASK_ROWS: usize = 2048;

/// Buffers for more rows than this are freed after use, or each thread would keep that much.
const KEPT_ROWS: usize = 1 << 20;

/// A multiway split is stored as binary splits: a chain up to this many levels, else halves.
const CHAIN_LEVELS: usize = 8;

/// The parameters of one tree.
#[derive(Debug, Clone, Copy)]
pub(in crate::learn) struct GrowParams<'a> {
    pub criterion: Criterion,
    pub stop: StopRule,
    pub max_depth: usize,
    /// For each feature, 1 if it may be used and else 0.
    pub allowed: &'a [f64],
    /// How strongly a feature's price counts against it; see [`prices::discount`].
    pub cost_penalty: f64,
    /// A seed, if each node is to see only a random half of the features.
    pub sampling: Option<u64>,
}

struct Grower<'a, F: SplitFinder> {
    finder: &'a F,
    context: &'a TreeContext<'a>,
    params: GrowParams<'a>,
    /// Each node with its first position and its size, from which the preorder follows.
    finished: Mutex<Vec<(usize, usize, UnprunedNode)>>,
    /// Buffers that finished subtrees have returned.
    spare: Mutex<Vec<F::Scratch>>,
}

/// A node that is yet to be split. It owns its stretch of the tree's positions.
#[derive(Default)]
struct PendingNode<'p> {
    start: usize,
    positions: &'p mut [u32],
    depth: usize,
    /// The priced features read on the way here.
    paid: Vec<usize>,
    multiway: Option<Multiway>,
    /// See [`FoundSplit::bin_scale`].
    bin_scale: f64,
}

/// What is left of a multiway split: two levels or more, the default one last.
struct Multiway {
    feature: usize,
    levels: Vec<f32>,
    meets: StopRule,
}

/// Grows a tree on `positions`, which must rise.
pub(super) fn grow(
    finder: &impl SplitFinder,
    context: &TreeContext,
    params: GrowParams,
    mut positions: Vec<u32>,
) -> Result<UnprunedTree> {
    let grower =
        Grower { finder, context, params, finished: Mutex::default(), spare: Mutex::default() };
    let root = PendingNode { positions: &mut positions, bin_scale: 1.0, ..PendingNode::default() };
    rayon::scope(|scope| grower.subtree(root, scope));
    context.progress.check()?;
    let mut nodes = grower.finished.into_inner().expect("no task panicked");
    nodes.sort_unstable_by_key(|&(start, rows, _)| (start, usize::MAX - rows));
    Ok(UnprunedTree::link(nodes.into_iter().map(|(_, _, node)| node).collect()))
}

impl<F: SplitFinder> Grower<'_, F> {
    fn subtree<'s>(&'s self, root: PendingNode<'s>, scope: &rayon::Scope<'s>) {
        let (mut stack, mut finished) = (vec![root], Vec::new());
        let mut scratch = self.spare.lock().expect("no task panicked").pop().unwrap_or_default();
        while let Some(mut node) = stack.pop().filter(|_| !self.context.progress.cancelled()) {
            let (start, rows) = (node.start, node.positions.len());
            let Some((split, left_rows, multiway)) = self.split(&mut node, &mut scratch) else {
                let stats = self.context.examples.stats(node.positions);
                finished.push((start, rows, UnprunedNode { stats, ..UnprunedNode::default() }));
                self.context.progress.advance(rows as u64);
                continue;
            };
            let PendingNode { mut paid, bin_scale, .. } = node;
            let depth = node.depth + usize::from(!split.continues);
            paid.extend(split.pays.then_some(usize::from(split.test.feature)));
            finished.push((start, rows, UnprunedNode { split: Some(split), ..Default::default() }));

            let child = |start, positions, multiway| PendingNode {
                start,
                positions,
                depth,
                paid: paid.clone(),
                multiway,
                bin_scale,
            };
            let ((left, right), [on_left, on_right]) =
                (node.positions.split_at_mut(left_rows), multiway);
            let (left, right) =
                (child(start, left, on_left), child(start + left_rows, right, on_right));
            let (smaller, larger) =
                if 2 * left_rows < rows { (left, right) } else { (right, left) };
            stack.push(larger);
            match smaller.positions.len() >= TASK_ROWS {
                true => scope.spawn(move |scope| self.subtree(smaller, scope)),
                false => stack.push(smaller),
            }
        }
        self.finished.lock().expect("no task panicked").append(&mut finished);
        self.spare.lock().expect("no task panicked").push(scratch);
    }

    /// Partitions a node. Returns its split, the number of rows on the left, and the rest of a
    /// multiway split for each child.
    fn split(
        &self,
        node: &mut PendingNode,
        scratch: &mut F::Scratch,
    ) -> Option<(GrownSplit, usize, [Option<Multiway>; 2])> {
        let (continues, depth) = (node.multiway.is_some(), node.depth);
        let (feature, cut, meets) = match node.multiway.take() {
            Some(Multiway { feature, levels, meets }) => (feature, Cut::EachLevel(levels), meets),
            None => {
                let (found, meets) = self.search(node, scratch)?;
                node.bin_scale = found.bin_scale;
                (found.feature, found.cut, meets)
            }
        };
        let TreeContext { examples, binned, .. } = self.context;
        let (value_at, positions) = (examples.values(feature), &mut *node.positions);
        let is_larger = |positions: &[u32], left: usize| {
            examples.size_of(&positions[..left]) > examples.size_of(&positions[left..])
        };
        let (mut left, mut rest) = (0, [None, None]);
        let test = match cut {
            Cut::Numbers { high, blank_left } => {
                let (cut, column) =
                    ((high, blank_left == Some(true)), binned.column(feature, usize::MAX));
                let threshold;
                (left, threshold) = partition::by_number(cut, column, value_at, positions);
                let blank_left = blank_left.unwrap_or_else(|| is_larger(positions, left));
                Test { feature: feature as u16, rule: Rule::AtMost(threshold), blank_left }
            }
            Cut::Groups(groups) => {
                let (test, swapped) = partition::by_levels(feature, groups, |test| {
                    left = partition::by_test(test, value_at, positions);
                    is_larger(positions, left)
                });
                if swapped {
                    positions.rotate_left(left);
                    left = positions.len() - left;
                }
                test
            }
            Cut::EachLevel(mut levels) => {
                let first_right = if levels.len() <= CHAIN_LEVELS { 1 } else { levels.len() / 2 };
                let right = levels.split_off(first_right);
                let test = partition::level_test(feature, &levels);
                left = partition::by_test(&test, value_at, positions);
                rest = [levels, right].map(|levels| {
                    (levels.len() > 1).then_some(Multiway { feature, levels, meets })
                });
                test
            }
        };
        let pays = prices::is_priced(examples.rows, feature) && !node.paid.contains(&feature);
        let divides = 0 < left && left < positions.len();
        divides.then_some((GrownSplit { test, meets, depth, continues, pays }, left, rest))
    }

    fn search(
        &self,
        node: &PendingNode,
        scratch: &mut F::Scratch,
    ) -> Option<(FoundSplit, StopRule)> {
        let GrowParams { stop, max_depth, allowed, cost_penalty, sampling, .. } = self.params;
        let size = self.context.examples.size_of(node.positions);
        if node.depth >= max_depth || size < stop.size || node.positions.len() < 2 {
            return None;
        }
        let weights = &mut allowed.to_vec();
        if let Some(seed) = sampling {
            let place = (node.start as u64) << 32 | node.positions.len() as u64;
            sample_features(weights, 0.5, &mut fastrand::Rng::with_seed(seed ^ place));
        }
        prices::discount(&self.context.examples, node.positions, &node.paid, cost_penalty, weights);
        let found = self.finder.find(node.positions, weights, node.bin_scale, scratch)?;
        if node.positions.len() > KEPT_ROWS {
            *scratch = Default::default();
        }
        let meets = StopRule { strength: found.strength, size, saving: 0.0 };
        stop.allows(meets).then_some((found, meets))
    }
}
