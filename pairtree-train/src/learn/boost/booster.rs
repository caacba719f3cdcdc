//! Fits log-odds to goals by Newton steps, a small tree at a time.

use rayon::prelude::*;

use super::Ground;
use super::shard::{Goal, Histogram, Shard};
use crate::learn::additive::{BINS, Search};
use crate::learn::bins::{Cell, Column};
use crate::learn::candidate::{Candidate, Contest, Cut, Limits, Sums};
use crate::learn::finder::{TIE, search_groups};
use crate::learn::levels::Level;
use crate::learn::monotone::Allowed;
use crate::learn::{Splits, log_odds, partition, sum, threshold};
use crate::model::{Ensemble, Node, Rule, Scale, Split, Test, Totals, Tree};

/// Steps of a leaf's score in a Newton step of 1. Scores are integers from the start, so later
/// trees make up for the rounding of earlier ones.
const STEPS: f64 = 128.0;

/// The fewest rows in a shard, and the most shards. Their number depends on the table alone, so
/// that sums are taken in the same order on any machine.
const SHARD_ROWS: usize = 8192;
const MOST_SHARDS: usize = 16;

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
    style: Style,
    shards: Vec<Shard<'a>>,
    /// The log-odds before any tree.
    bias: f64,
    min_curvature: f64,
    /// For each group, what the merit of each cell's upper edge is scaled by.
    novelty: Vec<Vec<f64>>,
    /// Histograms to use again: a wide table's are megabytes each.
    spare: Vec<Histogram>,
}

/// A leaf of the growing tree that can be split.
struct Bud {
    node: usize,
    depth: usize,
    histogram: Histogram,
    best: Candidate,
}

impl<'a> Booster<'a> {
    pub fn new(ground: &'a Ground, goals: &'a [Goal], style: Style, carries_all: bool) -> Self {
        let weighted = |amount: fn(&Goal) -> f32| {
            goals.iter().map(|goal| f64::from(goal.weight * amount(goal))).sum::<f64>()
        };
        let prior = (weighted(|goal| goal.chance) + style.dispersion / 2.0)
            / (weighted(|_| 1.0) + style.dispersion);
        let count = (goals.len() / SHARD_ROWS).clamp(1, MOST_SHARDS);
        let length = goals.len().div_ceil(1 << count.ilog2());
        let shard = |(index, goals)| {
            Shard::new(ground, (index * length) as u32, goals, prior / (1.0 - prior), carries_all)
        };
        let cells = ground.binned.groups.iter().map(|group| group.finest().bins.len());
        Self {
            ground,
            style,
            shards: goals.par_chunks(length).enumerate().map(shard).collect(),
            bias: log_odds(prior),
            spare: Vec::new(),
            min_curvature: (style.min_leaf * prior * (1.0 - prior)).max(1e-9),
            novelty: cells.map(|cells| vec![style.novelty; cells]).collect(),
        }
    }

    /// Bars all but about `kept` of each column's thresholds, at random.
    pub fn thin_thresholds(&mut self, kept: u32, random: &mut fastrand::Rng) {
        for (group, novelty) in self.ground.binned.groups.iter().zip(&mut self.novelty) {
            for Column { cells, .. } in &group.finest().columns {
                novelty[cells.clone()]
                    .fill_with(|| f64::from(random.u32(..cells.len() as u32) < kept));
            }
        }
    }

    /// The log-odds in one step of a score.
    fn unit(&self) -> f64 {
        self.style.rate / STEPS
    }

    /// Each row's odds so far.
    pub fn odds(&self) -> Vec<f64> {
        self.shards.iter().flat_map(|shard| &shard.odds).copied().collect()
    }

    /// The model that these trees make.
    pub fn assemble(&self, mut trees: Vec<Tree>) -> Ensemble {
        let Ground { plan, examples, mean_gaps, .. } = self.ground;
        if trees.is_empty() {
            let totals = examples.tally(&examples.positions()).totals;
            trees.push(Tree { nodes: vec![Node { split: None, score: 0, totals }] });
        }
        sum::assemble(plan, trees, self.bias, self.unit(), |unit| Scale::Odds {
            unit,
            mean_gaps: *mean_gaps,
        })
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
        let leaf = Node { split: None, score: 0, totals: Totals::default() };
        let (mut tree, mut merit) = (Tree { nodes: vec![leaf.clone()] }, 0.0);
        self.shards.iter_mut().for_each(Shard::plant);
        let root = self.histogram(0);
        let mut buds = Vec::from_iter(self.bud(0, 0, root, appeal));
        for splits in 0..leaves - 1 {
            let most = |a: &usize, b: &usize| buds[*a].best.merit.total_cmp(&buds[*b].best.merit);
            let Some(best) = (0..buds.len()).max_by(most) else { break };
            if buds[best].best.merit * (splits as f64) < self.style.least_share * merit {
                break;
            }
            let Bud { node, depth, histogram, best } = buds.swap_remove(best);
            merit += best.merit;
            let (test, left_is_larger) = self.divide(node, best);
            let left = tree.nodes.len();
            tree.nodes[node].split =
                Some(Split { test, left: left as u32, right: left as u32 + 1 });
            tree.nodes.extend([leaf.clone(), leaf.clone()]);
            if splits + 2 < leaves {
                let [smaller, larger] =
                    if left_is_larger { [left + 1, left] } else { [left, left + 1] };
                let part = self.histogram(smaller);
                let rest = combine(histogram, &part, -1.0);
                buds.extend(self.bud(smaller, depth + 1, part, appeal));
                buds.extend(self.bud(larger, depth + 1, rest, appeal));
            } else {
                self.spare.push(histogram);
            }
        }
        self.spare.extend(buds.into_iter().map(|bud| bud.histogram));
        (tree, merit)
    }

    /// Sends the rows through a tree grown earlier, so that it can take another step.
    pub fn revisit(&mut self, tree: &Tree) {
        let mut splits: Vec<_> = tree
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(at, node)| Some((at, node.split.as_ref()?)))
            .collect();
        splits.sort_unstable_by_key(|(_, split)| split.left);
        self.in_shards(|shard| {
            shard.plant();
            for (node, split) in &splits {
                shard.divide(*node, &split.test);
            }
        });
    }

    /// Moves the leaves of the tree last grown or revisited by a Newton step.
    pub fn step(&mut self, tree: &mut Tree) {
        let leaves: Vec<usize> = tree.leaves_in_order().collect();
        let mut sums = vec![[0.0; 2]; tree.nodes.len()];
        for own in
            self.in_shards(|shard| Vec::from_iter(leaves.iter().map(|&leaf| shard.sums(leaf))))
        {
            for (&leaf, [curvature, slope]) in leaves.iter().zip(own) {
                sums[leaf] = [sums[leaf][0] + curvature, sums[leaf][1] + slope];
            }
        }
        let scores = self.scores(tree, sums);
        let factor = |&leaf: &usize| {
            libm::exp(f64::from(scores[leaf] - tree.nodes[leaf].score) * self.unit())
        };
        let factors: Vec<f64> = leaves.iter().map(factor).collect();
        self.in_shards(|shard| {
            leaves.iter().zip(&factors).for_each(|(&leaf, &factor)| shard.scale(leaf, factor))
        });
        tree.nodes.iter_mut().zip(scores).for_each(|(node, score)| node.score = score);
    }

    /// Records the training rows in each node of the tree last grown or revisited.
    pub fn count(&mut self, tree: &mut Tree, each_row: &[Totals]) {
        let leaves: Vec<usize> = tree.leaves_in_order().collect();
        let own_totals = |shard: &mut Shard| {
            Vec::from_iter(leaves.iter().map(|&leaf| shard.totals(leaf, each_row)))
        };
        for own in self.in_shards(own_totals) {
            leaves.iter().zip(own).for_each(|(&leaf, totals)| tree.nodes[leaf].totals += totals);
        }
        tree.sum_up();
    }

    fn histogram(&mut self, node: usize) -> Histogram {
        let old: Vec<Histogram> =
            self.shards.iter().map(|_| self.spare.pop().unwrap_or_default()).collect();
        let mut parts: Vec<Histogram> = self
            .shards
            .par_iter()
            .zip(old)
            .map(|(shard, old)| shard.histogram(node, old))
            .collect();
        let first = parts.swap_remove(0);
        let total = parts.iter().fold(first, |sum, part| combine(sum, part, 1.0));
        self.spare.append(&mut parts);
        total
    }

    /// Each node's new score, from each leaf's curvature and slope, within the monotone rules.
    fn scores(&self, tree: &Tree, sums: Vec<[f64; 2]>) -> Vec<i32> {
        // Each node's curvature, and the score that it would like.
        let wish = |(node, [curvature, slope]): (&Node, [f64; 2])| {
            let curvature = curvature + self.style.damping;
            (curvature, f64::from(node.score) + STEPS * slope / curvature)
        };
        let mut wishes: Vec<(f64, f64)> = tree.nodes.iter().zip(sums).map(wish).collect();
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

    fn bud(&self, node: usize, depth: usize, histogram: Histogram, appeal: &[f64]) -> Option<Bud> {
        let (groups, plan) = (&self.ground.binned.groups, self.ground.plan);
        if plan.options.max_depth.is_some_and(|most| depth >= most) {
            return None;
        }
        let read = |[[curvature, slope]]: Cell<1>| Sums { size: curvature, pull: [0.0, slope] };
        let first_column = groups.first()?.finest().columns[0].cells.clone();
        let sums = histogram[0][first_column]
            .iter()
            .fold(Sums::default(), |sums, &cell| sums + read(cell));
        let limits = Limits {
            splits: plan.options.splits.unwrap_or(Splits::Subset),
            min_leaf: self.min_curvature,
            directions: &plan.directions,
        };
        let purity = |sums: Sums| sums.pull[1] * sums.pull[1] / (sums.size + self.style.damping);
        let tolerance = TIE * sums.size;
        let variance = self.style.dispersion;
        let search = Search { limits: &limits, node: sums, purity, variance, tolerance };

        let mut contest = Contest::new(tolerance);
        let mut views: Vec<(&[_], &[_])> =
            histogram.iter().zip(&self.novelty).map(|(a, b)| (&a[..], &b[..])).collect();
        search_groups(
            groups,
            BINS,
            &mut views,
            &mut contest,
            |group, &mut (cells, novelty), contest| {
                let resolution = group.finest();
                for column in
                    resolution.columns.iter().filter(|column| appeal[column.feature] > 0.0)
                {
                    let (feature, range) = (column.feature, column.cells.clone());
                    if group.nominal {
                        let levels = range.map(|bin| Level {
                            value: resolution.bins[bin].low,
                            bin,
                            sums: read(cells[bin]),
                        });
                        search.levels(feature, self.style.novelty.sqrt(), levels, contest);
                    } else {
                        let numbers = range.start + 1..range.end;
                        let steps = resolution.bins[numbers.clone()]
                            .iter()
                            .zip(&cells[numbers.clone()])
                            .zip(&novelty[numbers]);
                        let steps =
                            steps.map(|((bin, &cell), &appeal)| (bin.high, read(cell), appeal));
                        search.numbers(feature, read(cells[range.start]), steps, contest);
                    }
                }
            },
        );
        let best = contest.winner()?;
        Some(Bud { node, depth, histogram, best })
    }

    /// Partitions a node. Returns the test, and whether more rows went left.
    fn divide(&mut self, node: usize, Candidate { feature, cut, .. }: Candidate) -> (Test, bool) {
        let divide = |this: &mut Self, test: &Test| {
            let sizes = this.in_shards(|shard| shard.divide(node, test));
            sizes.iter().map(|[left, right]| left - right).sum::<f64>() > 0.0
        };
        match cut {
            Cut::Numbers { high, blank_left } => {
                let rule = Rule::AtMost(self.threshold(feature, high));
                let test =
                    Test { feature: feature as u16, rule, blank_left: blank_left == Some(true) };
                let left_is_larger = divide(self, &test);
                (Test { blank_left: blank_left.unwrap_or(left_is_larger), ..test }, left_is_larger)
            }
            Cut::Groups(groups) => {
                let mut left_is_larger = false;
                let (test, swapped) = partition::by_levels(feature, groups, |test| {
                    left_is_larger = divide(self, test);
                    left_is_larger
                });
                if swapped {
                    self.shards.iter_mut().for_each(Shard::swap_newest);
                }
                (test, left_is_larger && !swapped)
            }
            Cut::EachLevel(_) => unreachable!("boosting makes two-way splits"),
        }
    }

    /// The threshold above the bin that ends at `high`. It lies between the whole column's
    /// values, not the node's, so that every tree which cuts there shares it.
    fn threshold(&mut self, feature: usize, high: f32) -> f32 {
        let binned = &self.ground.binned;
        let lane = binned.lane(feature, usize::MAX);
        let (bins, bin) = (lane.bins(), lane.bin_of(high));
        self.novelty[binned.group_of(feature)][lane.column().cells.start + bin] = 1.0;
        threshold::between(high, bins.get(bin + 1).map_or(f32::INFINITY, |next| next.low))
    }

    fn in_shards<T: Send>(&mut self, work: impl Fn(&mut Shard<'a>) -> T + Sync + Send) -> Vec<T> {
        self.shards.par_iter_mut().map(work).collect()
    }
}

fn combine(mut histogram: Histogram, other: &Histogram, sign: f64) -> Histogram {
    for (cells, others) in histogram.iter_mut().zip(other) {
        let amounts = cells.as_flattened_mut().as_flattened_mut().iter_mut();
        amounts
            .zip(others.as_flattened().as_flattened())
            .for_each(|(own, other)| *own += sign * other);
    }
    histogram
}
