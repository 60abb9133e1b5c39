//! The flags that bring in existing groups.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use kleave::{Method, Moves};
use kleave_table::{Request, Source};

use super::values::moves;

#[derive(Args)]
#[command(next_help_heading = "Existing groups")]
pub struct Existing {
    /// A table with one row a group: its name, and optionally min_size, max_size (or capacity),
    /// min_COLUMN, max_COLUMN and the data's own columns as a starting centre
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    groups: Option<PathBuf>,
    /// Keep the centres of --groups where they are
    #[arg(long, requires = "groups")]
    fixed: bool,
    /// Start from the groups in this column, keep their names and move few rows; an empty cell
    /// marks a new row
    #[arg(long, value_name = "COLUMN")]
    previous: Option<String>,
    /// Make the most compact plan in which at most this many rows, or this share, change group.
    /// revenue=8% limits the total of a column instead
    #[arg(long, value_name = "[COLUMN=]N|P%", requires = "previous", value_parser = moves)]
    max_moves: Option<Moves>,
}

impl Existing {
    pub fn add_to(&self, mut request: Request) -> Request {
        if let Method::Balance(balance) = &mut request.options.method {
            balance.max_moves.clone_from(&self.max_moves);
        }
        Request {
            groups: self.groups.clone().map(Source::File),
            fixed: self.fixed,
            previous: self.previous.clone(),
            ..request
        }
    }
}
