//! Exact gains, as rows move one by one to the left.

use super::pair_stats::PairStats;
use crate::learn::bins::ClassSums;
use crate::learn::candidate::RowSums;

/// Moving a row takes about as long as placing this many.
const MOVE_WORK: usize = 12;

#[derive(Debug, Clone, Copy, Default)]
struct MovingRow {
    stat: [f64; 2],
    /// What it adds to the gain, but for its pairs with the other movers.
    gain: f64,
    /// Its run of one class, counting only rows that move. Its class is the lowest bit.
    run: u32,
}

/// Buffers for a scan.
#[derive(Debug, Default)]
pub(super) struct PairScan {
    /// The rows on the left and those that move, each as its index and, in the lowest bit, which.
    placed: Vec<u32>,
    movers: Vec<MovingRow>,
    /// Each mover's index in the node.
    indices: Vec<u32>,
    /// Each mover's key and, in the low half, its place in `movers`.
    queue: Vec<u64>,
    /// The work done, in rows placed, for the caller to read and reset.
    pub work: usize,
    moved: MovedRows,
    left: ClassSums,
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
        self.indices.clear();
        let (mut left, mut gain, mut run) = (ClassSums::default(), 0.0, 0);
        let (classes, stats) = (&pairs.classes[..], &pairs.stats[..]);
        for &entry in &placed[..count] {
            let index = entry as usize / 2;
            let (class, stat) = (classes[index], stats[index]);
            let earlier = left[usize::from(class ^ 1) & 1];
            let own = pairs.pair_sums[index] - 2.0 * stat[1] * earlier[0];
            if entry % 2 == 1 {
                run += (run ^ u32::from(class)) & 1;
                self.movers.push(MovingRow { stat, gain: own + 2.0 * stat[0] * earlier[1], run });
                self.indices.push(index as u32);
            } else {
                gain += own;
                add(&mut left, class.into(), stat);
            }
        }
        for mover in &mut self.movers {
            mover.gain -= 2.0 * mover.stat[0] * left[(mover.run as usize ^ 1) & 1][1];
        }
        (self.left, self.gain) = (left, gain);
        (RowSums::of(left), gain)
    }

    /// Moves the rows left by rising `key`, which takes an index in the node. After the last
    /// row of each key, `visit` gets that key, the sums on the left and the gain.
    #[inline(never)]
    pub fn sweep(&mut self, key: impl Fn(usize) -> u32, mut visit: impl FnMut(u32, RowSums, f64)) {
        self.queue.clear();
        let keys = self.indices.iter().map(|&index| u64::from(key(index as usize)));
        self.queue.extend(keys.zip(0..).map(|(key, at)| key << 32 | at));
        self.queue.sort_unstable();
        self.moved.reset(self.movers.last().map_or(0, |last| last.run as usize) + 1);
        self.work += MOVE_WORK * self.movers.len();

        let (mut left, mut gain) = (self.left, self.gain);
        for (at, &entry) in self.queue.iter().enumerate() {
            let mover = self.movers[entry as u32 as usize];
            gain += mover.gain - 2.0 * self.moved.join(mover.run as usize, mover.stat);
            add(&mut left, mover.run, mover.stat);
            if self.queue.get(at + 1).is_none_or(|next| next >> 32 != entry >> 32) {
                visit((entry >> 32) as u32, RowSums::of(left), gain);
            }
        }
    }
}

/// Adds a weight and a mass to the sums of the class in the lowest bit.
#[inline(always)]
fn add(sums: &mut ClassSums, class: u32, [weight, mass]: [f64; 2]) {
    let own = &mut sums[class as usize & 1];
    *own = [own[0] + weight, own[1] + mass];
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
