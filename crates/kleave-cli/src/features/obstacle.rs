//! Naming the row that is too heavy for the limits.

use kleave_io::Table;

use super::Features;

/// A row's name is looked for among this many columns, and cut to this many characters.
const NAME_COLUMNS: usize = 16;
const NAME_LENGTH: usize = 60;

impl Features {
    /// "cities.csv, line 2 ("New York")", for the row with most weight.
    pub(super) fn heaviest_row(&self, table: &Table) -> Option<String> {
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
