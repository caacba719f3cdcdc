//! Runs the library on worker threads, while the caller lets go of the GIL and watches for Ctrl-C.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;
use std::{process, thread};

use pairtree_train::Result;
use pairtree_train::progress::Progress;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::to_python;

const SIGNAL_CHECK: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Stop(AtomicBool);

impl Progress for Stop {
    fn cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Does `work` with as many threads as scikit-learn's `n_jobs` says.
pub fn run<T: Send>(
    py: Python<'_>,
    jobs: Option<isize>,
    work: impl FnOnce(&dyn Progress) -> Result<T> + Send,
) -> PyResult<T> {
    let (pool, stop) = (pool(py, threads(jobs)?)?, &Stop::default());
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| {
                if let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| work(stop))) {
                    sender.send(outcome).ok();
                }
            });
            loop {
                match receiver.recv_timeout(SIGNAL_CHECK) {
                    Ok(outcome) => return outcome.map_err(to_python),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.0.store(true, Relaxed))?,
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err(
                            "a fault in PairTree stopped the work; standard error says where",
                        ));
                    }
                }
            }
        })
    })
}

fn threads(jobs: Option<isize>) -> PyResult<usize> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    match jobs.unwrap_or(-1) {
        0 => Err(PyValueError::new_err("n_jobs cannot be 0; give None for all cores")),
        jobs @ 1.. => Ok(jobs.unsigned_abs().min(*CORES)),
        jobs => Ok((*CORES + 1).saturating_sub(jobs.unsigned_abs()).max(1)),
    }
}

/// A forked child inherits pools but not their threads, so each process has pools of its own, and
/// rayon's global one is never used. Holding the GIL keeps a fork from finding the list locked.
fn pool(_: Python<'_>, threads: usize) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<Vec<((u32, usize), &ThreadPool)>> = Mutex::new(Vec::new());
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (process::id(), threads);
    if let Some(&(_, pool)) = pools.iter().find(|(known, _)| *known == key) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(|cause| {
        PyOSError::new_err(format!("cannot start {threads} threads: {cause}; lower n_jobs"))
    })?;
    let pool = Box::leak(Box::new(pool));
    pools.push((key, pool));
    Ok(pool)
}
