//! Places each threshold exactly, on the rows' own outcomes.
//!
//! The teacher and the search both see bins, so they blur a sharp rule such as `age < 18`. A
//! threshold moves a short way where the outcomes leave no doubt, and nowhere else.

use super::sample::Sample;
use super::subtree::{Subtree, divide};
use crate::core::{Rule, Test, between};

/// A threshold may pass this share of the table's rows, and in any case `MIN_REACH` of them.
const REACH: f64 = 1.0 / 64.0;
const MIN_REACH: usize = 16;

/// The z-score of a saving that leaves no doubt, though it is the best of many.
const CLEAR_Z: f64 = 3.5;

pub(super) fn place_thresholds(tree: &mut Subtree, observed: &Sample, rows: &mut [u32]) {
    let Some((test, children)) = tree.split.as_deref_mut() else { return };
    if let Some(threshold) = better_threshold(test, children, observed, rows) {
        test.rule = Rule::AtMost(threshold);
    }
    for (child, rows) in children.iter_mut().zip(divide(&observed.table, test, rows)) {
        place_thresholds(child, observed, rows);
    }
}

fn better_threshold(
    test: &Test,
    children: &[Subtree; 2],
    observed: &Sample,
    rows: &[u32],
) -> Option<f32> {
    let Rule::AtMost(threshold) = test.rule else { return None };
    let (table, values) = (&observed.table, &observed.table.features[usize::from(test.feature)]);
    let reach = MIN_REACH.max((REACH * table.len as f64) as usize);
    let mut numbers =
        Vec::from_iter(rows.iter().copied().filter(|&row| !values[row as usize].is_nan()));
    let [below, above] = divide(table, test, &mut numbers);
    let by_value = |a: &u32, b: &u32| values[*a as usize].total_cmp(&values[*b as usize]);
    let first = below.len().saturating_sub(reach);
    let last = above.len().min(reach).checked_sub(1).filter(|_| !below.is_empty())?;
    below.select_nth_unstable_by(first, by_value);
    above.select_nth_unstable_by(last, by_value);
    let (mut near, now) = ([&below[first..], &above[..=last]].concat(), below.len() - first);
    near.sort_unstable_by(|a, b| by_value(a, b).then(a.cmp(b)));

    // What each near row saves by going left.
    let saving = |&row: &u32| {
        let [left, right] = children.each_ref().map(|child| {
            let leaf = child.leaf_of(table, row as usize);
            observed.targets.costs[observed.actions(leaf.value)(row as usize)][row as usize]
        });
        table.weight(row as usize) * (right - left)
    };
    let savings = Vec::from_iter(near.iter().map(saving));
    let value = |at: usize| values[near[at] as usize];
    let (mut best, mut sum, mut most) =
        (now, 0.0, savings[..now].iter().sum::<f64>() + observed.tolerance());
    for end in 1..near.len() {
        sum += savings[end - 1];
        if sum > most && value(end - 1) < value(end) {
            (best, most) = (end, sum);
        }
    }
    let moved = &savings[best.min(now)..best.max(now)];
    let z = moved.iter().sum::<f64>().abs() / moved.iter().map(|it| it * it).sum::<f64>().sqrt();
    let is_perfect =
        savings[..best].iter().all(|&it| it >= 0.0) && savings[best..].iter().all(|&it| it <= 0.0);
    (best != now && (is_perfect || z >= CLEAR_Z) && threshold.is_finite())
        .then(|| between(value(best - 1), value(best)))
}
