//! The gain at the upper edge of every bin, summed band by band.

use multiversion::multiversion;
use wide::f64x2;

use super::bands::Band;
use super::pair_stats::ExpectedGain;
use crate::learn::bins::ClassSums;

/// Sums over the bands so far, for the rows up to a bin's upper edge.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct EdgeSums {
    /// By class.
    weights: [f64; 2],
    /// The rows' pair sums, and the worth of the pairs with both rows among them.
    worths: [f64; 2],
}

impl EdgeSums {
    #[inline(always)]
    pub fn size(&self) -> f64 {
        self.weights[0] + self.weights[1]
    }
}

/// Adds one band's histogram of a column to the sums at its edges.
#[inline(always)]
pub(super) fn add_band(band: &Band, histogram: &[ClassSums], edges: &mut [EdgeSums]) {
    #[inline(always)]
    fn by_lower<const LOWER: usize>(
        rates: ClassSums,
        histogram: &[ClassSums],
        edges: &mut [EdgeSums],
    ) {
        let (rates, mut left) = (rates.map(f64x2::from_array), [f64x2::ZERO; 2]);
        for (cell, edge) in histogram.iter().zip(edges) {
            left = [left[0] + f64x2::from_array(cell[0]), left[1] + f64x2::from_array(cell[1])];
            let (before, worths) = (edge.weights, f64x2::from_array(edge.worths));
            let weights = (f64x2::from_array(before) + left[0].interleave_low(left[1])).to_array();
            let mut met = [weights[1], weights[0]];
            met[1 - LOWER] = before[LOWER];
            let within = left[0].interleave_high(left[1]) * f64x2::from_array(met);
            let pair_sums = left[0] * rates[0] + left[1] * rates[1];
            let worths =
                worths + (pair_sums.interleave_low(within) + pair_sums.interleave_high(within));
            *edge = EdgeSums { weights, worths: worths.into() };
        }
    }
    match band.lower {
        0 => by_lower::<0>(band.pair_sum_rates, histogram, edges),
        _ => by_lower::<1>(band.pair_sum_rates, histogram, edges),
    }
}

/// For each cell after the first, the excess gain at its upper edge and a bound on any inside it,
/// or 0 where there is no such threshold. A row weighs at least `min_weight`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
pub(super) fn excesses(
    edges: &[EdgeSums],
    has_interior: &[bool],
    (expected_gain, min_weight): (ExpectedGain, f64),
    at_edges: &mut [f64],
    insides: &mut [f64],
) {
    // Unlike `f64::max`, this is one instruction.
    let most = |a: f64, b: f64| if a > b { a } else { b };
    let cells = edges.len();
    let (has_interior, at_edges, insides) =
        (&has_interior[..cells], &mut at_edges[..cells], &mut insides[..cells]);
    for cell in 1..cells {
        let (before, after) = (edges[cell - 1], edges[cell]);
        let ([_, within_before], [pair_sums, within]) = (before.worths, after.worths);
        let [expected_before, expected] = [before, after].map(|edge| expected_gain.at(edge.size()));
        let size = after.size() - before.size();
        let at_edge = pair_sums - 2.0 * within - expected;
        // A row moves the gain by at most its pair sum, and the expected gain is concave.
        let inside = pair_sums - within - within_before + most(-expected, -expected_before);
        at_edges[cell] = if size > 0.5 * min_weight { most(at_edge, 0.0) } else { 0.0 };
        insides[cell] =
            if has_interior[cell] & (size > 1.5 * min_weight) { most(inside, 0.0) } else { 0.0 };
    }
}

/// The largest of some numbers, of which none is negative.
#[inline(always)]
pub(super) fn largest(numbers: &[f64]) -> f64 {
    // Their bits order as they do, and integers have a vector maximum.
    f64::from_bits(numbers.iter().fold(0, |most, it| most.max(it.to_bits() as i64)) as u64)
}
