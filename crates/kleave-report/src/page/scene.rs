//! Where everything lies in the picture.

use super::atlas::Atlas;
use super::frame::{Frame, WIDTH};
use super::nodes::Nodes;
use super::projection::Projection;
use super::sample::sample;
use super::shapes;
use crate::Outcome;
use crate::areas::polygons::{self, Point, Ring};

/// Beyond this many groups, areas and centres would hide the rows.
pub(super) const MOST_OUTLINED: usize = 1000;
/// Areas that do not quite meet leave slivers in their union. Holes under this size are taken for those.
const LEAST_HOLE: f64 = (WIDTH * WIDTH) as f64 * 1e-6;

/// A row that is drawn.
pub(super) struct Dot {
    pub row: usize,
    pub group: Option<usize>,
    pub at: Point,
    /// Its own area, if it is drawn as that.
    pub shape: Vec<Ring>,
}

pub(super) struct Scene {
    pub projection: Projection,
    pub frame: Frame,
    pub atlas: Atlas,
    pub dots: Vec<Dot>,
    /// The links that are drawn: the groups at their ends, and their line.
    pub links: Vec<([Option<usize>; 2], [Point; 2])>,
    /// Each node's centre.
    pub centres: Vec<Point>,
    /// Each node's area, if there are areas.
    pub areas: Vec<Vec<Ring>>,
}

impl Scene {
    pub fn new(outcome: &Outcome, nodes: &Nodes) -> Self {
        let data = &outcome.data;
        let rows = sample(data.rows());
        let projection = Projection::choose(outcome, &rows, nodes);
        let locate = |row: usize| projection.of_row(outcome, row);
        let dots: Vec<_> = rows.iter().map(|&row| locate(row)).collect();
        let centres = projection.of_centres(outcome, nodes);
        let areas = projection.areas(outcome, &rows, nodes);
        let own = outcome.areas.iter().flatten().enumerate();
        let own: Vec<_> = own.map(|(row, area)| projection.rings(area, outcome, row)).collect();
        let leaves = nodes.leaves.iter().map(|&leaf| &centres[leaf]);
        let corners = areas.iter().chain(&own).flatten().flatten();
        let frame =
            projection.frame(&dots.iter().chain(leaves).chain(corners).copied().collect::<Vec<_>>(), outcome);

        let draw = |points: &Vec<[f64; 2]>| points.iter().map(|&point| frame.point(point)).collect::<Ring>();
        let [mut areas, mut shapes] = [areas, own]
            .map(|all| all.iter().map(|rings| rings.iter().map(draw).collect()).collect::<Vec<Vec<_>>>());
        let mut links = Vec::new();
        if shapes.is_empty() {
            let all_links =
                data.links().filter(|_| !outcome.preparation.has_natural_links).unwrap_or_default();
            for ends in sample(all_links.len()).into_iter().map(|link| all_links[link]) {
                let groups = ends.map(|end| outcome.group(end as usize));
                let lines = projection.lines(ends.map(|end| locate(end as usize)));
                links.extend(lines.into_iter().map(|line| (groups, line.map(|end| frame.point(end)))));
            }
        } else {
            shapes::thin(&mut shapes);
            areas = dissolve(&shapes, outcome, nodes);
        }
        // A sample of the areas would be a map full of holes.
        shapes.truncate(if rows.len() < data.rows() { 0 } else { rows.len() });
        let mut shapes = shapes.into_iter();
        let dot =
            |(row, at)| Dot { row, group: outcome.group(row), at, shape: shapes.next().unwrap_or_default() };
        let atlas = projection.map().map(|map| Atlas::new(map, &frame)).unwrap_or_default();
        let dots = rows.into_iter().zip(draw(&dots)).map(dot).collect();
        Self { atlas, dots, links, centres: draw(&centres), areas, projection, frame }
    }
}

/// The outline of each node's rows.
fn dissolve(shapes: &[Vec<Ring>], outcome: &Outcome, nodes: &Nodes) -> Vec<Vec<Ring>> {
    let mut members = vec![Vec::new(); outcome.model.k()];
    for (row, rings) in shapes.iter().enumerate() {
        if let Some(group) = outcome.group(row) {
            members[group].extend_from_slice(rings);
        }
    }
    let mut areas = nodes.unions(members.iter().map(|rings| polygons::union(rings).concat()));
    for rings in &mut areas {
        rings.retain(|ring| !(-LEAST_HOLE..0.0).contains(&polygons::size(ring)));
    }
    areas
}
