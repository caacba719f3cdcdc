//! Repeatable randomness: the same on every machine and in every version, as a stored holdout needs.

/// Scrambles a number (the SplitMix64 finaliser).
pub(super) fn mix(value: u64) -> u64 {
    let mut z = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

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
