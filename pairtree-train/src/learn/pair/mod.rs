//! The split finder for pair gains. It is exact: bounds only decide which rows need a scan.

mod bands;
mod bounds;
mod edges;
mod ledger;
mod nominal;
mod scan;

use super::bins::{self, Group, Lane, Resolution, from_order_key, order_key};
use super::candidate::{Candidate, Contest, Cut, Limits, Sums};
use super::examples::Examples;
use super::finder::{Finder, Found, TIE, search_groups};
use bands::Bands;
use bounds::{Outlook, Survey};
pub(super) use ledger::Ledger;
use nominal::LevelTable;
use scan::Scan;

/// Placing a row for a scan, with the share of the moves that goes with it, is worth this many
/// cells of a survey. Twice the bins halve the scans, so the work is least where the two are equal.
const CELLS_A_PLACING: f64 = 3.0;

/// Bins a column for a node of this many rows, scaled by `fineness`. Chance alone gives an excess
/// gain of about one over the root of the rows, and the slack in a bin must stay well under that.
pub(super) fn bins_for(rows: usize, fineness: f64) -> usize {
    let bins = 4.0 * fineness * (rows as f64).sqrt();
    (bins as usize).next_power_of_two().clamp(bins::COARSEST, bins::FINEST)
}

/// Bands for a node of this many rows, on the same grounds: their slack falls with their square.
fn bands_for(rows: usize) -> usize {
    (1.4 * (rows as f64).sqrt().sqrt()) as usize
}

pub(super) struct PairFinder<'a> {
    pub examples: &'a Examples<'a>,
    pub groups: &'a [Group],
    pub limits: Limits<'a>,
}

#[derive(Default)]
pub(super) struct Scratch {
    ledger: Ledger,
    bands: Bands,
    groups: Vec<(Survey, LevelTable)>,
    scan: Scan,
    /// The outlooks of all groups, as the group and the place in its survey.
    queue: Vec<(usize, usize)>,
}

/// The node being searched.
struct Node<'a> {
    examples: &'a Examples<'a>,
    limits: &'a Limits<'a>,
    positions: &'a [u32],
    appeal: &'a [f64],
    ledger: &'a Ledger,
    bands: &'a Bands,
    fineness: f64,
    tolerance: f64,
}

impl Finder for PairFinder<'_> {
    type Scratch = Scratch;

    fn find(
        &self,
        positions: &[u32],
        appeal: &[f64],
        fineness: f64,
        scratch: &mut Scratch,
    ) -> Option<Found> {
        let Scratch { ledger, bands, groups, scan, queue } = scratch;
        if !ledger.open(self.examples, positions) {
            return None;
        }

        let (examples, limits, tolerance) = (self.examples, &self.limits, TIE * ledger.total);
        bands.cut(ledger, bands_for(positions.len()));

        let node = Node { examples, limits, positions, appeal, ledger, bands, fineness, tolerance };

        let mut contest = Contest::new(tolerance);
        search_groups(
            self.groups,
            positions.len(),
            groups,
            &mut contest,
            |group, (survey, levels), contest| match group.nominal {
                true => levels.run(&node, group, contest),
                false => survey.run(&node, group, contest),
            },
        );

        queue.clear();
        scan.work = 0;
        for (group, (survey, _)) in groups.iter().enumerate() {
            queue.extend((0..survey.outlooks.len()).map(|outlook| (group, outlook)));
        }
        let highest =
            |&(group, outlook): &(usize, usize)| groups[group].0.outlooks[outlook].highest;
        queue.sort_by(|a, b| highest(b).total_cmp(&highest(a)));
        for &(group, outlook) in queue.iter() {
            let Survey { outlooks, bounds, .. } = &mut groups[group].0;
            let outlook = &outlooks[outlook];
            if outlook.highest < contest.floor() {
                break;
            }
            // Scanning around the likely best first raises the floor for the rest.
            for aim in [0.98 * outlook.likely, 0.0] {
                let bounds = &mut bounds[outlook.bounds.clone()];
                node.scan_bins(&self.groups[group], outlook, bounds, aim, scan, &mut contest);
            }
        }

        let winner = contest.winner()?;
        let strength = ledger.surprise(winner.merit / appeal[winner.feature]);
        let cells: usize = groups.iter().map(|(survey, _)| survey.cells_summed).sum();
        let imbalance = CELLS_A_PLACING * scan.work as f64 / (cells + 1) as f64;
        let fineness = (fineness * imbalance.clamp(0.25, 4.0).sqrt()).clamp(0.4, 4.0);
        Some(Found { feature: winner.feature, cut: winner.cut, strength, fineness })
    }
}

impl Node<'_> {
    fn resolution<'g>(&self, group: &'g Group) -> &'g Resolution {
        group.at(bins_for(self.positions.len(), self.fineness * group.filled))
    }

    /// Tries every threshold in the bins whose bound reaches `aim` and could win.
    fn scan_bins(
        &self,
        group: &Group,
        outlook: &Outlook,
        bounds: &mut [f64],
        aim: f64,
        scan: &mut Scan,
        contest: &mut Contest,
    ) {
        let lane = Lane::new(group, self.resolution(group), outlook.lane);
        let (feature, blank_left, bins) = (lane.column().feature, outlook.blank_left, lane.bins());
        let (appeal, expected_gain) = (self.appeal[feature], self.ledger.expected_gain());
        // A scan starts with a pass over the whole node, so it is cheaper to bridge a short gap.
        let bridge = bounds.len() / 32 + 1;
        loop {
            // The margin covers rounding in the bounds.
            let aim = aim.max(contest.floor() - self.tolerance / 2.0);
            let Some(first) = bounds.iter().position(|&bound| bound >= aim) else { return };
            let mut last = first;
            while let Some(step) =
                bounds[last + 1..].iter().take(bridge).rposition(|&bound| bound >= aim)
            {
                last += step + 1;
            }
            bounds[first..=last].fill(0.0);

            // The bounds leave out the blanks' bin.
            let (first, last) = (first + 1, last + 1);
            // A bin of one value can start on the left: there is nothing to try inside it.
            let settled = !bins[first].has_interior();
            let moving = first + usize::from(settled)..last + 1;
            let lowest = usize::from(blank_left != Some(true));
            let [low, middle, high] =
                [lowest, moving.start, moving.end].map(|bin| lane.code_of(bin));
            let code_at = lane.finest_bin_at();
            let ranks = self.positions.iter().map(move |&at| code_at(at).wrapping_sub(low));
            let (sums, gain) = scan.start(self.ledger, ranks, [middle - low, high - middle]);

            let mut consider = |key: u32, left: Sums, gain: f64| {
                let merit = appeal * (gain - expected_gain.at(left.size));
                if merit >= contest.floor() {
                    self.enter(contest, merit, feature, (from_order_key(key), blank_left), left);
                }
            };
            if settled {
                consider(order_key(bins[first].high), sums, gain);
            }
            let (order, values) = (&self.examples.order, &self.examples.rows.features[feature]);
            // A loop for each step lets the cache misses overlap.
            let keys = |rows: &mut [u32]| {
                rows.iter_mut()
                    .for_each(|row| *row = order[self.positions[*row as usize] as usize]);
                rows.iter_mut().for_each(|row| *row = values[*row as usize].to_bits());
                rows.iter_mut().for_each(|bits| *bits = order_key(f32::from_bits(*bits)));
            };
            scan.sweep(keys, consider);
        }
    }

    #[inline]
    fn enter(
        &self,
        contest: &mut Contest,
        merit: f64,
        feature: usize,
        cut: (f32, Option<bool>),
        left: Sums,
    ) {
        if self.limits.allow(feature, left, self.ledger.node()) {
            contest.enter(Candidate {
                merit,
                feature,
                cut: Cut::Numbers { high: cut.0, blank_left: cut.1 },
            });
        }
    }
}
