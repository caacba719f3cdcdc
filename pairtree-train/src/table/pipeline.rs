//! Works on a stream of items in parallel, and keeps their order.
//!
//! One thread does all of an item's work, so what it makes along the way stays in its cache.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};

use crate::{Error, Result};

/// How many items may be under way for each thread.
const AHEAD: usize = 4;

/// An item's turn at a state that passes through all the items in order.
pub(super) struct Turn<S> {
    from: Receiver<S>,
    to: SyncSender<S>,
}

impl<S> Turn<S> {
    /// Waits for the earlier items' turns. It fails only if one of them was given up.
    ///
    /// No parallel work may start before this: its thread might take up a later item and wait here.
    pub fn take<T>(self, act: impl FnOnce(&mut S) -> Result<T>) -> Result<T> {
        let mut state = self.from.recv().map_err(|_| Error::interrupted())?;
        let outcome = act(&mut state)?;
        // The last item has nobody to hand on to.
        self.to.send(state).ok();
        Ok(outcome)
    }
}

/// The items that no thread has begun.
struct Queue<J> {
    jobs: VecDeque<J>,
    helpers: usize,
}

/// Runs `work` on the items in parallel. The calling thread draws the items, hands the results to
/// `sink` in order, and works whenever it has neither to do.
pub(super) fn run<I: Send, S: Send, T: Send>(
    items: impl Iterator<Item = Result<I>>,
    state: S,
    work: impl Fn(I, Turn<S>) -> Result<T> + Sync,
    mut sink: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let queue = Mutex::new(Queue { jobs: VecDeque::new(), helpers: 0 });
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    // A helper leaves as soon as it finds nothing, so that no thread of the pool is held idle.
    let work_on_next = |is_helper: bool| {
        let mut waiting = queue();
        let job: Option<(I, Turn<S>, SyncSender<_>)> = waiting.jobs.pop_front();
        waiting.helpers -= usize::from(is_helper && job.is_none());
        drop(waiting);
        job.map(|(item, turn, result)| result.send(work(item, turn))).is_some()
    };
    let (first, mut last_turn) = sync_channel(1);
    first.send(state).ok();
    let mut items = items.peekable();
    let item = items.next().transpose()?;
    // A lone item, such as a single row, is not worth waking a thread for.
    if items.peek().is_none() {
        let turn = Turn { from: last_turn, to: first };
        return item.map_or(Ok(()), |item| sink(work(item, turn)?));
    }
    let (mut items, threads) =
        (item.map(Ok).into_iter().chain(items), rayon::current_num_threads());
    rayon::in_place_scope(|scope| {
        let (mut results, mut failure) = (VecDeque::new(), Ok(()));
        loop {
            while results.len() < AHEAD * threads
                && failure.is_ok()
                && let Some(item) = items.next()
                // A fault in an earlier item comes first.
                && let Ok(item) = item.map_err(|error| failure = Err(error))
            {
                let ((to, next_turn), (sender, result)) = (sync_channel(1), sync_channel(1));
                let turn = Turn { from: std::mem::replace(&mut last_turn, next_turn), to };
                results.push_back(result);
                let mut waiting = queue();
                waiting.jobs.push_back((item, turn, sender));
                if waiting.helpers + 1 < threads {
                    waiting.helpers += 1;
                    scope.spawn(|_| while work_on_next(true) {});
                }
            }
            let Some(oldest) = results.front() else { return failure };
            let result = match oldest.try_recv() {
                Ok(result) => result,
                Err(_) if work_on_next(false) => continue,
                // Only a panic leaves no result, and the scope passes that on.
                Err(_) => oldest.recv().map_err(|_| Error::interrupted())?,
            };
            results.pop_front();
            sink(result?)?;
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rayon::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(40))]

        #[test]
        fn it_gives_what_a_plain_loop_does(
            sizes in prop::collection::vec(0..2_000_u64, 0..90),
            threads in 1..6_usize,
            limit in 0..150_000_u64,
        ) {
            let add = |total: &mut u64, size: u64| {
                *total += size;
                if *total > limit { Err(Error::data(total.to_string())) } else { Ok(*total) }
            };
            let (mut total, mut expected, mut found) = (0, Vec::new(), Vec::new());
            let plain = sizes.iter().try_for_each(|&size| add(&mut total, size).map(|it| expected.push(it + size)));

            let work = |&size, turn: Turn<u64>| {
                Ok(turn.take(|total| add(total, size))? + (0..size).into_par_iter().map(|_| 1).sum::<u64>())
            };
            let sink = |result| {
                found.push(result);
                Ok(())
            };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            prop_assert_eq!(pool.install(|| run(sizes.iter().map(Ok), 0, work, sink)), plain);
            prop_assert_eq!(found, expected);
        }
    }
}
