//! The one table type that stands between the formats and the rest.

use std::collections::HashMap;
use std::fmt;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use crate::cell::{Grid, Records};
use crate::delimited::Delimited;
use crate::error::{excerpt, listed, quoted, undecodable};
use crate::formats::arrow::{Columns, Origin};
use crate::formats::graphml::document::Document;
use crate::formats::matrix::Matrix;
use crate::layout::{HeaderForm, Layout};
use crate::spatial::Features;
use crate::{Cell, Decimal, Error, Place, Result};

/// The records, in whatever form lets their own format be written back faithfully.
pub(crate) enum Body {
    Text(Delimited),
    Cells(Grid),
    Sheet {
        grid: Grid,
        name: String,
        /// Whether the workbook has no other sheet and no formula.
        is_whole_file: bool,
    },
    Features(Box<Features>),
    /// Records that their format's reader also keeps for itself.
    Other(Box<dyn Records + Send>),
    Arrow(Columns),
    Matrix(Matrix),
    Graph(Document),
}

impl Body {
    pub fn records(&self) -> &dyn Records {
        match self {
            Self::Text(text) => text,
            Self::Cells(grid) | Self::Sheet { grid, .. } => grid,
            Self::Features(features) => &**features,
            Self::Other(records) => &**records,
            Self::Arrow(columns) => columns,
            Self::Matrix(matrix) => matrix,
            Self::Graph(document) => document,
        }
    }
}

/// Links between a table's rows.
pub(crate) struct Network {
    /// The column that names the nodes.
    pub id: usize,
    /// Pairs of rows, as given.
    pub links: Vec<[u32; 2]>,
    /// A row for each link, and the columns there that name its ends.
    pub list: Option<Box<Table>>,
    pub ends: [usize; 2],
    pub position: Option<Position>,
}

/// The columns in which a format keeps its rows' places.
#[derive(Clone, Copy)]
pub(crate) enum Position {
    /// Latitude and longitude.
    Sphere([usize; 2]),
    /// x and y.
    Plane([usize; 2]),
}

/// Rows of cells under an optional header. Rows and columns are counted from 0.
pub struct Table {
    pub(crate) file: String,
    pub(crate) body: Body,
    pub(crate) layout: Layout,
    /// The header's cells as written.
    pub(crate) headers: Option<Vec<String>>,
    names: Vec<String>,
    by_name: HashMap<String, usize>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) network: Option<Network>,
}

/// A name as it is compared: in lower case, with each run of spaces as one.
pub fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

impl Table {
    /// A table of cells that were read elsewhere. `file` names it in messages, and text is UTF-8.
    pub fn from_rows(file: &str, headers: Vec<String>, rows: Vec<Vec<Cell<'static>>>) -> Result<Self> {
        crate::limits::check_shape(file, usize::MAX, rows.len(), headers.len())?;
        let layout = Layout::plain(rows.len(), headers.len());
        let rows = rows.into_iter().map(|row| row.into_iter().enumerate().collect()).collect();
        Self::new(file, Body::Cells(Grid { rows, place: Place::Row }), layout, Some(headers))
    }

    /// A table of Arrow record batches, which are shared and not copied. `file` names it in messages.
    pub fn from_arrow(file: &str, schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<Self> {
        let headers: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
        if batches.iter().any(|batch| batch.num_columns() != headers.len()) {
            return Err(Error::file(file, "its batches do not all have the columns of its schema"));
        }
        let columns = Columns::new(schema, Origin::Memory(batches));
        crate::limits::check_shape(file, usize::MAX, columns.count(), headers.len())?;
        let layout = Layout::plain(columns.count(), headers.len());
        crate::spatial::read::attach(Self::new(file, Body::Arrow(columns), layout, Some(headers))?)
    }

    /// `headers` are for a format that keeps them apart from its records.
    pub(crate) fn new(
        file: &str,
        body: Body,
        layout: Layout,
        mut headers: Option<Vec<String>>,
    ) -> Result<Self> {
        if let Some(record) = layout.header {
            let records = body.records();
            let encoding = records.encoding();
            let decode = |cell: &Cell<'_>| {
                cell.decode(encoding).ok_or_else(|| {
                    let problem = format!(
                        "the header {} {}",
                        quoted(excerpt(&cell.lossy(encoding))),
                        undecodable(encoding)
                    );
                    Error::row(file, records.place(record), problem)
                })
            };
            let cells = layout.header_cells(records, record);
            headers = Some(cells.iter().map(decode).collect::<Result<_>>()?);
        }
        if layout.rows.is_empty() {
            return Err(Error::file(file, "it has no rows of data"));
        }

        let (mut names, mut by_name, mut repeats) = (Vec::new(), HashMap::new(), HashMap::new());
        for column in 0..layout.width {
            let header =
                headers.as_ref().map(|headers| headers[column].trim()).filter(|header| !header.is_empty());
            let stem = header.map_or_else(|| (column + 1).to_string(), str::to_owned);
            let mut name = stem.clone();
            while by_name.contains_key(&folded(&name)) {
                let count = repeats.entry(folded(&stem)).or_insert(1);
                *count += 1;
                name = format!("{stem} ({count})");
            }
            by_name.insert(folded(&name), column);
            names.push(name);
        }
        // A name also answers to the `#` that it was read without.
        if layout.header_form == HeaderForm::Commented {
            for mark in ["#", "# "] {
                by_name.entry(folded(&format!("{mark}{}", names[0]))).or_insert(0);
            }
        }
        Ok(Self {
            file: file.to_owned(),
            body,
            layout,
            headers,
            names,
            by_name,
            decimal: None,
            network: None,
        })
    }

    /// The file's name, as messages give it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The number of rows of data.
    pub fn len(&self) -> usize {
        self.layout.rows.len()
    }

    /// Never true of a table that was read: a file without rows is refused.
    pub fn is_empty(&self) -> bool {
        self.layout.rows.is_empty()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    /// Whether the columns have a header.
    pub fn has_header(&self) -> bool {
        self.headers.is_some()
    }

    /// Whether its headers do more than number the columns, as pandas and Polars do for a bare matrix.
    pub fn has_names(&self) -> bool {
        let numbers = (0..self.width()).filter_map(|column| self.header(column));
        let numbers = numbers.map(|header| header.trim_start_matches("column_").parse::<usize>().ok());
        !(0..2).any(|first| numbers.clone().zip(first..).all(|(number, place)| number == Some(place)))
    }

    /// A column's header without its padding, unless it has none.
    pub fn header(&self, column: usize) -> Option<&str> {
        self.headers.as_ref().map(|headers| headers[column].trim()).filter(|header| !header.is_empty())
    }

    /// A distinct name for each column: its header, followed by `(2)` if that is a repeat, or else
    /// its position from 1.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The column with this among [`Table::names`], in any case and with any padding.
    pub fn named(&self, name: &str) -> Option<usize> {
        self.by_name.get(&folded(name)).copied()
    }

    /// Like [`Table::named`], or else the one column whose name has the same letters and digits, as
    /// `Net sales` and `net_sales` have.
    pub fn loosely_named(&self, name: &str) -> Option<usize> {
        let letters = |name: &str| name.to_lowercase().replace([' ', '_', '-', '.'], "");
        self.named(name).or_else(|| {
            let wanted = letters(name);
            let mut alike = (0..self.width())
                .filter(|&column| self.header(column).is_some_and(|header| letters(header) == wanted));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// The column that a user means by a header or a position from 1.
    pub fn column(&self, wanted: &str) -> Result<usize> {
        let (key, shown) = (folded(wanted), quoted(wanted));
        let fail = |problem: String| Err(Error::file(&self.file, problem));
        if let Some(column) = self.named(wanted) {
            if self.named(&format!("{key} (2)")).is_none() {
                return Ok(column);
            }
            let same = (0..self.width())
                .filter(|&column| self.header(column).is_some_and(|header| folded(header) == key));
            let positions: Vec<String> = same.map(|column| (column + 1).to_string()).collect();
            return match positions.len() {
                0 | 1 => Ok(column),
                _ => fail(format!(
                    "columns {} are all named {shown}; give a position instead",
                    listed(positions)
                )),
            };
        }
        match key.parse::<usize>() {
            Ok(position) if (1..=self.width()).contains(&position) => Ok(position - 1),
            Ok(position) => {
                fail(format!("it has no column {position}; positions run from 1 to {}", self.width()))
            }
            Err(_) if !self.has_header() => fail(format!(
                "it has no header, so no column {shown}; give a position from 1 to {}, or --header",
                self.width()
            )),
            Err(_) => match self.nearest_name(wanted) {
                Some(name) => fail(format!("it has no column {shown}; did you mean {}?", quoted(name))),
                None => fail(format!("it has no column {shown}; its columns are {}", listed(&self.names))),
            },
        }
    }

    /// The name that `wanted` is most likely a misspelling of.
    pub fn nearest_name(&self, wanted: &str) -> Option<&str> {
        let wanted = folded(&excerpt(wanted));
        let scored =
            self.names.iter().map(|name| (strsim::jaro_winkler(&wanted, &folded(&excerpt(name))), name));
        scored
            .rev()
            .filter(|(score, _)| *score > 0.8)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, name)| name.as_str())
    }

    /// Whether a column is a data frame's index or row names, as pandas, Dask and R store them.
    pub fn is_index(&self, column: usize) -> bool {
        let header = self.header(column);
        let is_unnamed =
            |name: &str| ["__index_level_", "__null_dask_index__"].iter().any(|stem| name.starts_with(stem));
        header.is_some_and(is_unnamed)
            || (column == 0 && self.has_header() && matches!(header, None | Some("Unnamed: 0")))
            || matches!(&self.holder(&[column]).body, Body::Arrow(columns) if columns.is_index(column))
    }

    /// Decodes a column, where its format puts that off.
    pub(crate) fn load(&self, column: usize) -> Result<()> {
        self.records().load(column).map_err(|cause| self.undecoded(column, &cause))
    }

    pub(crate) fn undecoded(&self, column: usize, cause: &str) -> Error {
        Error::file(&self.file, format!("column {} cannot be read: {cause}", listed([&self.names[column]])))
    }

    /// Where a row is in the file.
    pub fn place(&self, row: usize) -> Place {
        self.records().place(self.record(row))
    }

    fn stated_position(&self) -> Option<Position> {
        self.features().map(Features::position).or_else(|| self.network.as_ref()?.position)
    }

    /// The latitude and longitude columns, if the format itself says which they are. An area's position
    /// is its centroid.
    pub fn position(&self) -> Option<[usize; 2]> {
        if let Position::Sphere(columns) = self.stated_position()? { Some(columns) } else { None }
    }

    /// The x and y columns of a position on a plane, if the format itself says which they are.
    pub fn plane_position(&self) -> Option<[usize; 2]> {
        if let Position::Plane(columns) = self.stated_position()? { Some(columns) } else { None }
    }

    /// The table whose own body has these columns: the attributes of points or areas, or else this one.
    pub(crate) fn holder(&self, columns: &[usize]) -> &Self {
        self.features().and_then(|features| features.holder(columns)).unwrap_or(self)
    }

    /// False if the file holds more than [`Table::write`] would give back: other sheets or layers, or formulas.
    pub fn is_whole_file(&self) -> bool {
        !matches!(self.body, Body::Sheet { is_whole_file: false, .. })
            && self.features().is_none_or(Features::is_whole_file)
    }

    /// What was set aside in reading, such as titles and totals: one sentence each.
    pub fn notes(&self) -> &[String] {
        &self.layout.notes
    }

    /// An error that names the file, line, column and value. `problem` continues a sentence that
    /// starts with the value.
    pub fn cell_error(&self, row: usize, column: usize, problem: impl fmt::Display) -> Error {
        self.record_error(self.record(row), column, problem)
    }

    pub(crate) fn record_error(&self, record: usize, column: usize, problem: impl fmt::Display) -> Error {
        let records = self.records();
        let mut cells = Vec::new();
        records.read(record, column + 1, &|at| at == column, &mut cells);
        let value = cells.get(column).map(|cell| cell.lossy(records.encoding())).unwrap_or_default();
        Error::Cell {
            file: self.file.clone(),
            place: records.place(record),
            column: self.names.get(column).map_or_else(|| (column + 1).to_string(), |name| listed([name])),
            value: excerpt(value.trim()),
            problem: problem.to_string(),
        }
    }

    fn decode(&self, record: usize, column: usize, cell: &Cell<'_>) -> Result<String> {
        let encoding = self.records().encoding();
        cell.decode(encoding).ok_or_else(|| self.record_error(record, column, undecodable(encoding)))
    }

    /// A record's cells with their text in valid UTF-8.
    pub(crate) fn utf8_cells(&self, record: usize) -> Result<Vec<Cell<'_>>> {
        let mut cells = self.records().cells(record);
        for (column, cell) in cells.iter_mut().enumerate() {
            if matches!(cell, Cell::Text(bytes) if !bytes.is_ascii()) {
                *cell = Cell::text(self.decode(record, column, cell)?);
            }
        }
        Ok(cells)
    }

    /// Whether there is a header that is not one of the records.
    pub(crate) fn has_header_apart(&self) -> bool {
        self.has_header() && self.layout.header.is_none()
    }

    pub(crate) fn records(&self) -> &dyn Records {
        self.body.records()
    }

    pub(crate) fn record(&self, row: usize) -> usize {
        self.layout.rows[row] as usize
    }

    pub(crate) fn delimited(&self) -> Option<&Delimited> {
        match &self.body {
            Body::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn separator(&self) -> Option<u8> {
        self.delimited().map(|text| text.separator)
    }
}
