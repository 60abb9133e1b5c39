//! From cells to Arrow columns of the narrowest type that holds them all.

use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, RecordBatchOptions, StringArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Schema, TimeUnit};

use crate::Cell;
use crate::extended::{Appended, Extended, Failure, Kind};
use crate::formats::typed::Typed;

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

/// The narrowest type that holds a cell exactly, if it is not empty.
fn type_of(cell: &Cell<'_>) -> Option<DataType> {
    Some(match cell {
        Cell::Empty => return None,
        Cell::Integer(_) => DataType::Int64,
        Cell::Number(_) | Cell::Single(_) => DataType::Float64,
        Cell::Digits(digits) if digits.contains(['.', 'e', 'E']) => DataType::Float64,
        Cell::Bool(_) => DataType::Boolean,
        Cell::Date(date) if date.contains('T') => DataType::Timestamp(TimeUnit::Microsecond, None),
        Cell::Date(date) if date.contains(':') => DataType::Time64(TimeUnit::Microsecond),
        Cell::Date(_) => DataType::Date32,
        Cell::Text(_) | Cell::Digits(_) | Cell::Duration(_) => DataType::Utf8,
    })
}

/// A column on its way from cells to one type.
#[derive(Default)]
struct Gathered {
    texts: LargeStringBuilder,
    kind: Option<DataType>,
    has_long_integer: bool,
}

impl Gathered {
    fn push(&mut self, cell: &Cell<'_>) {
        let Some(kind) = type_of(cell) else {
            return self.texts.append_null();
        };
        self.texts.append_value(cell.utf8());
        self.has_long_integer |= matches!(cell, Cell::Integer(value) if value.unsigned_abs() > 1 << 53);
        let is_dated = |kind: &DataType| matches!(kind, DataType::Date32 | DataType::Timestamp(..));
        self.kind = Some(match (self.kind.take().unwrap_or(kind.clone()), kind) {
            (known, kind) if known == kind => kind,
            (known, kind) if known.is_numeric() && kind.is_numeric() && !self.has_long_integer => {
                DataType::Float64
            }
            (known, kind) if is_dated(&known) && is_dated(&kind) => {
                DataType::Timestamp(TimeUnit::Microsecond, None)
            }
            _ => DataType::Utf8,
        });
    }

    fn finish(mut self) -> ArrayRef {
        let texts: ArrayRef = Arc::new(self.texts.finish());
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        let cast = |kind: &DataType| cast_with_options(&texts, kind, &strict).ok();
        self.kind.as_ref().and_then(cast).or_else(|| cast(&DataType::Utf8)).unwrap_or_else(|| texts.clone())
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
