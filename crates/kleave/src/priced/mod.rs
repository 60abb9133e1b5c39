//! The assignment rule of balance: one price a group, set so that the limits are met.
//!
//! Only a thin band of rows near the boundaries takes part in finding the prices, and one band
//! serves several iterations. A result is optimal once a pass over all rows, at the final prices,
//! finds the frozen rows where the band took them to be.

mod anchors;
mod arcs;
mod band;
mod edges;
mod flow;
mod interior;

use crate::Error;
use crate::cells::{Cells, ranks};
use crate::context::Context;
use crate::grid::Grid;
use crate::limits::Limits;
use crate::points::{Copies, Points};
use crate::shard::{Assign, BINS, Census, Collect, Exceptions, Gaps, Shards};
use crate::totals::Totals;
pub(crate) use anchors::Anchors;
pub(crate) use band::Band;
pub(crate) use flow::Flow;

/// The band holds this many times the square root of a group's rows. That is a few times the
/// number that sampling noise puts on the wrong side of a boundary.
const BAND_WIDTH: f64 = 4.0;
/// The most rows of a group that the band holds, unless its size is far from its limits.
const MAX_BAND_ROWS: f64 = 2048.0;
/// How often one assignment is begun again on a band that proved too thin.
const RETRIES: usize = 3;

/// How good an assignment must be. All of them meet the limits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Care {
    /// The best on the band at hand.
    Quick,
    /// The best on a new band.
    Fresh,
    /// The best there is.
    Exact,
}

pub(crate) struct Priced {
    pub limits: Limits,
    /// The share of each group that the band holds.
    share: f64,
    band: Option<Band>,
    is_worn: bool,
    flow: Flow,
}

impl Priced {
    pub fn new(limits: Limits, rows: u64) -> Self {
        let rows = rows as f64 / limits.k() as f64;
        let share = (BAND_WIDTH * rows.sqrt()).min(MAX_BAND_ROWS) / rows;
        Self {
            limits,
            share: if share > 0.45 { 1.0 } else { share },
            band: None,
            is_worn: false,
            flow: Flow::default(),
        }
    }

    /// Keeps every row in the band, so that [`Priced::flows`] covers them all.
    pub fn with_all_rows(self) -> Self {
        Self { share: 1.0, ..self }
    }

    /// Forgets the last assignment, before a descent from other centres.
    pub fn restart(&mut self) {
        self.band.take_if(|_| self.share < 1.0);
        self.band.iter_mut().for_each(|band| band.edges = Default::default());
        self.is_worn = true;
    }

    /// Follows a change in the order of groups that have the same limits.
    pub fn reorder(&mut self, order: &[usize]) {
        let Some(band) = &mut self.band else { return };
        let ranks = ranks(order);
        let groups = band.edges.all.iter_mut().map(|edge| &mut edge.group).chain(&mut band.homes);
        groups.for_each(|group| *group = ranks[*group as usize]);
        band.frozen = band.frozen.select(order);
    }

    /// Sets the prices of `cells`, and returns the totals of the groups.
    pub fn assign(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        grid: &Grid,
        cells: &mut Cells,
        care: Care,
    ) -> Result<Totals, Error> {
        let mut band = match self.band.take() {
            Some(band) if !self.is_worn && care != Care::Fresh => band,
            Some(mut band) if self.share >= 1.0 => {
                band.list(cx, cells, &self.limits, false)?;
                band
            }
            _ => self.gather(cx, shards, grid, cells, None, self.share)?,
        };
        let (mut retries, mut share) = (0, self.share);
        loop {
            band.solve(cx, &mut self.flow, cells, &self.limits)?;
            let (wear, is_whole) = (band.wear(), band.is_whole());
            self.is_worn =
                if is_whole { wear.overall > 0.08 } else { wear.overall > 0.2 || wear.worst > 0.5 };
            if retries < RETRIES && wear.worst > 0.8 {
                retries += 1;
                band = self.gather(cx, shards, grid, cells, Some(band.points), share)?;
                continue;
            }
            if retries < RETRIES
                && is_whole
                && wear.overall > 0.3
                && band.list(cx, cells, &self.limits, true)?
            {
                retries += 1;
                continue;
            }
            if care != Care::Exact {
                break;
            }
            self.flow.move_inside(&self.limits, band.edges.typical_cost(), &mut cells.prices);
            if band.list(cx, cells, &self.limits, true)? {
                continue;
            } else if is_whole {
                break;
            }
            let outside = band.outside(cx, grid, &shards.ask(cx, &Assign::new(grid, cells))?);
            if outside.masses == band.frozen.masses {
                band.frozen = outside;
                break;
            }
            band = self.gather(cx, shards, grid, cells, Some(band.points), share)?;
            share *= 1.5;
        }
        Ok(self.band.insert(band).totals(cx, grid))
    }

    /// A band at the present prices, wide enough that the limits can be met within it.
    fn gather(
        &self,
        cx: Context,
        shards: &mut Shards,
        grid: &Grid,
        cells: &Cells,
        kept: Option<Points>,
        share: f64,
    ) -> Result<Band, Error> {
        let (totals, masses) = shards.ask(cx, &Gaps(Assign::new(grid, cells)))?;
        let Limits { min, max } = &self.limits;
        let over = |group: usize| (totals.masses[group] - max[group]).max(0) as f64;
        let under = |group: usize| (min[group] - totals.masses[group]).max(0) as f64;
        let total = totals.masses.iter().sum::<i64>() as f64;
        // Mass on its way to a group that lacks it passes through the others.
        let traffic = 2.0 * (0..cells.k()).map(under).sum::<f64>() / total;
        let bins = masses.chunks_exact(BINS).enumerate().map(|(group, masses)| {
            let mut wanted = 2.0 * over(group) + (share + traffic) * totals.masses[group] as f64;
            let enough = masses.iter().position(|&mass| {
                wanted -= mass as f64;
                wanted < 0.0
            });
            enough.map_or(BINS, |last| last + 1) as u8
        });
        let bins = if share < 1.0 { bins.collect() } else { vec![BINS as u8; cells.k()] };
        let mut points = shards.ask(cx, &Collect { pass: Assign::new(grid, cells), bins })?;
        kept.into_iter().for_each(|kept| points.unite(kept));
        Band::new(cx, points, grid, cells, &self.limits, &totals)
    }

    /// The cost and mass of the last assignment, given a way to get those of all rows in their best cells.
    pub fn cost(
        &self,
        cells: &Cells,
        in_best_cells: impl FnOnce() -> Result<(f64, i64), Error>,
    ) -> Result<(f64, i64), Error> {
        let Some(band) = &self.band else { return in_best_cells() };
        let edges = &band.edges.all;
        let cost: f64 = edges.iter().map(|edge| edge.flow as f64 * edge.cost).sum();
        if band.is_whole() {
            return Ok((cost, edges.iter().map(|edge| edge.flow).sum()));
        }
        let in_best_cell = |(point, copies): (usize, &Copies)| {
            let score = |group: u32, cost: f64| (cost + cells.prices[group as usize], group);
            let edges = band.edges.of(point).iter();
            let best =
                edges.reduce(|a, b| if score(b.group, b.cost) < score(a.group, a.cost) { b } else { a });
            copies.mass() as f64 * best.map_or(0.0, |edge| edge.cost)
        };
        let (all, mass) = in_best_cells()?;
        Ok((
            (all - band.points.copies.iter().enumerate().map(in_best_cell).sum::<f64>()).max(0.0) + cost,
            mass,
        ))
    }

    /// The rows that an exact assignment did not put in their best cells.
    pub fn exceptions(
        &self,
        cx: Context,
        shards: &mut Shards,
        grid: &Grid,
    ) -> Result<Option<Exceptions>, Error> {
        let Some(band) = &self.band else { return Ok(None) };
        let (mut points, mut shares) = (Points::new(grid.dims()), Vec::new());
        for (point, copies) in band.points.copies.iter().enumerate() {
            let edges = band.edges.of(point);
            if edges.iter().all(|edge| edge.flow == 0 || edge.group == band.homes[point]) {
                continue;
            }
            let (mut mass, mut rows) = (0, 0);
            let whole_rows = edges.iter().map(|edge| {
                mass += edge.flow;
                let before = std::mem::replace(&mut rows, (mass + copies.each / 2) / copies.each);
                (edge.group, rows - before)
            });
            shares.push(whole_rows.filter(|&(_, rows)| rows > 0).collect());
            points.push(band.points.row(point), *copies);
        }
        Exceptions::new(cx, shards, Census { weighing: grid.weighing, points }, shares)
    }

    /// Where the last assignment put the band's rows, as (row, group, mass).
    pub fn flows(&self) -> impl Iterator<Item = (&[f64], usize, i64)> {
        self.band.iter().flat_map(|band| {
            let used = band.edges.all.iter().filter(|edge| edge.flow > 0);
            used.map(|edge| (band.points.row(edge.point as usize), edge.group as usize, edge.flow))
        })
    }
}
