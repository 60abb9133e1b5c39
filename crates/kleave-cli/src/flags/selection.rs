//! The flags that give columns their roles.

use clap::Args;
use kleave_table::Missing;

use super::values::words;

/// Which columns are used.
#[derive(Args)]
#[command(next_help_heading = "Columns (by header in any case, or by position from 1)")]
pub struct Selection {
    /// Use these columns [default: the coordinates, or else every numeric column but identifiers]
    #[arg(long, value_name = "A,B")]
    columns: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B")]
    exclude: Vec<String>,
    /// The column of latitudes; distances are then in km on the sphere
    #[arg(long, value_name = "COLUMN", requires = "lon", conflicts_with = "columns")]
    lat: Option<String>,
    /// The column of longitudes
    #[arg(long, value_name = "COLUMN", requires = "lat")]
    lon: Option<String>,
    /// Count each row as this many in centres, squared error and size limits
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// The column that names the rows, in --links, in messages and in the report [default for --links: id]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// For each group, give the total and mean of these numeric columns, or the shares of text ones
    #[arg(long, value_name = "A,B")]
    show: Vec<String>,
    /// What an empty cell does: take its column's median, leave its row without a group, or fail
    #[arg(long, value_name = "RULE", default_value = "fill", value_parser = words(MISSING))]
    missing: Missing,
}

const MISSING: &[(&str, Missing)] =
    &[("fill", Missing::Fill), ("skip", Missing::Skip), ("error", Missing::Error)];

impl Selection {
    pub fn with_label(&self, label_column: Option<String>) -> kleave_table::Selection {
        kleave_table::Selection {
            columns: self.columns.clone(),
            exclude: self.exclude.clone(),
            position: self.lat.clone().zip(self.lon.clone()).map(Into::into),
            weight: self.weight.clone(),
            id: self.id.clone(),
            show: self.show.clone(),
            label_column,
            missing: self.missing,
        }
    }
}
