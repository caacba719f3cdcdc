//! A tree in the form that is grown, pruned and refined.

use super::sample::Sample;
use crate::core::{Rows, Test, Tree, cheapest};
use crate::learn::monotone::ValueRange;
use crate::learn::optimal::Shape;
use crate::learn::partition;

/// The least probability that a leaf gives to either label.
const MIN_PROBABILITY: f64 = 1e-6;

/// A node and all beneath it. Its figures are those of the last [`Subtree::fitted`].
#[derive(Debug, Clone, Default)]
pub(super) struct Subtree {
    /// The test, and the trees for the rows that pass it and for the rest.
    pub split: Option<Box<(Test, [Subtree; 2])>>,
    /// In a per-row model, the probability of label 1. Otherwise what action 1 saves on a row or,
    /// with more than two actions, the action.
    pub value: f64,
    /// What its rows would cost if it were a leaf.
    pub leaf_cost: f64,
    /// What its rows pay for its test.
    pub price: f64,
}

impl From<Shape> for Subtree {
    fn from(shape: Shape) -> Self {
        let split = shape.0.map(|split| Box::new((split.0, split.1.map(Self::from))));
        Self { split, ..Self::default() }
    }
}

/// Moves the rows that pass a test to the front, and gives them and the rest.
pub(super) fn divide<'r>(table: &Rows, test: &Test, rows: &'r mut [u32]) -> [&'r mut [u32]; 2] {
    let values = &table.features[usize::from(test.feature)];
    let left = partition::by_test(test, |row| values[row as usize], rows);
    rows.split_at_mut(left).into()
}

impl Subtree {
    /// The tests of a stored tree, from one node down.
    pub fn of(tree: &Tree, node: u32) -> Self {
        let split = tree.nodes[node as usize].split.as_ref().map(|split| {
            Box::new((split.test.clone(), [split.left, split.right].map(|at| Self::of(tree, at))))
        });
        Self { split, ..Self::default() }
    }

    /// This node as a leaf.
    pub fn leaf(&self) -> Self {
        Self { split: None, price: 0.0, ..*self }
    }

    /// Every node, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.split.iter().flat_map(|split| split.1.iter().rev()));
            Some(node)
        })
    }

    pub fn leaves(&self) -> usize {
        self.nodes().filter(|node| node.split.is_none()).count()
    }

    /// What the decisions and the tests cost.
    pub fn cost(&self) -> f64 {
        self.nodes()
            .map(|node| if node.split.is_some() { node.price } else { node.leaf_cost })
            .sum()
    }

    /// Works out every node's figures, and drops the splits that break a limit.
    pub fn fitted(mut self, sample: &Sample) -> Self {
        let mut rows = sample.rows();
        let sums = NodeSums::of(sample, &rows);
        let mut fitter = Fitter { sample, read: Vec::new() };
        fitter.fit(&mut self, &sums, ValueRange::ANY, &mut rows);
        self
    }

    /// The leaf that one row reaches.
    pub fn leaf_of(&self, table: &Rows, row: usize) -> &Self {
        let Some((test, children)) = self.split.as_deref() else { return self };
        let passes = test.passes(table.features[usize::from(test.feature)][row]);
        children[usize::from(!passes)].leaf_of(table, row)
    }

    /// Tells `visit` each leaf's value, its rows, and what a row pays for the features read after
    /// those in `read`. The rows are reordered.
    pub fn route(
        &self,
        table: &Rows,
        rows: &mut [u32],
        read: &[usize],
        mut visit: impl FnMut(f64, &[u32], &dyn Fn(usize) -> f64),
    ) {
        let mut waiting = vec![(self, rows, Vec::new())];
        let prices = table.prices.as_deref().unwrap_or_default();
        while let Some((node, rows, mut unpaid)) = waiting.pop() {
            let Some((test, children)) = node.split.as_deref() else {
                let price =
                    |row| unpaid.iter().map(|&feature: &usize| prices[feature].on(row)).sum();
                visit(node.value, rows, &price);
                continue;
            };
            let feature = usize::from(test.feature);
            if !prices.is_empty() && !read.contains(&feature) && !unpaid.contains(&feature) {
                unpaid.push(feature);
            }
            let sides = children.iter().zip(divide(table, test, rows));
            waiting.extend(sides.map(|(child, rows)| (child, rows, unpaid.clone())));
        }
    }
}

/// A node's weight, what each action costs there, and the value that suits it best.
struct NodeSums {
    size: f64,
    costs: Vec<f64>,
    value: f64,
}

impl NodeSums {
    fn of(sample: &Sample, rows: &[u32]) -> Self {
        let (size, costs) = (sample.sum(rows, |_| 1.0), sample.costs(rows));
        let value = match (&sample.targets.probabilities, &costs[..]) {
            (Some(probabilities), _) => {
                // One more row at the mean keeps a small leaf from being certain.
                let (sum, prior) =
                    (sample.sum(rows, |row| probabilities[row]), sample.mean_weight.min(1.0));
                ((sum + prior * sample.mean_probability) / (size + prior))
                    .clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY)
            }
            (_, [first, second]) => (first - second) / size,
            _ => cheapest(costs.iter().copied()) as f64,
        };
        Self { size, costs, value }
    }
}

struct Fitter<'a> {
    sample: &'a Sample<'a>,
    /// The feature of each split above.
    read: Vec<usize>,
}

impl Fitter<'_> {
    fn fit(&mut self, node: &mut Subtree, sums: &NodeSums, range: ValueRange, rows: &mut [u32]) {
        let sample = self.sample;
        node.value = range.clamp(sums.value);
        node.leaf_cost = match sample.config.is_per_row() {
            true => sample.sum(rows, sample.losses(node.value)),
            false => sums.costs[sample.actions(node.value)(0)],
        };
        let split = node.split.take().filter(|_| self.read.len() < sample.max_depth());
        let Some(mut split) = split else { return };
        let (test, children) = &mut *split;
        node.price = sample.price(test.feature.into(), rows, &self.read);
        let sides = divide(&sample.table, test, rows);
        let parts = sides.each_ref().map(|rows| NodeSums::of(sample, rows));
        if !parts.iter().all(|part| sample.allows_leaf(part.size)) {
            // The larger side's tree takes all the rows.
            *node = std::mem::take(&mut children[usize::from(parts[1].size > parts[0].size)]);
            return self.fit(node, sums, range, rows);
        }
        let ranges =
            range.divide(test, &sample.config.directions, [parts[0].value, parts[1].value]);
        self.read.push(test.feature.into());
        for (side, rows) in sides.into_iter().enumerate() {
            self.fit(&mut children[side], &parts[side], ranges[side], rows);
        }
        self.read.pop();
        node.split = Some(split);
    }
}
