//! From a Parquet file, or a folder of them, to a table. Only the footers are decoded here.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use arrow_array::{Array, ArrayRef, Int64Array, StringViewArray};
use arrow_schema::{DataType, Field, Schema};
use indexmap::IndexMap;
use parquet::basic::LogicalType;
use parquet::schema::types::TypePtr;

use super::arrow_schema::{KEY, Stored};
use super::source::{Part, Source, decoding, is_interval};
use crate::cell::{Records, exact_integer};
use crate::error::damaged;
use crate::formats::arrow::{Columns, Origin, value_type};
use crate::formats::arrow_cells::{EXTENSION, INTERVAL, UUID};
use crate::layout::Layout;
use crate::table::Body;
use crate::{Error, Result, Table, limits, listed};

pub(crate) fn read(file: &str, bytes: Vec<u8>) -> Result<Table> {
    table(file, vec![Part::new(bytes.into()).map_err(damaged(file, "Parquet"))?], IndexMap::new())
}

/// Reads the Parquet files in and below a folder as one table, as Spark, Dask and DuckDB write them.
pub(crate) fn read_folder(folder: &Path) -> Result<Table> {
    let file = folder.display().to_string();
    let unread = |path: &Path, cause| Error::Read { file: path.display().to_string(), cause };
    let mut paths = Vec::new();
    list(folder, 0, &mut paths).map_err(|cause| unread(folder, cause))?;
    paths.sort_by_cached_key(|path| natural_order(path));
    let (mut parts, mut partitions) = (Vec::<Part>::new(), IndexMap::new());
    for path in &paths {
        let name = path.display().to_string();
        let bytes = fs::read(path).map_err(|cause| unread(path, cause))?;
        if !bytes.starts_with(b"PAR1") {
            let problem =
                format!("only a folder of Parquet files can be read, and it holds {}", listed([name]));
            return Err(Error::file(&file, problem));
        }
        let part = Part::new(bytes.into()).map_err(damaged(&name, "Parquet"))?;
        if parts.first().is_some_and(|first| first.fields() != part.fields()) {
            return Err(Error::file(&name, format!("its columns are not those of {}", paths[0].display())));
        }
        for folder in path.strip_prefix(folder).ok().and_then(Path::parent).into_iter().flatten() {
            let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
            if let Some((key, value)) = folder.to_str().and_then(|name| name.split_once('=')) {
                let values = partitions.entry(decode(key)).or_insert_with(|| vec![None; paths.len()]);
                values[parts.len()] = (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value));
            }
        }
        parts.push(part);
    }
    if parts.is_empty() {
        return Err(Error::file(&file, "it is a folder without Parquet files"));
    }
    table(&file, parts, partitions)
}

/// Names that start with `_` or `.` are the writers' own: checksums, summaries, marks of success.
fn list(folder: &Path, depth: usize, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name == "_delta_log" || name == ".hoodie" {
            return Err(io::Error::other(
                "it is a Delta or Hudi table, whose files may hold deleted rows; export it",
            ));
        } else if name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) {
            continue;
        } else if !path.is_dir() {
            paths.push(path);
        } else if depth < limits::FOLDER_DEPTH {
            list(&path, depth + 1, paths)?;
        } else {
            return Err(io::Error::other(format!(
                "it nests past the limit of {} folders",
                limits::FOLDER_DEPTH
            )));
        }
    }
    Ok(())
}

/// A key by which `part.2` comes before `part.10`.
fn natural_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let runs = path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}

/// A column's field, with what only its Parquet type or the stored Arrow schema says about it.
fn explained(stored: &TypePtr, hint: Option<&Field>) -> Field {
    let Ok((_, decoded)) = decoding(stored) else {
        // Its fault is reported if it is used.
        return Field::new(stored.name(), DataType::Binary, true);
    };
    let hint = hint.filter(|hint| hint.name() == decoded.name());
    let extension = match stored.get_basic_info().logical_type_ref() {
        Some(LogicalType::Uuid) => Some(UUID),
        _ => is_interval(stored).then_some(INTERVAL),
    };
    let kind = match (decoded.data_type(), hint.map(value_type)) {
        (DataType::Timestamp(unit, Some(_)), Some(DataType::Timestamp(_, zone @ Some(_)))) => {
            DataType::Timestamp(*unit, zone.clone())
        }
        (DataType::Int32 | DataType::Int64, Some(kind)) if kind.is_temporal() => kind.clone(),
        (kind, _) => kind.clone(),
    };
    let field = Field::new(decoded.name(), kind, true);
    match (extension, hint) {
        (Some(name), _) => field.with_metadata([(EXTENSION.to_owned(), name.to_owned())]),
        (None, Some(hint)) => field.with_metadata(hint.metadata().clone()),
        (None, None) => field,
    }
}

fn table(
    file: &str,
    parts: Vec<Part>,
    mut partitions: IndexMap<String, Vec<Option<String>>>,
) -> Result<Table> {
    let pairs = parts[0].footer.file_metadata().key_value_metadata().into_iter().flatten();
    let mut metadata: std::collections::HashMap<String, String> =
        pairs.filter_map(|pair| Some((pair.key.clone(), pair.value.clone()?))).collect();
    let stored = metadata.get(KEY).and_then(|text| Stored::decode(text));
    for (key, value) in stored.iter().flat_map(Stored::metadata) {
        metadata.entry(key).or_insert(value);
    }
    let hints = stored.map_or(Vec::new(), |stored| stored.fields());
    let field = |(at, stored): (usize, &TypePtr)| explained(stored, hints.get(at).and_then(Option::as_ref));
    let mut fields: Vec<Field> = parts[0].fields().iter().enumerate().map(field).collect();

    // Some writers store a partition's value in the files as well.
    partitions.retain(|name, _| fields.iter().all(|field| field.name() != name));
    let arrays: Vec<ArrayRef> = partitions.values().map(|values| partition_column(values)).collect();
    fields.extend(
        partitions.keys().zip(&arrays).map(|(name, array)| Field::new(name, array.data_type().clone(), true)),
    );

    let source = Source::new(parts, arrays);
    let size = source.size;
    let total = |count: fn(&parquet::file::metadata::RowGroupMetaData) -> i64| {
        source.row_groups().map(|(_, group)| count(group) as usize).fold(0, usize::saturating_add)
    };
    limits::check_shape(file, size, total(|group| group.num_rows()), fields.len().max(1))?;
    limits::check_expansion(file, size, total(|group| group.total_byte_size()))?;

    let headers: Vec<String> = fields.iter().map(|field| field.name().clone()).collect();
    let columns =
        Columns::new(Arc::new(Schema::new_with_metadata(fields, metadata)), Origin::Parquet(source));
    let layout = Layout::plain(columns.count(), headers.len());
    crate::spatial::read::attach(Table::new(file, Body::Arrow(columns), layout, Some(headers))?)
}

fn partition_column(values: &[Option<String>]) -> ArrayRef {
    let integer =
        |value: &Option<String>| value.as_deref().map_or(Some(None), |text| exact_integer(text).map(Some));
    match values.iter().map(integer).collect::<Option<Int64Array>>() {
        Some(integers) => Arc::new(integers),
        None => Arc::new(values.iter().collect::<StringViewArray>()),
    }
}
