//! The flags for networks, and a table's links as the engine needs them.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use kleave::{Method, Metric};
use kleave_io::{ReadOptions, Table};

use crate::failure::Usage;

#[derive(Args)]
#[command(next_help_heading = "Networks (a GraphML file brings its own links)")]
pub struct Network {
    /// A table of links, whose source and target columns, or else its first two, name their ends
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub links: Option<PathBuf>,
    /// The column that holds the names used by --links [default: id]
    #[arg(long, value_name = "COLUMN", requires = "links")]
    id: Option<String>,
}

impl Network {
    /// Gives the table the links of `--links`, and checks that a method that needs links has them.
    pub fn attach(&self, table: &mut Table, options: &ReadOptions, method: &Method) -> Result<()> {
        if let Some(path) = &self.links {
            let id = match (&self.id, table.named("id").or(table.id_column())) {
                (Some(name), _) => table.column(name)?,
                (None, Some(column)) => column,
                (None, None) => bail!(Usage("--links needs --id, the column that names the nodes".into())),
            };
            table.read_links(path, id, options)?;
        }
        if method.is_connected() && table.links().is_none() {
            bail!(Usage("--connected needs links: give --links FILE --id COLUMN, or a GraphML file".into()));
        }
        Ok(())
    }
}

/// Fills the gaps in columns of positions from linked rows, and returns how many rows that placed.
pub fn position(columns: &mut [(usize, Vec<f64>)], links: &[[u32; 2]], metric: Metric) -> Result<u64> {
    let (dims, rows) = (columns.len(), columns[0].1.len());
    let mut values: Vec<f64> =
        (0..rows).flat_map(|row| columns.iter().map(move |(_, column)| column[row])).collect();
    let placed = kleave::position_by_links(&mut values, dims, links, metric)?;
    for (axis, (_, column)) in columns.iter_mut().enumerate() {
        *column = values.iter().skip(axis).step_by(dims).copied().collect();
    }
    Ok(placed as u64)
}

/// The links among the `placed` rows, by their places in that list.
pub fn among(links: &[[u32; 2]], placed: Option<&[u32]>) -> Vec<[u32; 2]> {
    let Some(placed) = placed else { return links.to_vec() };
    let place = |row: &u32| placed.binary_search(row).ok().map(|place| place as u32);
    links.iter().filter_map(|[a, b]| Some([place(a)?, place(b)?])).collect()
}
