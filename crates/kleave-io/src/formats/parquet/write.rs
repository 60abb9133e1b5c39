//! From a table and its new columns to Parquet.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow_schema::{DataType, Field, Fields, Schema};
use arrow_select::take::{take, take_record_batch};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::arrow_schema::{KEY, Stored};
use super::metadata::Change;
use super::source::Source;
use super::{copy, encode};
use crate::cell::BLOCK;
use crate::extended::{Extended, Failure};
use crate::formats::arrow::{Columns, Origin};
use crate::table::Body;

/// What a format built on Parquet adds to the file.
#[derive(Default)]
pub(crate) struct Extras {
    /// Columns after the new ones, with a value for each row of the table.
    pub columns: Vec<(String, ArrayRef)>,
    pub metadata: Vec<(String, String)>,
}

pub(crate) fn write(rows: &Extended, extras: &Extras, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
    let job = Job { rows, extras, chosen: rows.rows().collect() };
    let written = match &rows.table.body {
        Body::Arrow(columns @ Columns { origin: Origin::Parquet(source), .. }) => {
            // As in reading, a damaged file may make the decoder panic.
            let spliced = catch_unwind(AssertUnwindSafe(|| job.splice(columns, source, out)));
            spliced.unwrap_or_else(|_| Err(format!("{} is damaged", rows.table.file()).into()))
        }
        Body::Arrow(columns @ Columns { origin: Origin::Memory(batches), .. }) => {
            let some = |(batch, span): (&RecordBatch, &[usize])| {
                let rows = job.within(span[0], span[1]);
                Ok((take_record_batch(batch, &indices(rows, span[0]))?, rows))
            };
            job.encode(batches.iter().zip(columns.starts.windows(2)).map(some), out)
        }
        Body::Matrix(matrix) => job.encode(job.blocks().map(|rows| Ok((matrix.batch(rows)?, rows))), out),
        _ => {
            let whole = encode::own(rows)?;
            let some = |(index, rows): (usize, &'_ [usize])| whole.slice(index * BLOCK, rows.len());
            job.encode(job.blocks().enumerate().map(|block| Ok((some(block), block.1))), out)
        }
    };
    // A full disk or a closed pipe must still be recognised as one.
    written.map_err(|failure| match failure.downcast::<ParquetError>().map(|cause| *cause) {
        Ok(ParquetError::External(cause)) => cause,
        Ok(other) => other.into(),
        Err(other) => other,
    })
}

fn indices(rows: &[usize], first: usize) -> UInt64Array {
    UInt64Array::from_iter_values(rows.iter().map(|row| (row - first) as u64))
}

fn properties() -> WriterPropertiesBuilder {
    WriterProperties::builder().set_compression(Compression::SNAPPY)
}

struct Job<'a> {
    rows: &'a Extended<'a>,
    extras: &'a Extras,
    /// The table's rows that are written.
    chosen: Vec<usize>,
}

impl Job<'_> {
    fn within(&self, first: usize, end: usize) -> &[usize] {
        let [first, end] = [first, end].map(|bound| self.chosen.partition_point(|&row| row < bound));
        &self.chosen[first..end]
    }

    /// The chosen rows a block at a time. There is a block even if there is no row.
    fn blocks(&self) -> impl Iterator<Item = &[usize]> {
        self.chosen.chunks(BLOCK).chain(self.chosen.is_empty().then_some(&[][..]))
    }

    /// The columns that follow the table's own, in some of its rows.
    fn added(&self, rows: &[usize]) -> Result<Vec<(Field, ArrayRef)>, Failure> {
        let mut columns: Vec<(&str, ArrayRef)> =
            self.rows.added.iter().map(|column| (column.name, encode::added(column, rows))).collect();
        for (name, values) in &self.extras.columns {
            columns.push((name, take(values, &indices(rows, 0), None)?));
        }
        Ok(columns
            .into_iter()
            .map(|(name, array)| (Field::new(name, array.data_type().clone(), true), array))
            .collect())
    }

    /// The keys of `old` and of the extras, in order, without the Arrow schema.
    fn metadata(&self, old: &Schema, change: &Change) -> Vec<(String, String)> {
        let old = old.metadata().iter().filter(|(key, _)| *key != KEY);
        let kept = old.filter_map(|(key, value)| Some((key.clone(), change.update(key, value)?)));
        kept.chain(self.extras.metadata.clone()).collect::<BTreeMap<_, _>>().into_iter().collect()
    }

    /// Encodes batches of the table's own columns, each given with the rows that it holds.
    fn encode<'r>(
        &self,
        batches: impl Iterator<Item = Result<(RecordBatch, &'r [usize]), Failure>>,
        out: &mut (dyn Write + Send),
    ) -> Result<(), Failure> {
        let mut batches = batches.peekable();
        let own = match batches.peek() {
            Some(Ok((batch, _))) => batch.schema(),
            _ => return batches.try_for_each(|batch| batch.map(drop)),
        };
        let added: Fields = self.added(&[])?.into_iter().map(|(field, _)| field).collect();
        let metadata =
            self.metadata(&own, &Change { added: &added, has_same_rows: self.rows.subset.is_none() });
        // Readers of GeoParquet look for its metadata among the file's own keys, not Arrow's.
        let keys = metadata.iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone())).collect();
        let fields: Fields = own.fields().iter().chain(&added).cloned().collect();
        let schema = Arc::new(Schema::new_with_metadata(fields, HashMap::from_iter(metadata)));
        let properties = properties().set_key_value_metadata(Some(keys)).build();
        let mut writer = ArrowWriter::try_new(out, schema.clone(), Some(properties))?;
        for batch in batches {
            let (batch, rows) = batch?;
            let added = self.added(rows)?.into_iter().map(|(_, array)| array);
            writer.write(&RecordBatch::try_new(
                schema.clone(),
                batch.columns().iter().cloned().chain(added).collect(),
            )?)?;
        }
        writer.close()?;
        Ok(())
    }

    /// Copies the stored columns of each row group, and after them those of a small file that holds
    /// all the others.
    fn splice(
        &self,
        columns: &Columns,
        source: &Source,
        out: &mut (dyn Write + Send),
    ) -> Result<(), Failure> {
        let mut groups = Vec::new();
        let mut first = 0;
        for (part, group) in source.row_groups() {
            let end = first + group.num_rows() as usize;
            groups.extend(
                Some((part, group, first, self.within(first, end))).filter(|group| !group.3.is_empty()),
            );
            first = end;
        }

        let others = |part: usize, rows: &[usize]| -> Result<RecordBatch, Failure> {
            let mut others = Vec::new();
            for (index, field) in columns.schema.fields()[source.stored_width()..].iter().enumerate() {
                let array = source.partition(index, part, rows.len())?;
                let array = if field.data_type().is_numeric() {
                    array
                } else {
                    arrow_cast::cast(&array, &DataType::Utf8)?
                };
                others.push((Field::new(field.name(), array.data_type().clone(), true), array));
            }
            let (fields, arrays): (Vec<_>, Vec<_>) = others.into_iter().chain(self.added(rows)?).unzip();
            let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)?)
        };
        let added = others(0, &[])?.schema();
        let unlimited = properties().set_max_row_group_row_count(None).build();
        let mut writer = ArrowWriter::try_new(Vec::new(), added.clone(), Some(unlimited))?;
        for &(part, _, _, rows) in groups.iter().filter(|_| !added.fields().is_empty()) {
            rows.chunks(BLOCK).try_for_each(|rows| Ok::<_, Failure>(writer.write(&others(part, rows)?)?))?;
            writer.flush()?;
        }
        let small = Bytes::from(writer.into_inner()?);
        let small_footer = ParquetMetaDataReader::new().parse_and_finish(&small)?;

        let change = Change {
            added: added.fields(),
            has_same_rows: self.rows.subset.is_none() && source.parts.len() == 1,
        };
        let mut metadata = self.metadata(&columns.schema, &change);
        let stored = columns.metadata().get(KEY).and_then(|text| Stored::decode(text));
        if let Some((old, more)) = stored.zip(Stored::decode(&parquet::arrow::encode_arrow_schema(&added))) {
            metadata.push((KEY.to_owned(), old.extended(&more, &metadata)));
        }
        let keys = metadata.into_iter().map(|(key, value)| KeyValue::new(key, value)).collect();

        let root = source.parts[0].footer.file_metadata().schema();
        let fields = [root.get_fields(), small_footer.file_metadata().schema().get_fields()].concat();
        let root = Type::group_type_builder(root.name()).with_fields(fields).build()?;
        let properties = properties().set_key_value_metadata(Some(keys)).build();
        let mut writer = SerializedFileWriter::new(out, Arc::new(root), Arc::new(properties))?;
        for (index, &(part, group, first, rows)) in groups.iter().enumerate() {
            let (mut out, bytes) = (writer.next_row_group()?, &source.parts[part].bytes);
            if rows.len() == group.num_rows() as usize {
                copy::all_rows(bytes, group, &mut out)?;
            } else {
                copy::some_rows(
                    bytes,
                    group,
                    &rows.iter().map(|row| row - first).collect::<Vec<_>>(),
                    &mut out,
                )?;
            }
            if let Some(group) = small_footer.row_groups().get(index) {
                copy::all_rows(&small, group, &mut out)?;
            }
            out.close()?;
        }
        writer.close()?;
        Ok(())
    }
}
