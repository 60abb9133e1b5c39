//! A table's links, as the engine needs them.

use kleave::Metric;
use kleave_io::Table;

use crate::columns::choice::{Choice, Space};
use crate::error::{Result, bail_usage};
use crate::placed::Placed;
use crate::request::Request;
use crate::routes::id_column;

/// Gives the table the request's links.
pub fn attach(table: &mut Table, request: &mut Request) -> Result<()> {
    if let Some(source) = request.links.take() {
        let Some(id) = id_column(table, request)? else {
            bail_usage!("--links needs --id, the column that names the nodes");
        };
        // Ids can be any text, so only they can tell a header from a first link.
        table.set_links(source.read(&request.reading, false)?, id)?;
    }
    Ok(())
}

/// Fills the gaps in columns of positions from linked rows, and returns how many rows that placed.
pub fn position(choice: &mut Choice, links: &[[u32; 2]]) -> Result<u64> {
    let metric = if choice.space == Space::Sphere { Metric::Geographic } else { Metric::Euclidean };
    let (dims, rows) = (choice.used.len(), choice.used[0].values.len());
    let mut values: Vec<f64> =
        (0..rows).flat_map(|row| choice.used.iter().map(move |used| used.values[row])).collect();
    let placed = kleave::position_by_links(&mut values, dims, links, metric)?;
    for (axis, used) in choice.used.iter_mut().enumerate() {
        used.values = values.iter().skip(axis).step_by(dims).copied().collect();
    }
    Ok(placed as u64)
}

/// The links among the placed rows.
pub fn among(links: &[[u32; 2]], placed: &Placed) -> Vec<[u32; 2]> {
    links.iter().filter_map(|&[a, b]| Some([placed.find(a)?, placed.find(b)?])).collect()
}
