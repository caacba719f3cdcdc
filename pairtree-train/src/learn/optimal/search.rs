//! Branch and bound over first splits, down to the trees of depth 2.

use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;
use rayon::prelude::*;

use super::chain::Chain;
use super::frontier::{Frontier, SizeLimit};
use super::pairs::{PairHistogram, PairSums, Sums};
use super::shallow;
use super::table::CandidateTable;

/// The most results that are kept for other paths to the same rows.
const CACHED: usize = 1 << 20;

/// Rows added to a histogram between checks of the time limit.
const ROWS_PER_CHECK: usize = 1 << 14;

/// The sides taken on the way to a node, as twice the candidate plus the side, in rising order.
type Path = Vec<usize>;

pub(super) struct Search<'a> {
    table: &'a CandidateTable,
    must_stop: &'a (dyn Fn() -> bool + Sync),
    cache: Mutex<HashMap<(Path, SizeLimit), Frontier>>,
    /// Memory that finished work leaves to later work.
    spare: Mutex<Vec<(PairHistogram, PairSums)>>,
}

/// A search that was stopped.
pub(super) struct Unfinished {
    pub best: Frontier,
    /// No tree within the whole limit costs less.
    pub bound: f64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no task panicked")
}

fn extended(path: &Path, candidate: usize, side: usize) -> Path {
    let mut longer = [&path[..], &[2 * candidate + side]].concat();
    longer.sort_unstable();
    longer
}

impl<'a> Search<'a> {
    pub fn new(table: &'a CandidateTable, must_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { table, must_stop, cache: Mutex::default(), spare: Mutex::default() }
    }

    /// Good trees, in which each split is the first of the best tree of depth `horizon`.
    /// A horizon of 1 is never stopped.
    pub fn look_ahead(
        &self,
        rows: &[u32],
        path: &Path,
        limit: SizeLimit,
        horizon: usize,
    ) -> Option<Frontier> {
        if limit.depth <= horizon {
            return self.cached(path, limit, || self.solve(rows, path, limit, None).ok());
        }
        let near = SizeLimit::new(horizon, limit.most, limit.most);
        let first = self.solve(rows, path, near, None).ok()?.within(near.most).candidate();
        let mut best = self.leaf(rows, limit);
        if let Some(candidate) = first {
            best.offer(limit, candidate, &self.sides(rows, path, candidate, limit, horizon)?);
        }
        Some(best)
    }

    /// The best trees, given any that are `known`.
    pub fn solve(
        &self,
        rows: &[u32],
        path: &Path,
        limit: SizeLimit,
        known: Option<Frontier>,
    ) -> Result<Frontier, Unfinished> {
        let leaf = self.leaf(rows, limit);
        if limit.depth == 0
            || leaf.within(limit.most).cost == 0.0
            || self.table.candidates.is_empty()
        {
            return Ok(leaf);
        }
        if limit.depth == 1 {
            return Ok(shallow::depth_one(self.table, rows, limit));
        }
        let best = known.unwrap_or(leaf);
        if limit.depth > 3 {
            return self.bisect(rows, path, limit, best);
        }
        let mut whole = self.memory();
        let result = match self.fill(&mut whole, rows) {
            None => Err(Unfinished { best, bound: 0.0 }),
            Some(()) if limit.depth == 2 => {
                Ok(shallow::depth_two(self.table, &whole.1, None, limit))
            }
            Some(()) => self.sweep(rows, path, &whole.1, limit, best),
        };
        lock(&self.spare).push(whole);
        result
    }

    fn leaf(&self, rows: &[u32], limit: SizeLimit) -> Frontier {
        let leaf = shallow::leaf(self.table, &Sums::of(self.table, rows));
        Frontier::new(limit, |_| leaf.clone())
    }

    fn sides(
        &self,
        rows: &[u32],
        path: &Path,
        candidate: usize,
        limit: SizeLimit,
        horizon: usize,
    ) -> Option<[Frontier; 2]> {
        let rows = self.table.divide(candidate, rows);
        let side = |side: usize| {
            self.look_ahead(&rows[side], &extended(path, candidate, side), limit.child(), horizon)
        };
        Some([side(0)?, side(1)?])
    }

    fn cached(
        &self,
        path: &Path,
        limit: SizeLimit,
        solve: impl FnOnce() -> Option<Frontier>,
    ) -> Option<Frontier> {
        let key = (path.clone(), limit);
        if let Some(found) = lock(&self.cache).get(&key) {
            return Some(found.clone());
        }
        let solved = solve()?;
        let mut cache = lock(&self.cache);
        if cache.len() < CACHED {
            cache.insert(key, solved.clone());
        }
        Some(solved)
    }

    fn memory(&self) -> (PairHistogram, PairSums) {
        let spare = lock(&self.spare).pop();
        let mut memory =
            spare.unwrap_or_else(|| (PairHistogram::new(self.table), PairSums::new(self.table)));
        memory.0.clear(self.table);
        memory
    }

    /// Adds rows to a histogram, and brings its sums up to date.
    fn fill(&self, (histogram, sums): &mut (PairHistogram, PairSums), rows: &[u32]) -> Option<()> {
        for rows in rows.chunks(ROWS_PER_CHECK) {
            if (self.must_stop)() {
                return None;
            }
            histogram.add(self.table, rows);
        }
        histogram.sum_into(self.table, sums);
        Some(())
    }

    fn chains(&self, rows: &[u32]) -> impl ParallelIterator<Item = Chain> {
        let columns = (0..self.table.columns.len()).into_par_iter().with_max_len(1);
        columns.flat_map_iter(move |column| Chain::all_of(self.table, column, rows))
    }

    /// Depth 3. Along a chain one histogram only gains rows, and the outside is the whole less it.
    fn sweep(
        &self,
        rows: &[u32],
        path: &Path,
        whole: &PairSums,
        limit: SizeLimit,
        best: Frontier,
    ) -> Result<Frontier, Unfinished> {
        let (table, child, best) = (self.table, limit.child(), Mutex::new(best));
        let sweep_chain = |mut chain: Chain| {
            let (mut memory, mut added, mut bound) = (None, 0, f64::INFINITY);
            for step in 0..chain.steps.len() {
                if !chain.may_win(table, step, limit, &lock(&best)) {
                    continue;
                }
                let (candidate, end) = (chain.steps[step].candidate, chain.steps[step].end);
                let mut side = |side: usize| {
                    self.cached(&extended(path, candidate, side), child, || {
                        let memory = memory.get_or_insert_with(|| self.memory());
                        if added < end {
                            self.fill(memory, &chain.rows[added..end])?;
                            added = end;
                        }
                        Some(match side {
                            0 => shallow::depth_two(table, &memory.1, None, child),
                            _ => shallow::depth_two(table, whole, Some(&memory.1), child),
                        })
                    })
                };
                let Some(sides) = side(0).and_then(|inside| Some([inside, side(1)?])) else {
                    bound = self.least_bound(&chain, step, limit);
                    break;
                };
                lock(&best).offer(limit, candidate, &sides);
                chain.steps[step].sides = Some(sides);
            }
            lock(&self.spare).extend(memory);
            bound
        };
        let bound = self.chains(rows).map(sweep_chain).reduce(|| f64::INFINITY, f64::min);
        let best = best.into_inner().expect("no task panicked");
        if bound.is_finite() { Err(Unfinished { best, bound }) } else { Ok(best) }
    }

    /// Depth 4 and more. Each round solves the middle of every stretch of steps that may still
    /// win, so that the bounds tighten on all columns together.
    fn bisect(
        &self,
        rows: &[u32],
        path: &Path,
        limit: SizeLimit,
        mut best: Frontier,
    ) -> Result<Frontier, Unfinished> {
        let mut chains: Vec<Chain> = self.chains(rows).collect();
        chains.iter_mut().for_each(|chain| chain.rows = Vec::new());
        loop {
            let mut round = Vec::new();
            for (at, chain) in chains.iter().enumerate() {
                let is_open = |&step: &usize| {
                    chain.steps[step].sides.is_none()
                        && chain.may_win(self.table, step, limit, &best)
                };
                let open: Vec<usize> = (0..chain.steps.len()).filter(is_open).collect();
                round.extend(open.chunk_by(|a, b| a + 1 == *b).map(|run| (at, run[run.len() / 2])));
            }
            if round.is_empty() {
                return Ok(best);
            }
            let solve = |&(chain, step): &(usize, usize)| {
                let candidate = chains[chain].steps[step].candidate;
                (!(self.must_stop)())
                    .then(|| self.sides(rows, path, candidate, limit, limit.depth))?
            };
            let solved: Vec<_> = round.par_iter().with_max_len(1).map(solve).collect();
            let stopped = solved.iter().any(Option::is_none);
            for (&(chain, step), sides) in round.iter().zip(solved) {
                let step = &mut chains[chain].steps[step];
                sides.iter().for_each(|sides| best.offer(limit, step.candidate, sides));
                step.sides = sides;
            }
            if stopped {
                let bounds = chains.iter().map(|chain| self.least_bound(chain, 0, limit));
                return Err(Unfinished { best, bound: bounds.fold(f64::INFINITY, f64::min) });
            }
        }
    }

    /// The least that a tree can cost which starts with one of these steps.
    fn least_bound(&self, chain: &Chain, from: usize, limit: SizeLimit) -> f64 {
        let bound = |step| chain.bound(self.table, step, limit, limit.most);
        (from..chain.steps.len()).map(bound).fold(f64::INFINITY, f64::min)
    }
}
