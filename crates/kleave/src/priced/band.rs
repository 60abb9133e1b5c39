//! The rows near the boundaries, brought to the driver. All others are frozen in their cells.

use super::Anchors;
use super::edges::Edges;
use super::flow::{Flow, ROUNDING};
use crate::cells::Cells;
use crate::context::{Context, vectorised};
use crate::grid::Grid;
use crate::limits::Limits;
use crate::points::Points;
use crate::scan::{Goal, Query, SHORTLIST, Scanner};
use crate::totals::Totals;
use crate::{Error, Values};

pub(crate) struct Band {
    pub points: Points,
    scanner: Scanner,
    pub edges: Edges,
    /// Each point's best cell when the edges were last listed.
    pub homes: Vec<u32>,
    /// The rows outside the band.
    pub frozen: Totals,
    pub anchors: Anchors,
}

/// The share of the points that have left their homes, overall and in the worst group.
pub(super) struct Wear {
    pub overall: f64,
    pub worst: f64,
}

impl Band {
    /// `totals` are those of all rows, each in its best cell.
    pub fn new(
        cx: Context,
        points: Points,
        grid: &Grid,
        cells: &Cells,
        limits: &Limits,
        totals: &Totals,
    ) -> Result<Self, Error> {
        let scanner = Scanner::new(cx.level, Values::F64(&points.values), points.dims, cells.k());
        let mut band = Self {
            points,
            scanner,
            edges: Edges::default(),
            homes: Vec::new(),
            frozen: totals.clone(),
            anchors: Anchors::default(),
        };
        band.list(cx, cells, limits, false)?;
        band.frozen = band.outside(cx, grid, totals);
        Ok(band)
    }

    /// What is left of `totals` without the points, each of which was counted at its home.
    pub fn outside(&self, cx: Context, grid: &Grid, totals: &Totals) -> Totals {
        let mut rest = totals.clone();
        vectorised!(
            cx.level,
            for (point, (copies, &home)) in self.points.copies.iter().zip(&self.homes).enumerate() {
                rest.add(grid, home as usize, self.points.row(point), -copies.mass());
            }
        );
        rest
    }

    pub fn is_whole(&self) -> bool {
        self.frozen.masses.iter().all(|&mass| mass == 0)
    }

    /// Gives each point edges to its best few cells, and keeps its other edges if they carry flow.
    /// With `extend` it keeps them all, and acts only if some point has a cell that beats all of
    /// its edges, which it then reports.
    pub fn list(&mut self, cx: Context, cells: &Cells, limits: &Limits, extend: bool) -> Result<bool, Error> {
        let lists = self.scanner.shortlists(cx, Values::F64(&self.points.values), cells)?;
        self.homes = lists.iter().map(|list| list[0]).collect();
        let is_beaten = |point: usize| {
            let (edges, home) = (self.edges.of(point), self.homes[point]);
            edges.iter().all(|edge| edge.group != home) && {
                let least = cells.score(self.points.row(point), home as usize);
                let beats = |cost: f64, price: f64| cost + price - least > ROUNDING * (cost + price.abs());
                edges.iter().all(|edge| beats(edge.cost, cells.prices[edge.group as usize]))
            }
        };
        if extend && !(0..self.edges.points()).any(is_beaten) {
            return Ok(false);
        }
        let (k, room) = (cells.k(), limits.max.iter().map(|&max| max as f64).sum::<f64>() / cells.k() as f64);
        self.edges.rebuild(
            lists.len(),
            k,
            |edge| extend || edge.flow > 0,
            |point, groups| {
                // A point that fills several groups needs that many edges.
                let mass = self.points.copies[point].mass() as f64;
                if mass > room {
                    let scores: Vec<_> =
                        (0..k).map(|group| cells.score(self.points.row(point), group)).collect();
                    groups.extend(0..k as u32);
                    groups.sort_by(|&a, &b| scores[a as usize].total_cmp(&scores[b as usize]));
                    groups.truncate((1.5 * mass / room) as usize + SHORTLIST);
                }
                groups.extend(lists[point]);
                groups.extend(self.anchors.of(point));
            },
        );
        Ok(extend)
    }

    /// Finds the cheapest flow along the edges, adding some where groups would be cut off.
    pub fn solve(
        &mut self,
        cx: Context,
        flow: &mut Flow,
        cells: &mut Cells,
        limits: &Limits,
    ) -> Result<(), Error> {
        loop {
            self.edges.measure(cx, &self.points, cells);
            self.anchors.levy(&self.points, &mut self.edges);
            let closed = flow.solve(
                cx,
                &mut self.edges,
                &self.points.copies,
                &self.frozen.masses,
                limits,
                &mut cells.prices,
            )?;
            if closed.is_empty() {
                return Ok(());
            }
            let mut exits = Vec::new();
            for groups in closed {
                self.find_exits(cx, cells, &groups, &mut exits)?;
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
        cells: &Cells,
        groups: &[u32],
        exits: &mut Vec<(usize, u32)>,
    ) -> Result<(), Error> {
        let mut is_inside = vec![false; cells.k()];
        groups.iter().for_each(|&group| is_inside[group as usize] = true);
        let others: Vec<_> = (0..cells.k()).filter(|&group| !is_inside[group]).collect();
        if others.is_empty() {
            return Ok(());
        }
        let held = self.edges.all.iter().filter(|edge| edge.flow > 0 && is_inside[edge.group as usize]);
        let mut points: Vec<_> = held.map(|edge| edge.point as usize).collect();
        points.dedup();
        let values: Vec<_> = points.iter().flat_map(|&point| self.points.row(point)).copied().collect();
        let (values, outside, mut labels) =
            (Values::F64(&values), cells.select(&others), vec![0; points.len()]);
        Scanner::once(cx.level, values, cells.dims, others.len()).label(
            cx,
            values,
            &Query::new(&outside, Goal::Best),
            &mut labels,
        )?;
        exits.extend(
            points.into_iter().zip(labels).map(|(point, label)| (point, others[label as usize] as u32)),
        );
        Ok(())
    }

    /// The totals of all rows under the present flow.
    pub fn totals(&self, cx: Context, grid: &Grid) -> Totals {
        let mut totals = self.frozen.clone();
        vectorised!(
            cx.level,
            for edge in &self.edges.all {
                if edge.flow > 0 {
                    totals.add(grid, edge.group as usize, self.points.row(edge.point as usize), edge.flow);
                }
            }
        );
        totals
    }

    pub(super) fn wear(&self) -> Wear {
        let mut counts = vec![(0u32, 0u32); self.frozen.masses.len()];
        self.homes.iter().for_each(|&home| counts[home as usize].0 += 1);
        for edge in &self.edges.all {
            counts[edge.group as usize].1 +=
                u32::from((edge.flow > 0) & (edge.group == self.homes[edge.point as usize]));
        }
        let left = |&(held, stayed): &(u32, u32)| f64::from(held - stayed);
        // A group with no frozen rows has nothing more to offer.
        let backed = counts.iter().zip(&self.frozen.masses).filter(|&(_, &frozen)| frozen > 0);
        Wear {
            overall: counts.iter().map(left).sum::<f64>() / self.homes.len().max(1) as f64,
            worst: backed.map(|(count, _)| left(count) / f64::from(count.0.max(1))).fold(0.0, f64::max),
        }
    }
}
