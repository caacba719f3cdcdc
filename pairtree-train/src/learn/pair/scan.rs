//! Exact gains, as rows move one by one to the left.

use wide::{f64x2, u64x2};

use super::pair_stats::PairStats;
use crate::learn::bins::ClassSums;
use crate::learn::candidate::RowSums;

/// Moving a row takes about as long as placing this many.
const MOVE_WORK: usize = 12;

#[derive(Debug, Clone, Copy, Default)]
struct Mover {
    stat: [f64; 2],
    /// What it adds to the gain, but for its pairs with the other movers.
    gain: f64,
    /// Its run of one class, counting only rows that move. Its class is the lowest bit.
    run: u32,
}

/// The memory that a scan works in.
#[derive(Debug, Default)]
pub(super) struct PairScan {
    /// The rows on the left and those that move, each as its index and, in the lowest bit, which.
    placed: Vec<u32>,
    movers: Vec<Mover>,
    /// Each mover's index in the node, and then its key.
    keys: Vec<u32>,
    queue: Vec<u64>,
    in_order: Vec<Mover>,
    /// The work done, in rows placed, for the caller to read and reset.
    pub work: usize,
    moved: MovedRows,
    left: ByClass,
    gain: f64,
}

impl PairScan {
    /// Places the rows by their ranks: the lowest `left` ranks start on the left, and the next
    /// `moving` will move there. Returns the sums on the left and that split's gain.
    #[inline(never)]
    pub fn start(
        &mut self,
        pairs: &PairStats,
        ranks: impl ExactSizeIterator<Item = usize>,
        [left, moving]: [usize; 2],
    ) -> (RowSums, f64) {
        self.work += ranks.len();
        self.placed.resize(self.placed.len().max(ranks.len()), 0);
        let (placed, mut count) = (&mut self.placed[..], 0);
        for (index, rank) in (0..).step_by(2).zip(ranks) {
            placed[count] = index + u32::from(rank >= left);
            count += usize::from(rank < left + moving);
        }
        self.movers.clear();
        self.keys.clear();
        let (mut left, mut gain, mut run) = (ByClass::default(), 0.0, 0);
        let (classes, stats) = (&pairs.classes[..], &pairs.stats[..]);
        for &entry in &placed[..count] {
            let index = entry as usize / 2;
            let (class, stat) = (classes[index], stats[index]);
            let earlier = left.facing(class);
            let own = pairs.pair_sums[index] - 2.0 * stat[1] * earlier[0];
            if entry % 2 == 1 {
                run += (run ^ u32::from(class)) & 1;
                self.movers.push(Mover { stat, gain: own + 2.0 * stat[0] * earlier[1], run });
                self.keys.push(index as u32);
            } else {
                gain += own;
                left.add(class, stat);
            }
        }
        for mover in &mut self.movers {
            mover.gain -= 2.0 * mover.stat[0] * left.facing(mover.run as u8)[1];
        }
        (self.left, self.gain) = (left, gain);
        (RowSums::of(left.sums()), gain)
    }

    /// Moves the rows left by rising key; `to_keys` turns their indices into those. After the last
    /// row of each key, `visit` gets that key, the sums on the left and the gain.
    #[inline(never)]
    pub fn sweep(
        &mut self,
        to_keys: impl FnOnce(&mut [u32]),
        mut visit: impl FnMut(u32, RowSums, f64),
    ) {
        to_keys(&mut self.keys);
        self.queue.clear();
        self.queue.extend(self.keys.iter().zip(0..).map(|(&key, at)| u64::from(key) << 32 | at));

        self.queue.sort_unstable();
        self.in_order.clear();
        self.in_order.extend(self.queue.iter().map(|&entry| self.movers[entry as u32 as usize]));
        self.moved.reset(self.movers.last().map_or(0, |last| last.run as usize) + 1);
        self.work += MOVE_WORK * self.movers.len();

        let (mut left, mut gain) = (self.left, self.gain);
        for (at, (&entry, mover)) in self.queue.iter().zip(&self.in_order).enumerate() {
            gain += mover.gain - 2.0 * self.moved.join(mover.run as usize, mover.stat);
            left.add(mover.run as u8, mover.stat);
            if self.queue.get(at + 1).is_none_or(|next| next >> 32 != entry >> 32) {
                visit((entry >> 32) as u32, RowSums::of(left.sums()), gain);
            }
        }
    }
}

/// Weight and mass by class. The classes may alternate at random, so nothing branches on one.
#[derive(Debug, Clone, Copy, Default)]
struct ByClass([f64x2; 2]);

impl ByClass {
    /// For each class, masks that pick its own sums.
    const MASKS: &[[u64x2; 2]; 2] = &[[u64x2::MAX, u64x2::ZERO], [u64x2::ZERO, u64x2::MAX]];

    #[inline(always)]
    fn masks(class: u8) -> [f64x2; 2] {
        Self::MASKS[usize::from(class & 1)].map(f64x2::from_bits)
    }

    /// The sums of the other class.
    #[inline(always)]
    fn facing(self, class: u8) -> [f64; 2] {
        let masks = Self::masks(class);
        (self.0[0] & masks[1] | self.0[1] & masks[0]).into()
    }

    #[inline(always)]
    fn add(&mut self, class: u8, stat: [f64; 2]) {
        let (masks, stat) = (Self::masks(class), f64x2::from_array(stat));
        self.0 = [self.0[0] + (stat & masks[0]), self.0[1] + (stat & masks[1])];
    }

    #[inline(always)]
    fn sums(self) -> ClassSums {
        self.0.map(f64x2::to_array)
    }
}

/// The rows moved so far, in a binary tree over the runs. It does a Fenwick tree's job, but every
/// path has one length, so no branch depends on the data.
///
/// A row meets its earlier partners at its own gap and its later ones at theirs. So each left
/// child holds a weight and each right child a mass, by class.
#[derive(Debug, Default)]
struct MovedRows(Vec<[f64; 2]>);

impl MovedRows {
    fn reset(&mut self, runs: usize) {
        self.0.clear();
        self.0.resize(2 * runs.next_power_of_two(), [0.0; 2]);
    }

    /// Adds a row, and returns the worth of its pairs with those added before.
    #[inline]
    fn join(&mut self, run: usize, stat: [f64; 2]) -> f64 {
        let class = run % 2;
        let (mut node, mut worth) = (self.0.len() / 2 + run, 0.0);
        while node > 1 {
            let amount = stat[node & 1];
            worth += amount * self.0[node ^ 1][1 - class];
            self.0[node][class] += amount;
            node /= 2;
        }
        worth
    }
}
