//! Sums over the rows in each pair of bins, and from them in each pair of candidates.

use multiversion::multiversion;

use super::table::CandidateTable;

/// Rows of a [`PairSums`] are padded with zeros to a multiple of this, for vector loops.
pub(super) const LANES: usize = 8;

/// Rows added at a time, so that their slots stay in the cache from column to column.
const BLOCK: usize = 256;

/// Sums over a set of rows.
#[derive(Debug, Clone, Default)]
pub(super) struct Sums {
    pub channels: Vec<f64>,
    pub first_regret: f64,
}

/// For each channel and slot, the sum in each slot of the same and of earlier columns.
pub(super) struct PairHistogram {
    cells: Vec<f64>,
    all: Sums,
    /// For each slot, the sum in each candidate of the same and of later columns.
    halfway: Vec<f64>,
}

/// For each candidate, channel and second candidate, the sum over the rows inside both.
pub(super) struct PairSums {
    cells: Vec<f64>,
    /// By channel, the sum inside each candidate.
    pub inside: Vec<f64>,
    pub all: Sums,
}

/// The candidates, padded.
pub(super) fn width(table: &CandidateTable) -> usize {
    table.candidates.len().next_multiple_of(LANES)
}

impl Sums {
    pub fn of(table: &CandidateTable, rows: &[u32]) -> Self {
        let sum = |values: &Vec<f64>| rows.iter().map(|&row| values[row as usize]).sum();
        Self {
            channels: table.channels.iter().map(sum).collect(),
            first_regret: sum(&table.first_regret),
        }
    }

    /// Adds `sign` times the other.
    pub fn add(&mut self, other: &Self, sign: f64) {
        self.channels.iter_mut().zip(&other.channels).for_each(|(own, it)| *own += sign * it);
        self.first_regret += sign * other.first_regret;
    }
}

impl PairHistogram {
    pub fn new(table: &CandidateTable) -> Self {
        Self {
            cells: vec![0.0; table.channels.len() * table.slot_count.pow(2)],
            all: Sums::of(table, &[]),
            halfway: vec![0.0; table.slot_count * width(table)],
        }
    }

    pub fn clear(&mut self, table: &CandidateTable) {
        for plane in self.cells.chunks_exact_mut(table.slot_count.pow(2)) {
            for column in &table.columns {
                for slot in column.slots.clone() {
                    plane[slot * table.slot_count..][..column.slots.end].fill(0.0);
                }
            }
        }
        self.all = Sums::of(table, &[]);
    }

    pub fn add(&mut self, table: &CandidateTable, rows: &[u32]) {
        self.all.add(&Sums::of(table, rows), 1.0);
        let (stride, mut wanted) = (table.slot_count, [0; BLOCK]);
        for block in rows.chunks(BLOCK) {
            for (at, column) in table.columns.iter().enumerate() {
                let mut count = 0;
                for &row in block {
                    wanted[count % BLOCK] = row;
                    count += usize::from(table.slots(row)[at] as usize != column.fullest);
                }
                let planes = self.cells.chunks_exact_mut(stride * stride);
                for (plane, amounts) in planes.zip(&table.channels) {
                    for &row in &wanted[..count] {
                        let (slots, amount) = (&table.slots(row)[..=at], amounts[row as usize]);
                        let cells = &mut plane[slots[at] as usize * stride..][..stride];
                        slots.iter().for_each(|&slot| cells[slot as usize] += amount);
                    }
                }
            }
        }
    }

    pub fn sum_into(&mut self, table: &CandidateTable, sums: &mut PairSums) {
        let (width, channels) = (width(table), table.channels.len());
        for (channel, plane) in self.cells.chunks_exact(table.slot_count.pow(2)).enumerate() {
            let cells = &mut sums.cells[channel * width..];
            accumulate(table, plane, &mut self.halfway, cells);
            for candidate in 0..table.candidates.len() {
                sums.inside[channel * width + candidate] =
                    cells[candidate * (channels * width + 1)];
            }
        }
        sums.all.clone_from(&self.all);
    }
}

/// Running sums along each chain of candidates, in one direction of the histogram and then in
/// the other. Only one triangle is worked out, and mirrored.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn accumulate(table: &CandidateTable, histogram: &[f64], halfway: &mut [f64], cells: &mut [f64]) {
    let (count, width) = (table.candidates.len(), width(table));
    let stride = table.channels.len() * width;
    let mut running = vec![0.0; table.slot_count.max(count)];
    for (at, candidate) in table.candidates.iter().enumerate() {
        let running = &mut running[..table.columns[candidate.column].slots.end];
        if !candidate.extends {
            running.fill(0.0);
        }
        for slot in &candidate.added {
            let added = &histogram[slot * table.slot_count..];
            running.iter_mut().zip(added).for_each(|(sum, added)| *sum += added);
        }
        halfway.chunks_exact_mut(width).zip(running).for_each(|(row, sum)| row[at] = *sum);
    }
    for (at, candidate) in table.candidates.iter().enumerate() {
        let running = &mut running[at..count];
        if !candidate.extends {
            running.fill(0.0);
        }
        for slot in &candidate.added {
            let added = &halfway[slot * width + at..];
            running.iter_mut().zip(added).for_each(|(sum, added)| *sum += added);
        }
        let later = &mut cells[at * stride..];
        later[at..count].copy_from_slice(running);
        later.chunks_mut(stride).zip(running).for_each(|(row, sum)| row[at] = *sum);
    }
}

impl PairSums {
    pub fn new(table: &CandidateTable) -> Self {
        let row = table.channels.len() * width(table);
        Self {
            cells: vec![0.0; table.candidates.len() * row],
            inside: vec![0.0; row],
            all: Sums::default(),
        }
    }

    /// By channel, the sum inside this candidate and each other.
    #[inline]
    pub fn with(&self, candidate: usize) -> &[f64] {
        &self.cells[candidate * self.inside.len()..][..self.inside.len()]
    }
}
