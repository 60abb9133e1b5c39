//! Records held as one array of numbers, as NumPy stores them.

use arrow_array::{ArrayRef, RecordBatch, UInt64Array};
use arrow_schema::{ArrowError, DataType};

use super::arrow_cells::cell;
use crate::cell::{Class, Records};
use crate::{Cell, Place};

pub(crate) struct Matrix {
    pub values: ArrayRef,
    pub width: usize,
    /// Whether a row's values stand together, and not a column's.
    pub is_by_row: bool,
}

impl Matrix {
    pub fn index(&self, row: usize, column: usize) -> usize {
        if self.is_by_row { row * self.width + column } else { column * self.count() + row }
    }

    /// Some rows, with columns named by their positions from 1.
    pub fn batch(&self, rows: &[usize]) -> Result<RecordBatch, ArrowError> {
        let column = |column: usize| {
            let indices =
                UInt64Array::from_iter_values(rows.iter().map(|&row| self.index(row, column) as u64));
            Ok(((column + 1).to_string(), arrow_select::take::take(&self.values, &indices, None)?))
        };
        RecordBatch::try_from_iter((0..self.width).map(column).collect::<Result<Vec<_>, ArrowError>>()?)
    }
}

impl Records for Matrix {
    fn count(&self) -> usize {
        self.values.len() / self.width
    }

    fn read<'a>(
        &'a self,
        row: usize,
        most: usize,
        wanted: &dyn Fn(usize) -> bool,
        cells: &mut Vec<Cell<'a>>,
    ) {
        let read =
            |column| if wanted(column) { cell(&self.values, self.index(row, column)) } else { Cell::Empty };
        cells.clear();
        cells.extend((0..most.min(self.width)).map(read));
    }

    fn place(&self, record: usize) -> Place {
        Place::Row(record + 1)
    }

    fn class(&self, _: usize) -> Class {
        match self.values.data_type() {
            DataType::Float16 | DataType::Float32 => Class::Singles,
            _ => Class::Numbers,
        }
    }
}
