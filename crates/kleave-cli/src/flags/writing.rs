//! The flags for what a run writes.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use kleave_report::Tiles;
use kleave_table::Page;

/// Where the results go.
#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub struct Writing {
    /// Write the rows and their groups here, in the format of the extension. With {cluster} in
    /// the name, each group gets a file of its own [default: standard output, unless that is a terminal]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// The name of the new column [default: cluster, or cluster_2 if that is taken]
    #[arg(long, value_name = "NAME", value_parser = label)]
    pub label_column: Option<String>,
    /// In CSV, do not put ' before new text that a spreadsheet would run as a formula
    #[arg(long)]
    pub raw_text: bool,
    /// Add each row's distance from its centre, and its nearest group
    #[arg(long)]
    pub details: bool,
    /// Save the model, with which `kleave assign` places new rows
    #[arg(long, value_name = "MODEL.json", value_hint = ValueHint::FilePath)]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub drawing: Drawing,
    /// Print the summary as JSON on standard output, in place of the rows
    #[arg(long)]
    pub json: bool,
    /// Show no summary and no progress
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct Drawing {
    /// Write a page with a map or plot of the groups, their figures and what was done
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// The column that names rows on that page [default: --id, or else their numbers, so that it holds no names]
    #[arg(long, value_name = "COLUMN", requires = "report")]
    row_name: Option<String>,
    /// Put a street map behind that page, from this {z}/{x}/{y} address. Only then does it make requests
    #[arg(long, value_name = "URL", requires = "report")]
    tiles: Option<Tiles>,
    /// The words with which that map's makers ask to be credited
    #[arg(long, value_name = "TEXT", requires = "tiles")]
    tiles_credit: Option<String>,
    /// Write each group's outline, for areas, places or two columns: .geojson, .gpkg, .shp, .kml or .parquet
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub regions: Option<PathBuf>,
}

impl Drawing {
    pub fn page(&self) -> Page {
        let credited = |tiles| self.tiles_credit.iter().fold(tiles, Tiles::with_credit);
        Page { row_name: self.row_name.clone(), tiles: self.tiles.clone().map(credited) }
    }
}

fn label(name: &str) -> Result<String, &'static str> {
    if name.trim().is_empty() { Err("a column needs a name") } else { Ok(name.to_owned()) }
}
