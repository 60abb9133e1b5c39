//! The flags that limit each group.

use clap::Args;
use kleave::{Balance, Bound, LoadLimit};

use super::values::{bound, of_column, share};

#[derive(Args)]
#[command(next_help_heading = "Limits on each group")]
pub struct Limits {
    /// The least rows, or weight, in a group, or their share such as 10%
    #[arg(long, value_name = "SIZE", value_parser = bound)]
    min_size: Option<Bound>,
    /// The most rows, or weight, in a group, or their share
    #[arg(long, value_name = "SIZE", value_parser = bound)]
    max_size: Option<Bound>,
    /// How far a group's size may stray from the mean, such as 5%
    #[arg(long, value_name = "SHARE", value_parser = share)]
    tolerance: Option<f64>,
    /// The least total of a column in a group; the column rows counts rows. May be repeated
    #[arg(long, value_name = "COLUMN=N", value_parser = of_column(bound))]
    min: Vec<(String, Bound)>,
    /// The greatest total of a column in a group, such as kg=1200. May be repeated
    #[arg(long, value_name = "COLUMN=N", value_parser = of_column(bound))]
    max: Vec<(String, Bound)>,
    /// How far a group's total of a column may stray from the mean, such as revenue=5%. May be repeated
    #[arg(long, value_name = "COLUMN=SHARE", value_parser = of_column(share))]
    even: Vec<(String, f64)>,
    /// No row lies farther than this from its centre (km for coordinates, otherwise scaled units)
    #[arg(long, value_name = "RADIUS")]
    max_radius: Option<f64>,
    /// Keep every group in one piece: along links or borders, or else on the map
    #[arg(long)]
    connected: bool,
}

impl Limits {
    pub fn balance(&self) -> Balance {
        let least = self
            .min
            .iter()
            .map(|(name, bound)| LoadLimit { min: Some(bound.clone()), ..LoadLimit::new(name) });
        let most = self
            .max
            .iter()
            .map(|(name, bound)| LoadLimit { max: Some(bound.clone()), ..LoadLimit::new(name) });
        let even = self
            .even
            .iter()
            .map(|(name, share)| LoadLimit { tolerance: Some(*share), ..LoadLimit::new(name) });
        Balance {
            min_size: self.min_size.clone(),
            max_size: self.max_size.clone(),
            tolerance: self.tolerance,
            loads: most.chain(least).chain(even).collect(),
            max_radius: self.max_radius,
            connected: self.connected,
            ..Balance::default()
        }
    }
}
