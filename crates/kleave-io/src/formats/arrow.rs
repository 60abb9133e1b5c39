//! Records held as Arrow columns, which keep every type that Parquet has.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_cast::display::array_value_to_string;
use arrow_schema::{DataType, SchemaRef};

use crate::cell::Records;
use crate::{Cell, Place};

pub(crate) struct Batches {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
    /// The first record of each batch, and the number of records.
    starts: Vec<usize>,
}

impl Batches {
    pub fn new(schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        let mut starts = vec![0];
        batches.iter().for_each(|batch| starts.push(starts[starts.len() - 1] + batch.num_rows()));
        Self { schema, batches, starts }
    }
}

impl Records for Batches {
    fn count(&self) -> usize {
        self.starts[self.batches.len()]
    }

    fn read<'a>(
        &'a self,
        record: usize,
        most: usize,
        wanted: &dyn Fn(usize) -> bool,
        cells: &mut Vec<Cell<'a>>,
    ) {
        let batch = self.starts.partition_point(|&start| start <= record) - 1;
        let row = record - self.starts[batch];
        let columns = self.batches[batch].columns().iter().take(most).enumerate();
        cells.clear();
        cells.extend(
            columns.map(|(column, array)| if wanted(column) { cell(array, row) } else { Cell::Empty }),
        );
    }

    fn place(&self, record: usize) -> Place {
        Place::Row(record + 1)
    }
}

fn cell(array: &dyn Array, row: usize) -> Cell<'_> {
    let shown = || array_value_to_string(array, row).unwrap_or_else(|cause| cause.to_string());
    match array.data_type() {
        _ if array.is_null(row) => Cell::Empty,
        DataType::Float64 => Cell::Number(array.as_primitive::<Float64Type>().value(row)),
        DataType::Float32 => Cell::Single(array.as_primitive::<Float32Type>().value(row)),
        DataType::Int64 => Cell::Integer(array.as_primitive::<Int64Type>().value(row)),
        DataType::Int32 => Cell::Integer(array.as_primitive::<Int32Type>().value(row).into()),
        DataType::Utf8 => Cell::Text(array.as_string::<i32>().value(row).as_bytes().into()),
        DataType::LargeUtf8 => Cell::Text(array.as_string::<i64>().value(row).as_bytes().into()),
        DataType::Boolean => Cell::Bool(array.as_boolean().value(row)),
        DataType::Float16 => shown().parse().map_or(Cell::Empty, Cell::Single),
        kind if kind.is_numeric() => Cell::Digits(shown().into()),
        kind if kind.is_temporal() => Cell::Date(shown().into()),
        _ => Cell::text(shown()),
    }
}
