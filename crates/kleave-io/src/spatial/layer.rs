//! Rows as the writers of geographic formats see them: typed fields and a shape.

use rayon::prelude::*;

use super::shape::{Parts, Shape};
use super::{Crs, Source};
use crate::extended::Extended;
use crate::formats::typed::Typed;
use crate::formats::types::{Holders, Type};
use crate::{Cell, Error, Result, Table};

pub(super) struct Layer<'a> {
    pub name: String,
    pub crs: Option<Crs>,
    pub rows: &'a Extended<'a>,
    /// One for each row of the table, whether or not it is written.
    shapes: std::borrow::Cow<'a, [Shape]>,
    pub attributes: &'a Table,
    typed: Typed<'a>,
    /// The column of `attributes` that the shapes replace.
    geometry: Option<usize>,
}

impl<'a> Layer<'a> {
    /// `position` is the latitude and longitude columns, for a table without geometry of its own.
    pub fn new(rows: &'a Extended<'a>, position: Option<[usize; 2]>, format: &str) -> Result<Self> {
        let table = rows.table;
        let Some(found) = table.features().map(|features| &features.found) else {
            let problem = format!(
                "{format} output needs latitude and longitude columns; name them with --lat and --lon"
            );
            let shapes =
                points(table, position.ok_or_else(|| Error::file(table.file(), problem))?, format)?.into();
            let (name, crs) = (super::stem(table.file()), Some(Crs::wgs84()));
            return Ok(Self {
                name,
                crs,
                rows,
                shapes,
                attributes: table,
                typed: Typed::new(table),
                geometry: None,
            });
        };
        Ok(Self {
            name: super::layer_name(table),
            crs: found.crs.clone(),
            rows,
            shapes: found.shapes[..].into(),
            attributes: &found.attributes,
            typed: Typed::new(&found.attributes),
            geometry: match found.source {
                Source::Text(column) | Source::Arrow(column) => Some(column),
                _ => None,
            },
        })
    }

    pub fn shape(&self, row: usize) -> &Shape {
        &self.shapes[row]
    }

    /// The shapes that are written.
    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.rows.rows().map(|row| self.shape(row))
    }

    /// The names of the fields: the attributes, and then the new columns.
    pub fn names(&self) -> Vec<&str> {
        let own =
            self.attributes.names().iter().enumerate().filter(|(column, _)| Some(*column) != self.geometry);
        own.map(|(_, name)| name.as_str()).chain(self.rows.added.iter().map(|column| column.name)).collect()
    }

    /// `stem`, with as many underscores after it as make it no field's name.
    pub fn unused_name(&self, stem: &str) -> String {
        let (names, mut name) = (self.names(), stem.to_owned());
        while names.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        name
    }

    /// A row's value in each field, with text in UTF-8.
    pub fn cells(&self, row: usize) -> Result<Vec<Cell<'a>>> {
        let mut cells = self.typed.row(row)?;
        self.geometry.map(|column| cells.remove(column));
        cells.extend(self.rows.added.iter().map(|column| column.cell(row)));
        Ok(cells)
    }

    /// Each field's type. All rows count, so that the files of different groups have the same fields.
    pub fn types(&self) -> Result<Vec<Type>> {
        let mut holders = vec![Holders::default(); self.names().len()];
        for row in 0..self.attributes.len() {
            holders.iter_mut().zip(self.cells(row)?).for_each(|(holders, cell)| holders.add(&cell));
        }
        Ok(holders.into_iter().map(Holders::narrowest).collect())
    }

    /// The error for a system that a format has no way to state.
    pub fn cannot_carry(&self, why: &str) -> Error {
        let system = self.crs.as_ref().map_or("not stated".into(), Crs::name);
        Error::file(self.attributes.file(), format!("its coordinate system is {system}, {why}"))
    }

    /// Writes each row's text in order, having made them in parallel.
    pub fn write_each<E: Send + From<std::io::Error>>(
        rows: &Extended,
        out: &mut dyn std::io::Write,
        text: impl Fn(usize, usize) -> Result<String, E> + Sync,
    ) -> Result<(), E> {
        const BATCH: usize = 4096;
        for start in (0..rows.len()).step_by(BATCH) {
            let positions = (start..rows.len().min(start + BATCH)).into_par_iter();
            for text in positions.map(|position| text(position, rows.row(position))).collect::<Vec<_>>() {
                out.write_all(text?.as_bytes())?;
            }
        }
        Ok(())
    }
}

fn points(table: &Table, columns: [usize; 2], format: &str) -> Result<Vec<Shape>> {
    let angles = table.degrees(&columns).into_iter().map(|numbers| numbers.into_values());
    let angles = angles.collect::<Result<Vec<_>>>()?;
    for ((angles, column), limit) in angles.iter().zip(columns).zip([90.0, 360.0]) {
        if let Some(row) = angles.iter().position(|angle| angle.abs() > limit) {
            let problem = format!("is beyond ±{limit}°, so it cannot be written as {format}");
            return Err(table.cell_error(row, column, problem));
        }
    }
    super::shapes(table, |row| {
        let (lat, lon) = (angles[0][row], angles[1][row]);
        let lon = if lon.abs() > 180.0 { lon - 360.0f64.copysign(lon) } else { lon };
        Parts::point([lon, lat, f64::NAN, f64::NAN]).finish()
    })
}

/// A cell's value in a field of real numbers.
pub(super) fn real(cell: &Cell<'_>) -> Option<f64> {
    match cell {
        Cell::Number(value) => Some(*value),
        _ => cell.utf8().parse().ok(),
    }
}
