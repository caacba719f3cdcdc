//! The split finder for criteria that are sums over rows, and so need only a histogram.

mod purity;
mod search;

use super::bins::{Binned, ClassSums, NodeRows, order_key};
use super::candidate::{BestSplit, Constraints, Cut, RowSums, SplitCandidate};
use super::examples::Examples;
use super::finder::{FoundSplit, SplitFinder, TIE, search_groups};
use super::levels::LevelStats;
use super::options::Criterion;
use super::pair::PairStats;
pub(super) use search::AdditiveSearch;

/// Bins per column. The winning threshold is then refined to the best value nearby.
pub(super) const BINS: usize = 256;

pub(super) struct AdditiveFinder<'a> {
    examples: &'a Examples<'a>,
    binned: &'a Binned,
    constraints: Constraints<'a>,
    criterion: Criterion,
    /// The impurity of the whole tree's rows, of which most criteria's gains are a share.
    root_impurity: f64,
}

/// A group's cells, which are all zero between searches, and room to list those in use.
type GroupHistogram = (Vec<ClassSums>, Vec<usize>);

#[derive(Default)]
pub(super) struct AdditiveScratch {
    pairs: PairStats,
    histograms: Vec<GroupHistogram>,
}

/// The node being searched.
struct AdditiveNode<'a> {
    rows: NodeRows<'a>,
    feature_weights: &'a [f64],
}

impl<'a> AdditiveFinder<'a> {
    pub fn new(
        examples: &'a Examples<'a>,
        binned: &'a Binned,
        constraints: Constraints<'a>,
        criterion: Criterion,
        root: &[u32],
    ) -> Self {
        let mut finder = Self { examples, binned, constraints, criterion, root_impurity: 0.0 };
        let root = || {
            finder
                .collect_rows(root, &mut PairStats::default())
                .map_or(RowSums::default(), |(sums, _)| sums)
        };
        finder.root_impurity = match criterion {
            Criterion::Aodha => -purity::aodha(root()),
            Criterion::Gini => -purity::gini(root()),
            Criterion::Entropy => -purity::entropy(root()),
            _ => 0.0,
        };
        finder
    }

    /// Stores each row's class, weight and amount in `pairs`. Returns their sums and the weighted
    /// sum of the squared amounts, unless the node is pure.
    fn collect_rows(&self, positions: &[u32], pairs: &mut PairStats) -> Option<(RowSums, f64)> {
        let examples = self.examples;
        if self.criterion == Criterion::SignedPair {
            pairs.compute(examples, positions).then_some(())?;
            let rows = pairs.stats[..positions.len()].iter_mut().zip(&pairs.pair_sums);
            rows.for_each(|(stat, &pair_sum)| stat[1] = pair_sum);
            let sums = RowSums { size: pairs.node().size, amounts: [pairs.total; 2] };
            return Some((sums, pairs.pair_sums_squared));
        }
        pairs.classes.clear();
        pairs.stats.clear();
        let (mut sums, mut squares) = ([[0.0; 2]; 2], 0.0);
        for &at in positions {
            let (weight, saving) = (examples.weight(at), examples.savings[at as usize]);
            let (class, amount) = match self.criterion {
                Criterion::Entropy => (examples.is_positive(at), 1.0),
                _ => (saving > 0.0, saving.abs()),
            };
            pairs.classes.push(class.into());
            pairs.stats.push([weight, weight * amount]);
            let own = &mut sums[usize::from(class)];
            *own = [own[0] + weight, own[1] + weight * amount];
            squares += weight * amount * amount;
        }
        (sums[0][1] > 0.0 && sums[1][1] > 0.0).then_some((RowSums::of(sums), squares))
    }

    /// The best split. Its strength is its gain divided by `worth`.
    fn search(
        &self,
        node: &AdditiveNode,
        (sums, squares): (RowSums, f64),
        purity: impl Fn(RowSums) -> f64 + Sync,
        worth: f64,
        histograms: &mut Vec<GroupHistogram>,
    ) -> Option<FoundSplit> {
        let variance = self.examples.weight_per_row * sums.variance(squares);
        let tolerance =
            TIE * if self.criterion == Criterion::SignedPair { worth } else { -purity(sums) };
        let constraints = &self.constraints;
        let search = AdditiveSearch { constraints, node: sums, purity, variance, tolerance };
        let mut best = BestSplit::new(tolerance);
        let positions = node.rows.positions;
        search_groups(
            &self.binned.groups,
            positions.len(),
            histograms,
            &mut best,
            |group, memory, best| {
                let (resolution, (histogram, reached)) = (group.at(BINS), memory);
                histogram.resize(resolution.bins.len(), ClassSums::default());
                group.fill(resolution, node.rows, histogram);
                for (column, view) in group.views(resolution) {
                    let (feature, bins) = (column.feature, view.bins());
                    let weight = node.feature_weights[feature];
                    let sums = |bin: usize| RowSums::of(histogram[column.cells.start + bin]);
                    view.bins_reached(positions, reached);
                    if weight > 0.0 && group.nominal {
                        let level = |&bin: &usize| LevelStats {
                            value: bins[bin].low,
                            bin,
                            sums: sums(bin),
                        };
                        search.levels(feature, weight, reached.iter().map(level), best);
                    } else if weight > 0.0 {
                        let numbers = reached.strip_prefix(&[0]).unwrap_or(reached).iter();
                        let steps = numbers.map(|&bin| (bins[bin].high, sums(bin)));
                        let steps = steps.filter(|step| step.1.size > 0.0);
                        search.numbers(feature, weight, sums(0), steps, best);
                    }
                }
            },
        );
        let winner = best.winner().map(|winner| {
            self.refine_threshold(node, &search, histograms, &winner).unwrap_or(winner)
        });
        for (group, (histogram, _)) in self.binned.groups.iter().zip(histograms) {
            group.erase(group.at(BINS), node.rows.positions, histogram);
        }
        let SplitCandidate { gain, feature, cut } = winner?;
        let strength = gain / node.feature_weights[feature] / worth;
        Some(FoundSplit { feature, cut, strength, bin_scale: 1.0 })
    }

    /// Tries every value in the two bins that meet at the winning edge.
    fn refine_threshold(
        &self,
        node: &AdditiveNode,
        search: &AdditiveSearch<impl Fn(RowSums) -> f64>,
        histograms: &[GroupHistogram],
        &SplitCandidate { feature, ref cut, .. }: &SplitCandidate,
    ) -> Option<SplitCandidate> {
        let &Cut::Numbers { high, .. } = cut else { return None };
        let lane = self.binned.lane(feature, BINS);
        let (bins, edge) = (lane.bins(), lane.bin_of(high));
        let cells = &histograms[self.binned.group_of(feature)].0[lane.column().cells.clone()];
        let sums_in = |cells: &[ClassSums]| {
            cells.iter().fold(RowSums::default(), |sums, &cell| sums + RowSums::of(cell))
        };
        let mut open = (edge..bins.len().min(edge + 2)).filter(|&bin| bins[bin].has_interior());
        let first = open.next()?;
        let more = open.count();

        let (code_at, value_at) = (lane.finest_bin_at(), self.examples.values(feature));
        let [low, high] = [first, first + more + 1].map(|bin| lane.code_of(bin));
        let NodeRows { positions, classes, stats } = node.rows;
        let is_inside = |&index: &usize| code_at(positions[index]).wrapping_sub(low) < high - low;
        let row = |index: usize| {
            let mut own = ClassSums::default();
            own[usize::from(classes[index])] = stats[index];
            (value_at(positions[index]), RowSums::of(own))
        };
        let mut inside: Vec<_> = (0..positions.len()).filter(is_inside).map(row).collect();
        inside.sort_by_key(|&(value, _)| order_key(value));
        let values = inside.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            (equal[0].0, equal.iter().fold(RowSums::default(), |sums, row| sums + row.1))
        });
        let below = (first > 1).then(|| (bins[first - 1].high, sums_in(&cells[1..first])));
        let steps = below.into_iter().chain(values);
        let (mut best, weight) = (BestSplit::new(search.tolerance), node.feature_weights[feature]);
        search.numbers(feature, weight, RowSums::of(cells[0]), steps, &mut best);
        best.winner()
    }
}

impl SplitFinder for AdditiveFinder<'_> {
    type Scratch = AdditiveScratch;

    fn find(
        &self,
        positions: &[u32],
        feature_weights: &[f64],
        _: f64,
        scratch: &mut AdditiveScratch,
    ) -> Option<FoundSplit> {
        let AdditiveScratch { pairs, histograms } = scratch;
        let totals @ (sums, squares) = self.collect_rows(positions, pairs)?;
        let node =
            &AdditiveNode { rows: pairs.node_rows(positions, 0..positions.len()), feature_weights };
        let root = self.root_impurity;
        match self.criterion {
            Criterion::SignedPair => {
                self.search(node, totals, purity::signed_pair, squares / sums.size, histograms)
            }
            Criterion::Bahnsen => {
                self.search(node, totals, purity::bahnsen, -purity::bahnsen(sums), histograms)
            }
            Criterion::Aodha => self.search(node, totals, purity::aodha, root, histograms),
            Criterion::Gini => self.search(node, totals, purity::gini, root, histograms),
            Criterion::Entropy => self.search(node, totals, purity::entropy, root, histograms),
            Criterion::Pair | Criterion::All => unreachable!("not an additive criterion"),
        }
    }
}
