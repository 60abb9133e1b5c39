//! Errors, progress and threads.

mod context;
mod error;
mod monitor;
mod violation;

pub(crate) use context::{Context, vectorised};
pub use error::{Error, ErrorKind};
pub use monitor::{Monitor, Progress};
pub(crate) use violation::significant;
pub use violation::{Clash, Constraint, Nearest, Violation};
