//! Records held as Arrow columns. Those of a file are decoded when they are first used.

use std::collections::HashMap;
use std::sync::OnceLock;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, SchemaRef};

use super::arrow_cells::{cell, is_disguised, readable};
use super::parquet::source::Source;
use crate::cell::{Class, Records};
use crate::{Cell, Place};

pub(crate) struct Columns {
    pub schema: SchemaRef,
    /// The first record of each chunk, and the number of records. All columns are cut alike.
    pub starts: Vec<usize>,
    pub origin: Origin,
    /// For each column its chunks, in the types that [`cell`] reads, or why they cannot be had.
    decoded: Vec<OnceLock<Result<Vec<ArrayRef>, String>>>,
    indexes: OnceLock<Vec<String>>,
}

pub(crate) enum Origin {
    Memory(Vec<RecordBatch>),
    Parquet(Source),
}

impl Columns {
    pub fn new(schema: SchemaRef, origin: Origin) -> Self {
        let lengths = match &origin {
            Origin::Memory(batches) => batches.iter().map(RecordBatch::num_rows).collect(),
            Origin::Parquet(source) => source.chunk_lengths(),
        };
        let mut starts = vec![0];
        lengths.into_iter().for_each(|length: usize| starts.push(starts[starts.len() - 1] + length));
        let decoded = schema.fields().iter().map(|_| OnceLock::new()).collect();
        Self { schema, starts, origin, decoded, indexes: OnceLock::new() }
    }

    /// The keys and values that the file or the schema carries.
    pub fn metadata(&self) -> HashMap<&str, &str> {
        self.schema.metadata().iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
    }

    /// Passes each chunk of a column to `take`, without keeping it.
    pub fn stream(
        &self,
        column: usize,
        take: &mut dyn FnMut(ArrayRef) -> Result<(), String>,
    ) -> Result<(), String> {
        let field = self.schema.field(column);
        let mut take = |array| take(readable(field, array).map_err(|cause| cause.to_string())?);
        match &self.origin {
            Origin::Memory(batches) => {
                batches.iter().try_for_each(|batch| take(batch.column(column).clone()))
            }
            Origin::Parquet(source) => source.decode(column, &mut take),
        }
    }

    /// A column's chunks.
    pub fn chunks(&self, column: usize) -> Result<&[ArrayRef], String> {
        let decode = || {
            let mut chunks = Vec::new();
            self.stream(column, &mut |chunk| {
                if let Origin::Parquet(source) = &self.origin {
                    source.keep(&chunk)?;
                }
                chunks.push(chunk);
                Ok(())
            })?;
            Ok(chunks)
        };
        self.decoded[column].get_or_init(decode).as_deref().map_err(String::clone)
    }

    /// Refuses a block of this many values a row, if that would dwarf the file.
    pub fn check_cells(&self, file: &str, width: usize) -> crate::Result<()> {
        let bytes = if let Origin::Parquet(source) = &self.origin { source.size } else { usize::MAX };
        crate::limits::check_shape(file, bytes, self.count(), width)
    }

    /// Whether pandas or Dask stored a frame's index in this column.
    pub fn is_index(&self, column: usize) -> bool {
        let name = self.schema.field(column).name();
        self.indexes.get_or_init(|| indexes(self.metadata().get("pandas").copied())).contains(name)
    }
}

/// The names of the stored indexes that pandas' metadata lists.
fn indexes(pandas: Option<&str>) -> Vec<String> {
    let pandas: serde_json::Value =
        pandas.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let listed = pandas["index_columns"].as_array().into_iter().flatten();
    listed.filter_map(|name| Some(name.as_str()?.to_owned())).collect()
}

/// The type of a field's values, looking past a dictionary.
pub(crate) fn value_type(field: &Field) -> &DataType {
    match field.data_type() {
        DataType::Dictionary(_, values) => values,
        other => other,
    }
}

impl Records for Columns {
    fn count(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    fn read<'a>(
        &'a self,
        record: usize,
        most: usize,
        wanted: &dyn Fn(usize) -> bool,
        cells: &mut Vec<Cell<'a>>,
    ) {
        let chunk = self.starts.partition_point(|&start| start <= record) - 1;
        let read = |column| match wanted(column).then(|| self.chunks(column)) {
            Some(Ok(chunks)) => cell(&chunks[chunk], record - self.starts[chunk]),
            _ => Cell::Empty,
        };
        cells.clear();
        cells.extend((0..most.min(self.decoded.len())).map(read));
    }

    fn place(&self, record: usize) -> Place {
        Place::Row(record + 1)
    }

    fn load(&self, column: usize) -> Result<(), String> {
        self.chunks(column).map(drop)
    }

    fn class(&self, column: usize) -> Class {
        let field = self.schema.field(column);
        match value_type(field) {
            _ if is_disguised(field) => Class::NoNumbers,
            DataType::Float16 | DataType::Float32 => Class::Singles,
            kind if kind.is_numeric() => Class::Numbers,
            kind if kind.is_nested() || kind.is_temporal() => Class::NoNumbers,
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Class::NoNumbers,
            _ => Class::Any,
        }
    }

    fn floats(&self, column: usize) -> Option<Vec<f64>> {
        let kind = value_type(self.schema.field(column));
        // A decimal is rounded once only by way of its digits.
        let chunks = self.chunks(column).ok().filter(|_| kind.is_integer() || kind.is_floating())?;
        let mut values = Vec::with_capacity(self.count());
        for chunk in chunks {
            let chunk = arrow_cast::cast(chunk, &DataType::Float64).ok()?;
            let chunk = chunk.as_primitive::<Float64Type>();
            match chunk.null_count() {
                0 => values.extend_from_slice(chunk.values()),
                _ => values.extend(chunk.iter().map(|value| value.unwrap_or(f64::NAN))),
            }
        }
        Some(values)
    }
}
