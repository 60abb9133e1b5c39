//! The flags for a fit's effort.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use kleave::{Method, Options};

#[derive(Args)]
#[command(next_help_heading = "Fitting")]
pub struct Search {
    /// Starts to try [default: suited to the data]
    #[arg(long, value_name = "N")]
    tries: Option<usize>,
    /// Selects the random choices; the same seed gives the same groups [default: fixed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most iterations from one start [default: 300, or no limit for the textbook method]
    #[arg(long, value_name = "N")]
    max_iter: Option<usize>,
    #[command(flatten)]
    pub threads: Threads,
}

impl Search {
    pub fn options(&self, method: impl Into<Method>) -> Options {
        let defaults = Options::new(method);
        Options {
            tries: self.tries,
            seed: self.seed.unwrap_or(defaults.seed),
            max_iter: self.max_iter.unwrap_or(defaults.max_iter),
            threads: self.threads.count(),
            ..defaults
        }
    }
}

#[derive(Args)]
pub struct Threads {
    /// Threads to use, which never changes the result [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    pub fn count(&self) -> Option<usize> {
        self.threads.map(NonZeroUsize::get)
    }

    pub fn install(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        kleave_table::on_threads(self.count(), work)?
    }
}
