//! Watching and stopping a fit.

use super::error::Error;

/// How far a fit has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What is being done, as a word for people: "searching", "refining", "iterating", "splitting" or
    /// "comparing".
    pub stage: &'static str,
    /// The steps of this stage that are done.
    pub done: usize,
    /// The most steps that this stage may take.
    pub total: usize,
}

/// Hears of a fit's progress and may cancel it. Both methods are called often, from any thread.
pub trait Monitor: Sync {
    /// Called after each step.
    fn report(&self, _progress: Progress) {}

    /// Once this is true, the fit ends with [`Error::Cancelled`](crate::Error::Cancelled).
    fn cancelled(&self) -> bool {
        false
    }
}

/// Watches nothing.
impl Monitor for () {}

impl dyn Monitor + '_ {
    pub(crate) fn proceed(&self) -> Result<(), Error> {
        if self.cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
