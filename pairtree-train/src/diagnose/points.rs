//! Sparse bitsets of points.

use std::collections::BTreeMap;

/// The members of a set among 64 consecutive points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct BitBlock {
    pub(super) index: usize,
    pub(super) bits: u64,
}

/// A set of points: its blocks that are not empty, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Points(Vec<BitBlock>);

impl Points {
    pub(super) fn blocks(&self) -> &[BitBlock] {
        &self.0
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|block| ones(block.bits).map(|bit| 64 * block.index + bit))
    }

    /// Adds a point that comes after all the others.
    fn push(&mut self, point: usize) {
        let (index, bit) = (point / 64, 1 << (point % 64));
        match self.0.last_mut() {
            Some(last) if last.index == index => last.bits |= bit,
            _ => self.0.push(BitBlock { index, bits: bit }),
        }
    }

    /// Sets this to `from`, with each block masked by `keep` of its index.
    pub(super) fn filter_from(&mut self, from: &Self, keep: impl Fn(usize) -> u64) {
        self.0.resize(from.0.len(), BitBlock::default());
        let mut kept = 0;
        for &BitBlock { index, bits } in &from.0 {
            // Writing first and counting after spares a branch that cannot be predicted.
            let bits = bits & keep(index);
            self.0[kept] = BitBlock { index, bits };
            kept += usize::from(bits != 0);
        }
        self.0.truncate(kept);
    }
}

impl FromIterator<usize> for Points {
    fn from_iter<I: IntoIterator<Item = usize>>(rising: I) -> Self {
        let mut points = Self::default();
        rising.into_iter().for_each(|point| points.push(point));
        points
    }
}

/// The positions of a word's set bits, rising.
pub(super) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}

/// One value for each point, indexed so that the points of a value can be read a block at a time.
#[derive(Debug, Clone)]
pub(super) struct IndexedColumn {
    values: Vec<u16>,
    /// For each low byte and for each high byte, the points whose value has it. Taking the bytes
    /// apart keeps a column of thousands of values to a few hundred bits a point.
    by_byte: [Vec<Vec<u64>>; 2],
}

/// The points that share one value of a column.
#[derive(Debug, Clone, Copy)]
pub(super) struct SameValue<'a>([&'a [u64]; 2]);

impl IndexedColumn {
    pub(super) fn new(values: Vec<u16>) -> Self {
        let mut by_byte = [Vec::new(), Vec::new()];
        for (point, value) in values.iter().enumerate() {
            for (sets, byte) in by_byte.iter_mut().zip(value.to_le_bytes().map(usize::from)) {
                if sets.len() <= byte {
                    sets.resize(byte + 1, vec![0; values.len().div_ceil(64)]);
                }
                sets[byte][point / 64] |= 1 << (point % 64);
            }
        }
        Self { values, by_byte }
    }

    pub(super) fn value(&self, point: usize) -> u16 {
        self.values[point]
    }

    pub(super) fn same_as(&self, point: usize) -> SameValue<'_> {
        let [low, high] = self.values[point].to_le_bytes().map(usize::from);
        SameValue([&self.by_byte[0][low], &self.by_byte[1][high]])
    }

    /// Whether the points differ in this column.
    pub(super) fn varies(&self, points: &Points) -> bool {
        points.iter().next().is_some_and(|first| {
            let same = self.same_as(first);
            points.0.iter().any(|block| block.bits & !same.block(block.index) != 0)
        })
    }

    /// The points of each value.
    pub(super) fn partition(&self, points: &Points) -> BTreeMap<u16, Points> {
        let mut parts = BTreeMap::<u16, Points>::new();
        points.iter().for_each(|point| parts.entry(self.values[point]).or_default().push(point));
        parts
    }
}

impl SameValue<'_> {
    pub(super) fn block(&self, index: usize) -> u64 {
        self.0[0][index] & self.0[1][index]
    }
}
