//! Exact gains, as rows move one by one to the left.

use super::ledger::{Ledger, add};
use crate::learn::candidate::Sums;

/// Where a row is when a scan starts.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub is_left: bool,
    pub moves: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Mover {
    index: u32,
    /// Its run of one class, counting only rows that move.
    run: u32,
    /// The earlier rows of the other class that start on the left.
    earlier: [f64; 2],
}

/// The memory that a scan works in.
#[derive(Debug, Default)]
pub(super) struct Scan {
    movers: Vec<Mover>,
    queue: Vec<u64>,
    moved: MovedRows,
    left: [[f64; 2]; 2],
    gain: f64,
}

impl Scan {
    /// Places the rows, by index in the node. Returns the sums on the left and that split's gain.
    pub fn start(&mut self, ledger: &Ledger, place_of: impl Fn(usize) -> Place) -> (Sums, f64) {
        let (mut left, mut gain) = ([[0.0; 2]; 2], 0.0);
        self.movers.clear();
        for ends in ledger.run_starts.windows(2) {
            let rows = ends[0] as usize..ends[1] as usize;
            let class = usize::from(ledger.classes[rows.start] & 1);
            let (earlier, mut sums, mut stakes) = (left[1 - class], [0.0; 2], 0.0);
            let entries = ledger.marks[rows.clone()].iter().zip(&ledger.stakes[rows.clone()]);
            for (index, (mark, stake)) in rows.zip(entries) {
                let place = place_of(index);
                if place.moves {
                    self.movers.push(Mover { index: index as u32, run: 0, earlier });
                }
                let share = [0.0, 1.0][usize::from(place.is_left)];
                (sums, stakes) =
                    (add(sums, [share * mark[0], share * mark[1]]), stakes + share * stake);
            }
            gain += stakes - 2.0 * sums[1] * earlier[0];
            left[class] = add(left[class], sums);
        }
        (self.left, self.gain) = (left, gain);
        (Sums::of(left), gain)
    }

    /// Moves the rows left by rising key. After the last row of each key, `visit` gets that key,
    /// the sums on the left and the gain.
    pub fn sweep(
        &mut self,
        ledger: &Ledger,
        key_of: impl Fn(usize) -> u32,
        mut visit: impl FnMut(u32, Sums, f64),
    ) {
        self.queue.clear();
        let (mut run, mut last_class) = (0, None);
        for (mover, number) in self.movers.iter_mut().zip(0u64..) {
            let class = ledger.classes[mover.index as usize];
            run += u32::from(last_class.replace(class) == Some(class ^ 1));
            mover.run = run;
            self.queue.push(u64::from(key_of(mover.index as usize)) << 32 | number);
        }
        self.queue.sort_unstable();
        self.moved.reset(run as usize + 1);

        let (mut left, mut gain) = (self.left, self.gain);
        for (at, &entry) in self.queue.iter().enumerate() {
            let Mover { index, run, earlier } = self.movers[entry as u32 as usize];
            let index = index as usize;
            let (class, mark) = (ledger.classes[index], ledger.marks[index]);
            let later_mass = self.left[usize::from(!class & 1)][1] - earlier[1];
            let with_left = mark[1] * earlier[0] + mark[0] * later_mass;
            let joined = with_left + self.moved.join(run as usize, class, mark);
            gain += ledger.stakes[index] - 2.0 * joined;
            left[usize::from(class & 1)] = add(left[usize::from(class & 1)], mark);
            if self.queue.get(at + 1).is_none_or(|next| next >> 32 != entry >> 32) {
                visit((entry >> 32) as u32, Sums::of(left), gain);
            }
        }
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
    fn join(&mut self, run: usize, class: u8, mark: [f64; 2]) -> f64 {
        let class = usize::from(class & 1);
        let (mut node, mut worth) = (self.0.len() / 2 + run, 0.0);
        while node > 1 {
            let amount = mark[node & 1];
            worth += amount * self.0[node ^ 1][1 - class];
            self.0[node][class] += amount;
            node /= 2;
        }
        worth
    }
}
