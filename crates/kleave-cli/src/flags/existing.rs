//! The flags that bring in existing groups.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use kleave::Moves;
use kleave_table::{Request, Source};

use super::values::moves;

#[derive(Args)]
#[command(next_help_heading = "Existing groups")]
pub struct Existing {
    /// A table with one row a group: its name, and optionally min_size, max_size (or capacity) and
    /// the data's own columns as a starting centre
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    groups: Option<PathBuf>,
    /// Keep the centres of --groups where they are
    #[arg(long, requires = "groups")]
    fixed: bool,
    /// Start from the groups in this column, keep their names and move few rows; an empty cell
    /// marks a new row
    #[arg(long, value_name = "COLUMN")]
    previous: Option<String>,
    /// Make the most compact plan in which at most this many rows, or this share, change group
    #[arg(long, value_name = "N|P%", requires = "previous", value_parser = moves)]
    pub max_moves: Option<Moves>,
}

impl Existing {
    pub fn add_to(&self, request: Request) -> Request {
        Request {
            groups: self.groups.clone().map(Source::File),
            fixed: self.fixed,
            previous: self.previous.clone(),
            ..request
        }
    }
}
