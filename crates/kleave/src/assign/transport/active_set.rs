//! The rows near the boundaries, brought to the driver. All others are frozen in their cells.
//!
//! A thin weighted sample of the frozen rows, the *coreset*, comes along. Without it, a boundary that
//! runs through sparse rows would use up its part of the active set, and the prices would overshoot.

use super::edges::{Edge, Edges};
use super::flow::{Flow, ROUNDING};
use super::warm_start::{MANY_GROUPS, retreat};
use crate::numeric::{ClusterSums, FixedPoint, Values};
use crate::problem::Limits;
use crate::runtime::{Context, Error, vectorised};
use crate::space::scan::{SHORTLIST, Scanner, owners};
use crate::space::{Multiplicity, PowerDiagram, UniqueRows, WIDE, ranks};

/// A point that fills several groups gets this many edges for each. Its neighbours may fill as many,
/// and without edges past theirs the prices overshoot.
const HEAVY_EDGES: f64 = 4.0;
/// A path this many times a usual cost, as across a sea, may have taken prices past an edge that is missing.
const LONG_PATH: f64 = 16.0;
/// It has, if this share of the points then have a better cell than their edges lead to.
const OVERSHOT: f64 = 0.1;

pub(crate) struct ActiveSet {
    /// The rows themselves, then the coreset.
    pub points: UniqueRows,
    /// Where the coreset begins.
    pub real: usize,
    scanner: Scanner,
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
        if cells.k() > MANY_GROUPS && cells.dims < WIDE {
            // The flow reads a group's edges together, and among many points each would miss the cache.
            let (homes, mut order) = (owners(cx, &points.values, cells)?, Vec::from_iter(0..points.len()));
            order[..real].sort_by_key(|&point| homes[point]);
            order[real..].sort_by_key(|&point| homes[point]);
            wanted = order[real..].iter().map(|&point| wanted[point - real]).collect();
            points = points.select(&order);
        }
        let scanner = Scanner::new(cx.level, Values::F64(&points.values), points.dims, cells.k());
        let mut active = Self {
            points,
            real,
            scanner,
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
        let mut rest = totals.clone();
        vectorised!(
            cx.level,
            for (point, (copies, &home)) in self.points.copies.iter().zip(&self.homes).enumerate() {
                rest.add(fixed_point, home as usize, self.points.row(point), -copies.mass());
            }
        );
        self.frozen = rest;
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

    /// Adds edges for the points that have a cell which beats all of theirs, if more than a `share` of
    /// them do. Returns whether that was so.
    pub fn extend(
        &mut self,
        cx: Context,
        cells: &PowerDiagram,
        limits: &Limits,
        share: f64,
    ) -> Result<bool, Error> {
        let lists = self.find_homes(cx, cells)?;
        let is_beaten = |point: usize| {
            let (edges, home) = (self.edges.of(point), self.homes[point]);
            edges.iter().all(|edge| edge.group != home) && {
                let least = cells.score(self.points.row(point), home as usize);
                let beats = |cost: f64, price: f64| cost + price - least > ROUNDING * (cost + price.abs());
                edges.iter().all(|edge| beats(edge.cost, cells.prices[edge.group as usize]))
            }
        };
        let is_beaten = Vec::from_iter((0..lists.len()).map(is_beaten));
        let is_needed =
            is_beaten.iter().filter(|&&is_beaten| is_beaten).count() as f64 > share * lists.len() as f64;
        if is_needed {
            self.add_edges(cells, limits, &lists, |_| true, |point| is_beaten[point]);
        }
        Ok(is_needed)
    }

    /// Returns each point's best few cells.
    fn find_homes(&mut self, cx: Context, cells: &PowerDiagram) -> Result<Vec<[u32; SHORTLIST]>, Error> {
        let lists = self.scanner.shortlists(cx, Values::F64(&self.points.values), cells)?;
        self.homes = lists.iter().map(|list| list[0]).collect();
        Ok(lists)
    }

    fn add_edges(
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

    /// Finds the cheapest flow along the edges, adding some where groups would be cut off.
    pub fn solve(
        &mut self,
        cx: Context,
        flow: &mut Flow,
        cells: &mut PowerDiagram,
        limits: &Limits,
    ) -> Result<(), Error> {
        let mut overshot_from: Option<Vec<f64>> = None;
        loop {
            self.edges.measure(cx, &self.points, cells);
            if let Some(earlier) = overshot_from {
                retreat(
                    &self.edges,
                    &self.points.copies,
                    &self.frozen.masses,
                    limits,
                    &earlier,
                    &mut cells.prices,
                );
            }
            let start = cells.prices.clone();
            let closed = flow.solve(
                cx,
                &mut self.edges,
                &self.points.copies,
                &self.frozen.masses,
                limits,
                &mut cells.prices,
            )?;
            let is_far = cells.k() > MANY_GROUPS && flow.longest > LONG_PATH * self.edges.typical_cost();
            overshot_from = (is_far && self.extend(cx, cells, limits, OVERSHOT)?).then_some(start);
            match (closed.is_empty(), &overshot_from) {
                (true, None) => return Ok(()),
                (true, Some(_)) => continue,
                (false, _) => flow.upset()?,
            }
            let mut exits = Vec::new();
            for groups in closed {
                exits.append(&mut self.find_exits(cx, cells, &groups)?);
            }
            if exits.is_empty() {
                return Err(Error::Transport("the shards' rows changed during the fit".into()));
            }
            exits.sort_unstable_by(|a, b| b.cmp(a));
            self.edges.rebuild(
                self.points.len(),
                cells.k(),
                |_| true,
                |point, groups| {
                    while let Some((_, group)) = exits.pop_if(|exit| exit.0 == point) {
                        groups.push(group);
                    }
                },
            );
        }
    }

    /// Lists, for each point in some groups, its best cell outside them.
    fn find_exits(
        &self,
        cx: Context,
        cells: &PowerDiagram,
        groups: &[u32],
    ) -> Result<Vec<(usize, u32)>, Error> {
        let mut is_inside = vec![false; cells.k()];
        groups.iter().for_each(|&group| is_inside[group as usize] = true);
        let others: Vec<_> = (0..cells.k()).filter(|&group| !is_inside[group]).collect();
        if others.is_empty() {
            return Ok(Vec::new());
        }
        let held = self.edges.all.iter().filter(|edge| edge.flow > 0 && is_inside[edge.group as usize]);
        let mut points: Vec<_> = held.map(|edge| edge.point as usize).collect();
        points.dedup();
        let values: Vec<_> = points.iter().flat_map(|&point| self.points.row(point)).copied().collect();
        let labels = owners(cx, &values, &cells.select(&others))?;
        Ok(points
            .into_iter()
            .zip(labels)
            .map(|(point, label)| (point, others[label as usize] as u32))
            .collect())
    }

    /// The totals of all rows under the present flow.
    pub fn totals(&self, cx: Context, fixed_point: &FixedPoint) -> ClusterSums {
        let mut totals = self.frozen.clone();
        vectorised!(
            cx.level,
            for edge in &self.edges.all {
                if edge.flow > 0 {
                    totals.add(
                        fixed_point,
                        edge.group as usize,
                        self.points.row(edge.point as usize),
                        edge.flow,
                    );
                }
            }
        );
        totals
    }

    /// The share of the points that have left their homes.
    pub fn wear(&self) -> f64 {
        let stays = |edge: &&Edge| (edge.flow > 0) & (edge.group == self.homes[edge.point as usize]);
        1.0 - self.edges.all.iter().filter(stays).count() as f64 / self.homes.len().max(1) as f64
    }
}
