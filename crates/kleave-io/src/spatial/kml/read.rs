//! From a KML document to a table: each placemark's name, description and extended data.

use std::collections::HashMap;

use indexmap::IndexSet;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::{Original, Slot};
use crate::cell::{Grid, Sparse};
use crate::extended::Failure;
use crate::formats::xml;
use crate::layout::Layout;
use crate::spatial::archive::Archive;
use crate::spatial::shape::{Parts, Ring, Shape, Unusable};
use crate::spatial::{Crs, Found, Source};
use crate::table::Body;
use crate::{Cell, Error, Place, ReadOptions, Result, Table, limits};

/// The elements that matter here.
#[derive(Clone, PartialEq)]
enum Element {
    /// A `Document` or a `Folder`, by its index.
    Folder(usize),
    Schema,
    Placemark,
    Name,
    ExtendedData,
    SchemaData,
    /// Untyped data of this name, whose `value` is a child.
    Data(String),
    /// An element whose text is the cell in the column of this name.
    Value(String),
    Point,
    Boundary {
        is_outer: bool,
    },
    Coordinates,
    Other,
}

#[derive(Default)]
struct Placemark {
    folder: Option<usize>,
    values: Vec<(String, Cell<'static>)>,
    parts: Parts,
    fault: Option<Unusable>,
    /// Where its new values go. The row is filled in once the layer is chosen.
    slot: Option<(usize, Slot)>,
}

#[derive(Default)]
struct Parser {
    open: Vec<Element>,
    /// The text of the innermost element.
    text: String,
    prefix: Option<String>,
    folders: Vec<String>,
    /// The types that schemas declare, by the field's name.
    types: HashMap<String, String>,
    schema_ends: Vec<usize>,
    current: Option<Placemark>,
    placemarks: Vec<Placemark>,
}

pub(in crate::spatial) fn read_zipped(file: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table> {
    let mut archive = Archive::open(file, &bytes)?;
    // The first document is the archive's own, but GDAL makes that a list of links to one for each layer.
    let mut paths = archive.ending_in("kml");
    let mut document =
        |path: &str| crate::read::xml_text(file, &archive.read(path)?.unwrap_or_default(), options);
    let mut path = paths.remove(0);
    let mut text = document(&path)?;
    let mut options = options.clone();
    if !text.contains("Placemark") && !paths.is_empty() {
        let names: Vec<String> = paths.iter().map(|path| crate::spatial::stem(path)).collect();
        path = paths.swap_remove(crate::spatial::read::choose_layer(file, &names, &options)?);
        (text, options.layer) = (document(&path)?, None);
    }
    read_document(file, text, Some((bytes, path)), &options)
}

pub(crate) fn read(file: &str, text: String, options: &ReadOptions) -> Result<Table> {
    read_document(file, text, None, options)
}

fn read_document(
    file: &str,
    text: String,
    archive: Option<(Vec<u8>, String)>,
    options: &ReadOptions,
) -> Result<Table> {
    let mut parser = Parser::default();
    let start = xml::walk(file, &text, |event, [at, end], _| parser.take(event, at, end))?;

    let Parser { folders, mut placemarks, schema_ends, prefix, .. } = parser;
    let folder = |placemark: &Placemark| {
        placemark.folder.map(|at| folders[at].clone()).filter(|name| !name.is_empty())
    };
    let layers = Vec::from_iter(placemarks.iter().filter_map(folder).collect::<IndexSet<_>>());
    let layer = match options.layer {
        None => layers.first().filter(|_| layers.len() == 1).cloned(),
        Some(_) => {
            let layer = Some(layers[crate::spatial::read::choose_layer(file, &layers, options)?].clone());
            placemarks.retain(|placemark| folder(placemark) == layer);
            layer
        }
    };

    let mut slots: Vec<_> = schema_ends.into_iter().map(|at| (at, Slot::Schema)).collect();
    let (mut headers, mut rows, mut shapes) = (IndexSet::new(), Vec::new(), Vec::<Shape>::new());
    for (row, Placemark { mut values, parts, fault, slot, .. }) in placemarks.into_iter().enumerate() {
        let place = Place::Feature(row + 1);
        shapes.push(
            fault.map_or_else(|| parts.finish(), Err).map_err(|problem| Error::row(file, place, problem))?,
        );
        slots.extend(slot.map(|(at, slot)| (at, slot.of_row(row))));
        // Extended data comes after a placemark's own name, and replaces it if it repeats it.
        if let [(name, label), data @ ..] = &values[..]
            && name == "name"
            && data.iter().any(|(other, cell)| other.eq_ignore_ascii_case(name) && cell == label)
        {
            values.remove(0);
        }
        let mut cells: Sparse =
            values.into_iter().map(|(name, cell)| (headers.insert_full(name).0, cell)).collect();
        cells.reverse();
        cells.sort_by_key(|(column, _)| *column);
        cells.dedup_by_key(|(column, _)| *column);
        cells.iter().try_for_each(|(_, cell)| limits::check_cell(file, || place, cell.bytes().len()))?;
        rows.push(cells);
        limits::check_shape(file, text.len(), rows.len(), headers.len())?;
    }
    slots.sort_by_key(|(at, _)| *at);
    let layout = Layout::plain(rows.len(), headers.len());
    let body = Body::Cells(Grid { rows, place: Place::Feature });
    let attributes = Table::new(file, body, layout, Some(headers.into_iter().collect()))?;
    let source = Source::Kml(Original { text, start, prefix: prefix.unwrap_or_default(), slots, archive });
    Found { attributes, shapes, crs: Some(Crs::wgs84()), layer, source }.into_table()
}

impl Slot {
    fn of_row(self, row: usize) -> Self {
        match self {
            Self::Schema => self,
            Self::Typed(_) => Self::Typed(row),
            Self::Untyped(_) => Self::Untyped(row),
            Self::Absent(_, replaced) => Self::Absent(row, replaced),
        }
    }
}

impl Parser {
    /// Takes the event that spans `at..end`.
    fn take(&mut self, event: Event, at: usize, end: usize) -> Result<(), Failure> {
        match event {
            Event::Start(tag) => self.enter(&tag, at)?,
            Event::Empty(tag) => {
                self.enter(&tag, at)?;
                match (self.open.pop(), &mut self.current) {
                    (Some(Element::Placemark), current) => *current = None,
                    (Some(Element::ExtendedData), Some(placemark)) => {
                        placemark.slot = Some((at, Slot::Absent(0, end - at)))
                    }
                    _ => {}
                }
            }
            Event::End(_) => self.leave(at),
            Event::Text(text) => self.text += &text.xml10_content(),
            Event::CData(text) => self.text += &text.xml10_content(),
            Event::GeneralRef(name) => {
                // Descriptions often have HTML's entities, which are kept as they are.
                let reference = format!("&{};", &*name);
                self.text += quick_xml::escape::unescape(&reference).as_deref().unwrap_or(&reference);
            }
            Event::Eof if !self.open.is_empty() => {
                return Err("the file ends before its document does".into());
            }
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, tag: &BytesStart, at: usize) -> Result<(), Failure> {
        let (name, prefix) = tag.name().decompose();
        let name = name.into_inner();
        self.prefix.get_or_insert_with(|| {
            prefix.map_or_else(String::new, |prefix| format!("{}:", prefix.into_inner()))
        });
        if self.open.len() == limits::JSON_DEPTH {
            return Err(format!("its elements nest past the limit of {} levels", limits::JSON_DEPTH).into());
        }
        let attribute = |name: &str| -> Result<String, Failure> {
            let value =
                tag.try_get_attribute(name)?.map(|found| found.normalized_value(XmlVersion::Implicit1_0));
            Ok(value.transpose()?.unwrap_or_default().into_owned())
        };
        let element = match (name, self.open.last(), &mut self.current) {
            (_, Some(Element::Value(_)), _) => Element::Other,
            ("Document" | "Folder", _, None) => {
                self.folders.push(String::new());
                Element::Folder(self.folders.len() - 1)
            }
            ("name", Some(Element::Folder(_)), _) => Element::Name,
            ("Schema", _, None) => Element::Schema,
            ("SimpleField", Some(Element::Schema), _) => {
                self.types.insert(attribute("name")?, attribute("type")?);
                Element::Other
            }
            ("Placemark", parent, current @ None) => {
                let folder = if let Some(Element::Folder(folder)) = parent { Some(*folder) } else { None };
                *current = Some(Placemark { folder, ..Placemark::default() });
                Element::Placemark
            }
            (_, _, None) => Element::Other,
            ("name" | "description" | "address", Some(Element::Placemark), _) => Element::Value(name.into()),
            ("ExtendedData", Some(Element::Placemark), _) => Element::ExtendedData,
            ("SchemaData", ..) => Element::SchemaData,
            ("Data", ..) => Element::Data(attribute("name")?),
            ("value", Some(Element::Data(name)), _) => Element::Value(name.clone()),
            ("SimpleData", ..) => Element::Value(attribute("name")?),
            ("outerBoundaryIs" | "innerBoundaryIs", ..) => {
                Element::Boundary { is_outer: name.starts_with('o') }
            }
            ("coordinates", ..) => Element::Coordinates,
            ("Point" | "Polygon" | "MultiGeometry" | "LineString" | "Track", _, Some(placemark)) => {
                placemark.slot.get_or_insert((at, Slot::Absent(0, 0)));
                placemark.parts.is_multi |= name == "MultiGeometry";
                placemark.parts.has_lines |= matches!(name, "LineString" | "Track");
                placemark.parts.polygons.extend((name == "Polygon").then(Vec::new));
                if name == "Point" { Element::Point } else { Element::Other }
            }
            _ => Element::Other,
        };
        // Markup within a description is part of its text.
        if element != Element::Other {
            self.text.clear();
        }
        self.open.push(element);
        Ok(())
    }

    fn leave(&mut self, at: usize) {
        let Some(element) = self.open.pop() else { return };
        let text = self.text.trim();
        match (element, &mut self.current) {
            (Element::Name, _) => {
                if let Some(Element::Folder(folder)) = self.open.last() {
                    self.folders[*folder] = text.to_owned();
                }
            }
            (Element::Schema, _) => self.schema_ends.push(at),
            (Element::Placemark, Some(placemark)) => {
                placemark.slot.get_or_insert((at, Slot::Absent(0, 0)));
                self.placemarks.extend(self.current.take());
            }
            (Element::SchemaData, Some(placemark)) => placemark.slot = Some((at, Slot::Typed(0))),
            (Element::ExtendedData, Some(Placemark { slot, .. }))
                if !matches!(slot, Some((_, Slot::Typed(_)))) =>
            {
                *slot = Some((at, Slot::Untyped(0)));
            }
            (Element::Value(name), Some(placemark)) => {
                let cell = cell(text, self.types.get(&name).map_or("", String::as_str));
                placemark.values.push((name, cell));
            }
            (Element::Coordinates, Some(Placemark { parts, fault, .. })) => {
                let within = self.open.iter().rev().find(|open| **open != Element::Other);
                match (vertices(text), within, parts.polygons.last_mut()) {
                    (None, ..) => {
                        *fault = Some(Unusable::damaged("its coordinates are not longitude,latitude pairs"))
                    }
                    (Some(points), Some(Element::Point), _) => parts.points.extend(points),
                    (Some(ring), Some(Element::Boundary { is_outer }), Some(rings)) => {
                        rings.push(ring);
                        let last = rings.len() - 1;
                        rings.swap(if *is_outer { 0 } else { last }, last);
                    }
                    _ => parts.has_lines = true,
                }
            }
            _ => {}
        }
    }
}

fn cell(text: &str, declared: &str) -> Cell<'static> {
    let typed = match (declared, text) {
        (_, "") => Some(Cell::Empty),
        ("int" | "uint" | "short" | "ushort", _) => text.parse().ok().map(Cell::Integer),
        ("float" | "double", _) => text.parse().ok().map(Cell::Number),
        ("bool", "1" | "true" | "0" | "false") => Some(Cell::Bool(matches!(text, "1" | "true"))),
        _ => None,
    };
    typed.unwrap_or_else(|| Cell::text(text))
}

/// Tuples are parted by spaces, and their numbers by commas, which some programs follow with a space.
fn vertices(text: &str) -> Option<Ring> {
    let (mut ring, mut axis, mut follows_comma) = (Ring::new(), 2, false);
    for word in text.split_ascii_whitespace() {
        if !follows_comma && !word.starts_with(',') {
            (axis >= 2).then_some(())?;
            ring.push([f64::NAN; 4]);
            axis = 0;
        }
        for number in word.split(',').filter(|number| !number.is_empty()) {
            *ring.last_mut()?[..3].get_mut(axis)? = fast_float2::parse(number).ok()?;
            axis += 1;
        }
        follows_comma = word.ends_with(',');
    }
    (axis >= 2).then_some(ring)
}
