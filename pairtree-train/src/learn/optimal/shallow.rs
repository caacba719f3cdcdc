//! The best trees of depth 1 and 2, from sums alone.
//!
//! Costs here are relative to action 0, whose own is added last. Every `cells` holds, by channel,
//! the sum inside each candidate.

use multiversion::multiversion;

use super::frontier::{Frontier, SizeLimit, Solved};
use super::pairs::{LANES, PairSums, Sums, width};
use super::table::CandidateTable;

type Lanes = [f64; LANES];

/// Unlike `f64::min`, it is one vector instruction.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn each(a: Lanes, b: Lanes, combine: impl Fn(f64, f64) -> f64) -> Lanes {
    std::array::from_fn(|lane| combine(a[lane], b[lane]))
}

#[inline(always)]
fn least(lanes: Lanes) -> f64 {
    let [a, b, c, d] = std::array::from_fn(|lane| lesser(lanes[lane], lanes[lane + LANES / 2]));
    lesser(lesser(a, c), lesser(b, d))
}

#[inline(always)]
fn leaf_cost(table: &CandidateTable, all: &[f64]) -> f64 {
    all[..table.cost_channels()].iter().copied().fold(0.0, lesser)
}

pub(super) fn leaf(table: &CandidateTable, all: &Sums) -> Solved {
    Solved::leaf(all.first_regret + leaf_cost(table, &all.channels))
}

pub(super) fn depth_one(table: &CandidateTable, rows: &[u32], limit: SizeLimit) -> Frontier {
    let mut cells = vec![0.0; table.channels.len() * width(table)];
    for (channel, amounts) in table.channels.iter().enumerate() {
        let mut histogram = vec![0.0; table.slot_count];
        for &row in rows {
            let amount = amounts[row as usize];
            table.slots(row).iter().for_each(|&slot| histogram[slot as usize] += amount);
        }
        let mut running = 0.0;
        for (cell, candidate) in cells[channel * width(table)..].iter_mut().zip(&table.candidates) {
            running = if candidate.extends { running } else { 0.0 };
            running += candidate.added.iter().map(|&slot| histogram[slot]).sum::<f64>();
            *cell = running;
        }
    }
    let all = Sums::of(table, rows);
    Frontier::new(limit, |leaves| {
        let mut tree = subtree(table, &cells, &all.channels, leaves > 1);
        tree.cost += all.first_regret;
        tree
    })
}

/// The best trees of the rows in `sums` that are not in `less`.
pub(super) fn depth_two(
    table: &CandidateTable,
    sums: &PairSums,
    less: Option<&PairSums>,
    limit: SizeLimit,
) -> Frontier {
    let (mut all, mut singles) = (sums.all.clone(), sums.inside.clone());
    if let Some(less) = less {
        all.add(&less.all, -1.0);
        subtract(&sums.inside, &less.inside, &mut singles);
    }
    let mut sides = Sides::new(table, sums, less, &singles, &all.channels);
    let roots = best_roots(&mut sides);
    let mut best = Solved::leaf(leaf_cost(table, &all.channels));
    let mut tried = 1;
    Frontier::new(limit, |leaves| {
        for root in &roots[tried - 1..leaves - 1] {
            if root.cost < best.cost {
                sides.load(root.candidate);
                let side = |side: usize| {
                    subtree(table, &sides.cells[side], &sides.all[side], root.splits[side])
                };
                best = Solved::split(root.candidate, [side(0), side(1)]);
            }
        }
        tried = leaves;
        Solved { cost: best.cost + all.first_regret, ..best.clone() }
    })
}

/// A first split, and which of its sides are split again.
#[derive(Clone, Copy)]
struct Root {
    cost: f64,
    candidate: usize,
    splits: [bool; 2],
}

/// The sums on the two sides of one first split at a time.
struct Sides<'a> {
    table: &'a CandidateTable,
    sums: &'a PairSums,
    less: Option<&'a PairSums>,
    singles: &'a [f64],
    whole: &'a [f64],
    cells: [Vec<f64>; 2],
    all: [Vec<f64>; 2],
}

impl<'a> Sides<'a> {
    fn new(
        table: &'a CandidateTable,
        sums: &'a PairSums,
        less: Option<&'a PairSums>,
        singles: &'a [f64],
        whole: &'a [f64],
    ) -> Self {
        let twice = |values: &[f64]| [values.to_vec(), values.to_vec()];
        Self { table, sums, less, singles, whole, cells: twice(singles), all: twice(whole) }
    }

    #[inline(always)]
    fn load(&mut self, candidate: usize) {
        let [inside, outside] = &mut self.cells;
        match self.less {
            Some(less) => subtract(self.sums.with(candidate), less.with(candidate), inside),
            None => inside.copy_from_slice(self.sums.with(candidate)),
        }
        subtract(self.singles, inside, outside);
        for (channel, whole) in self.whole.iter().enumerate() {
            let inside = self.singles[channel * width(self.table) + candidate];
            (self.all[0][channel], self.all[1][channel]) = (inside, whole - inside);
        }
    }

    /// What each side of a first split costs as a leaf, and with its best split.
    #[inline(always)]
    fn costs(&mut self, candidate: usize) -> [[f64; 2]; 2] {
        self.load(candidate);
        let (table, mut costs) = (self.table, [[f64::INFINITY; 2]; 2]);
        for (costs, (cells, all)) in costs.iter_mut().zip(self.cells.iter().zip(&self.all)) {
            if table.min_leaf.is_none_or(|least| all[all.len() - 1] >= least) {
                *costs = [leaf_cost(table, all), split_cost(table, cells, all)];
            }
        }
        costs
    }

    /// The same in one pass, for two actions and leaves of any size. The second action takes the
    /// part on which it saves the most, so only the least and the greatest sum matter.
    #[inline(always)]
    fn two_action_costs(&self, candidate: usize, whole: f64) -> [[f64; 2]; 2] {
        let (mut low, mut high) = ([[0.0; LANES]; 2], [[0.0; LANES]; 2]);
        let mut extend = |single: Lanes, inside: Lanes| {
            let outside = each(single, inside, |a, b| a - b);
            low = [each(low[0], inside, lesser), each(low[1], outside, lesser)];
            high = [each(high[0], inside, greater), each(high[1], outside, greater)];
        };
        let both = self.sums.with(candidate).as_chunks::<LANES>().0;
        let blocks = self.singles.as_chunks::<LANES>().0.iter().zip(both);
        match self.less {
            Some(less) => {
                for ((&single, &both), &less) in blocks.zip(less.with(candidate).as_chunks().0) {
                    extend(single, each(both, less, |a, b| a - b));
                }
            }
            None => {
                for (&single, &both) in blocks {
                    extend(single, both);
                }
            }
        }
        let (inside, outside) = (self.singles[candidate], whole - self.singles[candidate]);
        [
            [lesser(inside, 0.0), least(each(low[0], high[0], |a, b| lesser(a, inside - b)))],
            [lesser(outside, 0.0), least(each(low[1], high[1], |a, b| lesser(a, outside - b)))],
        ]
    }
}

#[inline(always)]
fn subtract(from: &[f64], less: &[f64], into: &mut [f64]) {
    into.iter_mut().zip(from.iter().zip(less)).for_each(|(into, (from, less))| *into = from - less);
}

/// The best first split of the trees with 2, 3 and 4 leaves.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn best_roots(sides: &mut Sides<'_>) -> [Root; 3] {
    let table = sides.table;
    let mut best = [Root { cost: f64::INFINITY, candidate: 0, splits: [false; 2] }; 3];
    for candidate in 0..table.candidates.len() {
        let costs = match sides.whole {
            &[whole] => sides.two_action_costs(candidate, whole),
            _ => sides.costs(candidate),
        };
        for splits in [[false, false], [true, false], [false, true], [true, true]] {
            let [inside, outside] = splits.map(usize::from);
            let cost = costs[0][inside] + costs[1][outside];
            if cost < best[inside + outside].cost {
                best[inside + outside] = Root { cost, candidate, splits };
            }
        }
    }
    best
}

/// The least that one split costs.
#[inline(always)]
fn split_cost(table: &CandidateTable, cells: &[f64], all: &[f64]) -> f64 {
    let blocks = cells.as_chunks::<LANES>().0;
    let mut best = [f64::INFINITY; LANES];
    for block in 0..blocks.len() / all.len() {
        best = each(best, split_costs(table, blocks, all, block).0, lesser);
    }
    least(best)
}

/// What a split by each of a block of candidates costs, and what the inside costs alone.
#[inline(always)]
fn split_costs(
    table: &CandidateTable,
    blocks: &[Lanes],
    all: &[f64],
    block: usize,
) -> (Lanes, Lanes) {
    let channel = |channel: usize| blocks[channel * (width(table) / LANES) + block];
    let (mut inside, mut outside) = ([0.0; LANES], [0.0; LANES]);
    for (at, all) in all[..table.cost_channels()].iter().enumerate() {
        inside = each(inside, channel(at), lesser);
        outside = each(outside, channel(at), |best, inside| lesser(best, all - inside));
    }
    let costs = each(inside, outside, |a, b| a + b);
    let Some(min_leaf) = table.min_leaf else { return (costs, inside) };
    let size = all[all.len() - 1];
    let allowed = |cost: f64, inside: f64| match lesser(inside, size - inside) >= min_leaf {
        true => cost,
        false => f64::INFINITY,
    };
    (each(costs, channel(all.len() - 1), allowed), inside)
}

/// A leaf or, where that is allowed and cheaper, the best split.
fn subtree(table: &CandidateTable, cells: &[f64], all: &[f64], may_split: bool) -> Solved {
    let (blocks, mut best) = (cells.as_chunks::<LANES>().0, (leaf_cost(table, all), None));
    for block in (0..blocks.len() / all.len()).filter(|_| may_split) {
        let (costs, inside) = split_costs(table, blocks, all, block);
        for (lane, cost) in costs.into_iter().enumerate() {
            if cost < best.0 {
                best = (cost, Some((block * LANES + lane, inside[lane])));
            }
        }
    }
    match best {
        (cost, Some((at, inside))) => Solved::split(at, [inside, cost - inside].map(Solved::leaf)),
        (cost, None) => Solved::leaf(cost),
    }
}
