//! One file a verb.

mod assign;
mod balance;
mod bisect;
mod completions;
mod judge;
mod kmeans;

#[derive(clap::Subcommand)]
pub enum Verb {
    Bisect(bisect::Args),
    Balance(balance::Args),
    Kmeans(kmeans::Args),
    Assign(assign::Args),
    Judge(judge::Args),
    Completions(completions::Args),
}

impl Verb {
    /// `command` describes the whole command line, for completions.
    pub fn run(&self, command: fn() -> clap::Command) -> anyhow::Result<()> {
        match self {
            Self::Bisect(args) => args.fitting.run(&args.request()),
            Self::Balance(args) => args.fitting.run(&args.request()),
            Self::Kmeans(args) => args.fitting.run(&args.request()),
            Self::Assign(args) => args.run(),
            Self::Judge(args) => args.run(),
            Self::Completions(args) => args.run(command()),
        }
    }
}
