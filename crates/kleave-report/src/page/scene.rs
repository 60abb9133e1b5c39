//! Where everything lies in the picture.

use geo_types::{LineString, MultiPolygon};
use kleave::Metric;

use super::atlas::Atlas;
use super::frame::{Axis, Frame, WIDTH};
use super::map::Map;
use super::nodes::Nodes;
use super::principal::PrincipalAxes;
use super::shapes;
use crate::Outcome;
use crate::areas::Areas;
use crate::areas::polygons::{self, Point, Ring};
use crate::numbers::percent;

/// More dots or links than this would add weight to the page, and nothing to see.
const MOST_MARKS: usize = 20_000;
/// Beyond this many groups, areas and centres would hide the rows.
pub(super) const MOST_OUTLINED: usize = 1000;
/// How far a curved boundary may stray, as a share of the data's reach: well under a pixel.
const PRECISION: f64 = 1e-4;
/// Areas that do not quite meet leave slivers in their union. Holes under this size are taken for those.
const LEAST_HOLE: f64 = (WIDTH * WIDTH) as f64 * 1e-6;

/// How rows become points of a plane.
pub(super) enum Projection {
    Map(Map),
    /// One column, with the rows spread upwards at random.
    Strip,
    /// Two columns.
    Plot,
    Principal(PrincipalAxes),
}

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
        let locate = |row: usize| {
            let values: Vec<_> = (0..data.dims()).map(|column| data.get(row, column)).collect();
            projection.locate(&values, (scramble(row) % 1001) as f64 / 1000.0)
        };
        let dots: Vec<_> = rows.iter().map(|&row| locate(row)).collect();
        let centres: Vec<_> = nodes.centres.iter().map(|centre| projection.locate(centre, 0.5)).collect();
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
            let all_links = data.links().unwrap_or_default();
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

    /// The axes of anything but a map.
    pub fn axes(&self, outcome: &Outcome, names: &[String]) -> Option<[Axis; 2]> {
        let of_column =
            |axis: usize| self.frame.axis(axis, &names[axis], outcome.model.columns().map(|all| &all[axis]));
        match &self.projection {
            Projection::Map(_) => None,
            Projection::Strip => Some([of_column(0), Axis { title: String::new(), ticks: Vec::new() }]),
            Projection::Plot => Some([0, 1].map(of_column)),
            Projection::Principal(axes) => Some([0, 1].map(|axis| {
                let (share, made_of) =
                    (percent(axes.shares[axis]), ingredients(&axes.directions[axis], names));
                let title = format!("{} Axis {} ({share}): {made_of}", ["→", "↑"][axis], axis + 1);
                Axis { title, ticks: Vec::new() }
            })),
        }
    }
}

impl Projection {
    pub fn map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    fn choose(outcome: &Outcome, rows: &[usize], nodes: &Nodes) -> Self {
        let data = &outcome.data;
        match (outcome.model.metric(), data.dims()) {
            (Metric::Geographic, _) => {
                let centres =
                    nodes.leaves.iter().map(|&leaf| [0, 1].map(|column| nodes.centres[leaf][column]));
                let rows = rows.iter().map(|&row| [0, 1].map(|column| data.get(row, column)));
                Self::Map(Map::new(&rows.chain(centres).collect::<Vec<_>>(), outcome.tiles.is_some()))
            }
            (_, 1) => Self::Strip,
            (_, 2) => Self::Plot,
            _ => Self::Principal(PrincipalAxes::of(data, rows)),
        }
    }

    fn locate(&self, values: &[f64], height_in_strip: f64) -> [f64; 2] {
        match self {
            Self::Map(map) => map.locate([values[0], values[1]]),
            Self::Strip => [values[0], height_in_strip],
            Self::Plot => [values[0], values[1]],
            Self::Principal(axes) => axes.project(values),
        }
    }

    /// The line of a link. One that takes the short way over the edge of a map is drawn from both ends.
    fn lines(&self, [from, to]: [[f64; 2]; 2]) -> Vec<[[f64; 2]; 2]> {
        if matches!(self, Self::Map(_)) && (to[0] - from[0]).abs() > 180.0 {
            let turn = 360f64.copysign(to[0] - from[0]);
            vec![[from, [to[0] - turn, to[1]]], [[from[0] + turn, from[1]], to]]
        } else {
            vec![[from, to]]
        }
    }

    /// A row's own area. Holes run against the rings around them, whatever the file did.
    fn rings(&self, area: &MultiPolygon, outcome: &Outcome, row: usize) -> Vec<Vec<[f64; 2]>> {
        let locate = |x: f64, y: f64| {
            let Self::Map(map) = self else { return [x, y] };
            let anchor = map.chart.point([0, 1].map(|column| outcome.data.get(row, column)));
            map.project(map.chart.coordinates(map.chart.beside(anchor, map.chart.point([y, x]))))
        };
        let ring = |(index, line): (usize, &LineString)| {
            let mut ring: Vec<_> = line.coords().map(|at| locate(at.x, at.y)).collect();
            let turning: f64 =
                ring.windows(2).map(|side| (side[1][0] - side[0][0]) * (side[1][1] + side[0][1])).sum();
            if (turning > 0.0) != (index == 0) {
                ring.reverse();
            }
            ring
        };
        let rings =
            area.iter().flat_map(|part| [part.exterior()].into_iter().chain(part.interiors()).enumerate());
        rings.map(ring).collect()
    }

    fn areas(&self, outcome: &Outcome, rows: &[usize], nodes: &Nodes) -> Vec<Vec<Vec<[f64; 2]>>> {
        let has_cells = matches!(self, Self::Map(_) | Self::Plot) && outcome.areas.is_none();
        if !has_cells || outcome.model.k() > MOST_OUTLINED {
            return Vec::new();
        }
        let rows: Vec<_> = rows.iter().copied().filter(|&row| outcome.group(row).is_some()).collect();
        let Areas { chart, of_groups } = Areas::new(outcome, &rows, None, PRECISION);
        let of_groups = of_groups.iter().map(|area| match self {
            Self::Map(map) => map.chart.gather(&area.concat()).concat(),
            _ => area.concat(),
        });
        let of_nodes = unions(nodes, of_groups);
        let project = |&point: &Point| match self {
            Self::Map(map) => map.project(chart.coordinates(point)),
            _ => chart.coordinates(point),
        };
        of_nodes
            .iter()
            .map(|rings| rings.iter().map(|ring| ring.iter().map(project).collect()).collect())
            .collect()
    }

    fn frame(&self, points: &[[f64; 2]], outcome: &Outcome) -> Frame {
        let scaled = outcome.preparation.scaling.is_some();
        let stretched = Frame::around(points, 0.04, WIDTH * 55 / 100);
        match self {
            Self::Map(map) => map.frame(points),
            Self::Plot if outcome.areas.is_some() => stretched.undistorted(1.0),
            Self::Strip => Frame { height: WIDTH / 4, ..stretched },
            // Equal scales keep the shape of a plane, unless they would leave only a sliver.
            Self::Plot if !scaled && (0.2..2.0).contains(&(stretched.extent(1) / stretched.extent(0))) => {
                stretched.undistorted(1.0)
            }
            Self::Principal(axes) if axes.shares[1] < 1e-9 => stretched.undistorted(1.0),
            Self::Plot | Self::Principal(_) => stretched,
        }
    }
}

/// The area of every node, from those of the fit's groups.
fn unions(nodes: &Nodes, of_groups: impl IntoIterator<Item = Vec<Ring>>) -> Vec<Vec<Ring>> {
    nodes.roll_up(of_groups, |a, b| polygons::union(&[&a[..], b].concat()).concat())
}

/// The outline of each node's rows.
fn dissolve(shapes: &[Vec<Ring>], outcome: &Outcome, nodes: &Nodes) -> Vec<Vec<Ring>> {
    let mut members = vec![Vec::new(); outcome.model.k()];
    for (row, rings) in shapes.iter().enumerate() {
        if let Some(group) = outcome.group(row) {
            members[group].extend_from_slice(rings);
        }
    }
    let mut areas = unions(nodes, members.iter().map(|rings| polygons::union(rings).concat()));
    for rings in &mut areas {
        rings.retain(|ring| !(-LEAST_HOLE..0.0).contains(&polygons::size(ring)));
    }
    areas
}

/// "more income, spend; less age": the columns that weigh most in a direction.
fn ingredients(direction: &[f64], names: &[String]) -> String {
    let mut columns: Vec<_> = (0..names.len()).filter(|&column| direction[column] != 0.0).collect();
    columns.sort_by(|&a, &b| direction[b].abs().total_cmp(&direction[a].abs()));
    let least = columns.first().map_or(0.0, |&first| 0.4 * direction[first].abs());
    let parts = [("more", 1.0), ("less", -1.0)].into_iter().filter_map(|(word, sign)| {
        let leading = columns.iter().take(3).filter(|&&column| sign * direction[column] > least);
        let leading: Vec<_> = leading.map(|&column| names[column].as_str()).collect();
        (!leading.is_empty()).then(|| format!("{word} {}", leading.join(", ")))
    });
    parts.collect::<Vec<_>>().join("; ")
}

/// All of `0..count` if that is few, else one at random from each of many equal stretches.
fn sample(count: usize) -> Vec<usize> {
    let taken = count.min(MOST_MARKS);
    let start = |stretch: usize| stretch * count / taken;
    (0..taken).map(|i| start(i) + (scramble(i) % (start(i + 1) - start(i)) as u64) as usize).collect()
}

/// A fixed stand-in for chance (the SplitMix64 mixer).
fn scramble(index: usize) -> u64 {
    let mut bits = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
