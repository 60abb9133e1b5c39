//! GeoParquet and GeoArrow: Arrow columns of geometry, named in the metadata of the file or the field.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_schema::{DataType, Schema};
use serde_json::{Value, from_str, json};

use super::layer::Layer;
use super::shape::{Parts, Shape, Unusable, Vertex, bounds};
use super::well_known::{self, Binary};
use super::{Crs, Found, Source};
use crate::extended::{Appended, Extended, Failure};
use crate::formats::parquet::{self, Extras};
use crate::table::Body;
use crate::{Added, Error, Export, Format, Result, Table};

/// A column of geometry, as the metadata describes it.
struct Described {
    column: usize,
    /// `wkb`, or the kind of shape whose coordinates are nested lists.
    encoding: String,
    /// The system, which is null if it is not known.
    crs: Value,
}

fn describe(schema: &Schema) -> Option<Described> {
    let in_file = || {
        let geo: Value = from_str(schema.metadata().get("geo")?).ok()?;
        let name = geo["primary_column"].as_str()?;
        let about = &geo["columns"][name];
        let crs = about.get("crs").cloned().unwrap_or("OGC:CRS84".into());
        Some(Described {
            column: schema.index_of(name).ok()?,
            encoding: about["encoding"].as_str()?.to_lowercase(),
            crs,
        })
    };
    let in_field = |column: usize| {
        let metadata = schema.field(column).metadata();
        let encoding = metadata.get("ARROW:extension:name")?.strip_prefix("geoarrow.")?.to_owned();
        let about: Option<Value> =
            metadata.get("ARROW:extension:metadata").and_then(|text| from_str(text).ok());
        Some(Described { column, encoding, crs: about.unwrap_or_default()["crs"].clone() })
    };
    in_file().or_else(|| (0..schema.fields().len()).find_map(in_field))
}

/// Gives a table of Arrow columns the geometry that its metadata names, if that is points or areas.
pub(crate) fn attach(mut table: Table) -> Result<Table> {
    let Body::Arrow(columns) = &table.body else { return Ok(table) };
    let Some(Described { column, encoding, crs }) = describe(&columns.schema) else { return Ok(table) };
    let arrays = columns.chunks(column).map_err(|cause| table.undecoded(column, &cause))?.iter();
    let cells: Vec<(&ArrayRef, usize)> =
        arrays.flat_map(|array| (0..array.len()).map(move |at| (array, at))).collect();
    let read = |row: usize| decode(cells[row].0, cells[row].1, &encoding);
    // A table of roads may still be grouped by its other columns.
    let first = (0..table.len()).map(read).find(|shape| !shape.as_ref().is_ok_and(Shape::is_missing));
    if let Some(Err(Unusable::Kind(kind))) = first {
        table.layout.notes.push(format!("the geometry is not used, as the first is {kind}"));
        return Ok(table);
    }
    let shapes = super::shapes(&table, read)?;
    let crs = Crs::from_json(&crs).map_err(|problem| Error::file(table.file(), problem))?;
    Found { attributes: table, shapes, crs, layer: None, source: Source::Arrow(column) }.into_table()
}

fn decode(array: &dyn Array, at: usize, encoding: &str) -> Result<Shape, Unusable> {
    let mismatch = || Unusable::damaged(format!("its column is not in the encoding {encoding}"));
    let polygon = |array: &dyn Array, at| each(array, at, |rings, at| each(rings, at, vertex));
    let mut parts = Parts { is_multi: encoding.starts_with("multi"), ..Parts::default() };
    match (encoding, array.data_type()) {
        _ if array.is_null(at) => {}
        ("wkb", DataType::Binary) => return well_known::read_binary(array.as_binary::<i32>().value(at)),
        ("wkb", DataType::LargeBinary) => return well_known::read_binary(array.as_binary::<i64>().value(at)),
        ("wkb", DataType::BinaryView) => return well_known::read_binary(array.as_binary_view().value(at)),
        ("point", _) => parts.points.push(vertex(array, at).ok_or_else(mismatch)?),
        ("multipoint", _) => parts.points = each(array, at, vertex).ok_or_else(mismatch)?,
        ("polygon", _) => parts.polygons.push(polygon(array, at).ok_or_else(mismatch)?),
        ("multipolygon", _) => parts.polygons = each(array, at, polygon).ok_or_else(mismatch)?,
        ("linestring" | "multilinestring", _) => parts.has_lines = true,
        _ => return Err(Unusable::Kind("in an encoding that is not known")),
    }
    parts.finish()
}

/// Reads each item of the list at an index.
fn each<T>(array: &dyn Array, at: usize, item: impl Fn(&dyn Array, usize) -> Option<T>) -> Option<Vec<T>> {
    let small = array.as_list_opt::<i32>().map(|lists| lists.value(at));
    let items = small.or_else(|| Some(array.as_list_opt::<i64>()?.value(at)))?;
    (0..items.len()).map(|at| item(&items, at)).collect()
}

fn vertex(array: &dyn Array, at: usize) -> Option<Vertex> {
    let fields = array.as_struct_opt()?;
    let value = |name| Some(fields.column_by_name(name)?.as_primitive_opt::<Float64Type>()?.value(at));
    Some([value("x")?, value("y")?, value("z").unwrap_or(f64::NAN), value("m").unwrap_or(f64::NAN)])
}

/// The system as PROJJSON, or null if there is none. WGS 84 is the default, and is left out.
fn system(layer: &Layer) -> Result<Option<Value>> {
    match &layer.crs {
        None => Ok(Some(Value::Null)),
        Some(crs) if crs.is_wgs84() => Ok(None),
        Some(crs) => crs
            .json()
            .map(Some)
            .ok_or_else(|| layer.cannot_carry("which Kleave cannot put in GeoParquet's terms; write .gpkg")),
    }
}

pub(super) fn check(layer: &Layer) -> Result<()> {
    system(layer)?;
    layer.attributes.check_format(Format::Parquet)
}

/// The attributes, all of which stay as they would in plain Parquet, and then a column of shapes.
pub(super) fn write(layer: &Layer, export: &Export, out: &mut (dyn Write + Send)) -> Result<(), Failure> {
    let heights = layer.shapes().any(Shape::has_heights);
    let binary = Binary { heights, measures: false, all_multi: false, package: None };
    let geometry: ArrayRef = Arc::new(
        (0..layer.attributes.len()).map(|row| binary.encode(layer.shape(row))).collect::<LargeBinaryArray>(),
    );
    let geometry = arrow_cast::cast(&geometry, &DataType::Binary).unwrap_or(geometry);

    let kind = |shape: &Shape| format!("{}{}", shape.kind(), if heights { " Z" } else { "" });
    let kinds: BTreeSet<String> = layer.shapes().filter(|shape| !shape.is_missing()).map(kind).collect();
    let mut about = json!({"encoding": "WKB", "geometry_types": kinds});
    for (key, value) in
        [("crs", system(layer)?), ("bbox", bounds(layer.shapes()).filter(|_| !heights).map(Value::from))]
    {
        value.into_iter().for_each(|value| about[key] = value);
    }
    let mut name = layer.attributes.unused_name("geometry");
    while export.columns.iter().any(|&column| Appended::new(column).name == name) {
        name.push('_');
    }
    let geo = json!({"version": "1.0.0", "primary_column": name, "columns": {&name: about}});
    let extras = Extras { columns: vec![(name, geometry)], metadata: vec![("geo".into(), geo.to_string())] };

    // GeoJSON's points have columns of coordinates in every kind of table.
    let mut export = export.clone();
    if let Some(features) = layer.rows.table.features()
        && !features.has_areas
        && matches!(features.found.source, Source::GeoJson(_))
    {
        export.columns.splice(0..0, features.derived.iter().map(Added::Numbers));
    }
    parquet::write(&Extended::new(layer.attributes, &export), &extras, out)
}
