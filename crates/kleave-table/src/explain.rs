//! The engine's errors, with its rows and columns turned into places in the file.

use kleave::Error as Cause;
use kleave_io::{Table, quoted};

use crate::error::Error;
use crate::features::Features;
use crate::shown::name_column;

impl Features {
    pub(crate) fn explain(&self, table: &Table, cause: Cause) -> Error {
        let at = |row, column: usize, problem: &str| {
            table.cell_error(self.table_row(row), self.sources[column], problem).into()
        };
        match cause {
            Cause::BadValue { row, column, .. } => {
                at(row, column, "is too large: values must lie within ±1e140")
            }
            Cause::NoDirection { row } => Error::Data(format!(
                "{}, {}: all its values are 0, so it has no direction for --metric cosine",
                table.file(),
                table.place(self.table_row(row))
            )),
            Cause::NotWhole { row, column, .. } => {
                at(row, column, "is not a whole number within ±2^63, which the textbook balance needs")
            }
            Cause::HeavyRow { .. } | Cause::HeavyShare { .. } | Cause::Starved { .. }
                if self.weights.is_some() =>
            {
                Error::Data(format!("{}: {cause}", self.heaviest_row(table).unwrap_or_default()))
            }
            _ if self.placed.others() > 0 && !cause.is_usage() => Error::Data(format!(
                "{cause} ({} of the {} rows have empty cells and are not counted)",
                self.placed.others(),
                table.len()
            )),
            _ => cause.into(),
        }
    }

    /// "cities.csv, line 2 ("New York")", for the row with most weight.
    fn heaviest_row(&self, table: &Table) -> Option<String> {
        let weights = self.weights.as_ref()?;
        let row =
            self.table_row((0..weights.len()).rev().max_by(|&a, &b| weights[a].total_cmp(&weights[b]))?);
        let name = name_column(table).and_then(|column| Some(table.texts(column).ok()?.swap_remove(row)));
        let name = name.map(|name| format!(" ({})", quoted(&name)));
        Some(format!("{}, {}{}", table.file(), table.place(row), name.unwrap_or_default()))
    }
}
