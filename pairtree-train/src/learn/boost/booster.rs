//! Fits log-odds to goals by Newton steps, a small tree at a time.

use std::ops::SubAssign;

use rayon::prelude::*;

use super::Ground;
use super::marks::{Goal, Mark};
use super::search::Terms;
use super::shards::{Histogram, Shards};
use super::slots::Route;
use super::tiles::{Group, TILE, Tiles};
use crate::core::between;
use crate::core::{Ensemble, Node, Rule, Scale, Split, Test, Totals, Tree};
use crate::learn::candidate::{Candidate, Cut, Limits};
use crate::learn::monotone::Allowed;
use crate::learn::{Splits, logit, partition, sum};

/// Steps of a leaf's score in a Newton step of 1. Scores are integers from the start, so later
/// trees make up for the rounding of earlier ones.
pub(super) const STEPS: f64 = 128.0;

const LEAF: Node =
    Node { split: None, score: 0, totals: Totals { rows: 0.0, positives: 0.0, cost: [0.0; 2] } };

/// How trees are grown and how far they step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Style {
    pub rate: f64,
    /// Curvature added to every leaf, which shrinks its step.
    pub damping: f64,
    /// The least rows in a leaf, each counted by its curvature against the mean.
    pub min_leaf: f64,
    /// What the merit of a threshold that no tree has used yet is scaled by.
    pub novelty: f64,
    /// A tree ends when its next split's merit is below this share of its splits' mean.
    pub least_share: f64,
    /// The variance of a row's slope over its curvature, were the fit perfect.
    pub dispersion: f64,
}

pub(super) struct Booster<'a> {
    ground: &'a Ground<'a>,
    tiles: &'a Tiles,
    style: Style,
    shards: Shards<'a>,
    /// The slot and the summed marks of each node of the tree last grown or revisited.
    nodes: Vec<(u8, Mark)>,
    /// The log-odds before any tree.
    bias: f64,
    min_curvature: f64,
    /// For each group, what the merit of each cell's upper edge is scaled by.
    novelty: Vec<Vec<f32>>,
}

/// A leaf of the growing tree that can be split.
struct Bud {
    leaf: Leaf,
    best: Candidate,
}

struct Leaf {
    node: usize,
    depth: usize,
    size: f64,
    histogram: Histogram,
}

impl<'a> Booster<'a> {
    /// `tiles`, `sizes` and `goals` are of the same rows.
    pub fn new(
        ground: &'a Ground,
        tiles: &'a Tiles,
        sizes: Option<&'a [f64]>,
        goals: &[Goal],
        style: Style,
    ) -> Self {
        let weighted = |amount: fn(&Goal) -> f32| {
            goals.iter().map(|goal| f64::from(goal.weight * amount(goal))).sum::<f64>()
        };
        let prior = (weighted(|goal| goal.chance) + style.dispersion / 2.0)
            / (weighted(|_| 1.0) + style.dispersion);

        let novelty = |group: &Group| vec![style.novelty as f32; group.cells()];
        Self {
            ground,
            tiles,
            style,
            shards: Shards::new(tiles, sizes, goals, (prior / (1.0 - prior)) as f32),
            nodes: Vec::new(),
            bias: logit(prior),
            min_curvature: (style.min_leaf * prior * (1.0 - prior)).max(1e-9),
            novelty: tiles.groups.iter().map(novelty).collect(),
        }
    }

    /// Bars all but about `kept` of each column's thresholds, at random.
    pub fn thin_thresholds(&mut self, kept: u32, random: &mut fastrand::Rng) {
        for (group, novelty) in self.tiles.groups.iter().zip(&mut self.novelty) {
            for lane in group.lanes.iter().filter(|lane| !lane.nominal) {
                let edges = lane.cells.len() as u32;
                novelty[lane.cells.clone()].fill_with(|| f32::from(random.u32(..edges) < kept));
            }
        }
    }

    /// The log-odds in one step of a score.
    fn unit(&self) -> f64 {
        self.style.rate / STEPS
    }

    /// A row's odds so far.
    pub fn odds(&self, row: usize) -> f32 {
        self.shards.odds(row)
    }

    /// The model that these trees make.
    pub fn assemble(&self, mut trees: Vec<Tree>) -> Ensemble {
        let Ground { plan, mean_gaps, .. } = self.ground;
        if trees.is_empty() {
            trees.push(Tree { nodes: vec![LEAF] });
        }
        sum::assemble(plan, trees, self.bias, self.unit(), |unit| Scale::Odds {
            unit,
            mean_gaps: *mean_gaps,
        })
    }

    /// The same, with the training rows counted in each node.
    pub fn finish(&self, mut trees: Vec<Tree>) -> Ensemble {
        trees.resize(trees.len().max(1), Tree { nodes: vec![LEAF] });
        super::totals::count_rows(self.ground, &mut trees);
        self.assemble(trees)
    }

    /// Like [`Self::grow`], but with fewer leaves if the blob has no room for more after `trees`,
    /// and `None` in place of a bare leaf.
    pub fn grow_to_fit(
        &mut self,
        trees: &[Tree],
        appeal: &[f64],
        mut leaves: usize,
    ) -> Option<(Tree, f64)> {
        let plan = self.ground.plan;
        loop {
            let (tree, merit) = self.grow(appeal, leaves);
            leaves = tree.splits().count();
            let with_it = || self.assemble([trees, std::slice::from_ref(&tree)].concat());
            if leaves == 0 || plan.options.max_bytes.is_none() || plan.fits(&with_it()) {
                return (leaves > 0).then_some((tree, merit));
            }
        }
    }

    /// Grows the next tree, best split first, and returns it with its splits' summed merit.
    /// Its scores are 0 until [`Self::step`].
    pub fn grow(&mut self, appeal: &[f64], leaves: usize) -> (Tree, f64) {
        let (mut tree, mut merit) = (Tree { nodes: vec![LEAF] }, 0.0);
        let histogram = self.shards.plant();
        let first_column = self.tiles.groups.first().zip(histogram.first());
        let sum =
            first_column.map(|(group, cells)| cells[group.lanes[0].cells.clone()].iter().sum());
        self.nodes = vec![(0, sum.unwrap_or_default())];
        let mut buds = Vec::new();
        if self.may_split(0) {
            let root = Leaf { node: 0, depth: 0, size: self.shards.size, histogram };
            buds.extend(self.bud(root, appeal));
        }
        for splits in 0..leaves - 1 {
            let most = |a: &usize, b: &usize| buds[*a].best.merit.total_cmp(&buds[*b].best.merit);
            let Some(best) = (0..buds.len()).max_by(most) else { break };
            if buds[best].best.merit * (splits as f64) < self.style.least_share * merit {
                break;
            }
            let Bud { leaf, best } = buds.swap_remove(best);
            let (node, left) = (leaf.node, tree.nodes.len() as u32);
            merit += best.merit;
            let goes_on = splits + 2 < leaves && self.may_split(leaf.depth + 1);
            let (test, children) = self.divide(leaf, best, goes_on);
            tree.nodes[node].split = Some(Split { test, left, right: left + 1 });
            tree.nodes.extend([LEAF; 2]);
            buds.extend(children.into_iter().filter_map(|child| self.bud(child, appeal)));
        }
        self.shards.spare.extend(buds.into_iter().map(|bud| bud.leaf.histogram));
        (tree, merit)
    }

    /// Sends the rows through a tree grown earlier, so that it can take another step.
    pub fn revisit(&mut self, tree: &Tree) {
        let (routes, slots) = Route::all(self.tiles, tree);
        let sums = self.shards.revisit(&routes);
        self.nodes = slots.into_iter().map(|slot| (slot, sums[usize::from(slot)])).collect();
    }

    /// Moves the leaves of the tree last grown or revisited by a Newton step.
    pub fn step(&mut self, tree: &mut Tree) {
        let (scores, mut factors) = (self.scores(tree), [1.0; TILE]);
        for ((node, score), &(slot, _)) in tree.nodes.iter_mut().zip(scores).zip(&self.nodes) {
            let change = score - std::mem::replace(&mut node.score, score);
            if node.split.is_none() {
                factors[usize::from(slot)] = libm::exp(f64::from(change) * self.unit()) as f32;
            }
        }
        self.shards.advance(&factors);
    }

    /// Each node's new score, from each leaf's curvature and slope, within the monotone rules.
    fn scores(&self, tree: &Tree) -> Vec<i32> {
        // Each node's curvature, and the score that it would like.
        let wish = |(node, &(_, sum)): (&Node, &(u8, Mark))| {
            let sums = self.shards.units.read(sum);
            let curvature = sums.size + self.style.damping;
            (curvature, f64::from(node.score) + STEPS * sums.net_pull() / curvature)
        };
        let mut wishes: Vec<(f64, f64)> = tree.nodes.iter().zip(&self.nodes).map(wish).collect();
        let splits = || {
            tree.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split.as_ref()?)))
        };
        for (at, split) in splits().rev() {
            let ((a, left), (b, right)) =
                (wishes[split.left as usize], wishes[split.right as usize]);
            wishes[at] = (a + b, (a * left + b * right) / (a + b));
        }
        let mut ranges = vec![Allowed::ANY; wishes.len()];
        for (at, Split { test, left, right }) in splits() {
            let (left, right) = (*left as usize, *right as usize);
            let directions = &self.ground.plan.directions;
            [ranges[left], ranges[right]] =
                ranges[at].divide(test, directions, [wishes[left].1, wishes[right].1]);
        }
        let limit = Ensemble::SUMMAND_LIMIT;
        let score = |(range, (_, wish)): (Allowed, (f64, f64))| {
            (range.clamp(wish).round() as i32).clamp(-limit, limit)
        };
        ranges.into_iter().zip(wishes).map(score).collect()
    }

    fn may_split(&self, depth: usize) -> bool {
        self.ground.plan.options.max_depth.is_none_or(|most| depth < most)
    }

    fn bud(&mut self, leaf: Leaf, appeal: &[f64]) -> Option<Bud> {
        let plan = self.ground.plan;
        let limits = &Limits {
            splits: plan.options.splits.unwrap_or(Splits::Subset),
            min_leaf: self.min_curvature,
            directions: &plan.directions,
        };
        let Style { damping, dispersion, novelty, .. } = self.style;
        let (units, sum) = (self.shards.units, self.nodes[leaf.node].1);
        let level_appeal = novelty.sqrt();
        let terms = Terms { limits, units, sum, damping, dispersion, level_appeal, appeal };
        let groups = self.tiles.par_groups().zip(&leaf.histogram).zip(&self.novelty);
        let heats = groups.map(|((group, cells), novelty)| terms.search(group, cells, novelty));
        let contest = heats.reduce_with(|mut all, heat| {
            all.merge(heat);
            all
        });
        let Some(best) = contest.and_then(|contest| contest.winner()) else {
            self.shards.spare.push(leaf.histogram);
            return None;
        };
        Some(Bud { leaf, best })
    }

    /// Divides a leaf between two new nodes. Returns the test and, if the tree `goes_on`, both.
    fn divide(&mut self, leaf: Leaf, best: Candidate, goes_on: bool) -> (Test, Vec<Leaf>) {
        let Candidate { feature, cut, .. } = best;
        let (first, mut children) = (self.nodes.len(), Vec::new());
        let test = match cut {
            Cut::Numbers { high, blank_left } => {
                let rule = Rule::AtMost(self.threshold(feature, high));
                let test =
                    Test { feature: feature as u16, rule, blank_left: blank_left == Some(true) };
                let left_is_larger = self.route(leaf, &test, goes_on.then_some(&mut children));
                Test { blank_left: blank_left.unwrap_or(left_is_larger), ..test }
            }
            Cut::Groups(groups) => {
                let route = |test: &Test| self.route(leaf, test, goes_on.then_some(&mut children));
                let (test, swapped) = partition::by_levels(feature, groups, route);
                if swapped {
                    self.nodes.swap(first, first + 1);
                    children.iter_mut().for_each(|child| child.node = 2 * first + 1 - child.node);
                    children.reverse();
                }
                test
            }
            Cut::EachLevel(_) => unreachable!("boosting makes two-way splits"),
        };
        (test, children)
    }

    /// Sends a leaf's rows to two new nodes, and says whether the left one is the larger. Of the
    /// `children`, only the smaller is read; the other's histogram is what remains of the leaf's.
    fn route(&mut self, mut leaf: Leaf, test: &Test, children: Option<&mut Vec<Leaf>>) -> bool {
        let (tiles, first, (from, sum)) = (self.tiles, self.nodes.len(), self.nodes[leaf.node]);
        let route = Route::new(tiles, test, from, first.div_ceil(2) as u8);
        let feature = usize::from(test.feature);
        let cells = &leaf.histogram[tiles.places[feature].0][tiles.lane(feature).cells.clone()];
        let passing = cells.iter().zip(&route.passes).filter(|&(_, &passes)| passes);
        let left: Mark = passing.map(|(cell, _)| cell).sum();
        self.nodes.extend([(from, left), (route.to, sum - left)]);

        let smaller = self.shards.scout(&route);
        let (moved, part) = self.shards.divide(&route, children.is_some().then_some(smaller));
        let sizes = [leaf.size - moved, moved];
        if let Some((children, part)) = children.zip(part) {
            let groups = tiles.par_groups().zip(&mut leaf.histogram).zip(&part);
            groups.for_each(|((group, rest), part)| group.combine(rest, part, Mark::sub_assign));
            let mut histograms = [part, leaf.histogram];
            histograms.rotate_left(usize::from(smaller != from));
            let child = |(side, histogram): (usize, Histogram)| Leaf {
                node: first + side,
                depth: leaf.depth + 1,
                size: sizes[side],
                histogram,
            };
            children.extend(histograms.into_iter().enumerate().map(child));
        } else {
            self.shards.spare.push(leaf.histogram);
        }
        sizes[0] > sizes[1]
    }

    /// The threshold above the bin that ends at `high`. It lies between the whole column's
    /// values, not the node's, so that every tree which cuts there shares it.
    fn threshold(&mut self, feature: usize, high: f32) -> f32 {
        let lane = self.tiles.lane(feature);
        let bin = 1 + lane.bins[1..].partition_point(|bin| bin.high < high);
        self.novelty[self.tiles.places[feature].0][lane.cells.start + bin] = 1.0;
        between(high, lane.bins.get(bin + 1).map_or(f32::INFINITY, |next| next.low))
    }
}
