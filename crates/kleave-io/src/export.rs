//! What a caller asks to have written: new columns beside the table's own, for all rows or some.

use crate::Table;

/// A column of labels, drawn from a short list of values.
#[derive(Clone, Debug)]
pub struct NewColumn {
    /// Its header, written only where the table has one.
    pub name: String,
    /// The values that it can take. Typed formats store them as integers if all of them are.
    pub values: Vec<String>,
    /// For each row of the table, an index into `values`, or `None` for an empty cell.
    pub rows: Vec<Option<u32>>,
}

/// A column of floating-point numbers.
#[derive(Clone, Debug)]
pub struct NewNumbers {
    /// Its header, written only where the table has one.
    pub name: String,
    /// One for each row of the table. A value that is not finite is an empty cell.
    pub values: Vec<f64>,
}

/// A column to add after the table's last.
#[derive(Clone, Copy, Debug)]
pub enum Added<'a> {
    /// Such as each row's group.
    Labels(&'a NewColumn),
    /// Such as each row's distance from its centre.
    Numbers(&'a NewNumbers),
}

/// The contents of one output file. A lone `&NewColumn` converts into it.
#[derive(Clone, Default)]
pub struct Export<'a> {
    /// The new columns, in order.
    pub columns: Vec<Added<'a>>,
    /// The rows to write, ascending, if not all. Titles, totals and notes are then left out.
    pub rows: Option<&'a [usize]>,
    /// Whether delimited text may hold new cells that a spreadsheet would run as formulas.
    pub raw_text: bool,
    /// A table for a workbook's second sheet, which is named by its [`Table::file`].
    pub second_sheet: Option<&'a Table>,
}

impl<'a> From<&'a NewColumn> for Export<'a> {
    fn from(column: &'a NewColumn) -> Self {
        Self { columns: vec![Added::Labels(column)], ..Self::default() }
    }
}

/// What happened in writing that the user should be told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// What the format could not hold as it was: one sentence each.
    pub notes: Vec<String>,
    /// How many cells were given a leading `'`, so that a spreadsheet does not run them.
    pub marked_as_text: usize,
}
