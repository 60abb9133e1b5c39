//! From a table and one new column to a file in the format that its extension names.

use std::io::{self, Write};
use std::path::Path;

use crate::formats::{geojson, graphml, parquet, xlsx};
use crate::network::Network;
use crate::{Cell, Error, Result, Table};

/// Whatever an encoder or the system may raise while a table is written.
pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;
use crate::delimited::{self, split::SPACES};

/// A column to add after the last, drawn from a short list of values.
#[derive(Clone, Debug)]
pub struct NewColumn {
    /// Its header, written only where the table has one.
    pub name: String,
    /// The values that it can take. Typed formats store them as integers if all of them are.
    pub values: Vec<String>,
    /// For each row, an index into `values`, or `None` for an empty cell.
    pub rows: Vec<Option<u32>>,
}

impl NewColumn {
    /// The values as integers, if that is exactly what all of them are.
    pub(crate) fn integers(&self) -> Option<Vec<i64>> {
        self.values
            .iter()
            .map(|value| value.parse().ok().filter(|number: &i64| number.to_string() == *value))
            .collect()
    }

    pub(crate) fn cell(&self, row: usize, integers: Option<&[i64]>) -> Option<Cell<'_>> {
        let index = self.rows[row]? as usize;
        Some(integers.map_or_else(
            || Cell::Text(self.values[index].as_bytes().into()),
            |integers| Cell::Integer(integers[index]),
        ))
    }
}

/// A format that tables are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Delimited text with the input's separator, or commas if it had none.
    Text,
    /// Like `Text`, but runs of spaces, and the tabs of a `.tsv` file, become commas.
    Csv,
    /// Text with tabs.
    Tsv,
    /// One sheet of values.
    Xlsx,
    /// Parquet, with the input's types if it had any.
    Parquet,
    /// Points at these latitude and longitude columns, or the input's own features.
    GeoJson(Option<[usize; 2]>),
    /// The rows as nodes, with the table's links.
    GraphMl,
}

/// A path's extension in lower case, looking past `.gz`, and whether it had that.
pub fn extension(path: &Path) -> (String, bool) {
    let of = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match of(path) {
        last if last == "gz" => (of(&path.with_extension("")), true),
        last => (last, false),
    }
}

impl Format {
    /// The extensions that name a format, for messages.
    pub const EXTENSIONS: &str = ".csv, .tsv, .txt, .xlsx, .parquet, .geojson or .graphml";

    /// The format that a path's extension names. A path without one gets text.
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).0.as_str() {
            "" | "txt" | "dat" | "data" | "psv" | "out" => Some(Self::Text),
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "xlsx" => Some(Self::Xlsx),
            "parquet" | "pq" => Some(Self::Parquet),
            "geojson" => Some(Self::GeoJson(None)),
            "graphml" => Some(Self::GraphMl),
            _ => None,
        }
    }
}

impl Table {
    /// `stem`, or the first of `stem_2`, `stem_3`… that no column has.
    pub fn unused_name(&self, stem: &str) -> String {
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        std::iter::once(stem.to_owned())
            .chain(numbered)
            .find(|name| self.named(name).is_none())
            .unwrap_or_default()
    }

    /// Checks that the table can be written in a format, so that a long fit is not wasted.
    pub fn check_format(&self, format: Format) -> Result<()> {
        match format {
            Format::Text | Format::Csv | Format::Tsv => return Ok(()),
            Format::Xlsx => return xlsx::check(self),
            Format::Parquet => {}
            Format::GraphMl => self.graph().map(drop)?,
            Format::GeoJson(position) => {
                let columns = self.points(position)?;
                for ((numbers, column), limit) in
                    self.degrees(&columns).into_iter().zip(columns).zip([90.0, 360.0])
                {
                    if let Some(row) = numbers.into_values()?.iter().position(|angle| angle.abs() > limit) {
                        return Err(self.cell_error(
                            row,
                            column,
                            format_args!("is beyond ±{limit}°, so it cannot be written as GeoJSON"),
                        ));
                    }
                }
            }
        }
        let rows = if self.delimited().is_some() { 0..self.len() } else { 0..0 };
        rows.into_iter().try_for_each(|row| self.utf8_cells(self.record(row)).map(drop))
    }

    fn graph(&self) -> Result<&Network> {
        let problem = "GraphML output needs links; give them with --links";
        self.network.as_ref().ok_or_else(|| Error::file(&self.file, problem))
    }

    fn points(&self, position: Option<[usize; 2]>) -> Result<[usize; 2]> {
        let problem = "GeoJSON output needs latitude and longitude columns; name them with --lat and --lon";
        self.position().or(position).ok_or_else(|| Error::file(&self.file, problem))
    }

    /// Writes the rows, in order and unchanged, with one more column.
    ///
    /// # Panics
    /// If `column` has fewer rows than the table, or an index past its values.
    pub fn write(&self, column: &NewColumn, format: Format, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let own = self.separator().unwrap_or(b',');
        let is_other_text = own == SPACES || Format::of(Path::new(&self.file)) == Some(Format::Tsv);
        let written = match format {
            Format::Csv if is_other_text => return delimited::write::write(self, column, b',', out),
            Format::Text | Format::Csv => return delimited::write::write(self, column, own, out),
            Format::Tsv => return delimited::write::write(self, column, b'\t', out),
            Format::GraphMl => graphml::write(self, self.graph().map_err(io::Error::other)?, column, out),
            Format::Xlsx => xlsx::write(self, column, out),
            Format::Parquet => parquet::write(self, column, out),
            Format::GeoJson(position) => {
                geojson::write(self, column, self.points(position).map_err(io::Error::other)?, out)
            }
        };
        written.map_err(|failure| failure.downcast().map_or_else(io::Error::other, |cause| *cause))
    }
}
