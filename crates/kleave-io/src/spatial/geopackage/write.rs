//! A new GeoPackage of one layer, or the one that was read with more columns in its layer.

use std::io::Write;

use rusqlite::types::Value;
use rusqlite::{Connection, MAIN_DB, params, params_from_iter};

use super::{Original, identifier, open};
use crate::extended::{Extended, Failure};
use crate::formats::types::Type;
use crate::spatial::Crs;
use crate::spatial::layer::{self, Layer};
use crate::spatial::shape::{Shape, bounds};
use crate::spatial::well_known::Binary;
use crate::{Cell, Result};

/// SQLite's limit, less the key and the geometry.
const MOST_FIELDS: usize = 1998;
/// The id of a system that has no code, clear of any authority's.
const OWN_SYSTEM: i32 = 100_000;

/// The tables that version 1.2 of the standard requires. The application's id spells `GPKG`.
const SCHEMA: &str = "
PRAGMA application_id = 1196444487;
PRAGMA user_version = 10200;
BEGIN;
CREATE TABLE gpkg_spatial_ref_sys (
  srs_name TEXT NOT NULL, srs_id INTEGER NOT NULL PRIMARY KEY, organization TEXT NOT NULL,
  organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT);
CREATE TABLE gpkg_contents (
  table_name TEXT NOT NULL PRIMARY KEY, data_type TEXT NOT NULL, identifier TEXT UNIQUE,
  description TEXT DEFAULT '', last_change DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')),
  min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE, srs_id INTEGER REFERENCES gpkg_spatial_ref_sys(srs_id));
CREATE TABLE gpkg_geometry_columns (
  table_name TEXT NOT NULL UNIQUE REFERENCES gpkg_contents(table_name), column_name TEXT NOT NULL,
  geometry_type_name TEXT NOT NULL, srs_id INTEGER NOT NULL REFERENCES gpkg_spatial_ref_sys(srs_id),
  z TINYINT NOT NULL, m TINYINT NOT NULL, PRIMARY KEY (table_name, column_name));
INSERT INTO gpkg_spatial_ref_sys VALUES
  ('Undefined Cartesian SRS', -1, 'NONE', -1, 'undefined', NULL),
  ('Undefined geographic SRS', 0, 'NONE', 0, 'undefined', NULL);
";

fn declared(kind: Type) -> &'static str {
    match kind {
        Type::Integer => "INTEGER",
        Type::Real => "REAL",
        Type::Boolean => "BOOLEAN",
        Type::Date => "DATE",
        Type::DateTime => "DATETIME",
        Type::Time | Type::Text => "TEXT",
    }
}

fn value(cell: &Cell<'_>, kind: Type) -> Value {
    match (cell, kind) {
        (Cell::Empty, _) => Value::Null,
        (Cell::Bool(value), Type::Boolean) => (*value).into(),
        (Cell::Integer(value), Type::Integer) => (*value).into(),
        (_, Type::Real) => layer::real(cell).into(),
        _ => cell.utf8().into_owned().into(),
    }
}

fn finish(mut database: Connection, out: &mut dyn Write) -> Result<(), Failure> {
    database.execute_batch("COMMIT")?;
    Ok(out.write_all(&database.serialize(MAIN_DB)?)?)
}

impl Original {
    pub fn extend(&self, rows: &Extended, out: &mut dyn Write) -> Result<(), Failure> {
        let (database, layer) = (open(&self.bytes)?, identifier(&self.layer));
        database.execute_batch("BEGIN")?;
        for column in &rows.added {
            let (name, kind) = (identifier(column.name), Type::of_added(column));
            database.execute(&format!("ALTER TABLE {layer} ADD COLUMN {name} {}", declared(kind)), [])?;
            let mut update =
                database.prepare(&format!("UPDATE {layer} SET {name} = ?1 WHERE _rowid_ = ?2"))?;
            for (row, id) in self.ids.iter().enumerate() {
                update.execute(params![value(&column.cell(row), kind), id])?;
            }
        }
        finish(database, out)
    }
}

pub(in crate::spatial) fn check(layer: &Layer) -> Result<()> {
    if layer.crs.as_ref().is_some_and(|crs| crs.code().is_none() && crs.text().is_none()) {
        return Err(layer
            .cannot_carry("which has neither a code nor the text that a GeoPackage needs; write .parquet"));
    }
    if layer.names().len() >= MOST_FIELDS {
        let problem = format!("a GeoPackage holds at most {MOST_FIELDS} columns; write .parquet");
        return Err(crate::Error::file(layer.rows.table.file(), problem));
    }
    layer.types().map(drop)
}

/// Enters a system, and returns its id.
fn add_system(database: &Connection, crs: &Crs) -> rusqlite::Result<i32> {
    let code = crs.code().and_then(|(authority, number)| Some((authority, i32::try_from(number).ok()?)));
    let (authority, id) = code.filter(|(_, number)| *number > 0).unwrap_or(("NONE", OWN_SYSTEM));
    database.execute(
        "INSERT OR REPLACE INTO gpkg_spatial_ref_sys VALUES (?1, ?2, ?3, ?2, ?4, NULL)",
        params![crs.name(), id, authority, crs.text().unwrap_or("undefined")],
    )?;
    Ok(id)
}

pub(in crate::spatial) fn write(layer: &Layer, out: &mut dyn Write) -> Result<(), Failure> {
    let database = Connection::open_in_memory()?;
    database.execute_batch(SCHEMA)?;
    add_system(&database, &Crs::wgs84())?;
    let system = layer.crs.as_ref().map_or(Ok(-1), |crs| add_system(&database, crs))?;
    let binary = Binary {
        heights: layer.shapes().any(Shape::has_heights),
        measures: layer.shapes().any(Shape::has_measures),
        all_multi: layer.shapes().any(|shape| shape.is_multi),
        package: Some(system),
    };
    let single = if layer.shapes().any(|shape| shape.point.is_some()) { "POINT" } else { "POLYGON" };
    let kind = format!("{}{single}", if binary.all_multi { "MULTI" } else { "" });

    let (names, types) = (layer.names(), layer.types()?);
    let [key, geometry] = ["fid", "geom"].map(|stem| layer.unused_name(stem));
    let is_reserved = ["gpkg", "sqlite_"].iter().any(|prefix| layer.name.to_lowercase().starts_with(prefix));
    let name = if is_reserved || layer.name.is_empty() {
        format!("layer_{}", layer.name)
    } else {
        layer.name.clone()
    };
    let table = identifier(&name);
    let fields: String = names
        .iter()
        .zip(&types)
        .map(|(name, kind)| format!(", {} {}", identifier(name), declared(*kind)))
        .collect();
    database.execute(
        &format!("CREATE TABLE {table} ({key} INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, {geometry} {kind}{fields})"),
        [],
    )?;
    // A fixed date, so that the same rows give the same bytes.
    let [west, south, east, north] = bounds(layer.shapes()).map_or([None; 4], |ends| ends.map(Some));
    database.execute(
        "INSERT INTO gpkg_contents VALUES (?1, 'features', ?1, '', '2000-01-01T00:00:00.000Z', ?2, ?3, ?4, ?5, ?6)",
        params![name, west, south, east, north, system],
    )?;
    database.execute(
        "INSERT INTO gpkg_geometry_columns VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        params![name, geometry, kind, system, binary.heights, binary.measures],
    )?;

    let mut insert =
        database.prepare(&format!("INSERT INTO {table} VALUES (NULL, ?{})", ", ?".repeat(names.len())))?;
    for row in layer.rows.rows() {
        let cells = layer.cells(row)?;
        let values = cells.iter().zip(&types).map(|(cell, kind)| value(cell, *kind));
        insert
            .execute(params_from_iter([binary.encode(layer.shape(row)).into()].into_iter().chain(values)))?;
    }
    drop(insert);
    finish(database, out)
}
