//! Keeps the forks that earn the most: those that pay for their tests, and those that fit.

use super::grown::Grown;
use crate::learn::examples::Examples;
use crate::learn::prices;

/// What a tree costs on some rows, in a form that gives the cost of any pruning of it.
pub(in crate::learn) struct Earnings {
    root_cost: f64,
    /// What each fork saves over a leaf in its place, less the price of its test.
    gains: Vec<f64>,
}

impl Earnings {
    pub fn of(grown: &Grown, values: &[f64], examples: &Examples, positions: &[u32]) -> Self {
        let (mut root_cost, mut gains) = (0.0, vec![0.0; grown.nodes.len()]);
        for &position in positions {
            let row = examples.row(position);
            let costs = [false, true].map(|acts| examples.cost(position, acts));
            let cost_at = |node: usize| costs[usize::from(examples.acts(position, values[node]))];
            let (mut at, mut cost) = (0, cost_at(0));
            root_cost += cost;
            while let Some(fork) = &grown.nodes[at].fork {
                let feature = usize::from(fork.test.feature);
                let passes = fork.test.passes(examples.rows.features[feature][row]);
                let child = grown.children(at)[usize::from(!passes)];
                let price =
                    if fork.pays { prices::price(examples, feature, position) } else { 0.0 };
                gains[at] += cost - cost_at(child) - price;
                (at, cost) = (child, cost_at(child));
            }
        }
        Self { root_cost, gains }
    }

    pub fn cost(&self, forks: &[usize]) -> f64 {
        self.root_cost - forks.iter().map(|&at| self.gains[at]).sum::<f64>()
    }

    /// Drops each subtree whose tests cost more than it saves.
    pub fn profitable(&self, grown: &Grown, forks: &[usize]) -> Vec<usize> {
        // The subtrees not yet claimed by a parent, each as its fork and what it nets.
        let mut open: Vec<(usize, f64)> = Vec::new();
        let mut losing = Vec::new();
        for &at in forks.iter().rev() {
            let mut net = self.gains[at];
            while let Some((_, below)) = open.pop_if(|(child, _)| *child < grown.nodes[at].end) {
                net += below;
            }
            if net < 0.0 && grown.nodes[at].fork.as_ref().is_some_and(|fork| fork.pays) {
                losing.push(at);
                net = 0.0;
            }
            open.push((at, net));
        }
        losing.reverse();
        grown.forks(|at, _| forks.binary_search(&at).is_ok() && losing.binary_search(&at).is_err())
    }
}

/// The best pruning of a tree for every number of forks up to a limit.
pub(in crate::learn) struct Prunings {
    forks: Vec<usize>,
    /// For each fork, the place in `forks` after its subtree.
    skips: Vec<usize>,
    /// For each fork and budget, a bit: whether it is best kept.
    keeps: Vec<u64>,
    words: usize,
}

impl Prunings {
    /// A knapsack over the preorder: a fork is either kept, or skipped with its subtree.
    pub fn new(grown: &Grown, forks: Vec<usize>, earnings: &Earnings, most: usize) -> Self {
        let skip = |&at: &usize| forks.partition_point(|&other| other < grown.nodes[at].end);
        let skips: Vec<usize> = forks.iter().map(skip).collect();
        let words = most / 64 + 1;
        let mut keeps = vec![0; forks.len() * words];
        // The best gain for each budget from a place onwards, for the places still to be skipped to.
        let mut tails = vec![(forks.len(), vec![0.0; most + 1])];
        for place in (0..forks.len()).rev() {
            let after = tails.partition_point(|(start, _)| *start > skips[place]);
            let (mut best, next) = (tails[after].1.clone(), &tails[tails.len() - 1].1);
            let gain = earnings.gains[forks[place]];
            for budget in 1..=most {
                if gain + next[budget - 1] > best[budget] {
                    best[budget] = gain + next[budget - 1];
                    keeps[place * words + budget / 64] |= 1 << (budget % 64);
                }
            }
            tails.truncate(after + 1);
            tails.push((place, best));
        }
        Self { forks, skips, keeps, words }
    }

    /// The best pruning with at most `budget` forks.
    pub fn best(&self, mut budget: usize) -> Vec<usize> {
        let (mut kept, mut place) = (Vec::new(), 0);
        while place < self.forks.len() {
            if self.keeps[place * self.words + budget / 64] >> (budget % 64) & 1 == 1 {
                kept.push(self.forks[place]);
                (place, budget) = (place + 1, budget - 1);
            } else {
                place = self.skips[place];
            }
        }
        kept
    }
}
