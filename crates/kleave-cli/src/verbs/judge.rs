//! `kleave judge`

use std::path::PathBuf;

use anyhow::Context;
use clap::ValueHint;
use kleave::textbook::{Rule, judge};
use kleave_io::Input;

use crate::failure::tell;

const FORMATS: &str = "\
bisect reads N and L, then L points `x y`. It prints the cluster sizes after each of N - 1 splits.
balance reads N, M and K, then N rows of M whole numbers and one more for a new customer. It prints
the K centres in order, then the position of the one nearest the new customer.

Examples:
  printf '2\\n3\\n0 0\\n1 0\\n9 9\\n' | kleave judge bisect
  kleave judge balance customers.in";

/// Answer a textbook problem exactly, in the text format of programming judges
#[derive(clap::Args)]
#[command(after_help = FORMATS)]
pub struct Args {
    /// The problem
    rule: Problem,
    /// Its input, or - for standard input
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Problem {
    Bisect,
    Balance,
}

impl Args {
    pub fn run(&self) -> anyhow::Result<()> {
        let rule = match self.rule {
            Problem::Bisect => Rule::Bisect,
            Problem::Balance => Rule::Balance,
        };
        let input = Input::open(&self.file)?;
        let verdict = judge(rule, &input.text()).with_context(|| input.file.clone())?;
        if let Some(rounds) = verdict.cycle {
            tell(format_args!(
                "note: the rule never settles on this input; this is the best round of a cycle of {rounds}\n"
            ));
        }
        crate::staging::print(verdict.output.as_bytes())
    }
}
