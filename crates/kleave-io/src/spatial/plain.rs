//! Points and areas as plain rows, for the formats that know nothing of geometry.

use rayon::prelude::*;

use super::{Features, Source, well_known};
use crate::table::Network;
use crate::{Cell, Error, Format, Result, Table};

fn owned(cell: Cell<'_>) -> Cell<'static> {
    match cell {
        Cell::Text(bytes) => Cell::Text(bytes.into_owned().into()),
        Cell::Empty => Cell::Empty,
        Cell::Number(value) => Cell::Number(value),
        Cell::Single(value) => Cell::Single(value),
        Cell::Integer(value) => Cell::Integer(value),
        Cell::Digits(digits) => Cell::Digits(digits),
        Cell::Bool(value) => Cell::Bool(value),
        Cell::Date(date) => Cell::Date(date),
        Cell::Duration(time) => Cell::Duration(time),
    }
}

impl Features {
    /// The attributes as a plain table, followed by a point's coordinates or an area's well-known text.
    /// A node has its centroid instead, and then its number.
    pub(super) fn plain(&self, format: Format) -> Result<Table> {
        let table = &self.found.attributes;
        let encoded = if let Source::Arrow(column) = self.found.source { Some(column) } else { None };
        let is_node = format == Format::GraphMl;
        let has_text = self.has_areas && !is_node && format != Format::Xlsx;
        let coordinates = if self.has_areas && !is_node { &[] } else { &self.derived[..] };
        let mut headers = table.headers.clone().unwrap_or_else(|| table.names().to_vec());
        encoded.map(|column| headers.remove(column));
        headers.extend(coordinates.iter().map(|column| column.name.clone()));
        headers.extend(has_text.then(|| table.unused_name("WKT")));
        headers.extend(is_node.then(|| table.unused_name("node")));

        let cells = |row: usize| {
            let mut cells: Vec<Cell> = table.utf8_cells(table.record(row))?.into_iter().map(owned).collect();
            cells.resize(table.width(), Cell::Empty);
            encoded.map(|column| cells.remove(column));
            cells.extend(coordinates.iter().map(|column| super::number(column.values[row])));
            let shape = &self.found.shapes[row];
            cells.extend(
                has_text.then(|| {
                    if shape.is_missing() { Cell::Empty } else { Cell::text(well_known::text(shape)) }
                }),
            );
            cells.extend(is_node.then_some(Cell::Integer(row as i64 + 1)));
            Ok(cells)
        };
        let rows: Vec<Result<_>> = (0..table.len()).into_par_iter().map(cells).collect();
        Table::from_rows(table.file(), headers, rows.into_iter().collect::<Result<_>>()?)
    }

    /// The areas of `table` as nodes at their centroids.
    pub(super) fn graph(&self, table: &Table) -> Result<Table> {
        let areas: Vec<_> = self.found.shapes.iter().map(|shape| &shape.area).collect();
        let borders = kleave_geo::neighbours(&areas, self.found.surface());
        let mut links = borders.map_err(|cause| Error::file(table.file(), cause))?;
        links.extend(table.links().unwrap_or_default());
        let mut nodes = self.plain(Format::GraphMl)?;
        nodes.network =
            Some(Network { id: nodes.width() - 1, links, list: None, ends: [0, 1], position: None });
        Ok(nodes)
    }

    pub(super) fn loss_as_rows(&self, format: Format) -> Option<String> {
        if self.has_areas && format == Format::Xlsx {
            return Some(
                "a workbook's cells are too short for the areas' outlines, so those are left out".into(),
            );
        }
        let system = self.found.crs.as_ref().filter(|crs| !crs.is_wgs84())?.name();
        Some(format!("a plain table does not record the coordinate system, which is {system}"))
    }
}
