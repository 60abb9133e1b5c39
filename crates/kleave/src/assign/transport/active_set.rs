//! The rows near the boundaries, brought to the driver. All others are frozen in their cells.
//!
//! A thin weighted sample of the frozen rows, the *coreset*, comes along. Without it, a boundary that
//! runs through sparse rows would use up its part of the active set, and the prices would overshoot.

use std::ops::Range;

use super::edges::{Edge, Edges};
use super::warm_start::MANY_GROUPS;
use crate::numeric::{ClusterSums, FixedPoint, Values};
use crate::problem::Limits;
use crate::runtime::{Context, Error, vectorised};
use crate::space::scan::{SHORTLIST, Scanner, owners};
use crate::space::{Multiplicity, PowerDiagram, UniqueRows, WIDE, ranks};

/// A point that fills several groups gets this many edges for each. Its neighbours may fill as many,
/// and without edges past theirs the prices overshoot.
const HEAVY_EDGES: f64 = 4.0;

pub(crate) struct ActiveSet {
    /// The rows themselves, then the coreset.
    pub points: UniqueRows,
    /// Where the coreset begins.
    pub real: usize,
    /// One for each thread, with the values that it covers.
    scanners: Vec<(Scanner, Range<usize>)>,
    pub edges: Edges,
    /// Each point's best cell when the edges were last listed.
    pub homes: Vec<u32>,
    /// The rows outside the active set.
    pub frozen: ClusterSums,
}

impl ActiveSet {
    /// `layers` are the answer to a `Collect`, and `totals` those of all rows, each in its best cell.
    pub fn new(
        cx: Context,
        layers: Vec<UniqueRows>,
        fixed_point: &FixedPoint,
        cells: &PowerDiagram,
        limits: &Limits,
        totals: &ClusterSums,
    ) -> Result<Self, Error> {
        let mut layers = layers.into_iter();
        let mut points = layers.next().unwrap_or_else(|| UniqueRows::new(cells.dims));
        let (real, mut coreset, mut wanted) = (points.len(), UniqueRows::new(cells.dims), Vec::new());
        for (layer, times) in layers.zip(std::iter::successors(Some(2.0), |times| Some(2.0 * times))) {
            for (point, copies) in layer.copies.iter().enumerate() {
                if points.find(layer.row(point), copies.hash, copies.each).is_none() {
                    coreset.push(layer.row(point), *copies);
                    wanted.push((times - 1.0) * copies.mass() as f64);
                }
            }
        }
        points.values.append(&mut coreset.values);
        points.copies.append(&mut coreset.copies);
        let is_sorted = cells.k() > MANY_GROUPS && cells.dims < WIDE;
        if is_sorted {
            // The flow reads a group's edges together, and among many points each would miss the cache.
            let (homes, mut order) = (owners(cx, &points.values, cells)?, Vec::from_iter(0..points.len()));
            order[..real].sort_by_key(|&point| homes[point]);
            order[real..].sort_by_key(|&point| homes[point]);
            wanted = order[real..].iter().map(|&point| wanted[point - real]).collect();
            points = points.select(&order);
        }
        let scanners = cx.in_parts(points.len(), |part| {
            let span = part.start * points.dims..part.end * points.dims;
            // A part of the sorted points meets only its share of the cells.
            let k = cells.k().div_ceil(if is_sorted { points.len().div_ceil(part.len()) } else { 1 });
            (Scanner::new(cx.level, Values::F64(&points.values[span.clone()]), points.dims, k), span)
        });
        let mut active = Self {
            points,
            real,
            scanners,
            edges: Edges::default(),
            homes: Vec::new(),
            frozen: totals.clone(),
        };
        active.list(cx, cells, limits)?;
        // A group's coreset points share exactly the mass that it has outside the active set.
        let (mut spare, mut claimed) = (totals.masses.clone(), vec![0.0; cells.k()]);
        active
            .points
            .copies
            .iter()
            .zip(&active.homes)
            .for_each(|(copies, &home)| spare[home as usize] -= copies.mass());
        active.homes[real..].iter().zip(&wanted).for_each(|(&home, mass)| claimed[home as usize] += mass);
        for ((copies, &home), mass) in
            active.points.copies[real..].iter_mut().zip(&active.homes[real..]).zip(wanted)
        {
            let (spare, claimed) = (&mut spare[home as usize], &mut claimed[home as usize]);
            let more = ((*spare as f64 * (mass / *claimed)).round() as i64).clamp(0, *spare);
            (*spare, *claimed) = (*spare - more, *claimed - mass);
            *copies = Multiplicity { each: copies.mass() + more, count: 1, ..*copies };
        }
        active.freeze(cx, fixed_point, totals);
        Ok(active)
    }

    /// Whether the limits can be met with the frozen rows where they are.
    pub fn has_room(&self, limits: &Limits) -> bool {
        let frozen = &self.frozen.masses;
        let lacking: i64 = frozen.iter().zip(&limits.min).map(|(frozen, min)| (min - frozen).max(0)).sum();
        frozen.iter().zip(&limits.max).all(|(frozen, max)| frozen <= max)
            && lacking <= self.points.copies.iter().map(Multiplicity::mass).sum()
    }

    /// The active set's own rows, without the coreset.
    pub fn into_rows(mut self) -> UniqueRows {
        self.points.values.truncate(self.real * self.points.dims);
        self.points.copies.truncate(self.real);
        self.points.sorted()
    }

    /// Whether every coreset point is wholly in its best cell, as the rows that it stands for are.
    pub fn is_coreset_in_place(&self) -> bool {
        let coreset =
            &self.edges.all[self.edges.all.partition_point(|edge| (edge.point as usize) < self.real)..];
        coreset.iter().all(|edge| edge.flow == 0 || edge.group == self.homes[edge.point as usize])
    }

    /// Takes the points out of `totals`, where each was counted at its home.
    pub fn freeze(&mut self, cx: Context, fixed_point: &FixedPoint, totals: &ClusterSums) {
        let at_home = |point: usize| std::iter::once((self.homes[point], -self.points.copies[point].mass()));
        self.frozen = self.add_to(cx, fixed_point, totals.clone(), at_home);
    }

    /// Follows a change in the order of the groups.
    pub fn reorder(&mut self, order: &[usize]) {
        let ranks = ranks(order);
        let groups = self.edges.all.iter_mut().map(|edge| &mut edge.group).chain(&mut self.homes);
        groups.for_each(|group| *group = ranks[*group as usize]);
        self.frozen = self.frozen.select(order);
    }

    pub fn is_whole(&self) -> bool {
        self.real == self.points.len() && self.frozen.masses.iter().all(|&mass| mass == 0)
    }

    /// Gives each point edges to its best few cells, and keeps its other edges if they carry flow.
    pub fn list(&mut self, cx: Context, cells: &PowerDiagram, limits: &Limits) -> Result<(), Error> {
        let lists = self.find_homes(cx, cells)?;
        self.add_edges(cells, limits, &lists, |edge| edge.flow > 0, |_| true);
        Ok(())
    }

    /// Returns each point's best few cells.
    pub(super) fn find_homes(
        &mut self,
        cx: Context,
        cells: &PowerDiagram,
    ) -> Result<Vec<[u32; SHORTLIST]>, Error> {
        let lists = cx.map(self.scanners.iter().collect(), |(scanner, span)| {
            scanner.shortlists(cx, Values::F64(&self.points.values[span.clone()]), cells)
        })?;
        let lists = lists.concat();
        self.homes = lists.iter().map(|list| list[0]).collect();
        Ok(lists)
    }

    pub(super) fn add_edges(
        &mut self,
        cells: &PowerDiagram,
        limits: &Limits,
        lists: &[[u32; SHORTLIST]],
        keep: impl Fn(&Edge) -> bool,
        is_wanting: impl Fn(usize) -> bool,
    ) {
        let (k, room) = (cells.k(), limits.max.iter().map(|&max| max as f64).sum::<f64>() / cells.k() as f64);
        self.edges.rebuild(lists.len(), k, keep, |point, groups| {
            if !is_wanting(point) {
                return;
            }
            // A point that fills several groups needs that many edges.
            let mass = self.points.copies[point].mass() as f64;
            if mass > room {
                let scores: Vec<_> = (0..k).map(|group| cells.score(self.points.row(point), group)).collect();
                groups.extend(0..k as u32);
                let order =
                    |a: &u32, b: &u32| scores[*a as usize].total_cmp(&scores[*b as usize]).then(a.cmp(b));
                let count = ((HEAVY_EDGES * mass / room) as usize + SHORTLIST).min(k);
                groups.select_nth_unstable_by(count - 1, order);
                groups.truncate(count);
                groups.sort_unstable_by(order);
            }
            groups.extend(lists[point]);
        });
    }

    /// The totals of all rows under the present flow.
    pub fn totals(&self, cx: Context, fixed_point: &FixedPoint) -> ClusterSums {
        self.add_to(cx, fixed_point, self.frozen.clone(), |point| {
            self.edges.of(point).iter().filter(|edge| edge.flow > 0).map(|edge| (edge.group, edge.flow))
        })
    }

    /// Adds each point's `shares`, as (group, mass), to `totals`.
    fn add_to<I: Iterator<Item = (u32, i64)>>(
        &self,
        cx: Context,
        fixed_point: &FixedPoint,
        mut totals: ClusterSums,
        shares: impl Fn(usize) -> I + Sync,
    ) -> ClusterSums {
        let parts = cx.in_parts(self.points.len(), |part| {
            let mut sums = ClusterSums::new(fixed_point, totals.masses.len());
            vectorised!(
                cx.level,
                for point in part {
                    for (group, mass) in shares(point) {
                        sums.add(fixed_point, group as usize, self.points.row(point), mass);
                    }
                }
            );
            sums
        });
        parts.iter().for_each(|sums| totals.merge(sums));
        totals
    }

    /// The share of the points that have left their homes.
    pub fn wear(&self, cx: Context) -> f64 {
        let stays = |edge: &&Edge| (edge.flow > 0) & (edge.group == self.homes[edge.point as usize]);
        let counts =
            cx.in_parts(self.homes.len(), |part| self.edges.of_all(part).iter().filter(stays).count());
        1.0 - counts.iter().sum::<usize>() as f64 / self.homes.len().max(1) as f64
    }
}
