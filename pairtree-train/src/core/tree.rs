//! The binary tree that every learner ends with and every view reads.

/// A binary tree. Node 0 is the root, and each other node comes after its one parent.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    /// The nodes. A tree may be as deep as it is long, so walk it with a loop.
    pub nodes: Vec<Node>,
}

/// A leaf or a split.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// How rows leave the node; `None` in a leaf.
    pub split: Option<Split>,
    /// A leaf's contribution to the score. In a split it is the mean over the training rows
    /// beneath, or in a scorecard the least, from which reasons are measured.
    pub score: i32,
    /// The training rows that reached the node.
    pub totals: Totals,
}

/// A test and the two nodes that it chooses between.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    /// What is asked of the row.
    pub test: Test,
    /// The node for rows that pass.
    pub left: u32,
    /// The node for all other rows.
    pub right: u32,
}

/// A question about one feature.
#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    /// The feature's index in the schema.
    pub feature: u16,
    /// The values that go left.
    pub rule: Rule,
    /// Whether a blank goes left.
    pub blank_left: bool,
}

/// The values that pass a test.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// Numbers up to and including this one. Infinity sets the blanks apart from all numbers.
    AtMost(f32),
    /// These level codes, in rising order. Unseen levels go right.
    OneOf(Vec<u16>),
}

/// Sums over a set of rows, each row counted by its weight.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Totals {
    /// How many rows there are.
    pub rows: f64,
    /// How many have label 1 or, without labels, are cheaper under action 1.
    pub positives: f64,
    /// What action 0 and action 1 would cost if taken on all of them.
    pub cost: [f64; 2],
}

impl Test {
    /// Whether a feature's value goes left.
    #[inline]
    pub fn passes(&self, value: f32) -> bool {
        if value.is_nan() {
            return self.blank_left;
        }
        match &self.rule {
            Rule::AtMost(threshold) => value <= *threshold,
            Rule::OneOf(codes) => {
                f32::from(value as u16) == value && codes.binary_search(&(value as u16)).is_ok()
            }
        }
    }
}

impl Tree {
    /// The tree's splits, parents first.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.nodes.iter().filter_map(|node| node.split.as_ref())
    }

    /// Gives each split the totals of its leaves, and their mean score.
    pub fn sum_up(&mut self) {
        let mut means: Vec<f64> = self.nodes.iter().map(|node| node.score.into()).collect();
        for at in (0..self.nodes.len()).rev() {
            let Some(split) = &self.nodes[at].split else { continue };
            let (left, right) = (split.left as usize, split.right as usize);
            let mut totals = self.nodes[left].totals;
            totals += self.nodes[right].totals;
            let right_share = self.nodes[right].totals.rows / totals.rows.max(f64::MIN_POSITIVE);
            means[at] = means[left] + right_share * (means[right] - means[left]);
            (self.nodes[at].totals, self.nodes[at].score) = (totals, means[at].round() as i32);
        }
    }

    /// The index of the leaf that a row reaches. Decisions go through the blob instead.
    pub fn leaf(&self, mut value_of: impl FnMut(usize) -> f32) -> usize {
        let mut at = 0;
        while let Some(Split { test, left, right }) = &self.nodes[at].split {
            let passes = test.passes(value_of(test.feature.into()));
            at = if passes { *left } else { *right } as usize;
        }
        at
    }
}

impl std::ops::AddAssign for Totals {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.positives += other.positives;
        self.cost[0] += other.cost[0];
        self.cost[1] += other.cost[1];
    }
}
