//! One area for each group of a fit on places or on two columns.

pub(crate) mod chart;
mod division;
pub(crate) mod polygons;
mod tiles;

use kleave::{Column, Constraint, Data};

use self::chart::{Chart, Values};
use self::division::{Planes, Sites};
use self::polygons::{Area, Bounds, Point, Ring};
use self::tiles::{Member, Tracer};
use crate::Outcome;
use crate::outcome::Origin;

/// The sides of the polygon that stands for a round margin.
const MARGIN_SIDES: u32 = 24;
/// The groups' hulls must fill this share of the hull round them all for that to be the outline.
const LEAST_FILL: f64 = 0.55;

/// The groups' areas, which do not overlap.
pub(crate) struct Areas<'a> {
    pub chart: Chart<'a>,
    pub of_groups: Vec<Area>,
}

impl<'a> Areas<'a> {
    /// Divides the neighbourhood of those `rows` that have a group. With `columns`, a plane is in the
    /// input's units. Boundaries stray by at most `precision` times the size of the whole.
    pub fn new(outcome: &Outcome, rows: &[usize], columns: Option<&'a [Column]>, precision: f64) -> Self {
        let (model, k) = (outcome.model, outcome.model.k());
        let rows: Vec<_> = rows.iter().copied().filter(|&row| outcome.group(row).is_some()).collect();
        // A centre counts as a member, so that a group has a neighbourhood even with none of the rows.
        let mut values: Vec<Values> = model.centres().as_chunks().0.to_vec();
        values.extend(rows.iter().map(|&row| [0, 1].map(|column| outcome.data.get(row, column))));
        let groups: Vec<u32> = (0..k as u32).chain(rows.iter().map(|&row| outcome.labels[row])).collect();
        let chart = Chart::new(model.metric(), columns, &values);
        let mut members: Vec<Member> =
            values.iter().map(|&values| chart.point(values)).zip(groups.iter().copied()).collect();
        let outline = neighbourhood(&chart, &members, k);
        let tracer = Tracer::new(&chart, Bounds::of(outline.iter().flatten()), k, precision);
        let pieces = if outcome.overrides_boundaries() {
            let places =
                Data::new(values[k..].as_flattened(), 2).and_then(|data| model.metric().embed(&data));
            let places = places.expect("the engine has accepted these rows");
            tracer.trace(&Sites::new(&places, &vec![0.0; rows.len()], &groups[k..]), &mut members[k..])
        } else if let Some(tree) = model.tree() {
            tracer.trace(&Planes::new(tree), &mut members[k..])
        } else {
            tracer
                .trace(&Sites::new(model.working_centres(), model.prices(), &groups[..k]), &mut members[k..])
        };
        let mut of_groups = vec![Area::new(); k];
        let mut cells: Vec<_> =
            pieces.iter().map(|pieces| polygons::union(pieces).concat()).enumerate().collect();
        cells.retain(|(_, rings)| !rings.is_empty());
        clip(&mut cells, &outline, &mut of_groups);
        Self { chart, of_groups }
    }
}

impl Outcome<'_> {
    /// Whether rows were put across the model's boundaries on purpose, not just by a tie.
    pub(crate) fn overrides_boundaries(&self) -> bool {
        let method = &self.model.options().method;
        let is_on_size = |rule: &Constraint| matches!(rule, Constraint::MinSize | Constraint::MaxSize);
        let are_given = self.origin == Origin::Evaluation || self.data.previous().is_some();
        self.off_boundary > 0
            && (are_given || method.is_textbook() || !self.found.rules.iter().all(is_on_size))
    }
}

/// The groups' convex hulls with a margin, and whatever they enclose. The first `k` members are centres.
fn neighbourhood(chart: &Chart, members: &[Member], k: usize) -> Vec<Ring> {
    // Fewer rows leave wider gaps to bridge.
    let share = (0.7 / (members.len() as f64).sqrt()).clamp(0.025, 0.12);
    let [across, up] = chart.margin(Bounds::of(members.iter().map(|(point, _)| point)), share);
    let disc: Vec<_> = (0..MARGIN_SIDES)
        .map(|side| libm::sincos(std::f64::consts::TAU * f64::from(side) / f64::from(MARGIN_SIDES)))
        .map(|(sin, cos)| ((across * cos).round() as i64, (up * sin).round() as i64))
        .collect();
    let mut groups = vec![Vec::new(); k];
    for &(point, group) in members {
        groups[group as usize].push(chart.beside(members[group as usize].0, point));
    }
    let widened = groups.into_iter().map(|points| {
        let around = |p: Point| disc.iter().map(move |(dx, dy)| Point::new(p.x + dx, p.y + dy));
        polygons::hull(polygons::hull(points).into_iter().flat_map(around).collect())
    });
    let outer_rings = merged(chart, &widened.collect::<Vec<_>>());
    let close = polygons::union(&outer_rings).concat();
    // One convex outline has no notches between groups, but would span the gap between far parts.
    let convex = polygons::hull(close.concat());
    let filled = close.iter().map(polygons::size).sum::<f64>() / polygons::size(&convex);
    if filled > LEAST_FILL { vec![convex] } else { close }
}

/// The outer rings of a union. Joining few at a time spares the crossings deep inside it.
fn merged(chart: &Chart, rings: &[Ring]) -> Vec<Ring> {
    let (first, second) = rings.split_at(rings.len() / 2);
    let parts =
        if rings.len() > 8 { [merged(chart, first), merged(chart, second)].concat() } else { rings.to_vec() };
    chart.gather(&parts).into_iter().filter_map(|polygon| polygon.into_iter().next()).collect()
}

/// Cuts each cell to the outline. Many cells are first parted in two, each half with only the
/// stretch of outline that concerns it.
fn clip(cells: &mut [(usize, Vec<Ring>)], outline: &[Ring], areas: &mut [Area]) {
    if cells.len() <= 256 {
        return cells.iter().for_each(|(group, cell)| areas[*group] = polygons::intersection(cell, outline));
    }
    let bounds = |cells: &[(usize, Vec<Ring>)]| Bounds::of(cells.iter().flat_map(|(_, cell)| cell).flatten());
    let Bounds { low, high } = bounds(cells);
    cells.sort_by_key(|(_, cell)| if high.x - low.x > high.y - low.y { cell[0][0].x } else { cell[0][0].y });
    let (first, second) = cells.split_at_mut(cells.len() / 2);
    for half in [first, second] {
        let part = polygons::intersection(outline, &[bounds(half).corners().into()]).concat();
        clip(half, &part, areas);
    }
}
