//! `--report` and `--regions`: the page to look at and the areas to map.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use kleave_io::{Output, Table};
use kleave_report::NoRegions;

use crate::features::Features;
use crate::outputs::Grouped;

#[derive(clap::Args)]
pub struct Drawing {
    /// Write a page with a map or plot of the groups, their figures and what was done
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// The column that names rows on that page [default: their numbers, so that it holds no names]
    #[arg(long, value_name = "COLUMN", requires = "report")]
    pub row_name: Option<String>,
    /// Write one area for each group as GeoJSON, for places or two columns
    #[arg(long, value_name = "FILE.geojson", value_hint = ValueHint::FilePath)]
    pub regions: Option<PathBuf>,
}

/// The files that [`Drawing`] asks for.
pub struct Pictures<'a> {
    pub report: Option<Output>,
    pub regions: Option<Output>,
    pub row_name: Option<&'a str>,
}

impl Pictures<'_> {
    /// Refuses, before the fit, what could not be drawn after it.
    pub fn check(&self, table: &Table, features: &Features) -> Result<()> {
        self.row_name.map(|name| table.column(name)).transpose()?;
        if self.regions.is_some() {
            NoRegions::check(features.columns.len())?;
        }
        Ok(())
    }

    /// Each file and its text.
    pub fn draw(&self, grouped: &Grouped) -> Result<Vec<(&Output, String)>> {
        let Grouped { table, features, outcome, .. } = grouped;
        let mut files = Vec::new();
        if let Some(output) = &self.report {
            let names = self.row_name.map(|name| table.texts(table.column(name)?)).transpose()?;
            let row_name = |row: usize| {
                let row = features.table_row(row);
                let name = names.as_ref().map(|names| &names[row]).filter(|name| !name.is_empty());
                name.cloned().unwrap_or_else(|| format!("Data row {}", row + 1))
            };
            files.push((output, outcome.to_html(&row_name)));
        }
        if let Some(output) = &self.regions {
            files.push((output, outcome.regions()?));
        }
        Ok(files)
    }
}
