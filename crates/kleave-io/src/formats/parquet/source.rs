//! The Parquet files behind a table, kept as bytes and decoded a column at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_schema::DataType;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use crate::limits;

/// Few enough rows that a file which expands too far is caught before it has taken much.
const CHUNK_ROWS: usize = 1024;

/// One file.
pub(super) struct Part {
    pub bytes: Bytes,
    /// Its footer as written.
    pub footer: Arc<ParquetMetaData>,
    /// The same, with the types in which its columns are decoded.
    pub decoding: ArrowReaderMetadata,
}

pub(crate) struct Source {
    /// They all have the same columns.
    pub(super) parts: Vec<Part>,
    /// Further columns, with one value for each part, from the names of folders such as `year=2024`.
    pub(super) partitions: Vec<ArrayRef>,
    /// The bytes of all parts.
    pub size: usize,
    /// The bytes that decoded columns take.
    pub(super) kept: AtomicUsize,
}

impl Source {
    /// How many columns the files themselves have.
    pub(super) fn stored_width(&self) -> usize {
        self.parts[0].decoding.schema().fields().len()
    }

    /// Each row group that has rows, with the index of its part and its index there.
    pub(super) fn row_groups(&self) -> impl Iterator<Item = (usize, usize, &RowGroupMetaData)> {
        let groups = self.parts.iter().enumerate().flat_map(|(index, part)| {
            part.footer.row_groups().iter().enumerate().map(move |(at, group)| (index, at, group))
        });
        groups.filter(|(.., group)| group.num_rows() != 0)
    }

    pub fn chunk_lengths(&self) -> Vec<usize> {
        self.row_groups().flat_map(|(.., group)| chunk_lengths(group)).collect()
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
            for (part, at, group) in self.row_groups() {
                if let Some(index) = column.checked_sub(self.stored_width()) {
                    chunk_lengths(group).try_for_each(|rows| take(self.partition(index, part, rows)?))?;
                    continue;
                }
                let Part { bytes, decoding, .. } = &self.parts[part];
                let mut batches =
                    ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), decoding.clone())
                        .with_projection(ProjectionMask::roots(decoding.parquet_schema(), [column]))
                        .with_row_groups(vec![at])
                        .with_batch_size(CHUNK_ROWS)
                        .build()
                        .map_err(|cause| cause.to_string())?;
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
