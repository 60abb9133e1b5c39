//! Parquet in and out. A table that came from Parquet keeps its schema.

use std::io::Write;
use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use super::arrow::Batches;
use super::typed::Typed;
use crate::error::damaged;
use crate::extended::{Extended, Failure, Kind};
use crate::layout::Layout;
use crate::table::Body;
use crate::{Cell, Result, Table, limits};

/// Few enough rows that a file which expands too far is caught before it has taken much.
const BATCH_ROWS: usize = 1024;

pub(crate) fn read(file: &str, bytes: Vec<u8>) -> Result<Table> {
    let size = bytes.len();
    let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes))
        .map_err(damaged(file, "Parquet"))?;
    let (schema, groups) = (builder.schema().clone(), builder.metadata().row_groups());
    let total = |counts: &mut dyn Iterator<Item = i64>| {
        counts.map(|count| count as usize).fold(0, usize::saturating_add)
    };
    let width = schema.fields().len();
    limits::check_shape(file, size, total(&mut groups.iter().map(|group| group.num_rows())), width.max(1))?;
    limits::check_expansion(file, size, total(&mut groups.iter().map(|group| group.total_byte_size())))?;

    let (mut batches, mut held, mut rows) = (Vec::new(), 0, 0);
    for batch in builder.with_batch_size(BATCH_ROWS).build().map_err(damaged(file, "Parquet"))? {
        let batch = batch.map_err(damaged(file, "Parquet"))?;
        // Batches may share a dictionary or a page of text, which the declared sizes have covered.
        let is_shared = |array: &&ArrayRef| {
            matches!(array.data_type(), DataType::Dictionary(..) | DataType::Utf8View | DataType::BinaryView)
        };
        let owned = batch.columns().iter().filter(|array| !is_shared(array));
        held += owned.map(|array| array.to_data().get_slice_memory_size().unwrap_or(0)).sum::<usize>();
        rows += batch.num_rows();
        limits::check_expansion(file, size, held)?;
        limits::check_shape(file, size, rows, width.max(1))?;
        batches.push(batch);
    }
    let headers = schema.fields().iter().map(|field| field.name().clone()).collect();
    Table::new(file, Body::Arrow(Batches::new(schema, batches)), Layout::plain(rows, width), Some(headers))
}

pub(crate) fn write(rows: &Extended, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
    let table = rows.table;
    let converted;
    let source = match &table.body {
        Body::Arrow(batches) => batches,
        _ => {
            converted = convert(table)?;
            &converted
        }
    };
    let mut fields = source.schema.fields().to_vec();
    let mut added = Vec::new();
    for column in &rows.added {
        let kind = match column.kind {
            Kind::Integer => DataType::Int64,
            Kind::Float => DataType::Float64,
            Kind::Text => DataType::Utf8,
        };
        let mut gathered = Gathered { kind: Some(kind.clone()), ..Gathered::default() };
        (0..table.len()).for_each(|row| gathered.push(&column.cell(row)));
        added.push(gathered.finish());
        fields.push(Arc::new(Field::new(column.name, kind, true)));
    }
    let schema = Arc::new(Schema::new_with_metadata(fields, source.schema.metadata().clone()));

    // Readers of GeoParquet look for its metadata among the file's own keys, not Arrow's.
    let mut keys: Vec<_> =
        schema.metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone())).collect();
    keys.sort_by(|a, b| a.key.cmp(&b.key));
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(Some(keys));
    let mut bytes = Vec::new();
    let mut writer = ArrowWriter::try_new(&mut bytes, schema.clone(), Some(properties.build()))?;
    let mut start = 0;
    for batch in &source.batches {
        let added = added.iter().map(|column| column.slice(start, batch.num_rows()));
        let whole =
            RecordBatch::try_new(schema.clone(), batch.columns().iter().cloned().chain(added).collect())?;
        let kept: BooleanArray =
            (start..start + batch.num_rows()).map(|row| Some(rows.has_row(row))).collect();
        writer.write(&arrow_select::filter::filter_record_batch(&whole, &kept)?)?;
        start += batch.num_rows();
    }
    writer.close()?;
    Ok(out.write_all(&bytes)?)
}

/// The narrowest type that holds a cell exactly, if it is not empty.
fn type_of(cell: &Cell<'_>) -> Option<DataType> {
    Some(match cell {
        Cell::Empty => return None,
        Cell::Integer(_) => DataType::Int64,
        Cell::Number(_) | Cell::Single(_) => DataType::Float64,
        Cell::Digits(digits) if digits.contains(['.', 'e', 'E']) => DataType::Float64,
        Cell::Bool(_) => DataType::Boolean,
        Cell::Date(date) if date.contains('T') => DataType::Timestamp(TimeUnit::Millisecond, None),
        Cell::Date(_) => DataType::Date32,
        Cell::Text(_) | Cell::Digits(_) => DataType::Utf8,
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
        self.texts.append_value(String::from_utf8_lossy(&cell.bytes()));
        self.has_long_integer |= matches!(cell, Cell::Integer(value) if value.unsigned_abs() > 1 << 53);
        self.kind = Some(match (self.kind.take().unwrap_or(kind.clone()), kind) {
            (known, kind) if known == kind => kind,
            (known, kind) if known.is_numeric() && kind.is_numeric() && !self.has_long_integer => {
                DataType::Float64
            }
            (known, kind) if known.is_temporal() && kind.is_temporal() => {
                DataType::Timestamp(TimeUnit::Millisecond, None)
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

fn convert(table: &Table) -> Result<Batches, Failure> {
    let typed = Typed::new(table);
    let mut columns: Vec<Gathered> = (0..table.width()).map(|_| Gathered::default()).collect();
    for row in 0..table.len() {
        columns.iter_mut().zip(typed.row(row)?).for_each(|(column, cell)| column.push(&cell));
    }
    let named = table.names().iter().zip(columns).map(|(name, column)| (name, column.finish(), true));
    let batch = RecordBatch::try_from_iter_with_nullable(named)?;
    Ok(Batches::new(batch.schema(), vec![batch]))
}
