//! One row's geometry, between the formats that read it and those that write it.

use geo_types::{Coord, LineString, MultiPolygon, Polygon};

/// x, y, a height and a measure. NaN stands for either of the last two where there is none.
pub(crate) type Vertex = [f64; 4];
pub(crate) type Ring = Vec<Vertex>;

/// The largest coordinate, which leaves room to square and sum it.
const LARGEST: f64 = 1e140;

/// Why a row's geometry cannot be used. It reads as the rest of a sentence about the row.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("its geometry is {0}; only single points and polygons can be read")]
    Kind(&'static str),
    #[error("its geometry is damaged ({0})")]
    Damaged(String),
}

impl Unusable {
    pub const LINE: Self = Self::Kind("a line");

    pub fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(crate::error::excerpt(&cause.to_string()))
    }
}

/// A point, an area, or by default nothing.
#[derive(Clone)]
pub(crate) struct Shape {
    pub point: Option<Coord>,
    pub area: MultiPolygon,
    /// Whether the file calls it a multi-part geometry, even with one part.
    pub is_multi: bool,
    /// Whether the file has points or lines with the polygons, which are not kept here.
    pub is_partial: bool,
    /// The height and measure of each vertex, unless none has either.
    extra: Box<[[f64; 2]]>,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            point: None,
            area: MultiPolygon::empty(),
            is_multi: false,
            is_partial: false,
            extra: Box::default(),
        }
    }
}

impl From<MultiPolygon> for Shape {
    fn from(area: MultiPolygon) -> Self {
        Self { is_multi: area.0.len() != 1, area, ..Self::default() }
    }
}

/// What a reader has found in one geometry.
#[derive(Default)]
pub(crate) struct Parts {
    pub points: Vec<Vertex>,
    /// Each an outer ring and then its holes.
    pub polygons: Vec<Vec<Ring>>,
    pub has_lines: bool,
    pub is_multi: bool,
}

impl Parts {
    pub fn point(vertex: Vertex) -> Self {
        Self { points: vec![vertex], ..Self::default() }
    }

    /// Polygons are the shape if there are any, as the rest is then a label's place or a repair's debris.
    pub fn finish(mut self) -> Result<Shape, Unusable> {
        // Well-known binary has no empty point, so NaN stands for one.
        self.points.retain(|[x, y, ..]| !x.is_nan() && !y.is_nan());
        self.polygons.retain(|rings| rings.first().is_some_and(|outer| !outer.is_empty()));
        let mut shape = Shape { is_multi: self.is_multi || self.polygons.len() > 1, ..Shape::default() };
        if !self.polygons.is_empty() {
            shape.is_partial = self.has_lines || !self.points.is_empty();
            self.points.clear();
        } else if self.has_lines {
            return Err(Unusable::LINE);
        } else if self.points.len() > 1 {
            return Err(Unusable::Kind("several points"));
        }
        for rings in &mut self.polygons {
            rings.retain(|ring| !ring.is_empty());
            rings
                .iter_mut()
                .filter(|ring| ring[0][..2] != ring[ring.len() - 1][..2])
                .for_each(|ring| ring.push(ring[0]));
        }

        let vertices = || self.polygons.iter().flatten().flatten().chain(&self.points);
        if !vertices().all(|[x, y, ..]| x.abs() <= LARGEST && y.abs() <= LARGEST) {
            return Err(Unusable::damaged("a coordinate is not a number within ±1e140"));
        }
        if vertices().any(|[.., z, m]| z.is_finite() || m.is_finite()) {
            shape.extra = vertices().map(|&[.., z, m]| [z, m]).collect();
        }
        let line = |ring: &Ring| ring.iter().map(|&[x, y, ..]| Coord { x, y }).collect::<LineString>();
        let polygon =
            |rings: &Vec<Ring>| Polygon::new(line(&rings[0]), rings[1..].iter().map(line).collect());
        shape.area = self.polygons.iter().map(polygon).collect();
        shape.point = self.points.first().map(|&[x, y, ..]| Coord { x, y });
        Ok(shape)
    }
}

/// Which way outer rings must run. Holes run the other way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Winding {
    AsRead,
    Anticlockwise,
    Clockwise,
}

impl Shape {
    pub fn is_area(&self) -> bool {
        !self.area.0.is_empty()
    }

    pub fn is_missing(&self) -> bool {
        self.point.is_none() && !self.is_area()
    }

    pub fn has_heights(&self) -> bool {
        self.extra.iter().any(|[z, _]| z.is_finite())
    }

    pub fn has_measures(&self) -> bool {
        self.extra.iter().any(|[_, m]| m.is_finite())
    }

    pub fn coordinates(&self) -> impl Iterator<Item = &Coord> {
        self.area.iter().flat_map(rings).flatten().chain(&self.point)
    }

    fn vertex(&self, at: usize, point: &Coord) -> Vertex {
        let [z, m] = self.extra.get(at).copied().unwrap_or([f64::NAN; 2]);
        [point.x, point.y, z, m]
    }

    pub fn point_vertex(&self) -> Option<Vertex> {
        self.point.map(|point| self.vertex(0, &point))
    }

    /// Each polygon's outer ring and then its holes, all closed.
    pub fn polygons(&self, winding: Winding) -> Vec<Vec<Ring>> {
        let mut count = 0;
        let mut ring = |(index, line): (usize, &LineString)| {
            let mut ring: Ring =
                line.0.iter().zip(count..).map(|(point, at)| self.vertex(at, point)).collect();
            count += ring.len();
            let wants_clockwise = (winding == Winding::Clockwise) == (index == 0);
            if winding != Winding::AsRead && (kleave_geo::signed_area(&line.0) < 0.0) != wants_clockwise {
                ring.reverse();
            }
            ring
        };
        self.area.iter().map(|polygon| rings(polygon).enumerate().map(&mut ring).collect()).collect()
    }

    /// The name of its kind in GeoJSON, GeoParquet and, in capitals, the well-known formats.
    pub fn kind(&self) -> &'static str {
        match (self.point, self.is_multi) {
            (Some(_), false) => "Point",
            (Some(_), true) => "MultiPoint",
            (None, false) => "Polygon",
            (None, true) => "MultiPolygon",
        }
    }

    /// Its coordinates as nested lists, which is how GeoJSON and well-known text both give them.
    pub fn nested(
        &self,
        winding: Winding,
        [open, close]: [char; 2],
        vertex: impl Fn(&mut String, &Vertex),
    ) -> String {
        let mut text = String::new();
        let list = |text: &mut String, count: usize, item: &dyn Fn(&mut String, usize)| {
            text.push(open);
            for at in 0..count {
                text.extend((at > 0).then_some(','));
                item(text, at);
            }
            text.push(close);
        };
        let polygons = self.polygons(winding);
        let part = |text: &mut String, at: usize| match self.point_vertex() {
            Some(point) => vertex(text, &point),
            None => list(text, polygons[at].len(), &|text, index| {
                let ring = &polygons[at][index];
                list(text, ring.len(), &|text, at| vertex(text, &ring[at]));
            }),
        };
        match self.is_multi {
            true => list(&mut text, polygons.len().max(usize::from(self.point.is_some())), &part),
            false => part(&mut text, 0),
        }
        text
    }
}

fn rings(polygon: &Polygon) -> impl Iterator<Item = &LineString> {
    std::iter::once(polygon.exterior()).chain(polygon.interiors())
}

/// Appends a vertex's x and y, and its height and measure if they are `wanted`, in their shortest form.
pub(crate) fn spell(text: &mut String, vertex: &Vertex, [z, m]: [bool; 2], separator: char) {
    use std::fmt::Write;
    for (axis, value) in vertex.iter().enumerate().filter(|(axis, _)| [true, true, z, m][*axis]) {
        text.extend((axis > 0).then_some(separator));
        let _ = write!(text, "{:?}", if value.is_finite() { *value } else { 0.0 });
    }
}

/// The least and greatest x and y, as `[west, south, east, north]`, unless there are no points.
pub(crate) fn envelope<'a>(points: impl IntoIterator<Item = &'a Coord>) -> Option<[f64; 4]> {
    let corners = points.into_iter().map(|p| [p.x, p.y, p.x, p.y]);
    corners.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

/// The [`envelope`] of some shapes.
pub(crate) fn bounds<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> Option<[f64; 4]> {
    envelope(shapes.into_iter().flat_map(Shape::coordinates))
}
