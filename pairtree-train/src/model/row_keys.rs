//! Short hashes of the training rows, by which they are known again in any file.

use crate::core::Rows;

/// A larger table keeps only the keys below a bound, and other rows cannot be told apart.
const MOST_KEYS: usize = 1 << 20;
/// Up to this many rows, a key takes about three bytes rather than two.
const FEW_KEYS: usize = 1 << 16;
/// If more of the rows than this repeat another, a match says too little about a row.
const MOST_CHANCE: f64 = 0.1;

/// The keys as they are stored.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RowKeys {
    /// How many of a key's last bits are dropped.
    pub(super) shift: u8,
    /// The greatest key that is kept.
    pub(super) bound: u64,
    /// The chance that a fresh row matches.
    pub(super) chance: f64,
    /// The gaps between the shortened keys, in rising order, as postcard's varints in a byte string.
    pub(super) gaps: ciborium::Value,
}

/// The keys as they are searched.
#[derive(Debug)]
pub(crate) struct KeySet {
    shift: u32,
    bound: u64,
    keys: Vec<u64>,
    /// The chance that a fresh row matches.
    pub chance: f64,
    /// The share of all rows that can be told apart.
    pub share: f64,
}

impl RowKeys {
    /// `None` if rows repeat so often that fresh ones would too. Copies within a group count once.
    pub(crate) fn of_rows(rows: &Rows) -> Option<Self> {
        let Some(groups) = &rows.groups else { return Self::of(rows.content_keys()) };
        let mut distinct =
            Vec::from_iter(rows.content_keys().into_iter().zip(groups.iter().copied()));
        distinct.sort_unstable();
        distinct.dedup();
        Self::of(distinct.into_iter().map(|(key, _)| key).collect())
    }

    fn of(mut keys: Vec<u64>) -> Option<Self> {
        let (rows, gap_bits) = (keys.len(), if keys.len() <= FEW_KEYS { 20 } else { 13 });
        let bound = (u64::MAX as f64 * (MOST_KEYS as f64 / rows as f64).min(1.0)) as u64;
        let shift = (rows as u64).leading_zeros().saturating_sub(gap_bits - 1);
        keys.retain(|&key| key <= bound);
        keys.iter_mut().for_each(|key| *key >>= shift);
        keys.sort_unstable();
        // A fresh row matches about as often as a training row matches another (Good-Turing).
        let alone = keys.chunk_by(|a, b| a == b).filter(|run| run.len() == 1).count();
        let chance = (keys.len() - alone + 1) as f64 / keys.len() as f64;
        if chance > MOST_CHANCE {
            return None;
        }
        keys.dedup();
        (1..keys.len()).rev().for_each(|at| keys[at] -= keys[at - 1]);
        let gaps = postcard::to_allocvec(&keys).ok()?.into();
        Some(Self { shift: shift as u8, bound, chance, gaps })
    }

    /// Damaged keys match no row, or some rows at random.
    pub(crate) fn decode(&self) -> KeySet {
        let gaps = self.gaps.as_bytes().and_then(|bytes| postcard::from_bytes(bytes).ok());
        let mut keys: Vec<u64> = gaps.unwrap_or_default();
        (1..keys.len()).for_each(|at| keys[at] = keys[at].saturating_add(keys[at - 1]));
        let Self { bound, chance, .. } = *self;
        let share = bound as f64 / u64::MAX as f64;
        KeySet { shift: u32::from(self.shift).min(63), bound, keys, chance, share }
    }
}

impl KeySet {
    /// Whether a row with this key was trained on, if that can be told.
    pub(crate) fn holds(&self, key: u64) -> Option<bool> {
        // Keys are spread evenly, so a search among those near the expected place is enough.
        let (short, len) = (key >> self.shift, self.keys.len());
        let guess = ((key as f64 / self.bound as f64 * len as f64) as usize).min(len);
        let near = self.keys.get(guess).map_or(len, |&found| {
            let step = len as f64 / (self.bound >> self.shift) as f64;
            ((guess as f64 + (short as f64 - found as f64) * step) as usize).min(len)
        });
        let window = &self.keys[near.saturating_sub(64)..(near + 64).min(len)];
        let spans = window.first() <= Some(&short) && Some(&short) <= window.last();
        (key <= self.bound)
            .then(|| if spans { window } else { &self.keys }.binary_search(&short).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn training_rows_match_and_fresh_ones_almost_never_do() {
        let mut rng = fastrand::Rng::with_seed(1);
        for rows in [50, 100_000, MOST_KEYS + 200_000] {
            let keys = Vec::from_iter((0..rows).map(|_| rng.u64(..)));
            let stored = RowKeys::of(keys.clone()).unwrap();
            assert!(stored.gaps.as_bytes().unwrap().len() <= 200 + 5 * rows.min(MOST_KEYS) / 2);
            let set = stored.decode();
            let found = Vec::from_iter(keys.iter().take(20_000).map(|&key| set.holds(key)));
            let told = found.iter().flatten().count() as f64 / found.len() as f64;
            assert!(!found.contains(&Some(false)) && (told - set.share).abs() < 0.01);
            assert!((0..20_000).filter(|_| set.holds(rng.u64(..)) == Some(true)).count() < 10);
        }
    }

    #[test]
    fn rows_of_few_combinations_keep_no_keys() {
        assert_eq!(RowKeys::of((0..1000).map(|row| (row % 300) << 50).collect()), None);
    }
}
