//! The flags for networks.

use std::path::PathBuf;

use clap::{Args, ValueHint};

#[derive(Args)]
#[command(
    next_help_heading = "Networks (a GraphML file brings its own links, and areas are linked by their borders)"
)]
pub struct Network {
    /// A table of links, whose source and target columns, or else its first two, name their ends
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub links: Option<PathBuf>,
    /// Link each separate piece of the network to the nearest other, as is done for islands
    #[arg(long)]
    pub join_pieces: bool,
    /// Let a group of areas be in several pieces
    #[arg(long)]
    pub no_connected: bool,
}
