//! The flags for networks and areas that fall into pieces.

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Pieces")]
pub struct Network {
    /// Link each separate piece of the network to the nearest other, as is done for islands
    #[arg(long)]
    pub join_pieces: bool,
    /// Let a group of areas be in several pieces
    #[arg(long)]
    pub no_connected: bool,
}
