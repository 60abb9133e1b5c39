//! What is tried when the usual search leaves some group outside its limits.

use super::parcels::Reach;
use super::seating::{Seat, Seating, tidy};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::space::PowerDiagram;

/// About how many borders a wide search may have.
const BORDERS: usize = 4096;

impl Seating {
    /// Seats within the window, which is widened as little as was found possible if it has leeway.
    pub(super) fn repair(
        &mut self,
        cx: Context,
        cells: &PowerDiagram,
        mut nearest: Vec<Seat>,
    ) -> Result<Vec<Seat>, Error> {
        if self.task.is_thorough {
            nearest = self.search_widely(cx, cells, nearest)?;
        } else if self.task.frozen.masses.iter().any(|&mass| mass > 0) {
            // Giving up would mean gathering a wider band, which costs more than a longer search.
            let reach = Reach { parcels: 256, groups: 0, ..Reach::lavish(&self.task) };
            nearest = self.search(cx, cells, &nearest, reach)?;
        }
        let loads = self.task.loads(&nearest);
        match self.task.sizes.leeway.clone().filter(|_| self.task.is_thorough) {
            _ if self.task.sizes.window.admits(&loads) => return Ok(nearest),
            None => return Err(self.no_plan(&loads)),
            Some(leeway) if !leeway.admits(&loads) => {
                let window = std::mem::replace(&mut self.task.sizes.window, leeway);
                nearest = self.search_widely(cx, cells, nearest)?;
                let (leeway, loads) =
                    (std::mem::replace(&mut self.task.sizes.window, window), self.task.loads(&nearest));
                if !leeway.admits(&loads) {
                    return Err(self.no_plan(&loads));
                }
            }
            Some(_) => {}
        }
        let loads = self.task.loads(&nearest);
        self.task.sizes.window.widen(&loads);
        Ok(nearest)
    }

    /// Searches with more rows and farther groups: from `nearest`, then from packings of all the
    /// points that put size before distance.
    fn search_widely(
        &mut self,
        cx: Context,
        cells: &PowerDiagram,
        mut nearest: Vec<Seat>,
    ) -> Result<Vec<Seat>, Error> {
        let (k, lavish) = (cells.k(), Reach::lavish(&self.task));
        let wide = Reach { parcels: 256, groups: (2 * BORDERS / k).max(8), swaps: 24, ..lavish };
        let breach =
            |seating: &Self, seats: &[Seat]| seating.task.sizes.window.breach(&seating.task.loads(seats));
        for (packing, reach) in
            [(None, lavish), (None, wide), (Some(Packing::Cheapest), wide), (Some(Packing::Emptiest), wide)]
        {
            let start = match packing {
                _ if breach(self, &nearest) == 0.0 => break,
                None => nearest.clone(),
                Some(packing) => self.pack(cx, cells, packing)?,
            };
            let found = self.search(cx, cells, &start, reach)?;
            // A packing is far less compact, which only meeting the limits can justify.
            let bar = if packing.is_some() && self.task.sizes.leeway.is_some() { 0.25 } else { 1.0 };
            if breach(self, &found) < bar * breach(self, &nearest) {
                nearest = found;
            }
        }
        Ok(nearest)
    }

    /// Seats the rows from the heaviest down. One that fits nowhere goes where there is most room,
    /// so equal shares are missed by less than the heaviest row.
    fn pack(&self, cx: Context, cells: &PowerDiagram, packing: Packing) -> Result<Vec<Seat>, Error> {
        let (task, Limits { min, max }) = (&self.task, &self.task.sizes.aim);
        let mut loads = task.frozen.masses.clone();
        let mut free = task.points.copies.iter().map(|copies| copies.mass()).sum::<i64>();
        let mut order: Vec<_> = (0..task.points.len()).collect();
        order.sort_by_key(|&point| std::cmp::Reverse(task.points.copies[point].each));
        let mut seats = Vec::new();
        for point in order {
            cx.proceed()?;
            let (row, copies) = (task.points.row(point), task.points.copies[point]);
            let cost = |group: usize| {
                cells.score(row, group) + self.active.anchors.toll(&task.points, point, group as u32)
            };
            for _ in 0..copies.count {
                free -= copies.each;
                let lack = |group: usize| (min[group] - loads[group]).max(0);
                let (lacking, room) =
                    ((0..cells.k()).map(lack).sum::<i64>(), |group: usize| max[group] - loads[group]);
                let fits = |&group: &usize| {
                    packing == Packing::Cheapest
                        && room(group) >= copies.each
                        && lacking - lack(group).min(copies.each) <= free
                };
                let cheapest = (0..cells.k()).filter(fits).min_by(|&a, &b| cost(a).total_cmp(&cost(b)));
                let emptiest = || {
                    (0..cells.k()).max_by_key(|&group| (room(group) >= copies.each, lack(group), room(group)))
                };
                let group = cheapest.or_else(emptiest).unwrap_or(0);
                loads[group] += copies.each;
                seats.push(Seat { point: point as u32, group: group as u32, rows: 1 });
            }
        }
        Ok(tidy(seats))
    }

    fn no_plan(&self, loads: &[i64]) -> Error {
        let (window, weighing) = (&self.task.sizes.window, self.task.fixed_point.weighing);
        let (smallest, largest) =
            loads.iter().fold((i64::MAX, 0), |(low, high), &load| (low.min(load), high.max(load)));
        let mean = loads.iter().sum::<i64>() as f64 / loads.len() as f64;
        let miss =
            loads.iter().enumerate().map(|(group, &load)| window.excess(group, load)).max().unwrap_or(0);
        Error::NoPlanFound {
            smallest: weighing.shown(smallest),
            largest: weighing.shown(largest),
            spread: (largest as f64 - mean).max(mean - smallest as f64) / mean,
            miss: weighing.shown(miss),
        }
    }
}

/// Where a row goes among the groups that have room for it.
#[derive(Clone, Copy, PartialEq)]
enum Packing {
    Cheapest,
    Emptiest,
}
