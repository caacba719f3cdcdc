//! A stretch of the rows being boosted, which one thread works on.

use std::ops::Range;

use rayon::prelude::*;

use super::Ground;
use crate::learn::bins::Cell;
use crate::learn::partition;
use crate::model::{Test, Totals};

/// Only a wide table shares a shard's histogram between threads.
const GROUPS_A_TASK: usize = 4;

/// What a row's chance is fitted to, and how much it counts.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Goal {
    pub chance: f32,
    pub weight: f32,
}

/// For each group, its cells' summed curvatures and slopes.
pub(super) type Histogram = Vec<Vec<Cell<1>>>;

pub(super) struct Shard<'a> {
    ground: &'a Ground<'a>,
    first: u32,
    goals: &'a [Goal],
    /// Each row's odds so far. A tree multiplies them, so no row needs an exponential.
    pub odds: Vec<f64>,
    /// The curvature and the slope of each row's log-likelihood.
    marks: Vec<[f64; 2]>,
    /// The rows that take part, in order.
    members: Vec<u32>,
    /// The members, arranged so that each node of the current tree has a range.
    positions: Vec<u32>,
    ranges: Vec<Range<usize>>,
    spare: Vec<u32>,
}

impl<'a> Shard<'a> {
    /// With `carries_all`, rows of no weight take part too.
    pub fn new(
        ground: &'a Ground,
        first: u32,
        goals: &'a [Goal],
        odds: f64,
        carries_all: bool,
    ) -> Self {
        let rows = (first..).zip(goals).filter(|(_, goal)| carries_all || goal.weight > 0.0);
        Self {
            ground,
            first,
            goals,
            odds: vec![odds; goals.len()],
            marks: goals.iter().map(|&goal| mark(goal, odds)).collect(),
            members: rows.map(|(position, _)| position).collect(),
            positions: Vec::new(),
            ranges: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Puts every member in the root of a new tree.
    pub fn plant(&mut self) {
        self.members.clone_into(&mut self.positions);
        self.ranges.clear();
        self.ranges.push(0..self.positions.len());
    }

    fn rows(&self, node: usize) -> &[u32] {
        &self.positions[self.ranges[node].clone()]
    }

    /// Gives a node's rows to the next two nodes, and returns their sizes.
    pub fn divide(&mut self, node: usize, test: &Test) -> [f64; 2] {
        let (range, examples) = (self.ranges[node].clone(), &self.ground.examples);
        let column = &examples.rows.features[usize::from(test.feature)][..];
        let positions = &mut self.positions[range.clone()];
        let left =
            partition::by_test(test, move |at| column[at as usize], positions, &mut self.spare);
        let sizes = [examples.size_of(&positions[..left]), examples.size_of(&positions[left..])];
        self.ranges.extend([range.start..range.start + left, range.start + left..range.end]);
        sizes
    }

    /// Exchanges the two newest nodes.
    pub fn swap_newest(&mut self) {
        let last = self.ranges.len() - 1;
        self.ranges.swap(last - 1, last);
    }

    #[inline]
    fn marks(&self, positions: &[u32]) -> impl Iterator<Item = [f64; 2]> {
        let (marks, first) = (&self.marks[..], self.first);
        positions.iter().map(move |&at| marks[(at - first) as usize])
    }

    /// A node's histogram, in the memory of an old one.
    pub fn histogram(&self, node: usize, mut histogram: Histogram) -> Histogram {
        let (groups, positions) = (&self.ground.binned.groups, self.rows(node));
        histogram.resize(groups.len(), Vec::new());
        groups.par_iter().zip(&mut histogram).with_min_len(GROUPS_A_TASK).for_each(
            |(group, cells)| {
                cells.clear();
                cells.resize(group.finest().bins.len(), Cell::default());
                let marks = |rows: Range<usize>| self.marks(&positions[rows]).map(|mark| (0, mark));
                group.fill(group.finest(), positions, marks, cells);
            },
        );
        histogram
    }

    /// A node's summed curvature and slope.
    pub fn sums(&self, node: usize) -> [f64; 2] {
        self.marks(self.rows(node))
            .fold([0.0; 2], |sums, mark| [sums[0] + mark[0], sums[1] + mark[1]])
    }

    /// A node's training rows, given each of the table's rows as totals of its own.
    pub fn totals(&self, node: usize, each_row: &[Totals]) -> Totals {
        let mut totals = Totals::default();
        self.rows(node).iter().for_each(|&at| totals += each_row[at as usize]);
        totals
    }

    /// Multiplies the odds of a node's rows.
    pub fn scale(&mut self, node: usize, factor: f64) {
        let goals = self.goals;
        let (odds, marks) = (&mut self.odds[..goals.len()], &mut self.marks[..goals.len()]);
        for &position in &self.positions[self.ranges[node].clone()] {
            let at = (position - self.first) as usize;
            odds[at] *= factor;
            marks[at] = mark(goals[at], odds[at]);
        }
    }
}

#[inline]
fn mark(goal: Goal, odds: f64) -> [f64; 2] {
    let against = 1.0 / (1.0 + odds);
    let (chance, weight) = (1.0 - against, f64::from(goal.weight));
    [weight * chance * against, weight * (f64::from(goal.chance) - chance)]
}
