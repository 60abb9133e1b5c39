//! The flags for what a run writes.

use std::path::PathBuf;

use clap::{Args, ValueHint};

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
    /// Save the model, with which `kleave assign` places new rows
    #[arg(long, value_name = "MODEL.json", value_hint = ValueHint::FilePath)]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub pictures: Drawing,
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
    /// The column that names rows on that page [default: their numbers, so that it holds no names]
    #[arg(long, value_name = "COLUMN", requires = "report")]
    pub row_name: Option<String>,
    /// Write one area for each group as GeoJSON, for places or two columns
    #[arg(long, value_name = "FILE.geojson", value_hint = ValueHint::FilePath)]
    pub regions: Option<PathBuf>,
}

fn label(name: &str) -> Result<String, &'static str> {
    if name.trim().is_empty() { Err("a column needs a name") } else { Ok(name.to_owned()) }
}
