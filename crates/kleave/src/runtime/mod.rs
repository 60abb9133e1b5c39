//! Errors, progress and threads.

mod context;
mod error;
mod monitor;

pub(crate) use context::{Context, vectorised};
pub use error::Error;
pub use monitor::{Monitor, Progress};
