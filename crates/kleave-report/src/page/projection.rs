//! How rows, centres and areas become points of a plane.

use geo_types::{LineString, MultiPolygon};
use kleave::Metric;

use super::frame::{Axis, Frame, WIDTH};
use super::layout::layout;
use super::map::Map;
use super::nodes::Nodes;
use super::principal::PrincipalAxes;
use super::sample::chance;
use super::scene::MOST_OUTLINED;
use crate::Outcome;
use crate::areas::Areas;
use crate::areas::polygons::Point;
use crate::numbers::percent;

/// How far a curved boundary may stray, as a share of the data's reach: well under a pixel.
const PRECISION: f64 = 1e-4;

pub(super) enum Projection {
    Map(Map),
    /// One column, with the rows spread upwards at random.
    Strip,
    /// Two columns.
    Plot,
    Principal(PrincipalAxes),
    /// A network without positions: a place for each node.
    Layout(Vec<[f64; 2]>),
}

impl Projection {
    pub fn map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn choose(outcome: &Outcome, rows: &[usize], nodes: &Nodes) -> Self {
        let data = &outcome.data;
        match (outcome.model.metric(), data.dims()) {
            (Metric::Geographic, _) => {
                let centres =
                    nodes.leaves.iter().map(|&leaf| [0, 1].map(|column| nodes.centres[leaf][column]));
                let rows = rows.iter().map(|&row| [0, 1].map(|column| data.get(row, column)));
                Self::Map(Map::new(&rows.chain(centres).collect::<Vec<_>>(), outcome.tiles.is_some()))
            }
            _ if outcome.has_no_positions() => Self::Layout(layout(
                data.rows(),
                &data.links().map_or_else(|| spokes(outcome), <[_]>::to_vec),
            )),
            (_, 1) => Self::Strip,
            (_, 2) => Self::Plot,
            _ => Self::Principal(PrincipalAxes::of(data, rows)),
        }
    }

    pub fn of_row(&self, outcome: &Outcome, row: usize) -> [f64; 2] {
        if let Self::Layout(places) = self {
            return places[row];
        }
        let values: Vec<_> = (0..outcome.data.dims()).map(|column| outcome.data.get(row, column)).collect();
        self.locate(&values, chance(row))
    }

    /// Each node's centre.
    pub fn of_centres(&self, outcome: &Outcome, nodes: &Nodes) -> Vec<[f64; 2]> {
        let Self::Layout(places) = self else {
            return nodes.centres.iter().map(|centre| self.locate(centre, 0.5)).collect();
        };
        if let Some(rows) = outcome.centre_rows().filter(|_| nodes.splits.is_empty()) {
            return rows.iter().map(|&row| places[row]).collect();
        }
        let add = |a: &[f64; 3], b: &[f64; 3]| [0, 1, 2].map(|part| a[part] + b[part]);
        let mut sums = vec![[0.0; 3]; outcome.model.k()];
        for (group, &[x, y]) in
            places.iter().enumerate().filter_map(|(row, at)| Some((outcome.group(row)?, at)))
        {
            sums[group] = add(&sums[group], &[x, y, 1.0]);
        }
        nodes
            .roll_up(sums, add)
            .into_iter()
            .map(|[x, y, rows]| [x / rows.max(1.0), y / rows.max(1.0)])
            .collect()
    }

    fn locate(&self, values: &[f64], height_in_strip: f64) -> [f64; 2] {
        match self {
            Self::Map(map) => map.locate([values[0], values[1]]),
            Self::Strip => [values[0], height_in_strip],
            Self::Plot | Self::Layout(_) => [values[0], values[1]],
            Self::Principal(axes) => axes.project(values),
        }
    }

    /// The line of a link. One that takes the short way over the edge of a map is drawn from both ends.
    pub fn lines(&self, [from, to]: [[f64; 2]; 2]) -> Vec<[[f64; 2]; 2]> {
        if matches!(self, Self::Map(_)) && (to[0] - from[0]).abs() > 180.0 {
            let turn = 360f64.copysign(to[0] - from[0]);
            vec![[from, [to[0] - turn, to[1]]], [[from[0] + turn, from[1]], to]]
        } else {
            vec![[from, to]]
        }
    }

    /// A row's own area. Holes run against the rings around them, whatever the file did.
    pub fn rings(&self, area: &MultiPolygon, outcome: &Outcome, row: usize) -> Vec<Vec<[f64; 2]>> {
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

    pub fn areas(&self, outcome: &Outcome, rows: &[usize], nodes: &Nodes) -> Vec<Vec<Vec<[f64; 2]>>> {
        let has_cells = matches!(self, Self::Map(_) | Self::Plot) && outcome.areas.is_none();
        if !has_cells || outcome.model.k() > MOST_OUTLINED {
            return Vec::new();
        }
        let Areas { chart, of_groups } = Areas::new(outcome, rows, None, PRECISION);
        let of_groups = of_groups.iter().map(|area| match self {
            Self::Map(map) => map.chart.gather(&area.concat()).concat(),
            _ => area.concat(),
        });
        let of_nodes = nodes.unions(of_groups);
        let project = |&point: &Point| match self {
            Self::Map(map) => map.project(chart.coordinates(point)),
            _ => chart.coordinates(point),
        };
        of_nodes
            .iter()
            .map(|rings| rings.iter().map(|ring| ring.iter().map(project).collect()).collect())
            .collect()
    }

    pub fn frame(&self, points: &[[f64; 2]], outcome: &Outcome) -> Frame {
        let scaled = outcome.preparation.scaling.is_some();
        let stretched = Frame::around(points, 0.04, WIDTH * 55 / 100);
        match self {
            Self::Map(map) => map.frame(points),
            Self::Plot if outcome.areas.is_some() => stretched.undistorted(1.0),
            Self::Layout(_) => stretched.undistorted(1.0),
            Self::Strip => Frame { height: WIDTH / 4, ..stretched },
            // Equal scales keep the shape of a plane, unless they would leave only a sliver.
            Self::Plot if !scaled && (0.2..2.0).contains(&(stretched.extent(1) / stretched.extent(0))) => {
                stretched.undistorted(1.0)
            }
            Self::Principal(axes) if axes.shares[1] < 1e-9 => stretched.undistorted(1.0),
            Self::Plot | Self::Principal(_) => stretched,
        }
    }

    /// The axes of a plot.
    pub fn axes(&self, frame: &Frame, outcome: &Outcome, names: &[String]) -> Option<[Axis; 2]> {
        let of_column =
            |axis: usize| frame.axis(axis, &names[axis], outcome.model.columns().map(|all| &all[axis]));
        match self {
            Self::Map(_) | Self::Layout(_) => None,
            Self::Strip => Some([of_column(0), Axis { title: String::new(), ticks: Vec::new() }]),
            Self::Plot => Some([0, 1].map(of_column)),
            Self::Principal(axes) => Some([0, 1].map(|axis| {
                let (share, made_of) =
                    (percent(axes.shares[axis]), ingredients(&axes.directions[axis], names));
                let title = format!("{} Axis {} ({share}): {made_of}", ["→", "↑"][axis], axis + 1);
                Axis { title, ticks: Vec::new() }
            })),
        }
    }
}

/// With only costs to go by, each row is drawn as if linked to its group's centre, or else its first row.
fn spokes(outcome: &Outcome) -> Vec<[u32; 2]> {
    let mut hubs = vec![None; outcome.model.k()];
    hubs.iter_mut().zip(outcome.centre_rows().unwrap_or_default()).for_each(|(hub, &row)| *hub = Some(row));
    let spoke = |row: usize| Some([*hubs[outcome.group(row)?].get_or_insert(row) as u32, row as u32]);
    (0..outcome.data.rows()).filter_map(spoke).collect()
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
