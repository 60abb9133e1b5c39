//! Geometry among a table's own columns: well-known text, and numbers that repeat a point's coordinates.

use super::shape::{Shape, Unusable};
use super::{Crs, Found, Source, well_known};
use crate::table::Body;
use crate::{Cell, Decimal, Result, Table, number};

/// How many rows are searched for a column's first cell that is not blank.
const SEARCHED_ROWS: usize = 1000;

/// A column of well-known text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WktColumn {
    /// Its index.
    pub column: usize,
    /// Whether its first shape is an area, and not a point.
    pub has_areas: bool,
}

impl Table {
    fn cell_at(&self, row: usize, column: usize) -> Cell<'_> {
        let mut cells = Vec::new();
        self.records().read(self.record(row), column + 1, &|at| at == column, &mut cells);
        cells.into_iter().nth(column).unwrap_or_default()
    }

    /// The first of `columns` whose first value is an area in well-known text, or else a point. A table
    /// that has geometry already has none.
    pub fn wkt_column(&self, columns: &[usize]) -> Option<WktColumn> {
        let mut is_open = vec![false; self.width()];
        // Looking into a column of Parquet decodes all of it, so there the name must give cause.
        let is_likely = |&column: &usize| {
            let name = self.names()[column].to_lowercase();
            !matches!(self.body, Body::Arrow(_))
                || ["wkt", "geom", "shape"].iter().any(|word| name.contains(word))
        };
        columns
            .iter()
            .filter(|column| self.features().is_none() && is_likely(column))
            .for_each(|&column| is_open[column] = true);
        let (mut found, mut cells) = (Vec::new(), Vec::new());
        for row in 0..self.len().min(SEARCHED_ROWS) {
            let Some(last) = is_open.iter().rposition(|open| *open) else { break };
            self.records().read(self.record(row), last + 1, &|column| is_open[column], &mut cells);
            for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_blank()) {
                if std::mem::take(&mut is_open[column])
                    && let Some((kind, ..)) =
                        well_known::opening(String::from_utf8_lossy(&cell.bytes()).trim())
                {
                    found.push(WktColumn { column, has_areas: !kind.ends_with("POINT") });
                }
            }
        }
        found.into_iter().min_by_key(|found| (!found.has_areas, found.column))
    }

    /// Takes a column of well-known text as the rows' geometry. It has no coordinate system, unless its
    /// cells start with PostGIS's `SRID=4326;`.
    pub fn with_wkt(self, column: usize) -> Result<Self> {
        let text = |row| String::from_utf8_lossy(self.cell_at(row, column).bytes().trim_ascii()).into_owned();
        let code = (0..self.len()).find_map(|row| Some(well_known::opening(&text(row))?.1)).flatten();
        let shapes = super::shapes(&self, |row| {
            let text = text(row);
            match well_known::opening(&text) {
                Some((_, own, _)) if own != code => {
                    Err(Unusable::damaged("its SRID is not that of the first row"))
                }
                Some((.., text)) => well_known::read_text(text),
                None if matches!(
                    number::read(&self.cell_at(row, column), encoding_rs::UTF_8, false),
                    number::Reading::Empty
                ) =>
                {
                    Ok(Shape::default())
                }
                None => well_known::read_text(&text),
            }
        })?;
        let crs = code.filter(|code| *code > 0).map(|code| Crs::from_code("EPSG", code));
        Found { attributes: self, shapes, crs, layer: None, source: Source::Text(column) }.into_table()
    }
}

/// The first column outside `taken` that has exactly these values, so that it can serve for them.
pub(super) fn repeating(table: &Table, values: &[f64], taken: &[usize]) -> Option<usize> {
    let repeats = |row: usize, cell: &Cell<'_>| match number::read(cell, encoding_rs::UTF_8, true).value() {
        Some(value) => value.in_style(Decimal::Point) == values[row],
        None => values[row].is_nan() && cell.is_blank(),
    };
    let first = values.iter().position(|value| !value.is_nan())?;
    // Looking into a column of Parquet decodes all of it, so those are not searched.
    let is_cheap = |_| !matches!(table.body, Body::Arrow(_));
    let mut cells = Vec::new();
    table.records().read(table.record(first), table.width(), &is_cheap, &mut cells);
    let mut candidates =
        (0..cells.len()).filter(|column| !taken.contains(column) && repeats(first, &cells[*column]));
    candidates.find(|&column| (0..table.len()).all(|row| repeats(row, &table.cell_at(row, column))))
}
