//! GeoJSON points in and out. Values stay as raw JSON, so long numbers and unknown members survive.

use std::io::Write;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, from_str};

use super::typed::Typed;
use crate::cell::{Grid, Sparse};
use crate::error::damaged;
use crate::extended::{Extended, Failure};
use crate::layout::Layout;
use crate::table::Body;
use crate::{Cell, Decimal, Error, Place, Result, Table, limits, number};

type Object<'a> = IndexMap<String, &'a RawValue>;

#[derive(Deserialize)]
struct Feature<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    geometry: Option<Geometry<'a>>,
    #[serde(borrow)]
    properties: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Geometry<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    coordinates: Option<&'a RawValue>,
}

/// What a feature says outside its properties, in the order of the columns that it becomes.
const OWN_COLUMNS: [&str; 4] = ["id", "latitude", "longitude", "elevation"];

/// The members of a collection other than its features, and the features.
fn collection<'a>(file: &str, text: &'a str) -> Result<(Object<'a>, Vec<&'a RawValue>)> {
    let whole: &RawValue = from_str(text).map_err(damaged(file, "GeoJSON"))?;
    let mut members: Object = from_str(whole.get()).unwrap_or_default();
    if let Some(features) = members.shift_remove("features") {
        Ok((members, from_str(features.get()).map_err(damaged(file, "GeoJSON"))?))
    } else if members.contains_key("geometry") {
        Ok((Object::new(), vec![whole]))
    } else {
        Err(Error::file(file, "it is JSON, but not a GeoJSON FeatureCollection"))
    }
}

/// PHP writes an object without members as `[]`.
fn properties(raw: Option<&RawValue>) -> serde_json::Result<Object<'_>> {
    raw.map(RawValue::get)
        .filter(|raw| !["null", "[]"].contains(raw))
        .map_or_else(|| Ok(Object::new()), from_str)
}

fn cell(raw: &RawValue) -> Cell<'static> {
    match raw.get() {
        "null" => Cell::Empty,
        "true" => Cell::Bool(true),
        "false" => Cell::Bool(false),
        nested if nested.starts_with(['[', '{']) => Cell::text(nested),
        quoted if quoted.starts_with('"') => {
            Cell::text(from_str(quoted).unwrap_or_else(|_| quoted.to_owned()))
        }
        digits => Cell::digits(digits),
    }
}

fn cell_at(row: &Sparse, column: usize) -> &Cell<'static> {
    row.binary_search_by_key(&column, |(column, _)| *column).map_or(&Cell::Empty, |at| &row[at].1)
}

impl Feature<'_> {
    fn own_cells(&self) -> Result<[Cell<'static>; 4], String> {
        let coordinates: Vec<&RawValue> = match &self.geometry {
            None => Vec::new(),
            Some(Geometry { kind, coordinates }) => {
                let raw = coordinates.map_or("[]", RawValue::get);
                let point = match kind.as_str() {
                    "Point" => from_str(raw).ok().filter(|point: &Vec<_>| point.len() != 1),
                    "MultiPoint" => from_str(raw).ok().map(|[point]: [Vec<_>; 1]| point),
                    _ => None,
                };
                point.ok_or_else(|| {
                    format!(
                        "its geometry is a {} that is not one position; only points can be read",
                        crate::listed([kind])
                    )
                })?
            }
        };
        let at = |index: usize| coordinates.get(index).copied();
        Ok([self.id, at(1), at(0), at(2)].map(|raw| raw.map_or(Cell::Empty, cell)))
    }
}

pub(crate) fn read(file: &str, text: String) -> Result<Table> {
    limits::check_nesting(file, text.as_bytes())?;
    let (mut keys, mut rows, mut own) = (IndexSet::new(), Vec::new(), Vec::new());
    for raw in collection(file, &text)?.1 {
        let place = Place::Feature(rows.len() + 1);
        let malformed = |cause: serde_json::Error| {
            Error::row(file, place, format!("it is not a GeoJSON feature ({cause})"))
        };
        let feature: Feature = from_str(raw.get()).map_err(malformed)?;
        own.push(feature.own_cells().map_err(|problem| Error::row(file, place, problem))?);
        let mut row = Vec::new();
        for (key, value) in properties(feature.properties).map_err(malformed)? {
            limits::check_cell(file, || place, value.get().len())?;
            row.push((keys.insert_full(key).0, cell(value)));
        }
        row.sort_unstable_by_key(|(column, _)| *column);
        rows.push(row);
        limits::check_shape(file, text.len(), rows.len(), keys.len())?;
    }

    let mut headers: Vec<String> = keys.into_iter().collect();
    let mut columns = [0; 4];
    let property_count = headers.len();
    for (index, name) in OWN_COLUMNS.into_iter().enumerate() {
        // A property that repeats the coordinate serves as its column.
        let value = |cell: &Cell<'_>| {
            number::read(cell, encoding_rs::UTF_8, true).value().map(|value| value.in_style(Decimal::Point))
        };
        let is_same =
            |a: &Cell<'_>, b: &Cell<'_>| a == b || (index > 0 && value(a).is_some() && value(a) == value(b));
        let repeats = |&column: &usize| {
            rows.iter().zip(&own).all(|(row, own)| is_same(cell_at(row, column), &own[index]))
        };
        let is_needed = matches!(index, 1 | 2) || own.iter().any(|own| own[index] != Cell::Empty);
        let is_free = |&column: &usize| index != 2 || column != columns[1];
        columns[index] =
            (0..property_count).filter(|_| is_needed).filter(is_free).find(repeats).unwrap_or(headers.len());
        if is_needed && columns[index] == headers.len() {
            for (row, own) in rows.iter_mut().zip(&mut own) {
                row.push((headers.len(), std::mem::take(&mut own[index])));
            }
            headers.push(name.to_owned());
        }
    }
    let layout = Layout::plain(rows.len(), headers.len());
    let grid = Grid { rows, place: Place::Feature };
    Table::new(file, Body::Features { grid, text, position: [columns[1], columns[2]] }, layout, Some(headers))
}

fn json(cell: &Cell<'_>) -> serde_json::Result<Box<RawValue>> {
    let text = String::from_utf8_lossy(&cell.bytes()).into_owned();
    match cell {
        Cell::Empty => to_raw_value(&()),
        Cell::Text(_) | Cell::Date(_) => to_raw_value(&text),
        // JSON has no NaN and no infinity.
        _ => RawValue::from_string(text).or_else(|_| to_raw_value(&())),
    }
}

/// `position` is the latitude and longitude columns of a table that is not itself GeoJSON.
pub(crate) fn write(rows: &Extended, position: [usize; 2], out: &mut dyn Write) -> Result<(), Failure> {
    let table = rows.table;
    let names = || rows.added.iter().map(|column| column.name);
    let added = |row| rows.added.iter().map(|column| json(&column.cell(row))).collect::<Result<Vec<_>, _>>();
    if let Body::Features { text, .. } = &table.body {
        let (members, features) = collection(table.file(), text)?;
        return write_collection(out, &members, rows, |row| {
            let added = added(row)?;
            let mut feature: Object = from_str(features[row].get())?;
            let mut properties = properties(feature.get("properties").copied())?;
            properties.extend(names().map(str::to_owned).zip(added.iter().map(|value| &**value)));
            let properties = to_raw_value(&properties)?;
            feature.insert("properties".into(), &properties);
            Ok(serde_json::to_string(&feature)?)
        });
    }

    let typed = Typed::new(table);
    let angles = table
        .degrees(&position)
        .into_iter()
        .map(|numbers| numbers.into_values())
        .collect::<Result<Vec<_>>>()?;
    write_collection(out, &Object::new(), rows, |row| {
        let (lat, lon) = (angles[0][row], angles[1][row]);
        let lon = if lon.abs() > 180.0 { lon - 360.0f64.copysign(lon) } else { lon };
        let point = || format!(r#"{{"type":"Point","coordinates":{}}}"#, Value::from([lon, lat]));
        let geometry = if lat.is_nan() || lon.is_nan() { "null".to_owned() } else { point() };
        let mut properties = IndexMap::new();
        for (name, cell) in table.names().iter().zip(typed.row(row)?) {
            properties.insert(name.as_str(), json(&cell)?);
        }
        properties.extend(names().zip(added(row)?));
        Ok(format!(
            r#"{{"type":"Feature","geometry":{geometry},"properties":{}}}"#,
            serde_json::to_string(&properties)?
        ))
    })
}

/// One feature a line.
fn write_collection(
    out: &mut dyn Write,
    members: &Object<'_>,
    rows: &Extended,
    feature: impl Fn(usize) -> Result<String, Failure>,
) -> Result<(), Failure> {
    out.write_all(br#"{"type":"FeatureCollection","#)?;
    for (key, value) in members.iter().filter(|(key, _)| *key != "type") {
        write!(out, "{}:{value},", Value::from(key.as_str()))?;
    }
    out.write_all(br#""features":["#)?;
    for (index, row) in rows.rows().enumerate() {
        write!(out, "{}\n{}", if index > 0 { "," } else { "" }, feature(row)?)?;
    }
    Ok(out.write_all(b"\n]}\n")?)
}
