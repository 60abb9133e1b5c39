//! The shapes of a Shapefile and their index, as in Esri's *Shapefile Technical Description* (1998).
//!
//! Lengths and offsets are big-endian counts of 16-bit words. All else is little-endian.

use crate::spatial::layer::Layer;
use crate::spatial::shape::{Parts, Ring, Shape, Unusable, Vertex, Winding, bounds, envelope};

pub(in crate::spatial) const MAGIC: [u8; 8] = [0, 0, 0x27, 0x0a, 0, 0, 0, 0];
const HEADER: usize = 100;
const RECORD_HEADER: usize = 8;
/// Kinds of shape. Ten more has heights and perhaps measures, and twenty more has measures.
const POINT: u32 = 1;
const LINE: u32 = 3;
const POLYGON: u32 = 5;
const MULTIPOINT: u32 = 8;
/// A measure below −1e38 is none.
const NO_MEASURE: f64 = -1e39;
/// The most edges and boxes tested to find which of one shape's rings hold its holes.
const MOST_TESTS: usize = 500_000_000;

/// The contents of a record, after its header.
pub(super) type Span = std::ops::Range<usize>;

fn words_at(bytes: &[u8], at: usize) -> Option<usize> {
    (u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize).checked_mul(2)
}

/// Where each record is. An edited file may have gaps and records out of order, so the index decides.
pub(super) fn spans(shp: &[u8], shx: Option<&[u8]>) -> Result<Vec<Span>, &'static str> {
    let damaged = "it is damaged or cut short";
    let span = |at: usize| {
        let end = (at + RECORD_HEADER).checked_add(words_at(shp, at + 4)?)?;
        (at >= HEADER && end <= shp.len()).then_some(at + RECORD_HEADER..end)
    };
    if shp.len() < HEADER {
        return Err(damaged);
    }
    let Some(shx) = shx else {
        let (mut spans, mut at) = (Vec::new(), HEADER);
        while at < shp.len().min(words_at(shp, 24).ok_or(damaged)?) {
            spans.push(span(at).ok_or(damaged)?);
            at = spans[spans.len() - 1].end;
        }
        return Ok(spans);
    };
    let entries = shx.get(HEADER..).unwrap_or_default().as_chunks::<8>().0.iter();
    let spans: Option<Vec<Span>> = entries.map(|entry| span(words_at(entry, 0)?)).collect();
    let fit = |spans: &Vec<Span>| spans.iter().map(Span::len).sum::<usize>() <= shp.len();
    spans.filter(fit).ok_or("it is cut short, or its .shx file belongs to another")
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take<const N: usize>(&mut self, count: usize) -> Option<&'a [[u8; N]]> {
        let taken;
        (taken, self.0) = self.0.split_at_checked(count.checked_mul(N)?)?;
        Some(taken.as_chunks().0)
    }

    fn count(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(self.take(1)?[0]) as usize)
    }

    fn numbers(&mut self, count: usize) -> Option<impl Iterator<Item = f64> + use<'a>> {
        Some(self.take(count)?.iter().map(|bytes| f64::from_le_bytes(*bytes)))
    }
}

pub(super) fn decode(record: &[u8]) -> Result<Shape, Unusable> {
    let damaged = || Unusable::damaged("its counts do not fit its length");
    let mut cursor = Cursor(record);
    let kind = cursor.count().ok_or_else(damaged)? as u32;
    match (kind % 10, kind / 10) {
        (0, 0) => return Ok(Shape::default()),
        (POINT | POLYGON | MULTIPOINT, 0..=2) => {}
        (LINE, _) => return Err(Unusable::LINE),
        _ => return Err(Unusable::Kind("a multipatch or of an unknown kind")),
    }
    let (starts, vertices) = vertices(cursor, kind).ok_or_else(damaged)?;
    if kind % 10 != POLYGON {
        return Parts { points: vertices, is_multi: kind % 10 == MULTIPOINT, ..Parts::default() }.finish();
    }
    let ends = starts.iter().skip(1).copied().chain([vertices.len()]);
    let rings = starts.iter().zip(ends).map(|(&start, end)| Some(vertices.get(start..end)?.to_vec()));
    let polygons = nest(rings.collect::<Option<_>>().ok_or_else(damaged)?)?;
    Parts { polygons, ..Parts::default() }.finish()
}

/// Where each ring starts, and all the vertices.
fn vertices(mut cursor: Cursor, kind: u32) -> Option<(Vec<usize>, Vec<Vertex>)> {
    // Each list of numbers follows its own bounds, except in a point.
    let bounded = usize::from(kind % 10 != POINT);
    cursor.take::<32>(bounded)?;
    let rings = if kind % 10 == POLYGON { cursor.count()? } else { 0 };
    let count = if kind % 10 == POINT { 1 } else { cursor.count()? };
    let starts = cursor.take(rings)?.iter().map(|bytes| u32::from_le_bytes(*bytes) as usize).collect();
    let mut flat = cursor.numbers(count.checked_mul(2)?)?;
    let mut vertices: Vec<Vertex> = Vec::with_capacity(count);
    vertices.extend(std::iter::from_fn(|| Some([flat.next()?, flat.next()?, f64::NAN, f64::NAN])));
    for axis in [2, 3].into_iter().filter(|axis| kind / 10 == 1 || (kind / 10, *axis) == (2, 3)) {
        let Some(values) = cursor.take::<16>(bounded).and_then(|_| cursor.numbers(count)) else { break };
        vertices
            .iter_mut()
            .zip(values)
            .filter(|(_, value)| *value > -1e38)
            .for_each(|(to, value)| to[axis] = value);
    }
    // Some programs write a missing point as the most negative number.
    vertices.retain(|[x, ..]| kind % 10 != POINT || *x > -1e38);
    Some((starts, vertices))
}

/// Sorts rings into polygons. A hole runs against the largest ring, and belongs to the smallest outer
/// ring that holds it. One that none holds is an outer ring that was wound wrongly.
fn nest(rings: Vec<Ring>) -> Result<Vec<Vec<Ring>>, Unusable> {
    if rings.len() == 1 {
        return Ok(vec![rings]);
    }
    let lines: Vec<Vec<geo_types::Coord>> =
        rings.iter().map(|ring| ring.iter().map(|&[x, y, ..]| (x, y).into()).collect()).collect();
    let sizes: Vec<f64> = lines.iter().map(|line| kleave_geo::signed_area(line)).collect();
    let boxes: Vec<[f64; 4]> = lines.iter().map(|line| envelope(line).unwrap_or_default()).collect();
    let mut by_size: Vec<usize> = (0..rings.len()).collect();
    by_size.sort_by(|&a, &b| sizes[a].abs().total_cmp(&sizes[b].abs()));
    let outward = by_size.last().map_or(0.0, |&largest| sizes[largest]);
    let (holes, outers): (Vec<usize>, Vec<usize>) =
        by_size.into_iter().partition(|&ring| sizes[ring] * outward < 0.0);

    let (mut owners, mut tests): (Vec<usize>, usize) = ((0..rings.len()).collect(), 0);
    for hole in holes {
        let [west, south, east, north] = boxes[hole];
        let surrounds = |&outer: &usize| {
            let [w, s, e, n] = boxes[outer];
            w <= west && s <= south && e >= east && n >= north
        };
        let around: Vec<usize> = outers.iter().copied().filter(surrounds).collect();
        // A hole may touch its outer ring at a vertex, but not in the middle of an edge.
        let inner = (lines[hole][0] + lines[hole][1]) / 2.0;
        let holds = |&outer: &usize| {
            tests += lines[outer].len();
            let crossings = lines[outer].windows(2).filter(|edge| {
                let (a, b) = (edge[0] - inner, edge[1] - inner);
                (a.y > 0.0) != (b.y > 0.0) && (a.x * b.y > a.y * b.x) == (b.y > 0.0)
            });
            crossings.count() % 2 == 1
        };
        owners[hole] = around.into_iter().find(holds).unwrap_or(hole);
        tests += outers.len();
        if tests > MOST_TESTS {
            return Err(Unusable::Kind("past the limit on holes times outer vertices"));
        }
    }
    let mut polygons = vec![Vec::new(); rings.len()];
    let (outers, holes): (Vec<_>, Vec<_>) =
        rings.into_iter().enumerate().partition(|(at, _)| owners[*at] == *at);
    outers.into_iter().chain(holes).for_each(|(at, ring)| polygons[owners[at]].push(ring));
    Ok(polygons)
}

/// The `.shp` file, and where its records are.
pub(super) fn encode(layer: &Layer) -> Result<(Vec<u8>, Vec<Span>), &'static str> {
    let base = if layer.shapes().any(|shape| shape.point.is_some()) { POINT } else { POLYGON };
    let (heights, measures) =
        (layer.shapes().any(Shape::has_heights), layer.shapes().any(Shape::has_measures));
    let kind = base + if heights { 10 } else { 20 * u32::from(measures) };
    let put =
        |bytes: &mut Vec<u8>, numbers: &[f64]| bytes.extend(numbers.iter().flat_map(|x| x.to_le_bytes()));

    let mut bytes = MAGIC.to_vec();
    bytes.resize(28, 0);
    bytes.extend([1000, kind].map(u32::to_le_bytes).as_flattened());
    put(&mut bytes, &bounds(layer.shapes()).unwrap_or_default());
    bytes.resize(HEADER, 0);
    let mut spans = Vec::new();
    for shape in layer.shapes() {
        bytes.extend([spans.len() as u32 + 1, 0].map(u32::to_be_bytes).as_flattened());
        let start = bytes.len();
        bytes.extend(if shape.is_missing() { 0 } else { kind }.to_le_bytes());
        if let Some(envelope) = bounds([shape]) {
            let rings = shape.polygons(Winding::Clockwise).concat();
            let vertices: Vec<Vertex> = rings.iter().flatten().copied().chain(shape.point_vertex()).collect();
            if base == POLYGON {
                put(&mut bytes, &envelope);
                let starts =
                    rings.iter().scan(0, |start, ring| Some(std::mem::replace(start, *start + ring.len())));
                let counts = [rings.len(), vertices.len()].into_iter().chain(starts);
                bytes.extend(counts.flat_map(|count| (count as u32).to_le_bytes()));
            }
            vertices.iter().for_each(|vertex| put(&mut bytes, &vertex[..2]));
            for (_, axis, none) in
                [(heights, 2, 0.0), (measures, 3, NO_MEASURE)].into_iter().filter(|extra| extra.0)
            {
                let values: Vec<f64> =
                    vertices.iter().map(|v| if v[axis].is_finite() { v[axis] } else { none }).collect();
                if base == POLYGON {
                    put(
                        &mut bytes,
                        &[f64::min, f64::max].map(|end| values.iter().copied().fold(values[0], end)),
                    );
                }
                put(&mut bytes, &values);
            }
        }
        let length = words(bytes.len() - start);
        bytes[start - 4..start].copy_from_slice(&length);
        spans.push(start..bytes.len());
    }
    if bytes.len() > i32::MAX as usize {
        return Err("a Shapefile holds at most 2 GB of shapes; write .gpkg");
    }
    let length = words(bytes.len());
    bytes[24..28].copy_from_slice(&length);
    Ok((bytes, spans))
}

fn words(bytes: usize) -> [u8; 4] {
    ((bytes / 2) as u32).to_be_bytes()
}

/// The `.shx` file.
pub(super) fn index(shp: &[u8], spans: &[Span]) -> Vec<u8> {
    let mut bytes = shp[..HEADER].to_vec();
    bytes[24..28].copy_from_slice(&words(HEADER + 8 * spans.len()));
    bytes.extend(
        spans.iter().flat_map(|span| [words(span.start - RECORD_HEADER), words(span.len())]).flatten(),
    );
    bytes
}
