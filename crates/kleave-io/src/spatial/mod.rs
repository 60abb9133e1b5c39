//! Tables whose rows are points or areas, and the formats of geographic information systems.
//!
//! A reader gives a plain table of attributes, a [`Shape`] for each row and a coordinate system.
//! [`Features`] puts them together as a table with more columns, which hold each row's position. Written
//! in its own format, the file is copied with the new columns added. For any other it is a [`layer`].

mod archive;
mod columns;
mod crs;
mod files;
pub(crate) mod geojson;
mod geopackage;
mod geoparquet;
pub(crate) mod kml;
mod layer;
mod plain;
pub(crate) mod read;
mod shape;
mod shapefile;
mod well_known;
pub(crate) mod write;

use std::path::Path;

use encoding_rs::Encoding;
use kleave_geo::{MultiPolygon, Surface};
use rayon::prelude::*;

pub use self::columns::WktColumn;
pub use self::crs::Crs;
use self::shape::{Shape, Unusable};
pub use self::write::Gis;
use crate::cell::{Class, Records};
use crate::layout::Layout;
use crate::table::{Body, Position};
use crate::{Cell, Decimal, Error, NewNumbers, Place, ReadOptions, Result, Table};

/// Where the shapes came from, with whatever its own format needs to be written back whole.
enum Source {
    GeoJson(String),
    Shapefile(shapefile::Original),
    GeoPackage(geopackage::Original),
    Kml(kml::Original),
    /// A column of the attributes, in well-known text.
    Text(usize),
    /// A column of the attributes, in one of GeoParquet's encodings.
    Arrow(usize),
    /// The caller.
    Given,
}

/// What a reader finds.
struct Found {
    attributes: Table,
    shapes: Vec<Shape>,
    crs: Option<Crs>,
    /// The layer's name, if the format gives it one.
    layer: Option<String>,
    source: Source,
}

/// The attributes' rows, followed by the columns that are worked out from the shapes.
pub(crate) struct Features {
    found: Found,
    has_areas: bool,
    derived: Vec<NewNumbers>,
    /// The columns of the position: latitude and longitude on the sphere, x and y on a plane.
    position: [usize; 2],
}

/// Decodes each row's geometry in parallel, and reports the first that cannot be used.
fn shapes(
    attributes: &Table,
    decode: impl Fn(usize) -> Result<Shape, Unusable> + Sync,
) -> Result<Vec<Shape>> {
    let decoded: Vec<_> = (0..attributes.len()).into_par_iter().map(&decode).collect();
    let placed = |(row, shape): (usize, Result<_, _>)| {
        shape.map_err(|problem| Error::row(attributes.file(), attributes.place(row), problem))
    };
    decoded.into_iter().enumerate().map(placed).collect()
}

/// A file's name without its folder and extension, which names a layer that has no other name.
fn stem(file: &str) -> String {
    Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn layer_name(table: &Table) -> String {
    table.features().and_then(|features| features.found.layer.clone()).unwrap_or_else(|| stem(table.file()))
}

fn number(value: f64) -> Cell<'static> {
    if value.is_nan() { Cell::Empty } else { Cell::Number(value) }
}

impl Found {
    fn surface(&self) -> Surface {
        self.crs.as_ref().map_or(Surface::Plane, Crs::surface)
    }

    fn check(&self) -> Result<()> {
        let table = &self.attributes;
        let fail = |row, problem: String| Err(Error::row(table.file(), table.place(row), problem));
        let first = |is: fn(&Shape) -> bool| self.shapes.iter().position(is);
        if let Some((point, area)) = first(|shape| shape.point.is_some()).zip(first(Shape::is_area)) {
            let remedy =
                if matches!(self.source, Source::Kml(_)) { ", or name a folder with --layer" } else { "" };
            let other = table.place(area);
            return fail(
                point,
                format!("it is a point, but {other} is an area; keep one kind in the file{remedy}"),
            );
        }
        if self.crs.as_ref().is_some_and(Crs::has_grads) {
            return Err(Error::file(
                table.file(),
                "its angles are in grads; reproject it to degrees or to a plane",
            ));
        }
        // A point's columns are checked with any other latitude and longitude.
        let is_off_globe = |shape: &Shape| {
            shape.is_area() && shape.coordinates().any(|p| p.x.abs() > 360.001 || p.y.abs() > 90.001)
        };
        match self
            .shapes
            .par_iter()
            .position_first(is_off_globe)
            .filter(|_| self.surface() == Surface::Sphere)
        {
            Some(row) => fail(
                row,
                "its coordinates are not longitude and latitude, in that order; \
                 if they are projected, the file must name its coordinate system"
                    .into(),
            ),
            None => Ok(()),
        }
    }

    fn into_table(self) -> Result<Table> {
        self.check()?;
        let (table, surface) = (&self.attributes, self.surface());
        let has_areas = self.shapes.iter().any(Shape::is_area);
        let place = |shape: &Shape| shape.point.or_else(|| kleave_geo::centroid(&shape.area, surface));
        let (xs, ys): (Vec<f64>, Vec<f64>) =
            self.shapes.par_iter().map(|shape| place(shape).map_or((f64::NAN, f64::NAN), Into::into)).unzip();
        let mut wanted = match surface {
            Surface::Sphere => vec![("latitude", ys), ("longitude", xs)],
            Surface::Plane => vec![("x", xs), ("y", ys)],
        };
        if !has_areas && self.shapes.iter().any(Shape::has_heights) {
            let height = |shape: &Shape| shape.point_vertex().map_or(f64::NAN, |[_, _, z, _]| z);
            wanted.push(("elevation", self.shapes.iter().map(height).collect()));
        }

        let (mut derived, mut columns) = (Vec::new(), Vec::new());
        for (name, values) in wanted {
            let repeat = if has_areas { None } else { columns::repeating(table, &values, &columns) };
            columns.push(repeat.unwrap_or(table.width() + derived.len()));
            derived.extend(repeat.is_none().then(|| NewNumbers { name: table.unused_name(name), values }));
        }
        let mut layout = Layout::plain(table.len(), table.width() + derived.len());
        layout.notes.clone_from(&table.layout.notes);
        let names = derived.iter().map(|column| column.name.clone());
        let headers = table.headers.as_ref().map(|headers| headers.iter().cloned().chain(names).collect());
        let (file, decimal) = (table.file.clone(), table.decimal);
        let features = Features { found: self, has_areas, derived, position: [columns[0], columns[1]] };
        let mut table = Table::new(&file, Body::Features(Box::new(features)), layout, headers)?;
        table.decimal = decimal;
        Ok(table)
    }
}

impl Features {
    pub fn position(&self) -> Position {
        match self.found.surface() {
            Surface::Sphere => Position::Sphere(self.position),
            Surface::Plane => Position::Plane(self.position),
        }
    }

    /// The table that holds some columns itself, and so knows best how to read them.
    pub fn holder(&self, columns: &[usize]) -> Option<&Table> {
        let table = &self.found.attributes;
        columns.iter().all(|&column| column < table.width()).then_some(table)
    }

    /// Whether writing it in its own format gives back all that its file holds.
    pub fn is_whole_file(&self) -> bool {
        match &self.found.source {
            Source::Shapefile(original) => original.is_whole_file,
            _ => self.found.attributes.is_whole_file(),
        }
    }
}

impl Records for Features {
    fn count(&self) -> usize {
        self.found.shapes.len()
    }

    fn read<'a>(
        &'a self,
        row: usize,
        most: usize,
        wanted: &dyn Fn(usize) -> bool,
        cells: &mut Vec<Cell<'a>>,
    ) {
        let table = &self.found.attributes;
        let own = most.min(table.width());
        table.records().read(table.record(row), own, wanted, cells);
        cells.resize(own, Cell::Empty);
        cells.extend(self.derived.iter().take(most - own).map(|column| number(column.values[row])));
    }

    fn place(&self, row: usize) -> Place {
        self.found.attributes.place(row)
    }

    fn load(&self, column: usize) -> Result<(), String> {
        self.holder(&[column]).map_or(Ok(()), |table| table.records().load(column))
    }

    fn class(&self, column: usize) -> Class {
        self.holder(&[column]).map_or(Class::Numbers, |table| table.records().class(column))
    }

    fn floats(&self, column: usize) -> Option<Vec<f64>> {
        match column.checked_sub(self.found.attributes.width()) {
            Some(derived) => Some(self.derived[derived].values.clone()),
            None => self.found.attributes.records().floats(column),
        }
    }

    fn encoding(&self) -> &'static Encoding {
        self.found.attributes.records().encoding()
    }
}

impl Table {
    pub(crate) fn features(&self) -> Option<&Features> {
        match &self.body {
            Body::Features(features) => Some(features),
            _ => None,
        }
    }

    pub(crate) fn set_decimal(&mut self, decimal: Option<Decimal>) {
        self.decimal = decimal;
        if let Body::Features(features) = &mut self.body {
            features.found.attributes.decimal = decimal;
        }
    }

    /// Refuses `--layer` for a format that has no layers. The others' readers have found it.
    pub(crate) fn check_layer(&self, options: &ReadOptions) -> Result<()> {
        match self.features().map(|features| &features.found.source) {
            Some(Source::Shapefile(_) | Source::GeoPackage(_) | Source::Kml(_)) => Ok(()),
            _ if options.layer.is_none() => Ok(()),
            _ => read::choose_layer(self.file(), &[], options).map(drop),
        }
    }

    /// Whether the rows are points or areas.
    pub fn has_geometry(&self) -> bool {
        self.features().is_some()
    }

    /// The coordinate system of the rows' points or areas, if the file states one.
    pub fn crs(&self) -> Option<&Crs> {
        self.features()?.found.crs.as_ref()
    }

    /// Each row's area, if the rows are areas, and what their coordinates mean. A missing one is empty.
    pub fn areas(&self) -> Option<(Vec<&MultiPolygon>, Surface)> {
        let found = &self.features().filter(|features| features.has_areas)?.found;
        Some((found.shapes.iter().map(|shape| &shape.area).collect(), found.surface()))
    }

    /// Takes points or areas with no stated system as longitude and latitude. Any other table is unchanged.
    pub fn assume_geographic(self) -> Result<Self> {
        match self.body {
            Body::Features(features) if features.found.crs.is_none() => {
                Found { crs: Some(Crs::wgs84()), ..features.found }.into_table()
            }
            _ => Ok(self),
        }
    }

    /// Gives each row an area.
    ///
    /// # Panics
    /// If there are not as many areas as rows.
    pub fn with_areas(self, areas: Vec<MultiPolygon>, crs: Option<Crs>) -> Result<Self> {
        assert_eq!(areas.len(), self.len(), "each row needs one area");
        let shapes = areas.into_iter().map(Shape::from).collect();
        Found { attributes: self, shapes, crs, layer: None, source: Source::Given }.into_table()
    }
}
