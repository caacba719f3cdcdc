//! A row's decision path through every tree, from which its reasons are found and worded.
//!
//! Only the splits that pushed the row towards its action are worded. That keeps a bound which
//! worked against the action out of the reason.

use std::hint::select_unpredictable as select;

use pairtree_infer::{Reasons, strongest_reasons};

use crate::core::{Ensemble, Rows, Rule, Test};

/// A number lies above the first and up to the second.
type Bounds = [f32; 2];

const UNBOUNDED: Bounds = [f32::NEG_INFINITY, f32::INFINITY];

/// The splits of an ensemble, laid out for a [`DecisionPath`].
pub(super) struct SplitTable<'m> {
    roots: Vec<u32>,
    splits: Vec<SplitNode<'m>>,
}

/// The decision path of the last row followed.
pub(super) struct DecisionPath<'m> {
    table: &'m SplitTable<'m>,
    credits: Vec<i32>,
    bounds: Vec<Bounds>,
    /// The edges taken, each as twice its split's index, plus one on the right.
    taken: Vec<u32>,
    action: usize,
}

struct SplitNode<'m> {
    test: &'m Test,
    /// Left, then right.
    edges: [Edge; 2],
}

struct Edge {
    /// The child's split, or [`LEAF`].
    next: u32,
    credit: i32,
    /// For each action, the bounds that the edge puts on a number, if it pushes towards that action.
    bounds: [Bounds; 2],
    pushes: [bool; 2],
}

const LEAF: u32 = u32::MAX;

impl<'m> SplitTable<'m> {
    pub fn new(ensemble: &'m Ensemble) -> Self {
        let (mut roots, mut splits) = (Vec::new(), Vec::new());
        for tree in &ensemble.trees {
            let mut numbers = splits.len() as u32..;
            let number =
                |is_split: bool| is_split.then(|| numbers.next()).flatten().unwrap_or(LEAF);
            let numbers: Vec<u32> =
                tree.nodes.iter().map(|node| node.split.is_some()).map(number).collect();
            roots.extend(Some(numbers[0]).filter(|&root| root != LEAF));
            for node in &tree.nodes {
                let Some(split) = &node.split else { continue };
                let [left, right] = match split.test.rule {
                    Rule::AtMost(threshold) => {
                        [[UNBOUNDED[0], threshold], [threshold, UNBOUNDED[1]]]
                    }
                    Rule::OneOf(_) => [UNBOUNDED; 2],
                };
                let edges = [(split.left, left), (split.right, right)].map(|(child, bounds)| {
                    let credit = tree.nodes[child as usize].score - node.score;
                    let pushes = [credit < 0, credit > 0];
                    let bounds = pushes.map(|pushes| if pushes { bounds } else { UNBOUNDED });
                    Edge { next: numbers[child as usize], credit, bounds, pushes }
                });
                splits.push(SplitNode { test: &split.test, edges });
            }
        }
        Self { roots, splits }
    }
}

impl<'m> DecisionPath<'m> {
    pub fn new(table: &'m SplitTable<'m>, features: usize) -> Self {
        let (credits, bounds) = (vec![0; features], vec![UNBOUNDED; features]);
        Self { table, credits, bounds, taken: Vec::new(), action: 0 }
    }

    /// The row's reasons, as a device gives them.
    pub fn follow(&mut self, rows: &Rows, row: usize, action: u16) -> Reasons {
        self.credits.fill(0);
        self.bounds.fill(UNBOUNDED);
        self.action = usize::from(action != 0);
        // The list is also the queue of splits to visit. The trees are walked breadth first and
        // without branches, so that the processor can overlap their steps.
        let (mut queue, mut done) = (std::mem::take(&mut self.taken), 0);
        queue.clone_from(&self.table.roots);
        while let Some(&at) = queue.get(done) {
            let SplitNode { test, edges } = &self.table.splits[at as usize];
            let feature = usize::from(test.feature);
            let side = usize::from(!test.passes(rows.features[feature][row]));
            let edge = &edges[side];
            self.credits[feature] += edge.credit;
            let ([above, at_most], [low, high]) = (self.bounds[feature], edge.bounds[self.action]);
            self.bounds[feature] =
                [select(low > above, low, above), select(high < at_most, high, at_most)];
            queue[done] = 2 * at + side as u32;
            done += 1;
            queue.push(edge.next);
            queue.truncate(queue.len() - usize::from(edge.next == LEAF));
        }
        self.taken = queue;
        strongest_reasons(&self.credits, action)
    }

    /// The tightest thresholds among a numeric feature's pushes.
    pub fn bounds(&self, feature: u16) -> Bounds {
        self.bounds[usize::from(feature)]
    }

    /// How much further a feature pushed on the right of its splits than on the left.
    pub fn lean(&self, feature: u16) -> i32 {
        let signed = |(edge, _): (u32, _)| {
            let push = self.table.splits[edge as usize / 2].edges[edge as usize % 2].credit.abs();
            if edge % 2 == 1 { push } else { -push }
        };
        self.pushes(feature).map(signed).sum()
    }

    /// The edges on a feature that pushed, each as a number of its own and its test.
    pub fn pushes(&self, feature: u16) -> impl Iterator<Item = (u32, &'m Test)> {
        self.taken.iter().filter_map(move |&edge| {
            let SplitNode { test, edges } = &self.table.splits[edge as usize / 2];
            (test.feature == feature && edges[edge as usize % 2].pushes[self.action])
                .then_some((edge, *test))
        })
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use proptest::prelude::*;

    use super::*;
    use crate::core::blob::samples::{random_model, random_row};
    use crate::core::{Blob, Parts, Scale};

    proptest! {
        #[test]
        fn it_gives_a_device_s_reasons_and_the_bounds_of_its_pushes(seed: u64, action in 0..2_u16) {
            let rng = &mut Rng::with_seed(seed);
            let (schema, ensemble) = random_model(rng);
            prop_assume!(ensemble.scale != Scale::Action);
            let blob = Blob::encode(&schema, &ensemble, Parts { reasons: true, ..Parts::default() }).unwrap();
            let table = SplitTable::new(&ensemble);
            let mut path = DecisionPath::new(&table, schema.features.len());
            for _ in 0..3 {
                let row = random_row(rng, &schema);
                let rows = Rows { features: row.iter().map(|&value| vec![value]).collect(), ..Rows::default() };
                let expected = blob.device().reasons(&row[..], action, &mut vec![0; row.len()]).unwrap();
                prop_assert_eq!(&path.follow(&rows, 0, action), &expected);

                for feature in expected.iter().map(|reason| reason.feature) {
                    let [mut above, mut at_most] = UNBOUNDED;
                    prop_assert!(path.pushes(feature).count() > 0);
                    for (_, test) in path.pushes(feature) {
                        match test.rule {
                            Rule::AtMost(it) if test.passes(row[usize::from(feature)]) => at_most = at_most.min(it),
                            Rule::AtMost(it) => above = above.max(it),
                            Rule::OneOf(_) => {}
                        }
                    }
                    prop_assert_eq!(path.bounds(feature), [above, at_most]);
                }
            }
        }
    }
}
