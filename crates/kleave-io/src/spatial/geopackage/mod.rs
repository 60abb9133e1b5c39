//! The OGC's GeoPackage: an SQLite database with a table for each layer. It is opened in memory.

mod write;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, MAIN_DB};

pub(super) use self::write::{check, write};
use super::shape::Shape;
use super::{Crs, Found, Source, well_known};
use crate::cell::Grid;
use crate::error::damaged;
use crate::extended::Failure;
use crate::layout::Layout;
use crate::table::Body;
use crate::{Cell, Error, Place, ReadOptions, Result, Table, limits};

/// The bytes of the header that say whether the database has a write-ahead log.
const JOURNAL_MODE: std::ops::Range<usize> = 18..20;

pub(super) struct Original {
    bytes: Vec<u8>,
    layer: String,
    /// SQLite's id of each row.
    ids: Vec<i64>,
}

/// A name as SQL takes it, whatever it holds.
fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Opens a copy in which none of the file's own views and triggers run.
fn open(bytes: &[u8]) -> rusqlite::Result<Connection> {
    let mut database = Connection::open_in_memory()?;
    database.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    for feature in [
        DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER,
        DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW,
        DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY,
        DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA,
    ] {
        database.set_db_config(feature, false)?;
    }
    database.set_limit(
        Limit::SQLITE_LIMIT_LENGTH,
        bytes.len().max(limits::CELL_BYTES).try_into().unwrap_or(i32::MAX),
    )?;
    Ok(database)
}

fn texts(database: &Connection, query: &str) -> rusqlite::Result<Vec<String>> {
    database.prepare(query)?.query_map([], |row| row.get(0))?.collect()
}

/// The layers of every kind in a GeoPackage, or none if the bytes are anything else.
fn layers(bytes: &[u8]) -> Vec<String> {
    open(bytes)
        .and_then(|database| texts(&database, "SELECT table_name FROM gpkg_contents"))
        .unwrap_or_default()
}

pub(super) fn layers_at(path: &std::path::Path) -> Vec<String> {
    layers(&std::fs::read(path).map(without_log).unwrap_or_default())
}

impl Original {
    pub fn layers(&self) -> Vec<String> {
        layers(&self.bytes)
    }
}

/// Refuses a file with a write-ahead log. It is out of date without that, and a new one would be spoilt by it.
pub(super) fn check_closed(file: &str) -> Result<()> {
    if std::fs::metadata(format!("{file}-wal")).is_ok_and(|log| log.len() > 0) {
        let problem = "its latest changes are still in a -wal file; close it in the program that has it open";
        return Err(Error::file(file, problem));
    }
    Ok(())
}

/// A database in memory cannot have a write-ahead log.
fn without_log(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.get_mut(JOURNAL_MODE).into_iter().for_each(|mode| mode.fill(1));
    bytes
}

pub(super) fn read(file: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table> {
    check_closed(file)?;
    read_layer(file, without_log(bytes), options)
        .map_err(|failure| failure.downcast().map_or_else(damaged(file, "GeoPackage"), |error| *error))
}

fn read_layer(file: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table, Failure> {
    let database = open(&bytes)?;
    if !database.table_exists(None, "gpkg_geometry_columns")? {
        let problem = "it is an SQLite database, but not a GeoPackage of points or areas; save the table as CSV or Parquet";
        return Err(Error::file(file, problem).into());
    }
    let mut layers = texts(&database, "SELECT table_name FROM gpkg_geometry_columns")?;
    let layer = layers.swap_remove(super::read::choose_layer(file, &layers, options)?);
    let (geometry, system): (String, i64) = database.query_row(
        "SELECT column_name, srs_id FROM gpkg_geometry_columns WHERE table_name = ?1",
        [&layer],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )?;
    let crs = read_system(&database, system)?.map_err(|problem| Error::file(file, problem))?;

    let mut columns: Vec<(String, String)> = database
        .prepare("SELECT name, upper(type) FROM pragma_table_xinfo(?1)")?
        .query_map([&layer], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    columns.retain(|(name, _)| !name.eq_ignore_ascii_case(&geometry));
    let list: String = columns.iter().map(|(name, _)| format!(", {}", identifier(name))).collect();
    let query =
        format!("SELECT _rowid_, {}{list} FROM {} ORDER BY 1", identifier(&geometry), identifier(&layer));
    let mut statement = database.prepare(&query)?;
    let mut found = statement.query([])?;

    let (mut ids, mut blobs, mut rows, mut held) = (Vec::new(), Vec::new(), Vec::new(), 0);
    while let Some(row) = found.next()? {
        ids.push(row.get::<_, i64>(0)?);
        let blob = row.get::<_, Option<Vec<u8>>>(1)?;
        held += blob.as_ref().map_or(0, Vec::len);
        blobs.push(blob);
        let mut cells = Vec::new();
        for (column, (_, kind)) in columns.iter().enumerate() {
            let value = row.get_ref(column + 2)?;
            let size = value.as_bytes().map_or(0, <[u8]>::len);
            limits::check_cell(file, || Place::Feature(ids.len()), size)?;
            held += size;
            limits::check_expansion(file, bytes.len(), held)?;
            cells.extend(cell(value, kind).map(|cell| (column, cell)));
        }
        rows.push(cells);
        limits::check_shape(file, bytes.len(), rows.len(), columns.len())?;
    }

    // The key that every layer must have says nothing if it only counts the rows.
    let counts_rows =
        rows.iter().zip(1..).all(|(row, number)| row.first() == Some(&(0, Cell::Integer(number))));
    let query = "SELECT count(*) FROM pragma_table_xinfo(?1) WHERE cid = 0 AND pk AND name LIKE 'fid%'";
    if counts_rows && database.query_row(query, [&layer], |row| row.get(0))? {
        columns.remove(0);
        for row in &mut rows {
            row.remove(0);
            row.iter_mut().for_each(|(column, _)| *column -= 1);
        }
    }
    let layout = Layout::plain(rows.len(), columns.len());
    let headers = columns.into_iter().map(|(name, _)| name).collect();
    let attributes =
        Table::new(file, Body::Cells(Grid { rows, place: Place::Feature }), layout, Some(headers))?;
    let shapes = super::shapes(&attributes, |row| {
        blobs[row].as_deref().map_or(Ok(Shape::default()), well_known::read_packaged)
    })?;
    let source = Source::GeoPackage(Original { bytes, layer: layer.clone(), ids });
    Ok(Found { attributes, shapes, crs, layer: Some(layer), source }.into_table()?)
}

fn read_system(database: &Connection, id: i64) -> rusqlite::Result<Result<Option<Crs>, String>> {
    // −1 and 0 are the undefined systems. Programs differ in which they use for a layer that has none.
    if matches!(id, -1 | 0) {
        return Ok(Ok(None));
    }
    database.query_row("SELECT * FROM gpkg_spatial_ref_sys WHERE srs_id = ?1", [id], |row| {
        let authority: String = row.get("organization")?;
        let code = u32::try_from(row.get::<_, i64>("organization_coordsys_id")?).ok();
        let code = code.filter(|_| ["EPSG", "ESRI"].contains(&authority.to_uppercase().as_str()));
        let definitions = ["definition", "definition_12_063"].map(|column| row.get::<_, String>(column).ok());
        let text = definitions.into_iter().flatten().find(|text| text != "undefined").unwrap_or_default();
        Ok(match (Crs::parse(&text), code) {
            (Ok(Some(crs)), Some(code)) => Ok(Some(crs.with_code(&authority, code))),
            (_, Some(code)) => Ok(Some(Crs::from_code(&authority, code))),
            (parsed, None) => parsed,
        })
    })
}

fn cell(value: ValueRef, declared: &str) -> Option<Cell<'static>> {
    Some(match value {
        ValueRef::Null => return None,
        ValueRef::Integer(value) if declared == "BOOLEAN" => Cell::Bool(value != 0),
        ValueRef::Integer(value) => Cell::Integer(value),
        ValueRef::Real(value) => Cell::Number(value),
        ValueRef::Text(text) if declared.starts_with("DATE") => {
            Cell::Date(String::from_utf8_lossy(text).into())
        }
        ValueRef::Text(text) => Cell::Text(text.to_vec().into()),
        ValueRef::Blob(bytes) => {
            Cell::text(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
        }
    })
}
