//! Sends rows to children, and turns a winning cut into the test that a model stores.

use super::bins::ColumnView;
use crate::core::{Rule, Test, UNSEEN_LEVEL, between};

/// Moves the positions that pass to the front, keeping the order of both parts, and counts them.
#[inline(never)]
fn partition(positions: &mut [u32], passes: impl Fn(u32) -> bool) -> usize {
    let (mut spare, mut left) = (vec![0; positions.len()], 0);
    // Writing to both sides and advancing one avoids a branch that no processor could predict.
    for at in 0..positions.len() {
        let position = positions[at];
        (positions[left], spare[at - left]) = (position, position);
        left += usize::from(passes(position));
    }
    let right = positions.len() - left;
    positions[left..].copy_from_slice(&spare[..right]);
    left
}

/// Partitions by a test, and counts the positions that go left.
#[inline]
pub(super) fn by_test(test: &Test, value_at: impl Fn(u32) -> f32, positions: &mut [u32]) -> usize {
    match &test.rule {
        &Rule::AtMost(most) if test.blank_left => partition(positions, move |at| {
            value_at(at).partial_cmp(&most).is_none_or(|o| o.is_le())
        }),
        &Rule::AtMost(most) => partition(positions, move |at| value_at(at) <= most),
        Rule::OneOf(codes) => {
            // Blanks cast to entry 0 and unseen levels to 1; the last stands for all later levels.
            let last = codes.last().map_or(2, |&code| usize::from(code) + 3);
            let mut passes = vec![false; last + 1];
            passes[0] = test.blank_left;
            codes.iter().for_each(|&code| passes[usize::from(code) + 2] = true);
            let passes = &passes[..];
            partition(positions, move |at| passes[((value_at(at) + 2.0) as u32 as usize).min(last)])
        }
    }
}

/// Partitions at `high`. Returns the count on the left, and the shortest decimal between the two
/// sides' nearest values. It reads bin codes, which are still in the cache, and reads values only
/// in the bins next to the threshold.
pub(super) fn by_number(
    (high, blank_left): (f32, bool),
    column: ColumnView,
    value_at: impl Fn(u32) -> f32 + Copy,
    positions: &mut [u32],
) -> (usize, f32) {
    let (bins, bin_at) = (column.bins(), column.bin_at());
    let (first, last) = (usize::from(!blank_left), column.bin_of(high));
    let is_divided = high < bins[last].high;
    let divided = if is_divided { last } else { usize::MAX };
    let left = partition(positions, move |at| match bin_at(at) {
        bin if bin == divided => value_at(at) <= high,
        bin => bin.wrapping_sub(first) <= last - first,
    });

    // Each side keeps the bins that could still hold a nearer value.
    let is_settled = |bin: usize| usize::from(!bins[bin].has_interior());
    let (mut below, mut nearer) = (f32::NEG_INFINITY, 1..last + 1);
    for &at in &positions[..left] {
        if bin_at(at) >= nearer.start {
            (below, nearer.start) = (below.max(value_at(at)), bin_at(at) + is_settled(bin_at(at)));
            if nearer.is_empty() {
                break;
            }
        }
    }
    let (mut above, mut nearer) = (f32::INFINITY, last + usize::from(!is_divided)..bins.len());
    for &at in &positions[left..] {
        if bin_at(at).wrapping_sub(1) < nearer.end - 1 {
            (above, nearer.end) =
                (above.min(value_at(at)), bin_at(at) + 1 - is_settled(bin_at(at)));
            if nearer.is_empty() {
                break;
            }
        }
    }
    (left, between(below, above))
}

/// The test for two groups of levels. `divide` must partition by a test and say whether the left
/// side is the larger; the result says whether the sides then have to change places.
///
/// The larger group goes right, where a test sends the levels that it does not list. So does a
/// group with unseen levels, which a test cannot list.
pub(super) fn by_levels(
    feature: usize,
    mut groups: [Vec<f32>; 2],
    divide: impl FnOnce(&Test) -> bool,
) -> (Test, bool) {
    if groups[0].contains(&UNSEEN_LEVEL) {
        groups.reverse();
    }
    let test = level_test(feature, &groups[0]);
    match divide(&test) && !groups[1].contains(&UNSEEN_LEVEL) {
        true => (level_test(feature, &groups[1]), true),
        false => (test, false),
    }
}

/// The test that these levels pass; NaN stands for the blanks.
pub(super) fn level_test(feature: usize, levels: &[f32]) -> Test {
    let listed = levels.iter().filter(|level| !level.is_nan());
    let mut codes: Vec<u16> = listed.map(|&level| level as u16).collect();
    codes.sort_unstable();
    let blank_left = codes.len() < levels.len();
    Test { feature: feature as u16, rule: Rule::OneOf(codes), blank_left }
}
