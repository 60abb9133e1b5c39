//! The threads that read a table.

use std::num::NonZeroUsize;

use crate::error::Result;

/// Runs `work` on at most this many `threads`, or on every core. They are a `rayon` pool of their own,
/// since the global one does not survive a fork in Python.
pub fn on_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> T + Send) -> Result<T> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(cores).min(cores)).build();
    Ok(pool.map_err(|cause| kleave::Error::Threads(cause.to_string()))?.install(work))
}
