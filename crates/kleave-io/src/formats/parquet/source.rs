//! The Parquet files behind a table, kept as bytes and decoded a column at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

use crate::limits;

/// Few enough rows that a file which expands too far is caught before it has taken much.
const CHUNK_ROWS: usize = 1024;

/// One file.
pub(super) struct Part {
    pub bytes: Bytes,
    pub footer: ParquetMetaData,
}

impl Part {
    pub fn new(bytes: Bytes) -> Result<Self, ParquetError> {
        Ok(Self { footer: ParquetMetaDataReader::new().parse_and_finish(&bytes)?, bytes })
    }

    pub fn fields(&self) -> &[TypePtr] {
        self.footer.file_metadata().schema().get_fields()
    }
}

pub(super) fn is_interval(stored: &Type) -> bool {
    stored.is_primitive() && stored.get_basic_info().converted_type() == ConvertedType::INTERVAL
}

/// The schema of a file with this column alone, and the field that it is decoded as. The stored
/// Arrow schema has no say here, since it may ask for types that cannot be decoded.
pub(super) fn decoding(stored: &TypePtr) -> Result<(SchemaDescPtr, Field), ParquetError> {
    let mut alone = stored.clone();
    if is_interval(stored) {
        // Arrow's decoder drops the months of an interval, so it is asked for the bytes.
        let bytes = Type::primitive_type_builder(stored.name(), Physical::FIXED_LEN_BYTE_ARRAY);
        alone =
            Arc::new(bytes.with_repetition(stored.get_basic_info().repetition()).with_length(12).build()?);
    }
    let root = Type::group_type_builder("schema").with_fields(vec![alone]).build()?;
    let schema = SchemaDescriptor::new(Arc::new(root));
    let arrow = parquet::arrow::parquet_to_arrow_schema(&schema, None)?;
    let field = arrow.fields().first().ok_or_else(|| ParquetError::General("it has no values".into()))?;
    let kind = match field.data_type() {
        DataType::Utf8 => DataType::Utf8View,
        // In nanoseconds, Spark's dates would wrap around after the year 2262.
        DataType::Timestamp(..) if stored.get_physical_type() == Physical::INT96 => {
            DataType::Timestamp(TimeUnit::Microsecond, None)
        }
        other => other.clone(),
    };
    Ok((Arc::new(schema), Field::clone(field).with_data_type(kind)))
}

pub(crate) struct Source {
    /// They all have the same columns.
    pub(super) parts: Vec<Part>,
    /// Further columns, with one value for each part, from the names of folders such as `year=2024`.
    pub(super) partitions: Vec<ArrayRef>,
    /// The bytes of all parts.
    pub size: usize,
    /// The bytes that decoded columns take.
    kept: AtomicUsize,
    /// For each leaf of the schema, the column that it belongs to.
    roots: Vec<usize>,
}

impl Source {
    pub(super) fn new(parts: Vec<Part>, partitions: Vec<ArrayRef>) -> Self {
        let schema = parts[0].footer.file_metadata().schema_descr();
        let roots = (0..schema.num_columns()).map(|leaf| schema.get_column_root_idx(leaf)).collect();
        Self {
            size: parts.iter().map(|part| part.bytes.len()).sum(),
            parts,
            partitions,
            kept: 0.into(),
            roots,
        }
    }

    /// Reads one column of a row group, through a footer that has nothing else. A projection of the
    /// whole footer would take time for every other column.
    fn reader(
        &self,
        part: &Part,
        group: &RowGroupMetaData,
        column: usize,
    ) -> Result<ParquetRecordBatchReader, ParquetError> {
        let (schema, field) = decoding(&part.fields()[column])?;
        let [first, end] = [column, column + 1].map(|bound| self.roots.partition_point(|&root| root < bound));
        let alone = RowGroupMetaData::builder(schema.clone())
            .set_num_rows(group.num_rows())
            .set_column_metadata(group.columns()[first..end].to_vec())
            .build()?;
        let footer = ParquetMetaData::new(
            FileMetaData::new(1, group.num_rows(), None, None, schema, None),
            vec![alone],
        );
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(vec![field])));
        let footer = ArrowReaderMetadata::try_new(Arc::new(footer), options)?;
        ParquetRecordBatchReaderBuilder::new_with_metadata(part.bytes.clone(), footer)
            .with_batch_size(CHUNK_ROWS)
            .build()
    }

    /// How many columns the files themselves have.
    pub(super) fn stored_width(&self) -> usize {
        self.parts[0].fields().len()
    }

    /// Each row group that has rows, with the index of its part.
    pub(super) fn row_groups(&self) -> impl Iterator<Item = (usize, &RowGroupMetaData)> {
        let parts = self.parts.iter().enumerate();
        let groups =
            parts.flat_map(|(index, part)| part.footer.row_groups().iter().map(move |group| (index, group)));
        groups.filter(|(_, group)| group.num_rows() != 0)
    }

    pub fn chunk_lengths(&self) -> Vec<usize> {
        self.row_groups().flat_map(|(_, group)| chunk_lengths(group)).collect()
    }

    /// A partition column's value in one part, `rows` times.
    pub(super) fn partition(&self, index: usize, part: usize, rows: usize) -> Result<ArrayRef, String> {
        let indices = UInt32Array::from(vec![part as u32; rows]);
        arrow_select::take::take(&self.partitions[index], &indices, None).map_err(|cause| cause.to_string())
    }

    /// Passes each chunk of a column to `take`.
    pub fn decode(
        &self,
        column: usize,
        take: &mut dyn FnMut(ArrayRef) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut decode = || {
            for (part, group) in self.row_groups() {
                if let Some(index) = column.checked_sub(self.stored_width()) {
                    chunk_lengths(group).try_for_each(|rows| take(self.partition(index, part, rows)?))?;
                    continue;
                }
                let mut batches =
                    self.reader(&self.parts[part], group, column).map_err(|cause| cause.to_string())?;
                for rows in chunk_lengths(group) {
                    let batch = batches.next().transpose().map_err(|cause| cause.to_string())?;
                    let batch = batch.filter(|batch| batch.num_rows() == rows);
                    take(batch.ok_or("it has other rows than the file declares")?.column(0).clone())?;
                }
            }
            Ok(())
        };
        catch_unwind(AssertUnwindSafe(&mut decode)).unwrap_or_else(|_| Err("it is damaged".to_owned()))
    }

    /// Counts a chunk that stays in memory against the limit on expansion.
    pub fn keep(&self, chunk: &ArrayRef) -> Result<(), String> {
        // Views share a dictionary or a page of text, which the declared sizes have covered.
        if *chunk.data_type() == DataType::Utf8View {
            return Ok(());
        }
        let bytes = chunk.to_data().get_slice_memory_size().unwrap_or(0);
        limits::expansion_problem(self.size, self.kept.fetch_add(bytes, Ordering::Relaxed) + bytes)
            .map_or(Ok(()), Err)
    }
}

fn chunk_lengths(group: &RowGroupMetaData) -> impl Iterator<Item = usize> + use<> {
    let rows = group.num_rows() as usize;
    (0..rows).step_by(CHUNK_ROWS).map(move |first| CHUNK_ROWS.min(rows - first))
}
