//! A stored column on its way to another file, in its physical type and without being interpreted.

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Type as Physical;
use parquet::column::reader::ColumnReaderImpl;
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type,
    Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::file::writer::SerializedRowGroupWriter;

/// The most rows that are decoded at once.
const RUN: usize = 1024;

/// Appends the bytes of every column of a row group.
pub(super) fn all_rows<W: Write + Send>(
    bytes: &Bytes,
    group: &RowGroupMetaData,
    out: &mut SerializedRowGroupWriter<W>,
) -> Result<()> {
    for chunk in group.columns() {
        let mut metadata = chunk.clone();
        // Writers disagree on how these sort, and the new file speaks for one order.
        if chunk.column_type() == Physical::INT96 {
            metadata = metadata.into_builder().clear_statistics().build()?;
        }
        let copied = ColumnCloseResult {
            bytes_written: chunk.compressed_size() as u64,
            rows_written: group.num_rows() as u64,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        out.append_column(bytes, copied)?;
    }
    Ok(())
}

/// Appends some rows, ascending and counted within the row group, of each of its columns.
pub(super) fn some_rows<W: Write + Send>(
    bytes: &Bytes,
    group: &RowGroupMetaData,
    rows: &[usize],
    out: &mut SerializedRowGroupWriter<W>,
) -> Result<()> {
    for chunk in group.columns() {
        let mut column =
            out.next_column()?.ok_or_else(|| ParquetError::General("too many columns".into()))?;
        let from = Chunk { bytes, chunk, length: group.num_rows() as usize, rows };
        match chunk.column_type() {
            Physical::BOOLEAN => from.filter(column.typed::<BoolType>()),
            Physical::INT32 => from.filter(column.typed::<Int32Type>()),
            Physical::INT64 => from.filter(column.typed::<Int64Type>()),
            Physical::INT96 => from.filter(column.typed::<Int96Type>()),
            Physical::FLOAT => from.filter(column.typed::<FloatType>()),
            Physical::DOUBLE => from.filter(column.typed::<DoubleType>()),
            Physical::BYTE_ARRAY => from.filter(column.typed::<ByteArrayType>()),
            Physical::FIXED_LEN_BYTE_ARRAY => from.filter(column.typed::<FixedLenByteArrayType>()),
        }?;
        column.close()?;
    }
    Ok(())
}

struct Chunk<'a> {
    bytes: &'a Bytes,
    chunk: &'a ColumnChunkMetaData,
    length: usize,
    rows: &'a [usize],
}

impl Chunk<'_> {
    fn filter<T: DataType>(&self, out: &mut ColumnWriterImpl<T>) -> Result<()> {
        let pages = SerializedPageReader::new(Arc::new(self.bytes.clone()), self.chunk, self.length, None)?;
        let column = self.chunk.column_descr_ptr();
        let mut reader = ColumnReaderImpl::<T>::new(column.clone(), Box::new(pages));
        let mut next = 0;
        for some in self.rows.chunks(RUN) {
            let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
            for run in some.chunk_by(|a, b| a + 1 == *b) {
                reader.skip_records(run[0] - next)?;
                let (read, ..) = reader.read_records(
                    run.len(),
                    Some(&mut definitions),
                    Some(&mut repetitions),
                    &mut values,
                )?;
                if read != run.len() {
                    return Err(ParquetError::EOF(format!("column {} is cut short", column.path())));
                }
                next = run[0] + read;
            }
            let definitions = (column.max_def_level() > 0).then_some(&definitions[..]);
            out.write_batch(&values, definitions, (column.max_rep_level() > 0).then_some(&repetitions))?;
        }
        Ok(())
    }
}
