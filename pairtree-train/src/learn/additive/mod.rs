//! The split finder for criteria that a plain histogram serves.

mod purity;
mod search;

use super::bins::{Binned, Cell, Lane, Marked, order_key};
use super::candidate::{Candidate, Contest, Cut, Limits, Sums};
use super::examples::Examples;
use super::finder::{Finder, Found, TIE, search_groups};
use super::levels::Level;
use super::options::Criterion;
use super::pair::Ledger;
pub(super) use search::Search;

/// Bins a column. A tree's winning threshold is then moved to the best value nearby.
pub(super) const BINS: usize = 256;

pub(super) struct AdditiveFinder<'a> {
    examples: &'a Examples<'a>,
    binned: &'a Binned,
    limits: Limits<'a>,
    criterion: Criterion,
    /// The impurity of the whole tree's rows, of which most criteria's gains are a share.
    root_impurity: f64,
}

/// A group's cells, which are all zero between searches, and room to list those in use.
type Histogram = (Vec<Cell>, Vec<usize>);

#[derive(Default)]
pub(super) struct Scratch {
    ledger: Ledger,

    histograms: Vec<Histogram>,
}

/// A node's rows, each with a class, a weight and an amount that pulls towards that class.
struct Node<'a> {
    rows: Marked<'a>,
    appeal: &'a [f64],
}

impl<'a> AdditiveFinder<'a> {
    pub fn new(
        examples: &'a Examples<'a>,
        binned: &'a Binned,
        limits: Limits<'a>,
        criterion: Criterion,
        root: &[u32],
    ) -> Self {
        let mut finder = Self { examples, binned, limits, criterion, root_impurity: 0.0 };
        let root =
            || finder.mark(root, &mut Ledger::default()).map_or(Sums::default(), |(sums, _)| sums);
        finder.root_impurity = match criterion {
            Criterion::Aodha => -purity::aodha(root()),
            Criterion::Gini => -purity::gini(root()),
            Criterion::Entropy => -purity::entropy(root()),
            _ => 0.0,
        };
        finder
    }

    /// Leaves each row's class and mark in the ledger. Returns their sums and the weighted sum
    /// of the squared amounts, unless the node is pure.
    fn mark(&self, positions: &[u32], ledger: &mut Ledger) -> Option<(Sums, f64)> {
        let examples = self.examples;
        if self.criterion == Criterion::SignedPair {
            ledger.open(examples, positions).then_some(())?;
            let rows = ledger.marks[..positions.len()].iter_mut().zip(&ledger.stakes);
            rows.for_each(|(mark, &stake)| mark[1] = stake);
            let sums = Sums { size: ledger.node().size, pull: [ledger.total; 2] };
            return Some((sums, ledger.stakes_squared));
        }
        ledger.classes.clear();
        ledger.marks.clear();
        let (mut sums, mut squares) = ([[0.0; 2]; 2], 0.0);
        for &at in positions {
            let (weight, saving) = (examples.weight(at), examples.savings[at as usize]);
            let (class, amount) = match self.criterion {
                Criterion::Entropy => (examples.is_positive(at), 1.0),
                _ => (saving > 0.0, saving.abs()),
            };
            ledger.classes.push(class.into());
            ledger.marks.push([weight, weight * amount]);
            let own = &mut sums[usize::from(class)];
            *own = [own[0] + weight, own[1] + weight * amount];
            squares += weight * amount * amount;
        }
        (sums[0][1] > 0.0 && sums[1][1] > 0.0).then_some((Sums::of(sums), squares))
    }

    /// The best split and its merit, as a share of `worth`.
    fn search(
        &self,
        node: &Node,
        (sums, squares): (Sums, f64),
        purity: impl Fn(Sums) -> f64 + Sync,
        worth: f64,
        histograms: &mut Vec<Histogram>,
    ) -> Option<Found> {
        let variance = self.examples.inflation * sums.variance(squares);
        let tolerance =
            TIE * if self.criterion == Criterion::SignedPair { worth } else { -purity(sums) };
        let search = Search { limits: &self.limits, node: sums, purity, variance, tolerance };
        let mut contest = Contest::new(tolerance);
        search_groups(
            &self.binned.groups,
            node.rows.positions.len(),
            histograms,
            &mut contest,
            |group, memory, contest| {
                let (resolution, (histogram, reached)) = (group.at(BINS), memory);
                histogram.resize(resolution.bins.len(), Cell::default());
                group.fill(resolution, node.rows, histogram);
                for (lane, column) in resolution.columns.iter().enumerate() {
                    let (lane, cells) =
                        (Lane::new(group, resolution, lane), &histogram[column.cells.clone()]);
                    lane.bins_reached(node.rows.positions, reached);
                    let (feature, appeal, bins) =
                        (column.feature, node.appeal[column.feature], lane.bins());
                    if appeal > 0.0 && group.nominal {
                        let level = |&bin: &usize| Level {
                            value: bins[bin].low,
                            bin,
                            sums: Sums::of(cells[bin]),
                        };
                        search.levels(feature, appeal, reached.iter().map(level), contest);
                    } else if appeal > 0.0 {
                        let numbers = reached.strip_prefix(&[0]).unwrap_or(reached).iter();
                        let steps = numbers.map(|&bin| (bins[bin].high, Sums::of(cells[bin])));
                        search.numbers(
                            feature,
                            appeal,
                            Sums::of(cells[0]),
                            steps.filter(|step| step.1.size > 0.0),
                            contest,
                        );
                    }
                }
            },
        );
        let winner = contest
            .winner()
            .map(|winner| self.polish(node, &search, histograms, &winner).unwrap_or(winner));
        for (group, (histogram, _)) in self.binned.groups.iter().zip(histograms) {
            group.erase(group.at(BINS), node.rows.positions, histogram);
        }
        let Candidate { merit, feature, cut } = winner?;
        Some(Found { feature, cut, strength: merit / node.appeal[feature] / worth, fineness: 1.0 })
    }

    /// Tries every value in the two bins that meet at the winning edge.
    fn polish(
        &self,
        node: &Node,
        search: &Search<impl Fn(Sums) -> f64>,
        histograms: &[Histogram],
        &Candidate { feature, ref cut, .. }: &Candidate,
    ) -> Option<Candidate> {
        let &Cut::Numbers { high, .. } = cut else { return None };
        let lane = self.binned.lane(feature, BINS);
        let (bins, edge) = (lane.bins(), lane.bin_of(high));
        let cells = &histograms[self.binned.group_of(feature)].0[lane.column().cells.clone()];
        let sums_in = |cells: &[Cell]| {
            cells.iter().fold(Sums::default(), |sums, &cell| sums + Sums::of(cell))
        };
        let mut open = (edge..bins.len().min(edge + 2)).filter(|&bin| bins[bin].has_interior());
        let first = open.next()?;
        let more = open.count();

        let (code_at, value_at) = (lane.finest_bin_at(), self.examples.values(feature));
        let [low, high] = [first, first + more + 1].map(|bin| lane.code_of(bin));
        let Marked { positions, classes, marks } = node.rows;
        let is_inside = |&index: &usize| code_at(positions[index]).wrapping_sub(low) < high - low;
        let row = |index: usize| {
            let mut own = Cell::default();
            own[usize::from(classes[index])] = marks[index];
            (value_at(positions[index]), Sums::of(own))
        };
        let mut inside: Vec<_> = (0..positions.len()).filter(is_inside).map(row).collect();
        inside.sort_by_key(|&(value, _)| order_key(value));
        let values = inside.chunk_by(|a, b| a.0 == b.0).map(|equal| {
            (equal[0].0, equal.iter().fold(Sums::default(), |sums, row| sums + row.1))
        });
        let below = (first > 1).then(|| (bins[first - 1].high, sums_in(&cells[1..first])));
        let steps = below.into_iter().chain(values);
        let mut contest = Contest::new(search.tolerance);
        search.numbers(feature, node.appeal[feature], Sums::of(cells[0]), steps, &mut contest);
        contest.winner()
    }
}

impl Finder for AdditiveFinder<'_> {
    type Scratch = Scratch;

    fn find(
        &self,
        positions: &[u32],
        appeal: &[f64],
        _: f64,
        scratch: &mut Scratch,
    ) -> Option<Found> {
        let Scratch { ledger, histograms } = scratch;
        let marked @ (sums, squares) = self.mark(positions, ledger)?;
        let node = &Node { rows: ledger.marked(positions, 0..positions.len()), appeal };
        let root = self.root_impurity;
        match self.criterion {
            Criterion::SignedPair => {
                self.search(node, marked, purity::signed_pair, squares / sums.size, histograms)
            }
            Criterion::Bahnsen => {
                self.search(node, marked, purity::bahnsen, -purity::bahnsen(sums), histograms)
            }
            Criterion::Aodha => self.search(node, marked, purity::aodha, root, histograms),
            Criterion::Gini => self.search(node, marked, purity::gini, root, histograms),
            Criterion::Entropy => self.search(node, marked, purity::entropy, root, histograms),
            Criterion::Pair | Criterion::All => unreachable!("not an additive criterion"),
        }
    }
}
