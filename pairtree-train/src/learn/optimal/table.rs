//! The rows and the candidate tests, in the form that the search reads.

use std::ops::Range;

use super::{BinnedFeature, TreeLimits, TreeProblem};

/// Bins up to which every grouping of a nominal column's levels is a candidate.
const ALL_GROUPINGS: usize = 7;

/// Costs are scaled so that all of them add up to less than 2 to this power, and then rounded.
/// Sums of such whole numbers are exact in any order, which bounds, caching and threads rely on.
const EXACT_BITS: i32 = 50;

/// A way to part the rows: those in some bins of one column are *inside*. The column's fullest
/// bin is never inside, so most rows of a sparse column need not be visited.
pub(super) struct Candidate {
    /// Its place in [`CandidateTable::columns`].
    pub column: usize,
    /// Whether it holds all that the candidate before it holds.
    pub extends: bool,
    /// The slots that it holds besides.
    pub added: Vec<usize>,
}

/// A column's part of the table. A *slot* is a bin, numbered across all the columns.
pub(super) struct FeatureSlots {
    /// Its place in [`TreeProblem::columns`].
    pub source: usize,
    pub slots: Range<usize>,
    pub fullest: usize,
    pub candidates: Range<usize>,
}

pub(super) struct CandidateTable {
    /// The densest first.
    pub columns: Vec<FeatureSlots>,
    pub candidates: Vec<Candidate>,
    pub slot_count: usize,
    /// By row, then by column.
    slots: Vec<u32>,
    /// What is summed over rows: each later action's cost less action 0's, and then, if leaves
    /// have a least size, the weight.
    pub channels: Vec<Vec<f64>>,
    /// What action 0 costs on each row over its cheapest action.
    pub first_regret: Vec<f64>,
    /// The same for its dearest action.
    pub worst_regret: Vec<f64>,
    /// In the units of the last channel.
    pub min_leaf: Option<f64>,
    /// The money in one unit of cost.
    pub unit: f64,
}

impl CandidateTable {
    pub fn new(problem: &TreeProblem, limits: &TreeLimits) -> Self {
        let TreeProblem { rows, costs, weights, .. } = *problem;
        let counts = |column: &BinnedFeature| {
            let mut counts = vec![0; column.bin_count()];
            rows.iter().for_each(|&row| counts[usize::from(column.codes[row as usize])] += 1);
            counts
        };
        let mut counted: Vec<(usize, Vec<usize>)> =
            problem.columns.iter().map(|column| counts(column)).enumerate().collect();
        counted.retain(|(_, counts)| !counts.contains(&rows.len()));
        counted.sort_by_key(|(_, counts)| counts.iter().copied().max());

        let (mut columns, mut candidates, mut slot_count) = (Vec::new(), Vec::new(), 0);
        for (source, counts) in counted {
            let fullest = (0..counts.len()).max_by_key(|&bin| counts[bin]).unwrap_or(0);
            let first = candidates.len();
            for chain in chains(problem.columns[source], &counts, fullest, limits.level_groups) {
                candidates.extend(chain.into_iter().enumerate().map(|(step, bins)| Candidate {
                    column: columns.len(),
                    extends: step > 0,
                    added: bins.into_iter().map(|bin| slot_count + bin).collect(),
                }));
            }
            columns.push(FeatureSlots {
                source,
                slots: slot_count..slot_count + counts.len(),
                fullest: slot_count + fullest,
                candidates: first..candidates.len(),
            });
            slot_count += counts.len();
        }
        let mut slots = vec![0; rows.len() * columns.len()];
        for (at, layout) in columns.iter().enumerate() {
            let codes = &problem.columns[layout.source].codes;
            for (slots, &row) in slots.chunks_exact_mut(columns.len()).zip(rows) {
                slots[at] = layout.slots.start as u32 + u32::from(codes[row as usize]);
            }
        }

        let each = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            rows.iter().map(|&row| value(row as usize)).collect()
        };
        let least = each(&|row| costs.iter().map(|cost| cost[row]).fold(f64::INFINITY, f64::min));
        let regret = |cost: &Vec<f64>| -> Vec<f64> {
            let pairs = rows.iter().map(|&row| row as usize).zip(&least);
            pairs.map(|(row, least)| weights[row] * (cost[row] - least)).collect()
        };
        let mut channels: Vec<Vec<f64>> = costs.iter().map(regret).collect();
        let unit = make_whole(&mut channels);
        let worst = |at: usize| channels.iter().map(|regrets| regrets[at]).fold(0.0, f64::max);
        let worst_regret = (0..rows.len()).map(worst).collect();
        let first_regret = channels.remove(0);
        for channel in &mut channels {
            channel.iter_mut().zip(&first_regret).for_each(|(own, first)| *own -= first);
        }
        let min_leaf = limits.min_leaf.map(|least| {
            let mut sizes = [each(&|row| weights[row])];
            let unit = make_whole(&mut sizes);
            channels.extend(sizes);
            // Rounding must not bar a leaf of just that weight.
            least / unit * (1.0 - 1e-9)
        });
        Self {
            columns,
            candidates,
            slot_count,
            slots,
            channels,
            first_regret,
            worst_regret,
            min_leaf,
            unit,
        }
    }

    /// A row's slot in each column.
    #[inline]
    pub fn slots(&self, row: u32) -> &[u32] {
        &self.slots[row as usize * self.columns.len()..][..self.columns.len()]
    }

    /// The channels that hold costs.
    #[inline]
    pub fn cost_channels(&self) -> usize {
        self.channels.len() - usize::from(self.min_leaf.is_some())
    }

    /// For each bin of a candidate's column, whether it is inside.
    pub fn inside(&self, candidate: usize) -> Vec<bool> {
        let slots = &self.columns[self.candidates[candidate].column].slots;
        let mut inside = vec![false; slots.len()];
        for step in self.candidates[..=candidate].iter().rev() {
            step.added.iter().for_each(|slot| inside[slot - slots.start] = true);
            if !step.extends {
                break;
            }
        }
        inside
    }

    /// The rows inside a candidate, and those outside.
    pub fn divide(&self, candidate: usize, rows: &[u32]) -> [Vec<u32>; 2] {
        let (column, inside) = (self.candidates[candidate].column, self.inside(candidate));
        let first = self.columns[column].slots.start;
        let is_inside = |row: &&u32| inside[self.slots(**row)[column] as usize - first];
        <[Vec<u32>; 2]>::from(rows.iter().partition(is_inside))
    }
}

/// Rounds to whole numbers of a unit, which it returns.
fn make_whole(columns: &mut [Vec<f64>]) -> f64 {
    let total = columns.iter().flatten().sum::<f64>().max(1e-200);
    let unit = libm::scalbn(1.0, libm::ilogb(total) + 1 - EXACT_BITS);
    columns.iter_mut().flatten().for_each(|value| *value = (*value / unit + 0.5) as i64 as f64);
    unit
}

/// A column's candidates, as chains in which each adds some bins to the one before.
fn chains(
    column: &BinnedFeature,
    counts: &[usize],
    fullest: usize,
    level_groups: bool,
) -> Vec<Vec<Vec<usize>>> {
    let others: Vec<usize> =
        (0..counts.len()).filter(|&bin| counts[bin] > 0 && bin != fullest).collect();
    let mut chains = Vec::new();
    if column.is_nominal() {
        if level_groups && others.len() < ALL_GROUPINGS {
            let group = |set: usize| {
                let members = others.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1);
                vec![members.map(|(_, &bin)| bin).collect()]
            };
            return (1..1 << others.len()).map(group).collect();
        }
        chains.extend(others.iter().map(|&bin| vec![vec![bin]]));
        chains.extend((others.len() > 1).then(|| vec![others.clone()]));
        if !level_groups {
            return chains;
        }
    }
    let steps = |keep: &dyn Fn(usize) -> bool| -> Vec<Vec<usize>> {
        others.iter().filter(|&&bin| bin > 0 && keep(bin)).map(|&bin| vec![bin]).collect()
    };
    let rising = steps(&|bin| fullest == 0 || bin < fullest);
    let mut falling = steps(&|bin| bin > fullest);
    falling.reverse();
    if fullest == 0 {
        // The rising chain already sets all numbers apart from the blanks.
        falling.pop();
    } else if counts[0] > 0 {
        let mut with_blanks = falling.clone();
        with_blanks.iter_mut().take(1).for_each(|first| first.push(0));
        chains.extend([[vec![vec![0]], rising.clone()].concat(), with_blanks]);
    }
    chains.extend([rising, falling]);
    chains
}
