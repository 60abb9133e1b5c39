//! Well-known text and well-known binary, the geometry encodings of the Simple Features standard.

use geozero::error::{GeozeroError, Result as Step};
use geozero::wkb::{GpkgWkb, Wkb, WkbDialect, WkbWriter};
use geozero::wkt::Wkt;
use geozero::{CoordDimensions, GeomProcessor, GeozeroGeometry};

use super::shape::{Parts, Shape, Unusable, Vertex, Winding, bounds, spell};

/// How deep collections may nest. The decoders recurse, and real files stop at two.
const MOST_DEPTH: usize = 16;

/// The name that well-known text starts with, in capitals, its EPSG code if it has PostGIS's prefix, and
/// the text without that prefix.
pub(super) fn opening(text: &str) -> Option<(&'static str, Option<u32>, &str)> {
    let prefixed = text.strip_prefix("SRID=").and_then(|rest| rest.split_once(';'));
    let (code, text) = prefixed.map_or((None, text), |(code, text)| (code.parse().ok(), text));
    let kinds = ["POINT", "MULTIPOINT", "POLYGON", "MULTIPOLYGON", "GEOMETRYCOLLECTION"];
    let kind = kinds
        .into_iter()
        .find(|kind| text.get(..kind.len()).is_some_and(|t| t.eq_ignore_ascii_case(kind)))?;
    let rest = text[kind.len()..].trim_start_matches([' ', 'Z', 'M']);
    let is_list = rest.starts_with('(') && rest.contains(|c: char| c.is_ascii_digit());
    (is_list || rest == "EMPTY").then_some((kind, code, text))
}

pub(super) fn read_text(text: &str) -> Result<Shape, Unusable> {
    let mut depths = text.bytes().scan(0isize, |depth, byte| {
        *depth += isize::from(byte == b'(') - isize::from(byte == b')');
        Some(*depth)
    });
    if depths.any(|depth| depth > MOST_DEPTH as isize) {
        return Err(too_deep());
    }
    read(Wkt(text))
}

pub(super) fn read_binary(bytes: &[u8]) -> Result<Shape, Unusable> {
    read(Wkb(bytes))
}

/// Well-known binary after a GeoPackage's header.
pub(super) fn read_packaged(bytes: &[u8]) -> Result<Shape, Unusable> {
    read(GpkgWkb(bytes))
}

fn too_deep() -> Unusable {
    Unusable::damaged(format!("it nests past the limit of {MOST_DEPTH} levels"))
}

fn read(encoded: impl GeozeroGeometry) -> Result<Shape, Unusable> {
    let mut reader = Reader::default();
    match encoded.process_geom(&mut reader) {
        Ok(()) => reader.parts.finish(),
        Err(GeozeroError::IoError(_)) => Err(Unusable::damaged("it is cut short")),
        Err(GeozeroError::Geometry(cause)) => Err(reader.refusal.unwrap_or_else(|| Unusable::damaged(cause))),
        Err(cause) => Err(Unusable::damaged(cause)),
    }
}

#[derive(Default)]
struct Reader {
    parts: Parts,
    /// The vertices since the last point or line ended.
    vertices: Vec<Vertex>,
    is_in_polygon: bool,
    depth: usize,
    refusal: Option<Unusable>,
}

impl Reader {
    fn refuse(&mut self, why: Unusable) -> Step<()> {
        self.refusal = Some(why);
        Err(GeozeroError::Geometry(String::new()))
    }
}

/// Refuses kinds of geometry at the call that begins each.
macro_rules! refuse {
    ($what:literal: $($begin:ident),*) => {
        $(fn $begin(&mut self, _: usize, _: usize) -> Step<()> {
            self.refuse(Unusable::Kind($what))
        })*
    };
}

impl GeomProcessor for Reader {
    fn dimensions(&self) -> CoordDimensions {
        CoordDimensions::xyzm()
    }

    fn coordinate(
        &mut self,
        x: f64,
        y: f64,
        z: Option<f64>,
        m: Option<f64>,
        _: Option<f64>,
        _: Option<u64>,
        _: usize,
    ) -> Step<()> {
        self.vertices.push([x, y, z.unwrap_or(f64::NAN), m.unwrap_or(f64::NAN)]);
        Ok(())
    }

    fn empty_point(&mut self, _: usize) -> Step<()> {
        Ok(())
    }

    fn point_end(&mut self, _: usize) -> Step<()> {
        self.parts.points.append(&mut self.vertices);
        Ok(())
    }

    fn multipoint_end(&mut self, index: usize) -> Step<()> {
        self.parts.is_multi = true;
        self.point_end(index)
    }

    fn linestring_end(&mut self, _: bool, _: usize) -> Step<()> {
        let line = std::mem::take(&mut self.vertices);
        match self.parts.polygons.last_mut().filter(|_| self.is_in_polygon) {
            Some(rings) => rings.push(line),
            None => self.parts.has_lines |= !line.is_empty(),
        }
        Ok(())
    }

    fn polygon_begin(&mut self, tagged: bool, _: usize, _: usize) -> Step<()> {
        self.parts.polygons.push(Vec::new());
        self.parts.is_multi |= !tagged;
        self.is_in_polygon = true;
        Ok(())
    }

    fn polygon_end(&mut self, _: bool, _: usize) -> Step<()> {
        self.is_in_polygon = false;
        Ok(())
    }

    fn geometrycollection_begin(&mut self, _: usize, _: usize) -> Step<()> {
        self.depth += 1;
        if self.depth > MOST_DEPTH { self.refuse(too_deep()) } else { Ok(()) }
    }

    fn geometrycollection_end(&mut self, _: usize) -> Step<()> {
        self.depth -= 1;
        Ok(())
    }

    fn triangle_begin(&mut self, _: bool, _: usize, _: usize) -> Step<()> {
        self.refuse(Unusable::Kind("a mesh"))
    }

    refuse!("a mesh": polyhedralsurface_begin, tin_begin);
    refuse!("of a curved type, which ogr2ogr -nlt CONVERT_TO_LINEAR converts":
        circularstring_begin, compoundcurve_begin, curvepolygon_begin, multicurve_begin, multisurface_begin);
}

/// A shape that is not missing, as well-known text.
pub(super) fn text(shape: &Shape) -> String {
    let extra = [shape.has_heights(), shape.has_measures()];
    let tag = ["", " Z", " M", " ZM"][usize::from(extra[0]) + 2 * usize::from(extra[1])];
    let list = shape.nested(Winding::AsRead, ['(', ')'], |text, vertex| {
        text.extend(shape.point.map(|_| '('));
        spell(text, vertex, extra, ' ');
        text.extend(shape.point.map(|_| ')'));
    });
    format!("{}{tag} {list}", shape.kind().to_uppercase())
}

/// How a layer's shapes are written as well-known binary.
#[derive(Clone, Copy)]
pub(super) struct Binary {
    pub heights: bool,
    pub measures: bool,
    /// Whether single shapes become multi-part, in a layer that may have only one kind.
    pub all_multi: bool,
    /// The number of a GeoPackage's coordinate system, if its header is to go first.
    pub package: Option<i32>,
}

impl Binary {
    /// The bytes of a shape, unless it is missing.
    pub fn encode(self, shape: &Shape) -> Option<Vec<u8>> {
        let [west, south, east, north] = bounds([shape])?;
        let envelope = if shape.is_area() { vec![west, east, south, north] } else { Vec::new() };
        let dialect = if self.package.is_some() { WkbDialect::Geopackage } else { WkbDialect::Wkb };
        let dimensions = CoordDimensions { z: self.heights, m: self.measures, ..CoordDimensions::xy() };
        let mut bytes = Vec::new();
        let mut writer = WkbWriter::with_opts(&mut bytes, dialect, dimensions, self.package, envelope);
        self.emit(shape, &mut writer).expect("writing to memory cannot fail");
        Some(bytes)
    }

    fn emit(self, shape: &Shape, out: &mut impl GeomProcessor) -> Step<()> {
        let is_multi = self.all_multi || shape.is_multi;
        let or_zero = |value: f64| if value.is_finite() { value } else { 0.0 };
        let vertex = |out: &mut dyn GeomProcessor, &[x, y, z, m]: &Vertex| {
            out.coordinate(x, y, self.heights.then(|| or_zero(z)), self.measures.then_some(m), None, None, 0)
        };
        if let Some(point) = shape.point_vertex() {
            if is_multi {
                out.multipoint_begin(1, 0)?
            } else {
                out.point_begin(0)?
            }
            return vertex(out, &point);
        }
        if is_multi {
            out.multipolygon_begin(shape.area.0.len(), 0)?;
        }
        for (index, rings) in shape.polygons(Winding::AsRead).iter().enumerate() {
            out.polygon_begin(!is_multi, rings.len(), index)?;
            for ring in rings {
                out.linestring_begin(false, ring.len(), 0)?;
                ring.iter().try_for_each(|point| vertex(out, point))?;
                out.linestring_end(false, 0)?;
            }
            out.polygon_end(!is_multi, index)?;
        }
        Ok(())
    }
}
