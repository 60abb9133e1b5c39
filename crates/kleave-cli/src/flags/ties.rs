//! The flags that tie rows to groups or to each other.

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Rules for rows (an empty cell leaves its row free)")]
pub struct Ties {
    /// The column that names the group that a row must be in
    #[arg(long, value_name = "COLUMN")]
    pin: Option<String>,
    /// Rows with the same value in this column share a group
    #[arg(long, value_name = "COLUMN")]
    together: Option<String>,
    /// Rows with the same value in this column never share a group
    #[arg(long, value_name = "COLUMN")]
    apart: Option<String>,
    /// No group holds two values of this column, such as states or weekdays
    #[arg(long, value_name = "COLUMN")]
    within: Option<String>,
}

impl Ties {
    pub fn columns(&self) -> kleave_table::Ties {
        kleave_table::Ties {
            pin: self.pin.clone(),
            together: self.together.clone(),
            apart: self.apart.clone(),
            within: self.within.clone(),
        }
    }
}
