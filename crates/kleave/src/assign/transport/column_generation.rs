//! Gives an active set the edges that its flow turns out to need (column generation).
//!
//! On too few edges, the prices of a whole region can go far past their mark, and most of its points then
//! prefer a cell elsewhere. Edges for them all would undo the flow, which among many groups is dear. So
//! there each group gains only its cheapest *entries*, or edges into it, and the flow goes on from where it was.
//! An *exit* is an edge out of a set of groups that holds too much.

use super::active_set::ActiveSet;
use super::flow::{Flow, ROUNDING};
use super::warm_start::MANY_GROUPS;
use crate::numeric::{Values, select_rows};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::space::PowerDiagram;
use crate::space::scan::Scanner;

/// A path this many times a usual cost, as across a sea, may have taken prices past an edge that is missing.
const LONG_PATH: f64 = 16.0;
/// It has, if this share of the points then have a better cell than their edges lead to.
const OVERSHOT: f64 = 0.1;
/// A very long path is often a detour, through a far row, for want of an edge. So the first few flows stop at
/// these many times a usual cost, and what they leave cut off gains exits.
const PATH_CAPS: [f64; 4] = [1e3, 1e4, 1e5, 1e6];
/// The longest path of late counts this many times less with each assignment.
const FORGETTING: f64 = 4.0;
/// A cap that cuts off more sets of groups than this has met many tight clusters, and is lifted.
const FEW_SETS: usize = 128;
/// A group gains entries for up to this many times its limit at a time.
const ENTRIES: f64 = 2.0;

/// An edge that could be added.
#[derive(Clone, Copy)]
struct Entry {
    point: u32,
    group: u32,
    /// How much more the point would pay there than at its best edge (the reduced cost).
    loss: f64,
}

impl ActiveSet {
    /// Finds the cheapest flow along the edges, adding some where groups would be cut off.
    pub fn solve(
        &mut self,
        cx: Context,
        flow: &mut Flow,
        cells: &mut PowerDiagram,
        limits: &Limits,
    ) -> Result<(), Error> {
        // Where long paths have lately been needed, they are no sign of a missing edge.
        flow.longest_of_late /= FORGETTING;
        let mut caps = &PATH_CAPS[PATH_CAPS.partition_point(|&cap| cap <= flow.longest_of_late)..];
        loop {
            flow.longest_allowed = caps.split_off_first().copied();
            self.edges.measure(cx, &self.points, cells);
            let (copies, frozen) = (&self.points.copies, &self.frozen.masses);
            let closed = flow.solve(cx, &mut self.edges, copies, frozen, limits, &mut cells.prices)?;
            let longest = flow.longest / self.edges.typical_cost();
            flow.longest_of_late = flow.longest_of_late.max(longest);
            if flow.longest_allowed.is_some() && closed.len() > FEW_SETS {
                caps = &[];
                continue;
            }
            let is_far = cells.k() > MANY_GROUPS && longest > LONG_PATH;
            let mut exits = Vec::new();
            for groups in &closed {
                exits.append(&mut self.best_entries(self.exits(cx, cells, groups)?, limits));
            }
            let is_overshot = is_far && self.extend(cx, cells, limits, OVERSHOT)?;
            match (closed.is_empty(), is_overshot) {
                (true, false) => return Ok(()),
                (true, true) => continue,
                (false, _) => flow.upset()?,
            }
            if exits.is_empty() && flow.longest_allowed.is_none() {
                return Err(Error::Transport("the shards' rows changed during the fit".into()));
            }
            exits.sort_unstable_by_key(|exit| std::cmp::Reverse((exit.point, exit.group)));
            let wanted = |point: usize, groups: &mut Vec<u32>| {
                while let Some(exit) = exits.pop_if(|exit| exit.point as usize == point) {
                    groups.push(exit.group);
                }
            };
            self.edges.rebuild(self.points.len(), cells.k(), |_| true, wanted);
        }
    }

    /// Adds edges for points that have a cell which beats all of theirs, if more than a `share` of
    /// them do. Returns whether that was so.
    pub fn extend(
        &mut self,
        cx: Context,
        cells: &PowerDiagram,
        limits: &Limits,
        share: f64,
    ) -> Result<bool, Error> {
        let lists = self.find_homes(cx, cells)?;
        let is_beaten = |&point: &usize| {
            let (edges, home) = (self.edges.of(point), self.homes[point]);
            edges.iter().all(|edge| edge.group != home) && {
                let least = cells.score(self.points.row(point), home as usize);
                let beats = |cost: f64, price: f64| cost + price - least > ROUNDING * (cost + price.abs());
                edges.iter().all(|edge| beats(edge.cost, cells.prices[edge.group as usize]))
            }
        };
        let beaten = cx.in_parts(lists.len(), |part| Vec::from_iter(part.filter(is_beaten))).concat();
        if beaten.len() as f64 <= share * lists.len() as f64 {
            return Ok(false);
        }
        let mut entries =
            Vec::from_iter(beaten.into_iter().map(|point| self.entry(cells, point, self.homes[point])));
        // Among few groups, a flow is quickly found again.
        if cells.k() > MANY_GROUPS {
            entries = self.best_entries(entries, limits);
        }
        let mut is_wanting = vec![false; lists.len()];
        entries.iter().for_each(|entry| is_wanting[entry.point as usize] = true);
        self.add_edges(cells, limits, &lists, |_| true, |point| is_wanting[point]);
        Ok(true)
    }

    /// For each point in some groups, its best few cells outside them.
    fn exits(&self, cx: Context, cells: &PowerDiagram, groups: &[u32]) -> Result<Vec<Entry>, Error> {
        let mut is_inside = vec![false; cells.k()];
        groups.iter().for_each(|&group| is_inside[group as usize] = true);
        let others: Vec<_> = (0..cells.k()).filter(|&group| !is_inside[group]).collect();
        if others.is_empty() {
            return Ok(Vec::new());
        }
        let held = self.edges.all.iter().filter(|edge| edge.flow > 0 && is_inside[edge.group as usize]);
        let mut points: Vec<_> = held.map(|edge| edge.point as usize).collect();
        points.dedup();
        let values = select_rows(&self.points.values, cells.dims, &points);
        let scanner = Scanner::once(cx.level, Values::F64(&values), cells.dims, others.len());
        let lists = scanner.shortlists(cx, Values::F64(&values), &cells.select(&others))?;
        let exits = points.into_iter().zip(lists).flat_map(|(point, list)| {
            let groups = list.into_iter().filter_map(|place| others.get(place as usize));
            groups.map(move |&group| self.entry(cells, point, group as u32))
        });
        Ok(exits.collect())
    }

    fn entry(&self, cells: &PowerDiagram, point: usize, group: u32) -> Entry {
        let score = cells.score(self.points.row(point), group as usize);
        Entry { point: point as u32, group, loss: score - self.edges.least_score(point, &cells.prices) }
    }

    /// Each group's cheapest few of some entries.
    fn best_entries(&self, mut entries: Vec<Entry>, limits: &Limits) -> Vec<Entry> {
        entries.sort_unstable_by(|a, b| {
            a.group.cmp(&b.group).then(a.loss.total_cmp(&b.loss)).then(a.point.cmp(&b.point))
        });
        let (mut room, mut last) = (0.0, None);
        entries.retain(|entry| {
            if last.replace(entry.group) != Some(entry.group) {
                room = ENTRIES * limits.max[entry.group as usize] as f64;
            }
            let has_room = room >= 0.0;
            room -= self.points.copies[entry.point as usize].mass() as f64;
            has_room
        });
        entries
    }
}
