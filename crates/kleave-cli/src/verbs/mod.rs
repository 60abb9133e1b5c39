//! One file a verb.

mod assign;
mod balance;
mod bisect;
mod completions;
mod evaluate;
mod judge;
mod kmeans;

use kleave_table::Request;

#[derive(clap::Subcommand)]
pub enum Verb {
    Bisect(bisect::Args),
    Balance(balance::Args),
    Kmeans(kmeans::Args),
    Assign(assign::Args),
    Evaluate(evaluate::Args),
    Judge(judge::Args),
    Completions(completions::Args),
}

impl Verb {
    /// What a verb that fits asks of its table.
    pub fn request(&self) -> Option<Request> {
        match self {
            Self::Bisect(args) => Some(args.request()),
            Self::Balance(args) => Some(args.request()),
            Self::Kmeans(args) => Some(args.request()),
            Self::Evaluate(args) => Some(args.request()),
            _ => None,
        }
    }

    /// `command` describes the whole command line, for completions.
    pub fn run(&self, command: fn() -> clap::Command) -> anyhow::Result<()> {
        match self {
            Self::Bisect(args) => args.fitting.run(args.request()),
            Self::Balance(args) => args.fitting.run(args.request()),
            Self::Kmeans(args) => args.fitting.run(args.request()),
            Self::Assign(args) => args.run(),
            Self::Evaluate(args) => args.run(),
            Self::Judge(args) => args.run(),
            Self::Completions(args) => args.run(command()),
        }
    }
}
