//! The `kleave` command line, as a function that the binary and the Python package both call.

mod failure;
mod fit;
mod flags;
mod interrupt;
mod outputs;
mod per_group;
mod pictures;
mod progress;
mod staging;
mod verbs;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};
use kleave_table::{Error, Request};

const EXAMPLES: &str = "\
Examples:
  kleave balance stores.csv -k 12 -o territories.csv --save plan.json
  kleave bisect routers.csv --max-size 50 -o domains.csv
  kleave kmeans customers.xlsx -k 5 -o segments.xlsx
  kleave assign plan.json new-stores.csv
  kleave evaluate accounts.csv --labels rep --even revenue=5%

Exit status: 0 done, 1 the data or the limits are at fault, 2 the command line is, 3 evaluated
groups break a rule.";

/// Divide the rows of a table into compact groups, the same way every time.
#[derive(Parser)]
#[command(name = "kleave", bin_name = "kleave", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    verb: verbs::Verb,
}

/// Runs a command line, whose first word is the program's name, and returns its exit status:
/// 0 done, 1 the data or the limits are at fault, 2 the command line is, 3 evaluated groups break a rule.
pub fn run<T: Into<OsString> + Clone>(args: impl IntoIterator<Item = T>) -> u8 {
    match Cli::try_parse_from(args) {
        Ok(cli) => cli.verb.run(Cli::command).map_or_else(|error| failure::report(&error), |()| 0),
        Err(message) => {
            // There is nowhere left to report a failure to print.
            let _ = message.print();
            if message.use_stderr() { failure::USAGE } else { 0 }
        }
    }
}

/// What a command line asks of its table, for a caller that has the table already.
pub fn request<T: Into<OsString> + Clone>(args: impl IntoIterator<Item = T>) -> Result<Request, Error> {
    // What follows the first paragraph is advice on using a shell.
    let complaint = |message: clap::Error| {
        let text = message.to_string();
        let words = text.split("\n\n").next().unwrap_or_default().split_whitespace().skip(1);
        Error::Usage(words.collect::<Vec<_>>().join(" "))
    };
    Cli::try_parse_from(args)
        .map_err(complaint)?
        .verb
        .request()
        .ok_or_else(|| Error::Usage("this verb makes no fit".into()))
}
