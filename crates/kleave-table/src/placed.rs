//! The rows that have all that they need to get a group.

use kleave_io::{Floats, Table};
use kleave_report::Filled;

use crate::error::{Result, bail};
use crate::request::Missing;

/// Which of a table's rows the engine sees.
#[derive(Clone)]
pub struct Placed {
    /// Ascending, unless all rows are placed.
    rows: Option<Vec<u32>>,
    table_rows: usize,
}

impl Placed {
    /// All rows but the `gaps`, each a row and the column in which it is empty.
    pub fn without(
        table: &Table,
        gaps: impl Iterator<Item = (usize, usize)>,
        missing: Missing,
    ) -> Result<Self> {
        let mut is_placed = Vec::new();
        for (row, column) in gaps {
            if missing == Missing::Error {
                bail!(table.cell_error(row, column, "is an empty cell, which --missing error forbids"));
            }
            is_placed.resize(table.len(), true);
            is_placed[row] = false;
        }
        let rows = (0..table.len() as u32).filter(|&row| is_placed[row as usize]);
        Ok(Self { rows: (!is_placed.is_empty()).then(|| rows.collect()), table_rows: table.len() })
    }

    pub fn len(&self) -> usize {
        self.rows.as_ref().map_or(self.table_rows, Vec::len)
    }

    /// How many rows are not placed.
    pub fn others(&self) -> usize {
        self.table_rows - self.len()
    }

    /// The table's row for a placed one.
    pub fn table_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row] as usize)
    }

    pub fn table_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|row| self.table_row(row))
    }

    /// Where a row of the table is among the placed ones.
    pub fn find(&self, row: u32) -> Option<u32> {
        self.rows.as_ref().map_or(Some(row), |rows| Some(rows.binary_search(&row).ok()? as u32))
    }

    /// The placed rows' part of a column.
    pub fn keep<T: Default>(&self, mut column: Vec<T>) -> Vec<T> {
        let Some(rows) = &self.rows else { return column };
        rows.iter().map(|&row| std::mem::take(&mut column[row as usize])).collect()
    }

    /// The placed rows' part of a matrix.
    pub fn keep_block(&self, block: Floats, width: usize) -> Floats {
        fn keep<T: Copy>(values: &[T], width: usize, rows: &[u32]) -> Vec<T> {
            rows.iter().flat_map(|&row| &values[row as usize * width..][..width]).copied().collect()
        }
        match (&self.rows, block) {
            (None, block) => block,
            (Some(rows), Floats::Single(values)) => Floats::Single(keep(&values, width, rows).into()),
            (Some(rows), Floats::Double(values)) => Floats::Double(keep(&values, width, rows).into()),
        }
    }

    /// A column of the whole table from the placed rows' `cells`, with `empty` for the others.
    pub fn spread<T: Clone>(&self, cells: impl IntoIterator<Item = T>, empty: T) -> Vec<T> {
        let mut column = vec![empty; self.table_rows];
        self.table_rows().zip(cells).for_each(|(row, cell)| column[row] = cell);
        column
    }
}

/// The rows in which a column's `values` are empty, each with that column.
pub fn gaps(column: usize, values: &[f64]) -> impl Iterator<Item = (usize, usize)> {
    values.iter().enumerate().filter(|(_, value)| value.is_nan()).map(move |(row, _)| (row, column))
}

/// A column of amounts such as weights, and what was filled in. An empty cell is 0 if cells are filled.
pub fn amounts(
    table: &Table,
    column: usize,
    kind: &str,
    missing: Missing,
) -> Result<(Vec<f64>, Option<Filled>)> {
    let mut values = table.numbers(&[column]).remove(0).into_values()?;
    if let Some(row) = values.iter().position(|&value| value < 0.0) {
        bail!(table.cell_error(row, column, format_args!("is negative, which a {kind} cannot be")));
    }
    let blanks = values.iter_mut().filter(|value| missing == Missing::Fill && value.is_nan());
    let cells = blanks.map(|value| *value = 0.0).count() as u64;
    Ok((values, (cells > 0).then(|| Filled { column: table.names()[column].clone(), cells, value: 0.0 })))
}
