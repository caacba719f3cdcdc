//! Grows a tree from the top, with any split finder.

use std::sync::Mutex;

use super::grown::{Fork, Grown, GrownNode, Stop};
use super::nursery::Nursery;
use crate::Result;
use crate::core::{Progress, Rule, Test, UNSEEN_LEVEL};
use crate::learn::bins::Binned;
use crate::learn::candidate::Cut;
use crate::learn::examples::Examples;
use crate::learn::finder::{Finder, Found};
use crate::learn::{partition, prices};

/// Rows above which a subtree is worth handing to another thread.
const TASK_ROWS: usize = 2048;

/// Memory for more rows than this is given up once the nodes are far smaller. Each thread would
/// otherwise keep as much as its largest node took.
const KEPT_ROWS: usize = 1 << 20;

/// Levels up to which a multiway split peels them off one by one; more are halved.
const CHAIN_LEVELS: usize = 8;

/// How a tree is grown, apart from its criterion.
#[derive(Debug, Clone, Copy)]
pub(in crate::learn) struct Growth<'a> {
    pub stop: Stop,
    pub max_depth: usize,
    /// For each feature, 1 if it may be used and else 0.
    pub allowed: &'a [f64],
    /// How strongly a feature's price counts against it; see [`prices::discount`].
    pub thrift: f64,
    /// A seed, if each node is to see only a random half of the features.
    pub sampling: Option<u64>,
}

struct Grower<'a, F: Finder> {
    finder: &'a F,
    examples: &'a Examples<'a>,
    binned: &'a Binned,
    growth: Growth<'a>,
    progress: &'a dyn Progress,
    /// Each node with its first position and its size, from which the preorder follows.
    finished: Mutex<Vec<(usize, usize, GrownNode)>>,
    /// What finished subtrees leave to later ones.
    spare: Mutex<Vec<Memory<F::Scratch>>>,
}

/// A node that is yet to be split. It owns its stretch of the tree's positions.
struct Pending<'p> {
    start: usize,
    positions: &'p mut [u32],
    depth: usize,
    /// The priced features read on the way here.
    paid: Vec<usize>,
    multiway: Option<Multiway>,
    /// See [`Found::fineness`].
    fineness: f64,
}

/// What is left of a multiway split: two levels or more, the default one last.
struct Multiway {
    feature: usize,
    levels: Vec<f32>,
    meets: Stop,
}

#[derive(Default)]
struct Memory<Scratch> {
    scratch: Scratch,
    appeal: Vec<f64>,
    spare: Vec<u32>,
    /// The size of the largest node that it has served.
    rows: usize,
}

impl<Scratch: Default> Memory<Scratch> {
    fn suit(&mut self, rows: usize) {
        if self.rows > KEPT_ROWS.max(rows + rows / 2) {
            *self = Self::default();
        }
        self.rows = self.rows.max(rows);
    }
}

/// Grows a tree on `positions`, which must rise.
pub(super) fn grow(
    finder: &impl Finder,
    Nursery { examples, binned, progress, .. }: &Nursery,
    growth: Growth,
    mut positions: Vec<u32>,
) -> Result<Grown> {
    let grower = Grower {
        finder,
        examples,
        binned,
        growth,
        progress: *progress,
        finished: Mutex::default(),
        spare: Mutex::default(),
    };
    let root = Pending {
        start: 0,
        positions: &mut positions,
        depth: 0,
        paid: Vec::new(),
        multiway: None,
        fineness: 1.0,
    };
    rayon::scope(|scope| grower.subtree(root, scope));
    progress.check()?;
    let mut nodes = grower.finished.into_inner().expect("no task panicked");
    nodes.sort_unstable_by_key(|&(start, rows, _)| (start, usize::MAX - rows));
    Ok(Grown::link(nodes.into_iter().map(|(_, _, node)| node).collect()))
}

impl<F: Finder> Grower<'_, F> {
    fn subtree<'s>(&'s self, root: Pending<'s>, scope: &rayon::Scope<'s>) {
        let (mut stack, mut finished) = (vec![root], Vec::new());
        let mut memory: Memory<_> =
            self.spare.lock().expect("no task panicked").pop().unwrap_or_default();
        while let Some(mut node) = stack.pop().filter(|_| !self.progress.cancelled()) {
            let (start, rows) = (node.start, node.positions.len());
            memory.suit(rows);
            let Some((fork, left_rows, multiway)) = self.split(&mut node, &mut memory) else {
                let tally = self.examples.tally(node.positions);
                finished.push((start, rows, GrownNode { tally, ..GrownNode::default() }));
                self.progress.advance(rows as u64);
                continue;
            };
            let Pending { mut paid, fineness, .. } = node;
            let depth = node.depth + usize::from(!fork.continues);
            paid.extend(fork.pays.then_some(usize::from(fork.test.feature)));
            finished.push((start, rows, GrownNode { fork: Some(fork), ..GrownNode::default() }));

            let ((left, right), [on_left, on_right]) =
                (node.positions.split_at_mut(left_rows), multiway);
            let left = Pending {
                start,
                positions: left,
                depth,
                paid: paid.clone(),
                multiway: on_left,
                fineness,
            };
            let right = Pending {
                start: start + left_rows,
                positions: right,
                depth,
                paid,
                multiway: on_right,
                fineness,
            };
            let (smaller, larger) =
                if 2 * left_rows < rows { (left, right) } else { (right, left) };
            stack.push(larger);
            match smaller.positions.len() >= TASK_ROWS {
                true => scope.spawn(move |scope| self.subtree(smaller, scope)),
                false => stack.push(smaller),
            }
        }
        self.finished.lock().expect("no task panicked").append(&mut finished);
        self.spare.lock().expect("no task panicked").push(memory);
    }

    /// Partitions a node. Returns its fork, the rows on the left, and what each child has left
    /// to do of a multiway split.
    fn split(
        &self,
        node: &mut Pending,
        memory: &mut Memory<F::Scratch>,
    ) -> Option<(Fork, usize, [Option<Multiway>; 2])> {
        let continues = node.multiway.is_some();
        let (test, left_rows, meets, rest) = match node.multiway.take() {
            Some(multiway) => self.split_levels(multiway, node.positions, &mut memory.spare),
            None => {
                let (found, meets) = self.search(node, memory)?;
                node.fineness = found.fineness;
                self.apply(found, meets, node.positions, &mut memory.spare)
            }
        };
        let feature = usize::from(test.feature);
        let pays = prices::is_priced(self.examples.rows, feature) && !node.paid.contains(&feature);
        let divides = 0 < left_rows && left_rows < node.positions.len();
        divides.then_some((Fork { test, meets, continues, pays }, left_rows, rest))
    }

    fn search(&self, node: &Pending, memory: &mut Memory<F::Scratch>) -> Option<(Found, Stop)> {
        let Growth { stop, max_depth, allowed, thrift, sampling } = self.growth;
        let size = self.examples.size_of(node.positions);
        if node.depth >= max_depth || size < stop.size || node.positions.len() < 2 {
            return None;
        }
        let appeal = &mut memory.appeal;
        allowed.clone_into(appeal);
        if let Some(seed) = sampling {
            let place = (node.start as u64) << 32 | node.positions.len() as u64;
            crate::learn::bar_at_random(appeal, 0.5, &mut fastrand::Rng::with_seed(seed ^ place));
        }
        prices::discount(self.examples, node.positions, &node.paid, thrift, appeal);
        let found = self.finder.find(node.positions, appeal, node.fineness, &mut memory.scratch)?;
        let meets = Stop { strength: found.strength, size, saving: 0.0 };
        stop.allows(meets).then_some((found, meets))
    }

    fn apply(
        &self,
        Found { feature, cut, .. }: Found,
        meets: Stop,
        positions: &mut [u32],
        spare: &mut Vec<u32>,
    ) -> (Test, usize, Stop, [Option<Multiway>; 2]) {
        let value_at = self.examples.values(feature);
        let is_larger = |positions: &[u32], left: usize| {
            self.examples.size_of(&positions[..left]) > self.examples.size_of(&positions[left..])
        };
        let (test, left_rows) = match cut {
            Cut::Numbers { high, blank_left } => {
                let (left, threshold) = partition::by_number(
                    (high, blank_left == Some(true)),
                    self.binned.lane(feature, usize::MAX),
                    value_at,
                    positions,
                    spare,
                );
                let blank_left = blank_left.unwrap_or_else(|| is_larger(positions, left));
                (Test { feature: feature as u16, rule: Rule::AtMost(threshold), blank_left }, left)
            }
            Cut::Groups(groups) => {
                let mut left = 0;
                let (test, swapped) = partition::by_levels(feature, groups, |test| {
                    left = partition::by_test(test, value_at, positions, spare);
                    is_larger(positions, left)
                });
                if swapped {
                    positions.rotate_left(left);
                    left = positions.len() - left;
                }
                (test, left)
            }
            Cut::EachLevel(mut sizes) => {
                let claim = |&(level, size): &(f32, f64)| {
                    if level == UNSEEN_LEVEL { f64::INFINITY } else { size }
                };
                let default =
                    (0..sizes.len()).max_by(|&a, &b| claim(&sizes[a]).total_cmp(&claim(&sizes[b])));
                sizes[default.unwrap_or(0)..].rotate_left(1);
                let levels = sizes.into_iter().map(|(level, _)| level).collect();
                return self.split_levels(Multiway { feature, levels, meets }, positions, spare);
            }
        };
        (test, left_rows, meets, [None, None])
    }

    fn split_levels(
        &self,
        Multiway { feature, mut levels, meets }: Multiway,
        positions: &mut [u32],
        spare: &mut Vec<u32>,
    ) -> (Test, usize, Stop, [Option<Multiway>; 2]) {
        let right =
            levels.split_off(if levels.len() <= CHAIN_LEVELS { 1 } else { levels.len() / 2 });
        let test = partition::level_test(feature, &levels);
        let left_rows = partition::by_test(&test, self.examples.values(feature), positions, spare);
        let rest = [levels, right]
            .map(|levels| (levels.len() > 1).then_some(Multiway { feature, levels, meets }));
        (test, left_rows, meets, rest)
    }
}
