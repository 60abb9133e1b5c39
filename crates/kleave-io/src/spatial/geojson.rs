//! GeoJSON in and out. Values stay as raw JSON, so long numbers and unknown members survive.

use std::io::Write;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, from_str, json};

use super::layer::Layer;
use super::shape::{Parts, Ring, Shape, Unusable, Winding, spell};
use super::{Crs, Found, Source, crs};
use crate::cell::{Grid, Sparse};
use crate::error::damaged;
use crate::extended::{Extended, Failure};
use crate::layout::Layout;
use crate::table::Body;
use crate::{Cell, Error, Place, Result, Table, limits};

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
    #[serde(borrow, default)]
    geometries: Vec<Geometry<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a position of two or three numbers")]
struct Position(f64, f64, #[serde(default)] Option<f64>, #[serde(default)] Option<f64>);

/// The members of a collection other than its features, and the features.
fn collection<'a>(file: &str, text: &'a str) -> Result<(Object<'a>, Vec<&'a RawValue>)> {
    let whole = || from_str::<&RawValue>(text).map_err(damaged(file, "GeoJSON"));
    let mut members: Object = from_str(text).or_else(|_| whole().map(|_| Object::new()))?;
    if let Some(features) = members.shift_remove("features") {
        Ok((members, from_str(features.get()).map_err(damaged(file, "GeoJSON"))?))
    } else if members.contains_key("geometry") {
        members.retain(|key, _| key == "crs");
        Ok((members, vec![whole()?]))
    } else if members.contains_key("arcs") {
        Err(Error::file(file, "it is TopoJSON, which is not read; convert it to GeoJSON"))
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

impl Geometry<'_> {
    fn gather(&self, parts: &mut Parts) -> Result<(), Unusable> {
        let raw = self.coordinates.map_or("[]", RawValue::get);
        let rings = |rings: Vec<Vec<Position>>| -> Vec<Ring> {
            let vertex = |Position(x, y, z, m)| [x, y, z.unwrap_or(f64::NAN), m.unwrap_or(f64::NAN)];
            rings.into_iter().map(|ring| ring.into_iter().map(vertex).collect()).collect()
        };
        parts.is_multi |= self.kind.starts_with("Multi");
        match self.kind.as_str() {
            "Point" => parts.points.push(point(parse(raw)?)?),
            "MultiPoint" => {
                for values in parse::<Vec<_>>(raw)? {
                    parts.points.push(point(values)?);
                }
            }
            "Polygon" => parts.polygons.push(rings(parse(raw)?)),
            "MultiPolygon" => parts.polygons.extend(parse::<Vec<_>>(raw)?.into_iter().map(rings)),
            "LineString" | "MultiLineString" => parts.has_lines = true,
            "GeometryCollection" => self.geometries.iter().try_for_each(|member| member.gather(parts))?,
            other => return Err(Unusable::damaged(format!("its type is {}", crate::quoted(other)))),
        }
        Ok(())
    }
}

fn parse<'a, T: Deserialize<'a>>(raw: &'a str) -> Result<T, Unusable> {
    from_str(raw).map_err(Unusable::damaged)
}

/// Points made from a spreadsheet may have their numbers in quotes, and nulls where it had none.
fn point(values: Vec<Value>) -> Result<[f64; 4], Unusable> {
    let number = |at: usize| match values.get(at).unwrap_or(&Value::Null) {
        Value::Null if at != 1 || values.len() != 1 => Some(f64::NAN),
        Value::String(text) if text.trim().is_empty() => Some(f64::NAN),
        value => value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()),
    };
    match [0, 1, 2].map(number) {
        [Some(x), Some(y), Some(z)] => Ok([x, y, z, f64::NAN]),
        _ => Err(Unusable::damaged("a position needs two or three numbers")),
    }
}

/// The system that the `crs` member of the format's first edition names, and otherwise WGS 84.
fn system(members: &Object) -> Result<Option<Crs>, String> {
    let member: Value = members.get("crs").and_then(|raw| from_str(raw.get()).ok()).unwrap_or_default();
    let given = &member["properties"];
    match (given["name"].as_str().or(member.as_str()).or(given["href"].as_str()), &given["code"]) {
        (Some(name), _) => Crs::parse(name),
        (None, Value::Null) => Ok(Some(Crs::wgs84())),
        (None, code) => Crs::parse(&format!("EPSG:{code}").replace('"', "")),
    }
}

/// The text must have passed [`limits::check_nesting`].
pub(crate) fn read(file: &str, text: String) -> Result<Table> {
    let (members, features) = collection(file, &text)?;
    let read_feature = |(index, raw): (usize, &&RawValue)| {
        let place = Place::Feature(index + 1);
        let malformed = |cause| Error::row(file, place, format!("it is not a GeoJSON feature ({cause})"));
        let feature: Feature = from_str(raw.get()).map_err(malformed)?;
        let mut parts = Parts::default();
        let gathered = feature.geometry.iter().try_for_each(|geometry| geometry.gather(&mut parts));
        let shape =
            gathered.and_then(|()| parts.finish()).map_err(|problem| Error::row(file, place, problem))?;
        let mut cells = Vec::new();
        for (key, value) in properties(feature.properties).map_err(malformed)? {
            limits::check_cell(file, || place, value.get().len())?;
            cells.push((key, Cell::json(value)));
        }
        Ok((shape, cells, feature.id.map_or(Cell::Empty, Cell::json)))
    };

    let (mut keys, mut rows, mut shapes, mut ids) = (IndexSet::new(), Vec::new(), Vec::new(), Vec::new());
    const BATCH: usize = 1 << 14;
    for (batch, raws) in features.chunks(BATCH).enumerate() {
        let numbered = raws.par_iter().enumerate().map(|(at, raw)| (batch * BATCH + at, raw));
        for feature in numbered.map(read_feature).collect::<Vec<Result<_>>>() {
            let (shape, cells, id) = feature?;
            let mut row: Sparse =
                cells.into_iter().map(|(key, cell)| (keys.insert_full(key).0, cell)).collect();
            row.sort_unstable_by_key(|(column, _)| *column);
            rows.push(row);
            shapes.push(shape);
            ids.push(id);
            limits::check_shape(file, text.len(), rows.len(), keys.len())?;
        }
    }

    let mut headers: Vec<String> = keys.into_iter().collect();
    let repeats_ids = |column: usize| rows.iter().zip(&ids).all(|(row, id)| cell_at(row, column) == id);
    if ids.iter().any(|id| *id != Cell::Empty) && !(0..headers.len()).any(repeats_ids) {
        rows.iter_mut().zip(ids).for_each(|(row, id)| row.push((headers.len(), id)));
        headers.push("id".into());
    }
    let crs = system(&members).map_err(|problem| Error::file(file, problem))?;
    let layer = members.get("name").and_then(|name| from_str(name.get()).ok());
    let layout = Layout::plain(rows.len(), headers.len());
    let attributes =
        Table::new(file, Body::Cells(Grid { rows, place: Place::Feature }), layout, Some(headers))?;
    Found { attributes, shapes, crs, layer, source: Source::GeoJson(text) }.into_table()
}

fn cell_at(row: &Sparse, column: usize) -> &Cell<'static> {
    row.binary_search_by_key(&column, |(column, _)| *column).map_or(&Cell::Empty, |at| &row[at].1)
}

fn json(cell: &Cell<'_>) -> serde_json::Result<Box<RawValue>> {
    match cell {
        Cell::Empty => to_raw_value(&()),
        Cell::Text(_) | Cell::Date(_) | Cell::Duration(_) => to_raw_value(&cell.utf8()),
        // With its point, so that a reader does not take the column for whole numbers.
        Cell::Number(value) => to_raw_value(value),
        // JSON has no NaN and no infinity.
        _ => RawValue::from_string(cell.utf8().into_owned()).or_else(|_| to_raw_value(&())),
    }
}

/// The collection that was read, with the new columns among its features' properties.
pub(super) fn extend(text: &str, rows: &Extended, out: &mut dyn Write) -> Result<(), Failure> {
    let (members, features) = collection(rows.table.file(), text)?;
    write_collection(out, &members, rows, |row| {
        let added = rows.added.iter().map(|column| json(&column.cell(row))).collect::<Result<Vec<_>, _>>()?;
        let mut feature: Object = from_str(features[row].get())?;
        let mut properties = properties(feature.get("properties").copied())?;
        properties
            .extend(rows.added.iter().zip(&added).map(|(column, value)| (column.name.to_owned(), &**value)));
        let properties = to_raw_value(&properties)?;
        feature.insert("properties".into(), &properties);
        Ok(serde_json::to_string(&feature)?)
    })
}

pub(super) fn write(layer: &Layer, out: &mut dyn Write) -> Result<(), Failure> {
    let member = system_member(layer.crs.as_ref()).map(|member| to_raw_value(&member)).transpose()?;
    let members = member.iter().map(|member| ("crs".to_owned(), &**member)).collect();
    let names = layer.names();
    write_collection(out, &members, layer.rows, |row| {
        let values = layer.cells(row)?.iter().map(json).collect::<Result<Vec<_>, _>>()?;
        let properties = serde_json::to_string(&names.iter().zip(values).collect::<IndexMap<_, _>>())?;
        let geometry = geometry(layer.shape(row));
        Ok(format!(r#"{{"type":"Feature","geometry":{geometry},"properties":{properties}}}"#))
    })
}

/// The `crs` member, without which a reader takes the coordinates for WGS 84.
fn system_member(crs: Option<&Crs>) -> Option<Value> {
    let name = crs.map_or(crs::UNDEFINED.to_owned(), Crs::geojson_name);
    (!crs.is_some_and(Crs::is_wgs84)).then(|| json!({"type": "name", "properties": {"name": name}}))
}

fn geometry(shape: &Shape) -> String {
    if shape.is_missing() && !shape.is_multi {
        return "null".into();
    }
    let extra = [shape.has_heights(), false];
    let coordinates = shape.nested(Winding::Anticlockwise, ['[', ']'], |text, vertex| {
        text.push('[');
        spell(text, vertex, extra, ',');
        text.push(']');
    });
    format!(r#"{{"type":"{}","coordinates":{coordinates}}}"#, shape.kind())
}

/// One feature a line.
fn write_collection(
    out: &mut dyn Write,
    members: &Object<'_>,
    rows: &Extended,
    feature: impl Fn(usize) -> Result<String, Failure> + Sync,
) -> Result<(), Failure> {
    out.write_all(br#"{"type":"FeatureCollection","#)?;
    for (key, value) in members.iter().filter(|(key, _)| *key != "type") {
        write!(out, "{}:{value},", Value::from(key.as_str()))?;
    }
    out.write_all(br#""features":["#)?;
    Layer::write_each::<Failure>(rows, out, |position, row| {
        Ok(format!("{}\n{}", if position > 0 { "," } else { "" }, feature(row)?))
    })?;
    Ok(out.write_all(b"\n]}\n")?)
}
