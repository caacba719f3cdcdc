//! The split finder for criteria that are sums over rows, and so need only a histogram.

mod purity;
mod search;

use super::bins::{Binned, ClassSums, FeatureGroup, NodeRows, order_key};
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
    /// The whole tree's rows: most criteria's gains are a share of their impurity.
    root: RowSums,
}

#[derive(Default)]
pub(super) struct AdditiveScratch {
    pairs: PairStats,
    /// One for each group. A nominal group's is all zero between searches.
    histograms: Vec<Vec<ClassSums>>,
}

impl<'a> AdditiveFinder<'a> {
    pub fn new(
        examples: &'a Examples<'a>,
        binned: &'a Binned,
        constraints: Constraints<'a>,
        criterion: Criterion,
        root: &[u32],
    ) -> Self {
        let mut finder =
            Self { examples, binned, constraints, criterion, root: RowSums::default() };
        if criterion != Criterion::SignedPair {
            finder.root =
                finder.collect_rows(root, &mut PairStats::default()).unwrap_or_default().0;
        }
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

    /// The best split of a node under a criterion's `purity`.
    fn search(
        &self,
        positions: &[u32],
        feature_weights: &[f64],
        AdditiveScratch { pairs, histograms }: &mut AdditiveScratch,
        purity: impl Fn(RowSums) -> f64 + Sync,
    ) -> Option<FoundSplit> {
        let (node, squares) = self.collect_rows(positions, pairs)?;
        let rows = pairs.node_rows(positions, 0..positions.len());
        // What gains are compared with for ties, and for the stopping rule.
        let (impurity, reference) = match self.criterion {
            Criterion::SignedPair => (squares / node.size, squares / node.size),
            Criterion::Bahnsen => (-purity(node), -purity(node)),
            _ => (-purity(node), -purity(self.root)),
        };
        let variance = self.examples.weight_per_row * node.variance(squares);
        let (constraints, tolerance) = (&self.constraints, TIE * impurity);
        let search = AdditiveSearch { constraints, node, purity, variance, tolerance };
        let in_group = |group: &FeatureGroup, cells: &mut Vec<ClassSums>, best: &mut BestSplit| {
            if !group.nominal {
                cells.clear();
            }
            cells.resize(group.at(BINS).bins.len(), ClassSums::default());
            group.fill(group.at(BINS), rows, cells);
            for view in group.columns(BINS) {
                let (feature, bins) = (view.column().feature, view.bins());
                let (weight, cells) =
                    (feature_weights[feature], &mut cells[view.column().cells.clone()]);
                if group.nominal {
                    let level = |bin: usize| {
                        let sums = RowSums::of(std::mem::take(&mut cells[bin]));
                        LevelStats { value: bins[bin].low, bin, sums }
                    };
                    let levels = view.levels_reached(positions).into_iter().map(level);
                    search.levels(feature, weight, levels, best);
                } else if weight > 0.0 {
                    let steps =
                        bins.iter().zip(&*cells).map(|(bin, &it)| (bin.high, RowSums::of(it)));
                    let steps = steps.skip(1).filter(|step| step.1.size > 0.0);
                    search.numbers(feature, weight, RowSums::of(cells[0]), steps, best);
                }
            }
        };
        let groups = &self.binned.groups;
        let best =
            search_groups(groups, positions.len(), histograms, tolerance, in_group).winner()?;
        let (weight, cells) =
            (feature_weights[best.feature], &histograms[self.binned.places[best.feature].0]);
        let SplitCandidate { gain, feature, cut } =
            self.refine_threshold(rows, weight, &search, cells, &best).unwrap_or(best);
        Some(FoundSplit { feature, cut, strength: gain / weight / reference, bin_scale: 1.0 })
    }

    /// Tries every value in the two bins that meet at the winning edge.
    fn refine_threshold(
        &self,
        NodeRows { positions, classes, stats }: NodeRows,
        weight: f64,
        search: &AdditiveSearch<impl Fn(RowSums) -> f64>,
        histogram: &[ClassSums],
        &SplitCandidate { feature, ref cut, .. }: &SplitCandidate,
    ) -> Option<SplitCandidate> {
        let &Cut::Numbers { high, .. } = cut else { return None };
        let view = self.binned.column(feature, BINS);
        let (bins, edge) = (view.bins(), view.bin_of(high));
        let cells = &histogram[view.column().cells.clone()];
        let sums_in = |cells: &[ClassSums]| {
            cells.iter().fold(RowSums::default(), |sums, &cell| sums + RowSums::of(cell))
        };
        let mut open = (edge..bins.len().min(edge + 2)).filter(|&bin| bins[bin].has_interior());
        let first = open.next()?;
        let more = open.count();

        let (code_at, value_at) = (view.bin_at(), self.examples.values(feature));
        let [low, high] = [first, first + more + 1].map(|bin| view.code_of(bin));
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
        let mut best = BestSplit::new(search.tolerance);
        search.numbers(feature, weight, RowSums::of(cells[0]), steps, &mut best);
        best.winner()
    }
}

impl SplitFinder for AdditiveFinder<'_> {
    type Scratch = AdditiveScratch;

    fn find(
        &self,
        positions: &[u32],
        weights: &[f64],
        _: f64,
        scratch: &mut AdditiveScratch,
    ) -> Option<FoundSplit> {
        match self.criterion {
            Criterion::SignedPair => self.search(positions, weights, scratch, purity::signed_pair),
            Criterion::Bahnsen => self.search(positions, weights, scratch, purity::bahnsen),
            Criterion::Aodha => self.search(positions, weights, scratch, purity::aodha),
            Criterion::Gini => self.search(positions, weights, scratch, purity::gini),
            Criterion::Entropy => self.search(positions, weights, scratch, purity::entropy),
            Criterion::Pair | Criterion::All => unreachable!("not an additive criterion"),
        }
    }
}
