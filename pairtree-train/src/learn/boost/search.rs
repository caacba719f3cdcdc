//! The best split of a leaf among one group's columns, from its histogram.

use std::num::Wrapping;

use multiversion::multiversion;

use super::marks::{Mark, Units};
use super::tiles::{Group, Lane, TILE};
use crate::learn::additive::Search;
use crate::learn::candidate::{Candidate, Contest, Cut, Limits, Sums};
use crate::learn::finder::TIE;
use crate::learn::levels::Level;

/// The leaf being searched, and the terms of the search.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub limits: &'a Limits<'a>,
    pub units: Units,
    /// The leaf's summed marks.
    pub sum: Mark,
    pub damping: f64,
    pub dispersion: f64,
    /// What the merit of a split of levels is scaled by.
    pub level_appeal: f64,
    /// For each feature, whether it may be used: 0 bars it.
    pub appeal: &'a [f64],
}

impl Terms<'_> {
    fn tolerance(&self) -> f64 {
        TIE * self.units.read(self.sum).size
    }

    #[inline(always)]
    fn purity(&self, sums: Sums) -> f64 {
        sums.pull[1] * sums.pull[1] / (sums.size + self.damping)
    }

    /// `novelty` scales the merit of each cell's upper edge.
    pub fn search(&self, group: &Group, cells: &[Mark], novelty: &[f32]) -> Contest {
        let (mut contest, node) = (Contest::new(self.tolerance()), self.units.read(self.sum));
        if node.size < 2.0 * self.limits.min_leaf {
            return contest;
        }
        let mut edges = ([Wrapping(0); TILE], [0; TILE]);
        for lane in group.lanes.iter().filter(|lane| self.appeal[lane.feature] > 0.0) {
            let (cells, novelty) = (&cells[lane.cells.clone()], &novelty[lane.cells.clone()]);
            if !lane.nominal {
                try_thresholds(self, lane, cells, novelty, &mut edges, &mut contest);
                continue;
            }
            let (limits, variance, tolerance) = (self.limits, self.dispersion, self.tolerance());
            let search = Search { limits, node, purity: |it| self.purity(it), variance, tolerance };
            let levels = lane.bins.iter().zip(cells).enumerate().map(|(bin, (level, &cell))| {
                Level { value: level.low, bin, sums: self.units.read(cell) }
            });
            search.levels(lane.feature, self.level_appeal, levels, &mut contest);
        }
        contest
    }
}

/// Weighs every edge of a numeric column at once, in loops that vectorise.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn try_thresholds(
    terms: &Terms,
    lane: &Lane,
    cells: &[Mark],
    novelty: &[f32],
    (numbers, merits): &mut ([Mark; TILE], [i64; TILE]),
    contest: &mut Contest,
) {
    let (blanks, cells, novelty) = (cells[0], &cells[1..], &novelty[1..]);
    let mut sum = Wrapping(0);
    for (so_far, &cell) in numbers.iter_mut().zip(cells) {
        sum += cell;
        *so_far = sum;
    }
    let &Terms { limits, units, sum: leaf, damping, .. } = terms;
    let (base, direction) = (terms.purity(units.read(leaf)), limits.direction(lane.feature));
    let sides: &[_] = if blanks.0 == 0 { &[None] } else { &[Some(false), Some(true)] };
    for &blank_left in sides {
        let start = if blank_left == Some(true) { blanks } else { Wrapping(0) };
        // The bits of a positive number order as it does, and integers have a vector maximum.
        let mut best = 0;
        for ((merit, &numbers), &novelty) in merits.iter_mut().zip(&*numbers).zip(novelty) {
            let (left, right) = (units.read(start + numbers), units.read(leaf - start - numbers));
            let (a, b) = (left.size + damping, right.size + damping);
            let purity = (left.pull[1].powi(2) * b + right.pull[1].powi(2) * a) / (a * b);
            let allowed = (numbers.0 != 0) & limits.allow_sides(direction, left, right);
            *merit = i64::from(allowed) * (f64::from(novelty) * (purity - base)).to_bits() as i64;
            best = best.max(*merit);
        }
        let merit = f64::from_bits(best as u64);
        if merit >= contest.floor() {
            let tied = (merit - terms.tolerance()).to_bits() as i64;
            let bin = 1 + merits.iter().take_while(|&&merit| merit < tied).count();
            let cut = Cut::Numbers { high: lane.bins[bin].high, blank_left };
            contest.enter(Candidate { merit, feature: lane.feature, cut });
        }
    }
}
