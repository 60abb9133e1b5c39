//! A position in one column, as in `40.44, -79.98`.

use kleave_io::{Table, degrees};
use rayon::prelude::*;

use super::names::{self, Axis};
use crate::error::{Result, bail};

/// The two angles of a cell, in its order.
fn angles(cell: &str) -> Option<[f64; 2]> {
    let cell = cell.trim_matches(['(', ')', '[', ']', ' ']);
    // A comma alone comes late, since it may be a decimal mark.
    let separated = [";", ", ", "/", " ", ","].into_iter().filter_map(|separator| cell.split_once(separator));
    let after_hemisphere = cell.find(['N', 'S']).map(|at| cell.split_at(at + 1));
    let mut splits = after_hemisphere.into_iter().chain(separated);
    splits.find_map(|(first, second)| {
        Some([degrees(first.trim())?, degrees(second.trim_start_matches([',', ';', '/', ' ']))?])
    })
}

/// Whether a column is named for a position and most of its filled cells are one.
pub fn holds_positions(table: &Table, column: usize) -> bool {
    let Some(header) = table.header(column) else { return false };
    let states_order = names::first_of_pair(header).is_some();
    if !states_order && !names::is_position(header) {
        return false;
    }
    // Under a vague name `12,5` may be one number, and JSON's brackets often put the longitude first.
    let is_plain = |cell: &str| cell.contains(['.', '°']) && !cell.starts_with('[');
    let is_position = |cell: &&String| (states_order || is_plain(cell)) && angles(cell).is_some();
    let cells = table.texts(column).unwrap_or_default();
    (states_order || !table.numbers(&[column])[0].is_numeric())
        && 2 * cells.par_iter().filter(is_position).count()
            > cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The latitudes and the longitudes, which come in that order unless the header says otherwise.
pub fn read(table: &Table, column: usize) -> Result<[Vec<f64>; 2]> {
    let cells = table.texts(column)?;
    let is_empty = |cell: &str| !cell.contains(|c: char| c.is_ascii_digit());
    let read = cells.par_iter().map(|cell| if is_empty(cell) { Some([f64::NAN; 2]) } else { angles(cell) });
    let read: Vec<_> = read.collect();
    if let Some(row) = read.iter().position(Option::is_none) {
        bail!(table.cell_error(row, column, "is not a latitude and a longitude"));
    }
    let is_reversed = table.header(column).and_then(names::first_of_pair) == Some(Axis::Longitude);
    Ok([0, 1].map(|axis| read.iter().flatten().map(|pair| pair[axis ^ usize::from(is_reversed)]).collect()))
}
