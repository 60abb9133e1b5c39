//! A new KML document, or the one that was read with more data in its placemarks.

use std::io::Write;

use super::{Original, Slot};
use crate::extended::{Extended, Failure};
use crate::formats::types::Type;
use crate::formats::xml::escaped;
use crate::spatial::Crs;
use crate::spatial::layer::Layer;
use crate::spatial::shape::{Shape, Vertex, Winding, spell};
use crate::{Cell, Error, Result};

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// KML's whole numbers have 32 bits, so a field with any larger is declared as text.
fn field(prefix: &str, name: &str, kind: Type, is_large: bool) -> Result<String, Failure> {
    let kind = match kind {
        Type::Integer if !is_large => "int",
        Type::Real => "double",
        Type::Boolean => "bool",
        _ => "string",
    };
    Ok(format!(r#"<{prefix}SimpleField name="{}" type="{kind}"/>"#, escaped(name)?))
}

fn is_large(cell: &Cell<'_>) -> bool {
    matches!(cell, Cell::Integer(_) | Cell::Digits(_)) && cell.utf8().parse::<i32>().is_err()
}

fn typed_value(prefix: &str, name: &str, cell: &Cell<'_>) -> Result<String, Failure> {
    let value = match cell {
        Cell::Empty => return Ok(String::new()),
        Cell::Bool(value) => u8::from(*value).to_string(),
        _ => escaped(&cell.utf8())?,
    };
    Ok(format!(r#"<{prefix}SimpleData name="{}">{value}</{prefix}SimpleData>"#, escaped(name)?))
}

impl Original {
    pub fn extend(&self, rows: &Extended, out: &mut dyn Write) -> Result<(), Failure> {
        let (p, mut copied) = (&self.prefix, self.start);
        out.write_all(DECLARATION.as_bytes())?;
        for &(at, slot) in &self.slots {
            let mut added = String::new();
            for column in &rows.added {
                added += &match slot {
                    Slot::Schema => {
                        let is_large = rows.rows().any(|row| is_large(&column.cell(row)));
                        field(p, column.name, Type::of_added(column), is_large)?
                    }
                    Slot::Typed(row) => typed_value(p, column.name, &column.cell(row))?,
                    Slot::Untyped(row) | Slot::Absent(row, _) => {
                        let (name, value) = (escaped(column.name)?, escaped(&column.cell(row).utf8())?);
                        format!(r#"<{p}Data name="{name}"><{p}value>{value}</{p}value></{p}Data>"#)
                    }
                };
            }
            out.write_all(&self.text.as_bytes()[copied..at])?;
            copied = at;
            if let Slot::Absent(_, replaced) = slot {
                added = format!("<{p}ExtendedData>{added}</{p}ExtendedData>");
                copied += replaced;
            }
            out.write_all(added.as_bytes())?;
        }
        Ok(out.write_all(&self.text.as_bytes()[copied..])?)
    }
}

pub(in crate::spatial) fn check(layer: &Layer) -> Result<()> {
    if !layer.crs.as_ref().is_some_and(Crs::is_wgs84) {
        let remedy = if layer.crs.is_none() {
            "if that is what it holds, add --metric geographic"
        } else {
            "reproject it first, or write .gpkg"
        };
        return Err(
            layer.cannot_carry(&format!("but KML is always longitude and latitude in WGS 84; {remedy}"))
        );
    }
    let table = layer.rows.table;
    layer
        .names()
        .into_iter()
        .try_for_each(|name| escaped(name).map(drop))
        .map_err(|why| Error::file(table.file(), why))?;
    layer.rows.rows().try_for_each(|row| {
        let cells = layer.cells(row)?;
        let mut texts = cells.iter().filter(|cell| matches!(cell, Cell::Text(_)));
        texts
            .try_for_each(|cell| escaped(&cell.utf8()).map(drop))
            .map_err(|why| Error::row(table.file(), table.place(row), why))
    })
}

pub(in crate::spatial) fn write(layer: &Layer, out: &mut dyn Write) -> Result<(), Failure> {
    let (names, types, title) = (layer.names(), layer.types()?, escaped(&layer.name)?);
    // Programs show a placemark's own name as its label. A column that is spelt otherwise is kept as
    // data too. A description is only data, since a placemark's own would be shown as HTML.
    let label =
        (0..names.len()).find(|&at| types[at] == Type::Text && names[at].eq_ignore_ascii_case("name"));
    let data: Vec<usize> = (0..names.len()).filter(|&at| label != Some(at) || names[at] != "name").collect();
    let mut large = vec![false; names.len()];
    for row in layer.rows.rows() {
        large.iter_mut().zip(layer.cells(row)?).for_each(|(large, cell)| *large |= is_large(&cell));
    }

    writeln!(
        out,
        "{DECLARATION}\n<kml xmlns=\"http://www.opengis.net/kml/2.2\">\n<Document><name>{title}</name>"
    )?;
    writeln!(out, r#"<Schema name="{title}" id="fields">"#)?;
    for &at in &data {
        writeln!(out, "{}", field("", names[at], types[at], large[at])?)?;
    }
    writeln!(out, "</Schema>")?;
    Layer::write_each::<Failure>(layer.rows, out, |_, row| {
        let (cells, mut text) = (layer.cells(row)?, String::from("<Placemark>"));
        if let Some(cell) = label.map(|at| &cells[at]).filter(|cell| **cell != Cell::Empty) {
            text += &format!("<name>{}</name>", escaped(&cell.utf8())?);
        }
        text += r##"<ExtendedData><SchemaData schemaUrl="#fields">"##;
        for &at in &data {
            text += &typed_value("", names[at], &cells[at])?;
        }
        Ok(format!("{text}</SchemaData></ExtendedData>{}</Placemark>\n", geometry(layer.shape(row))))
    })?;
    Ok(out.write_all(b"</Document>\n</kml>\n")?)
}

fn geometry(shape: &Shape) -> String {
    let extra = [shape.has_heights(), false];
    let coordinates = |vertices: &[Vertex]| {
        let mut text = String::new();
        for vertex in vertices {
            spell(&mut text, vertex, extra, ',');
            text.push(' ');
        }
        format!("<coordinates>{}</coordinates>", text.trim_end())
    };
    let mut text = shape
        .point_vertex()
        .map_or_else(String::new, |point| format!("<Point>{}</Point>", coordinates(&[point])));
    for rings in shape.polygons(Winding::Anticlockwise) {
        text += "<Polygon>";
        for (index, ring) in rings.iter().enumerate() {
            let side = if index == 0 { "outer" } else { "inner" };
            text += &format!(
                "<{side}BoundaryIs><LinearRing>{}</LinearRing></{side}BoundaryIs>",
                coordinates(ring)
            );
        }
        text += "</Polygon>";
    }
    if shape.is_multi && !shape.is_missing() {
        format!("<MultiGeometry>{text}</MultiGeometry>")
    } else {
        text
    }
}
