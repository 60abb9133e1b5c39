//! From cells to Arrow columns of the narrowest type that holds them all.

use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, RecordBatchOptions, StringArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Schema, TimeUnit};

use crate::Cell;
use crate::extended::{Appended, Extended, Failure, Kind};
use crate::formats::typed::Typed;
use crate::formats::types::{Holders, Type};

/// A new column's cells in some rows of the table.
pub(super) fn added(column: &Appended, rows: &[usize]) -> ArrayRef {
    let cells = rows.iter().map(|&row| column.cell(row));
    match column.kind {
        Kind::Integer => Arc::new(Int64Array::from_iter(
            cells.map(|cell| if let Cell::Integer(value) = cell { Some(value) } else { None }),
        )),
        Kind::Float => Arc::new(Float64Array::from_iter(
            cells.map(|cell| if let Cell::Number(value) = cell { Some(value) } else { None }),
        )),
        Kind::Text => Arc::new(StringArray::from_iter(
            cells.map(|cell| (cell != Cell::Empty).then(|| cell.utf8().into_owned())),
        )),
    }
}

/// A column on its way from cells to one type.
#[derive(Default)]
struct Gathered {
    texts: LargeStringBuilder,
    holders: Holders,
}

impl Gathered {
    fn push(&mut self, cell: &Cell<'_>) {
        self.texts.append_option((*cell != Cell::Empty).then(|| cell.utf8()));
        self.holders.add(cell);
    }

    fn finish(mut self) -> ArrayRef {
        let kind = match self.holders.narrowest() {
            Type::Integer => DataType::Int64,
            Type::Real => DataType::Float64,
            Type::Boolean => DataType::Boolean,
            Type::Date => DataType::Date32,
            Type::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
            Type::Time => DataType::Time64(TimeUnit::Microsecond),
            Type::Text => DataType::Utf8,
        };
        let texts: ArrayRef = Arc::new(self.texts.finish());
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        let cast = |kind: &DataType| cast_with_options(&texts, kind, &strict).ok();
        cast(&kind).or_else(|| cast(&DataType::Utf8)).unwrap_or_else(|| texts.clone())
    }
}

/// The table's own columns, in the rows that are written.
pub(super) fn own(rows: &Extended) -> Result<RecordBatch, Failure> {
    let table = rows.table;
    // Shapes may come without attributes.
    if table.width() == 0 {
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        return Ok(RecordBatch::try_new_with_options(Schema::empty().into(), Vec::new(), &options)?);
    }
    let typed = Typed::new(table);
    let mut columns: Vec<Gathered> = (0..table.width()).map(|_| Gathered::default()).collect();
    for row in rows.rows() {
        columns.iter_mut().zip(typed.row(row)?).for_each(|(column, cell)| column.push(&cell));
    }
    let named = table.names().iter().zip(columns).map(|(name, column)| (name, column.finish(), true));
    Ok(RecordBatch::try_from_iter_with_nullable(named)?)
}
