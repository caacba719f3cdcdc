//! Improves a tree's splits one at a time, given the subtrees beneath them.
//!
//! A greedy split is chosen before anything is known of what follows it. Once its subtrees exist,
//! each row is cheaper in one of them, and one search finds the test that routes the rows best.
//! This is the alternating optimisation of Carreira-Perpiñán and Tavallali (2018).

use super::sample::Sample;
use super::split::{Objective, SplitSearch};
use super::subtree::{Subtree, divide};
use crate::learn::optimal::BinnedFeature;

struct Refiner<'a> {
    sample: &'a Sample<'a>,
    columns: &'a [&'a BinnedFeature],
    /// The feature of each split above.
    read: Vec<usize>,
    /// For each row, what the left subtree costs over the right.
    excess: Vec<f64>,
}

/// One pass from the top, which moves splits to any of `columns` and drops those of which one
/// subtree would do as well on all the rows. The result may cost more under monotone rules.
pub(super) fn refined(mut tree: Subtree, sample: &Sample, columns: &[&BinnedFeature]) -> Subtree {
    let excess = vec![0.0; sample.table.len];
    let mut refiner = Refiner { sample, columns, read: Vec::new(), excess };
    refiner.refine(&mut tree, &mut sample.rows());
    tree.fitted(sample)
}

impl Refiner<'_> {
    fn refine(&mut self, node: &mut Subtree, rows: &mut [u32]) {
        let Some((test, children)) = node.split.as_deref_mut() else { return };
        let Self { sample, columns, excess, read } = self;
        let table = &sample.table;
        for (child, is_left) in children.iter().zip([true, false]) {
            child.route(table, &mut rows.to_vec(), read, |value, rows, price| {
                let loss = sample.losses(value);
                for row in rows.iter().map(|&row| row as usize) {
                    let loss = loss(row) + if table.prices.is_some() { price(row) } else { 0.0 };
                    excess[row] = if is_left { loss } else { excess[row] - loss };
                }
            });
        }

        // Savings are measured against sending every row left.
        let price = sample.price(test.feature.into(), rows, read);
        let [left, right] =
            divide(table, test, &mut rows.to_vec()).map(|rows| sample.sum(rows, |row| excess[row]));
        let (mut saving, all_right, mut swaps) = (right - price, left + right, false);
        if !columns.is_empty() {
            let best = SplitSearch { sample, columns, rows, objective: Objective::Saving }.best(
                |row| [(-excess[row]).max(0.0), excess[row].max(0.0)],
                |feature, gain| gain - sample.price(feature, rows, read),
            );
            // The search sums in single precision, so a gain must be clear of its rounding.
            let rounding = 1e-5 * sample.sum(rows, |row| excess[row].abs());
            if let Some(best) = best.filter(|best| best.gain > saving + rounding) {
                (saving, *test, swaps) = (best.gain, best.test, best.left_takes_second);
            }
        }
        if saving <= all_right.max(0.0) + sample.tolerance() {
            *node = std::mem::take(&mut children[usize::from(all_right > 0.0)]);
            return self.refine(node, rows);
        }
        children.rotate_left(swaps.into());
        read.push(test.feature.into());
        for (child, rows) in children.iter_mut().zip(divide(table, test, rows)) {
            self.refine(child, rows);
        }
        self.read.pop();
    }
}
