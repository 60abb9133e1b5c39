//! Natural neighbours: the places whose Voronoi cells share a stretch of border.
//!
//! These are the edges of the Delaunay triangulation, less those across slivers at its rim and across
//! bays, which would join places at opposite ends of a coast. An edge is dropped only if it is the longest of a
//! triangle, so a minimum spanning tree remains and the network is in one piece.

use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation, mitigate_underflow};

use super::metric::EARTH_RADIUS;
use super::power_diagram::{lexicographic, squared};
use crate::numeric::sum_over;

/// An edge goes if a third place sees it under an angle with a lower cosine than this (135°). It then
/// runs close past that place, and the way through it is at most 8% longer.
const SLIVER: f64 = -std::f64::consts::FRAC_1_SQRT_2;
/// For an edge this many times as long as the median one, any obtuse angle is enough: it crosses a bay.
const LONG: f64 = 12.0;
/// Four places count as lying on one circle, as a grid's do, within about this many radians.
const ON_ONE_CIRCLE: f64 = 1e-6;

struct Site {
    position: Point2<f64>,
    /// Its number among the distinct positions.
    place: usize,
}

impl HasPosition for Site {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.position
    }
}

/// Links `points` of one or two coordinates, or of three on the Earth's surface. Points at one place
/// are chained in rising order of `tie_break`, and each is linked to every neighbouring place.
pub(crate) fn natural_neighbours(
    points: &[f64],
    dims: usize,
    tie_break: impl Fn(usize) -> u64,
) -> Vec<[u32; 2]> {
    let point = |row: u32| &points[row as usize * dims..][..dims];
    let mut rows: Vec<u32> = (0..(points.len() / dims) as u32).collect();
    rows.sort_by(|&a, &b| {
        lexicographic(point(a), point(b)).then_with(|| tie_break(a as usize).cmp(&tie_break(b as usize)))
    });
    let mut flat: Vec<_> = flatten(rows.iter().map(|&row| point(row)), dims).into_iter().zip(rows).collect();
    flat.sort_by(|a, b| lexicographic(&[a.0.x, a.0.y], &[b.0.x, b.0.y]));
    let places: Vec<_> = flat.chunk_by(|a, b| a.0 == b.0).collect();

    let mut links = Vec::with_capacity(3 * flat.len());
    for copies in &places {
        links.extend(copies.windows(2).map(|pair| [pair[0].1, pair[1].1]));
    }
    let mut link_places = |a: usize, b: usize| {
        let (a, b) = (places[a], places[b]);
        links.extend((0..a.len().max(b.len())).map(|copy| [a[copy % a.len()].1, b[copy % b.len()].1]));
    };
    // Points on one line have no triangles, and would be inserted one at a time.
    if dims == 1
        || flat.iter().all(|(at, _)| at.x == flat[0].0.x)
        || flat.iter().all(|(at, _)| at.y == flat[0].0.y)
    {
        (1..places.len()).for_each(|place| link_places(place - 1, place));
        return links;
    }
    let sites = places.iter().enumerate().map(|(place, copies)| Site { position: copies[0].0, place });
    let triangulation = DelaunayTriangulation::<Site>::bulk_load(sites.collect())
        .expect("flattened coordinates are within the range that spade accepts");
    let at = |site: &Site| point(places[site.place][0].1);
    let ends = triangulation.undirected_edges().map(|edge| edge.vertices().map(|end| at(end.data())));
    let mut lengths: Vec<_> = ends.map(|[a, b]| squared(a, b)).collect();
    let middle = lengths.len() / 2;
    let long = LONG * LONG * *lengths.select_nth_unstable_by(middle, f64::total_cmp).1;
    for edge in triangulation.undirected_edges().map(|edge| edge.as_directed()) {
        let [a, b] = [edge.from(), edge.to()];
        let corners = [edge, edge.rev()].map(|side| side.opposite_vertex().map(|corner| at(corner.data())));
        if shares_a_border(at(a.data()), at(b.data()), corners, long) {
            link_places(a.data().place, b.data().place);
        }
    }
    links
}

/// Whether to keep a Delaunay edge, given the far corners of the triangles beside it and the squared
/// length that counts as `long`.
fn shares_a_border(a: &[f64], b: &[f64], corners: [Option<&[f64]>; 2], long: f64) -> bool {
    let length = squared(a, b);
    let mut is_longest = false;
    let cosines = corners.map(|corner| {
        let (to_a, to_b) = (squared(corner?, a), squared(corner?, b));
        is_longest |= length > to_a.max(to_b);
        Some((to_a + to_b - length) / (2.0 * to_a.sqrt() * to_b.sqrt()))
    });
    // Opposite angles add up to 180° on a circle, and the cells then meet only at its centre.
    let meets_at_a_point = matches!(cosines, [Some(left), Some(right)] if left + right < ON_ONE_CIRCLE);
    let widest = if length > long { 0.0 } else { SLIVER };
    !(is_longest && (meets_at_a_point || cosines.into_iter().flatten().any(|cosine| cosine < widest)))
}

/// Maps points to a plane so that circles stay circles, at a scale that the triangulation accepts.
fn flatten<'a>(points: impl Iterator<Item = &'a [f64]> + Clone, dims: usize) -> Vec<Point2<f64>> {
    let flat: Vec<[f64; 2]> = match dims {
        1 => points.map(|point| [point[0], 0.0]).collect(),
        2 => points.map(|point| [point[0], point[1]]).collect(),
        _ => {
            let mut middle = [0.0; 3];
            points.clone().for_each(|point| (0..3).for_each(|axis| middle[axis] += point[axis]));
            super::Metric::Geographic.normalise(&mut middle);
            points.map(stereographic(middle.map(|x| x / EARTH_RADIUS))).collect()
        }
    };
    let largest = flat.as_flattened().iter().fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
    let scale = libm::scalbn(1.0, -libm::ilogb(largest));
    flat.iter().map(|[x, y]| mitigate_underflow(Point2::new(x * scale + 0.0, y * scale + 0.0))).collect()
}

/// The stereographic projection about the unit vector `up`. No edge then passes round the far side of
/// the Earth, as some would in a triangulation of the whole sphere.
fn stereographic(up: [f64; 3]) -> impl Fn(&[f64]) -> [f64; 2] {
    let cross = |a: [f64; 3], b: [f64; 3]| [1, 2, 0].map(|i| a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);
    let east = cross(if up[2].abs() < 0.9 { [0.0, 0.0, 1.0] } else { [1.0, 0.0, 0.0] }, up);
    let (north, antipode) = (cross(up, east), up.map(|x| -x * EARTH_RADIUS));
    move |point| match squared(point, &antipode) {
        // Within a millimetre of the antipode, any direction will do.
        ..1e-12 => [1e6, 0.0],
        depth => [east, north].map(|axis| sum_over(point, &axis, |x, along| x * along) / depth),
    }
}
