//! The machine that a fit runs on: its vector width, its threads and whoever is watching.

use std::ops::Range;

use fearless_simd::Level;
use rayon::prelude::*;

use super::error::Error;
use super::monitor::{Monitor, Progress};

/// Below about this many arithmetic steps, starting threads costs more than they save.
const THREADED_WORK: usize = 1 << 21;
const MAX_THREADS: usize = 256;
/// Waking a thread costs about as much as visiting this many points.
const LEAST_PART: usize = 4096;

/// None of this ever changes a result.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub level: Level,
    /// Above 1, this thread belongs to a pool of that size.
    pub threads: usize,
    pub monitor: &'a dyn Monitor,
}

/// Compiles `$body`, and all that is inlined into it, once for each vector width.
macro_rules! vectorised {
    ($level:expr, $body:expr) => {
        fearless_simd::dispatch!($level, _ => $body)
    };
}
pub(crate) use vectorised;

impl<'a> Context<'a> {
    pub fn serial(monitor: &'a dyn Monitor) -> Self {
        Self { level: Level::new(), threads: 1, monitor }
    }

    /// Runs `job` on a pool of its own, because the global one hangs after a process forks.
    pub fn run<T: Send>(
        threads: Option<usize>,
        work: usize,
        monitor: &'a dyn Monitor,
        job: impl FnOnce(Context<'a>) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if work < THREADED_WORK { 1 } else { threads.unwrap_or_else(cores).min(MAX_THREADS) };
        if threads <= 1 {
            return job(Self::serial(monitor));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Threads(error.to_string()))?;
        pool.install(|| job(Self { threads, ..Self::serial(monitor) }))
    }

    /// For a job that is itself one of several running side by side.
    pub fn alone(self) -> Self {
        Self { threads: 1, ..self }
    }

    /// Applies `job` to every item. The results, and the first error, follow the items' order.
    pub fn map<T: Send, U: Send>(
        self,
        items: Vec<T>,
        job: impl Fn(T) -> Result<U, Error> + Sync + Send,
    ) -> Result<Vec<U>, Error> {
        if self.threads > 1 && items.len() > 1 {
            self.each(items, job).into_iter().collect()
        } else {
            items.into_iter().map(job).collect()
        }
    }

    /// As [`Context::map`], for a job that cannot fail.
    pub fn each<T: Send, U: Send>(self, items: Vec<T>, job: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
        if self.threads > 1 && items.len() > 1 {
            items.into_par_iter().map(job).collect()
        } else {
            items.into_iter().map(job).collect()
        }
    }

    /// How many of `count` small items each thread takes.
    pub fn part_size(self, count: usize) -> usize {
        count.div_ceil(self.threads).max(LEAST_PART)
    }

    /// Applies `job` to one part of `0..count` on each thread. What the results add up to must not
    /// depend on where the parts end.
    pub fn in_parts<U: Send>(self, count: usize, job: impl Fn(Range<usize>) -> U + Sync + Send) -> Vec<U> {
        let size = self.part_size(count);
        self.each((0..count).step_by(size).map(|first| first..count.min(first + size)).collect(), job)
    }

    pub fn proceed(self) -> Result<(), Error> {
        self.monitor.proceed()
    }

    pub fn report(self, stage: &'static str, done: usize, total: usize) {
        self.monitor.report(Progress { stage, done, total });
    }
}
