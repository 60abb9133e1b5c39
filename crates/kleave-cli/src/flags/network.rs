//! The flags for networks.

use std::path::PathBuf;

use clap::{Args, ValueHint};

#[derive(Args)]
#[command(next_help_heading = "Networks (a GraphML file brings its own links)")]
pub struct Network {
    /// A table of links, whose source and target columns, or else its first two, name their ends
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub links: Option<PathBuf>,
}
