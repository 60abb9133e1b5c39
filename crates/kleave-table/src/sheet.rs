//! The figures of the groups as a table of their own.

use kleave_io::{Cell, Table};
use kleave_report::{Cells, Summary};

use crate::error::Result;

/// One row a group, for a workbook's sheet called `groups`.
pub fn groups_sheet(summary: &Summary) -> Result<Table> {
    let columns = summary.group_columns();
    let cell = |cells: &Cells, group: usize| match cells {
        Cells::Numbers(numbers) if numbers[group].is_nan() => Cell::Empty,
        Cells::Numbers(numbers) => Cell::Number(numbers[group]),
        Cells::Texts(texts) => Cell::text(&texts[group]),
    };
    let row = |group| columns.iter().map(|column| cell(&column.values, group)).collect();
    let rows = (0..summary.groups.len()).map(row).collect();
    Ok(Table::from_rows("groups", columns.into_iter().map(|column| column.name).collect(), rows)?)
}
