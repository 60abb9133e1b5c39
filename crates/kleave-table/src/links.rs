//! A table's links, as the engine needs them.

use kleave::Metric;
use kleave_io::Table;

use crate::error::{Result, bail_usage};
use crate::request::{Request, Source, column_of};

/// Gives the table the request's links, and checks that a method that needs links has them.
pub fn attach(table: &mut Table, request: &Request) -> Result<()> {
    if let Some(path) = request.links.as_ref().and_then(Source::path) {
        let Some(id) = column_of(table, &request.selection.id)?.or(table.named("id")).or(table.id_column())
        else {
            bail_usage!("--links needs --id, the column that names the nodes");
        };
        table.read_links(path, id, &request.reading)?;
    }
    if request.options.method.is_connected() && table.links().is_none() {
        bail_usage!("--connected needs links: give --links FILE --id COLUMN, or a GraphML file");
    }
    Ok(())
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
