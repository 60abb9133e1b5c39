//! What a report's page may hold beyond the groups.

use kleave::Metric;
use kleave_io::Table;
use kleave_report::Tiles;

use crate::error::{Result, bail_usage};
use crate::features::Features;
use crate::request::column_of;

/// The wishes for a report.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The column that names rows on it, if not the id.
    pub row_name: Option<String>,
    /// A street map to put behind the rows.
    pub tiles: Option<Tiles>,
}

impl Page {
    /// Refuses, before the fit, what could not be drawn after it.
    pub fn check(&self, table: &Table, features: &Features) -> Result<()> {
        column_of(table, &self.row_name)?;
        if self.tiles.is_some() && features.metric != Metric::Geographic {
            bail_usage!("--tiles needs latitude and longitude, to put the rows on its map");
        }
        Ok(())
    }
}
