//! A repeatable sample of the rows, for checks that need not see them all.

use crate::core::mix;

/// Equally many rows of each class, at most `most`, from all over the table and in random order.
pub(crate) fn balanced_sample(
    rows: usize,
    is_positive: impl Fn(usize) -> bool,
    most: usize,
) -> Vec<usize> {
    let positives = (0..rows).filter(|&row| is_positive(row)).count();
    let sizes = [rows - positives, positives];
    let each = most.min(sizes[0]).min(sizes[1]);
    let (mut sample, mut credit) = (Vec::new(), [0, 0]);
    for row in 0..rows {
        let class = usize::from(is_positive(row));
        credit[class] += each;
        if credit[class] >= sizes[class] {
            credit[class] -= sizes[class];
            sample.push(row);
        }
    }
    sample.sort_by_cached_key(|&row| mix(row as u64));
    sample
}
