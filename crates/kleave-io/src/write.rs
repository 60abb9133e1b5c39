//! From a table and its new columns to a file in some format.

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use crate::delimited::{self, split::SPACES};
use crate::extended::{Extended, Failure};
use crate::formats::{graphml, npy, parquet, xlsx};
use crate::spatial::write::Route;
use crate::table::Network;
use crate::{Error, Export, Format, Result, Table, Written};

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
        self.load_for(format)?;
        if let Some(route) = Route::of(self, format) {
            return route.check(self);
        }
        match format {
            Format::Text | Format::Csv | Format::Tsv | Format::Npy => return Ok(()),
            Format::Xlsx => return xlsx::check(self),
            Format::Parquet | Format::Gis(..) => {}
            Format::GraphMl => self.graph().map(drop)?,
        }
        let rows = if self.delimited().is_some() { 0..self.len() } else { 0..0 };
        rows.into_iter().try_for_each(|row| self.utf8_cells(self.record(row)).map(drop))
    }

    /// Decodes the columns that a format needs the cells of.
    fn load_for(&self, format: Format) -> Result<()> {
        let columns = if matches!(format, Format::Parquet | Format::Npy) { 0..0 } else { 0..self.width() };
        columns.into_par_iter().map(|column| self.load(column)).collect::<Vec<_>>().into_iter().collect()
    }

    fn graph(&self) -> Result<&Network> {
        let problem = "GraphML output needs links; give them with --links";
        self.network.as_ref().ok_or_else(|| Error::file(&self.file, problem))
    }

    /// Writes the rows, in order and unchanged, with more columns: one `&NewColumn`, or an [`Export`].
    ///
    /// # Panics
    /// If a new column has fewer rows than the table or an index past its values, or if the chosen
    /// rows do not ascend within the table.
    pub fn write<'a>(
        &'a self,
        export: impl Into<Export<'a>>,
        format: Format,
        out: &mut (dyn Write + Send),
    ) -> io::Result<Written> {
        self.load_for(format).map_err(io::Error::other)?;
        let export = export.into();
        let unboxed = |failure: Failure| failure.downcast().map_or_else(io::Error::other, |cause| *cause);
        if let Some(route) = Route::of(self, format) {
            return route.write(self, export, out).map_err(unboxed);
        }
        let rows = &Extended::new(self, &export);
        let own = self.separator().unwrap_or(b',');
        let is_other_text = own == SPACES || Format::of(Path::new(&self.file)) == Some(Format::Tsv);
        let mut text = |separator| delimited::write::write(rows, separator, export.raw_text, out);
        let written = match format {
            Format::Csv if is_other_text => return text(b','),
            Format::Text | Format::Csv => return text(own),
            Format::Tsv => return text(b'\t'),
            Format::GraphMl => graphml::write(rows, self.graph().map_err(io::Error::other)?, out),
            Format::Xlsx => xlsx::write(rows, export.second_sheet, out),
            Format::Parquet => parquet::write(rows, &parquet::Extras::default(), out),
            Format::Npy => npy::write(rows, out),
            Format::Gis(..) => unreachable!("every table has a route to these formats"),
        };
        written.map_err(unboxed)?;
        Ok(Written::default())
    }
}
