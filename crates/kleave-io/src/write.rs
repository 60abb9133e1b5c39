//! From a table and one new column to a file in the format that its extension names.

use std::io::{self, Write};
use std::path::Path;

use crate::Table;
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

/// A format that tables are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Delimited text with the input's separator, or commas if it had none.
    Text,
    /// Like `Text`, but runs of spaces, and the tabs of a `.tsv` file, become commas.
    Csv,
    /// Text with tabs.
    Tsv,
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
    pub const EXTENSIONS: &str = ".csv, .tsv, .txt";

    /// The format that a path's extension names. A path without one gets text.
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).0.as_str() {
            "" | "txt" | "dat" | "data" | "psv" | "out" => Some(Self::Text),
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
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

    /// Writes the rows, in order and unchanged, with one more column.
    ///
    /// # Panics
    /// If `column` has fewer rows than the table, or an index past its values.
    pub fn write(&self, column: &NewColumn, format: Format, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let own = self.separator().unwrap_or(b',');
        let separator = match format {
            Format::Csv if own == SPACES || Format::of(Path::new(&self.file)) == Some(Format::Tsv) => b',',
            Format::Text | Format::Csv => own,
            Format::Tsv => b'\t',
        };
        delimited::write::write(self, column, separator, out)
    }
}
