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
    pub fn run(&self) -> anyhow::Result<()> {
        match self {
            Self::Bisect(args) => args.run(),
            Self::Balance(args) => args.run(),
            Self::Kmeans(args) => args.run(),
            Self::Assign(args) => args.run(),
            Self::Judge(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
