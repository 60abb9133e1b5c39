//! The engine's errors, with its rows and columns turned into places in the file.

use kleave::Error as Cause;
use kleave_io::Table;

use crate::error::Error;
use crate::features::Features;

/// A row's name is looked for among this many columns, and cut to this many characters.
const NAME_COLUMNS: usize = 16;
const NAME_LENGTH: usize = 60;

impl Features {
    pub(crate) fn explain(&self, table: &Table, cause: Cause) -> Error {
        let at = |row, column: usize, problem: &str| {
            table.cell_error(self.table_row(row), self.sources[column], problem).into()
        };
        match cause {
            Cause::BadValue { row, column, .. } => {
                at(row, column, "is too large: values must lie within ±1e140")
            }
            Cause::NotWhole { row, column, .. } => {
                at(row, column, "is not a whole number within ±2^63, which the textbook balance needs")
            }
            Cause::HeavyRow { .. } | Cause::HeavyShare { .. } | Cause::Starved { .. }
                if self.weights.is_some() =>
            {
                Error::Data(format!("{}: {cause}", self.heaviest_row(table).unwrap_or_default()))
            }
            _ if self.rows() < table.len() && !cause.is_usage() => Error::Data(format!(
                "{cause} ({} of the {} rows have empty cells and are not counted)",
                table.len() - self.rows(),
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
        let mut columns: Vec<_> = (0..table.width()).collect();
        columns.sort_by_key(|&column| !table.names()[column].to_lowercase().contains("name"));
        let mut cells = columns
            .into_iter()
            .take(NAME_COLUMNS)
            .filter_map(|column| Some(table.texts(column).ok()?.swap_remove(row)));
        let name = cells.find(|cell| cell.contains(char::is_alphabetic));
        let name = name.map(|name| format!(" ({:?})", name.chars().take(NAME_LENGTH).collect::<String>()));
        Some(format!("{}, {}{}", table.file(), table.place(row), name.unwrap_or_default()))
    }
}
