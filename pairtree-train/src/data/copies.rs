//! Finds rows that are copies of earlier ones, which would flatter any figure measured across them.

use foldhash::HashMap;

use crate::core::content_keys;

/// For each row, the first row with the same features; `None` if so few repeat, or so many by
/// chance, that the rows can be taken as independent. `agree` says if two rows have one outcome.
pub(super) fn first_copies(
    len: usize,
    columns: &[&[u32]],
    agree: impl Fn(usize, usize) -> bool,
) -> Option<Vec<u32>> {
    const LEAST_SHARE: f64 = 0.005;
    const MOST_COPIES_A_ROW: usize = 25;
    let firsts = firsts(&content_keys(len, columns));
    let copies = Vec::from_iter((0..len).filter(|&row| firsts[row] as usize != row));
    if (copies.len() as f64) < LEAST_SHARE * len as f64
        || (len - copies.len()) * MOST_COPIES_A_ROW <= len
    {
        return None;
    }
    // Rows that meet by chance have outcomes of their own.
    let mut random = fastrand::Rng::with_seed(0);
    let differing = copies.iter().filter(|&&row| !agree(row, firsts[row] as usize)).count();
    if 10 * differing > copies.iter().filter(|&&row| !agree(row, random.usize(..len))).count() {
        return None;
    }
    // Shuffling each column by itself shows how many repeats its few values explain.
    let mut keys = vec![0; len];
    for column in columns {
        let mut column = column.to_vec();
        random.shuffle(&mut column);
        keys.iter_mut().zip(content_keys(len, &[&column])).for_each(
            |(key, more): (&mut u64, _)| *key = key.rotate_left(7).wrapping_mul(3) ^ more,
        );
    }
    let by_chance =
        self::firsts(&keys).into_iter().zip(0..).filter(|(first, row)| first != row).count();
    (copies.len() > 3 * by_chance + 2).then_some(firsts)
}

fn firsts(keys: &[u64]) -> Vec<u32> {
    let mut known = HashMap::with_capacity_and_hasher(keys.len(), Default::default());
    keys.iter().zip(0..).map(|(&key, row)| *known.entry(key).or_insert(row)).collect()
}
