//! Finds the prices for each iteration of a fit, on an active set that it renews as needed.

use super::active_set::ActiveSet;
use super::contest::{Contest, Verdict};
use super::flow::Flow;
use super::pivots::Pivots;
use crate::numeric::{ClusterSums, FixedPoint};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::shards::queries::{Assign, Collect, Gaps};
use crate::shards::{BINS, Census, Exceptions, Shards};
use crate::space::{PowerDiagram, UniqueRows};

/// The active set holds this many times the square root of a group's rows. That is a few times the
/// number that sampling noise puts on the wrong side of a boundary.
const ACTIVE_WIDTH: f64 = 1.5;
/// The most rows of a group that an active set begins with. It bounds the driver's memory.
const MAX_ACTIVE_ROWS: f64 = 512.0;
/// With many groups, they share this many, for the same reason.
const ACTIVE_POINTS: f64 = 150_000.0;
/// An active set is renewed once this share of its points has moved. Beyond that, the centres chase
/// the noise of its coreset.
const WORN: f64 = 0.08;
/// Once this share has moved in one assignment, the edges listed before it may be the wrong ones.
const UPSET: f64 = 0.3;
/// A trial that has run out of edges this often began too badly to win, and is given up.
const UPSETS: usize = 20;
/// After this many renewals in one run, active sets widen, so that their noise dies down.
const STEADY_RENEWALS: i32 = 14;
/// How often one assignment is begun again with more edges, when many points have moved.
const RETRIES: usize = 8;
/// From this attempt on, an active set holds all the mass that must move, and leaves none to its coreset.
const PATIENCE: i32 = 4;

/// How good an assignment must be. All of them meet the limits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Accuracy {
    /// The best on the active set at hand.
    Quick,
    /// The best on a new active set.
    Fresh,
    /// The best there is.
    Exact,
}

pub(crate) struct Transportation {
    pub limits: Limits,
    rows: u64,
    /// The share of each group that the active set holds.
    share: f64,
    /// The most that it holds when sizes are far from their limits.
    widest: f64,
    active: Option<ActiveSet>,
    is_worn: bool,
    /// The active sets that this run has used up.
    renewals: i32,
    /// Tried before any active set, for as long as it serves.
    contest: Option<Contest>,
    flow: Flow,
    pivots: Pivots,
}

impl Transportation {
    pub fn new(limits: Limits, rows: u64, dims: usize) -> Self {
        // In more dimensions, more of a group's rows lie near its boundaries.
        let width = ACTIVE_WIDTH * libm::cbrt(dims.max(4) as f64 / 4.0);
        let each = rows as f64 / limits.k() as f64;
        let (share, widest) = (
            width / each.sqrt(),
            ((ACTIVE_POINTS / limits.k() as f64).clamp(32.0, MAX_ACTIVE_ROWS) / each).min(1.0),
        );
        let share = if share > 0.2 { 1.0 } else { share.min(widest / 2.0) };
        Self {
            limits,
            rows,
            share,
            widest,
            active: None,
            is_worn: false,
            renewals: 0,
            contest: None,
            flow: Flow::default(),
            pivots: Pivots::default(),
        }
    }

    /// Keeps every row in the active set, so that [`Transportation::flows`] covers them all.
    pub fn with_all_rows(self) -> Self {
        Self { share: 1.0, widest: 1.0, ..self }
    }

    /// Forgets the last assignment, before a run from other centres. One that `may_fail` ends as
    /// cancelled if its prices keep running out of edges, as a poor start on skewed data does for long.
    pub fn restart(&mut self, may_fail: bool) {
        self.flow.patience = may_fail.then_some(UPSETS);
        self.active.take_if(|_| self.share < 1.0);
        self.active.iter_mut().for_each(|active| active.edges = Default::default());
        (self.is_worn, self.renewals) = (true, 0);
        self.pivots.forget();
    }

    /// Notes that the rows are wide and equal in weight, and that the next prices will be nearly
    /// right for centres with this mean squared error.
    pub fn start_near(&mut self, mse: f64) {
        self.contest = Contest::new(self.rows, self.limits.k(), mse);
    }

    /// Whether an exact assignment costs no more than a quick one.
    pub fn is_always_exact(&self) -> bool {
        self.contest.is_some()
    }

    /// Whether so many active sets have been used up that their noise may be what moves the centres.
    pub fn is_restless(&self) -> bool {
        self.renewals > STEADY_RENEWALS / 3
    }

    /// Follows a change in the order of groups that have the same limits.
    pub fn reorder(&mut self, order: &[usize]) {
        self.pivots.reorder(order);
        self.contest.iter_mut().for_each(|contest| contest.reorder(order));
        self.active.iter_mut().for_each(|active| active.reorder(order));
    }

    /// Sets the prices of `cells`, and returns the totals of the groups.
    pub fn assign(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        fixed_point: &FixedPoint,
        cells: &mut PowerDiagram,
        accuracy: Accuracy,
    ) -> Result<ClusterSums, Error> {
        self.pivots.follow(cells);
        if let Some(contest) = &mut self.contest {
            (self.active, self.is_worn) = (None, false);
            self.pivots.assume(cells);
            match contest.run(cx, shards, fixed_point, cells, &self.limits)? {
                Verdict::Proven(totals) => return Ok(totals),
                Verdict::Tied => self.active = self.gather_ties(cx, shards, fixed_point, cells)?,
                Verdict::Failed => {
                    self.contest = None;
                    self.pivots.forget();
                }
            }
        }
        let is_new = self.is_worn || self.pivots.are_unknown();
        let mut active = match self.active.take() {
            Some(active) if !self.is_worn && accuracy != Accuracy::Fresh => active,
            Some(mut active) if self.share >= 1.0 => {
                active.list(cx, cells, &self.limits)?;
                active
            }
            stale => {
                drop(stale);
                self.renewals += 1;
                self.gather(cx, shards, fixed_point, cells, None, 0)?
            }
        };
        let (mut retries, mut attempt) = (0, 0);
        loop {
            active.solve(cx, &mut self.flow, cells, &self.limits)?;
            let (wear, is_whole) = (active.wear(cx), active.is_whole());
            self.renewals += if wear > 0.5 { 2 } else { 0 };
            self.is_worn = wear > WORN;
            if retries < RETRIES && wear > UPSET && active.extend(cx, cells, &self.limits, 0.0)? {
                retries += 1;
                self.flow.upset()?;
                continue;
            }
            if accuracy == Accuracy::Fresh && !is_whole && wear > WORN * 0.75 && attempt < 2 {
                attempt += 1;
                drop(active);
                active = self.gather(cx, shards, fixed_point, cells, None, 0)?;
                continue;
            }
            if accuracy != Accuracy::Exact {
                break;
            }
            // A contest has done so already, and its ties alone know nothing of the other rows' leads.
            if self.contest.is_none() || attempt > 0 {
                self.flow.move_inside(&self.limits, active.edges.typical_cost(), &mut cells.prices);
            }
            if active.extend(cx, cells, &self.limits, 0.0)? {
                continue;
            } else if is_whole {
                break;
            }
            let assumed = active.frozen.masses.clone();
            active.freeze(cx, fixed_point, &shards.ask(cx, &Gaps(Assign::new(fixed_point, cells)))?.0);
            if active.frozen.masses == assumed && active.is_coreset_in_place() {
                break;
            }
            attempt += 1;
            active = self.gather(cx, shards, fixed_point, cells, Some(active.into_rows()), attempt)?;
        }
        if is_new {
            self.pivots.locate(cx, &active, cells);
        }
        Ok(self.active.insert(active).totals(cx, fixed_point))
    }

    /// An active set without a coreset, of just the rows that tie at prices which are right.
    fn gather_ties(
        &self,
        cx: Context,
        shards: &mut Shards,
        fixed_point: &FixedPoint,
        cells: &PowerDiagram,
    ) -> Result<Option<ActiveSet>, Error> {
        let (totals, masses) = shards.ask(cx, &Gaps(Assign::new(fixed_point, cells)))?;
        let bins = masses.as_chunks::<BINS>().0.iter().zip(&totals.masses).zip(&self.limits.max);
        let bins = bins.map(|((masses, &held), &max)| match held - max {
            excess if excess > 0 => Collect::bins_holding(masses, excess as f64),
            _ => 1,
        });
        let pass = Assign::new(fixed_point, cells);
        let ties = shards.ask(cx, &Collect { pass, bins: bins.collect(), last_layer: 0, mean_mass: 1 })?;
        let active = ActiveSet::new(cx, ties, fixed_point, cells, &self.limits, &totals)?;
        Ok(active.has_room(&self.limits).then_some(active))
    }

    /// An active set at the present prices, with the rows `kept`. Each further `attempt` takes more.
    fn gather(
        &self,
        cx: Context,
        shards: &mut Shards,
        fixed_point: &FixedPoint,
        cells: &PowerDiagram,
        kept: Option<UniqueRows>,
        attempt: i32,
    ) -> Result<ActiveSet, Error> {
        let (totals, masses) = shards.ask(cx, &Gaps(Assign::new(fixed_point, cells)))?;
        let Limits { min, max } = &self.limits;
        let total = totals.masses.iter().sum::<i64>() as f64;
        // Mass on its way to a group that lacks it passes through the others.
        let traffic =
            min.iter().zip(&totals.masses).map(|(min, held)| (min - held).max(0) as f64).sum::<f64>() / total;
        // A coreset is noisy, so an active set that must move much needs a larger one, or it would diverge.
        let share =
            (self.share + 2.0 * traffic).min(self.widest) * libm::pow(1.5, (attempt - 1).max(0).into());
        // Centres that chase the noise of one active set after another settle on a wider one.
        let share = (share * libm::pow(1.2, (self.renewals - STEADY_RENEWALS).max(0).into())).min(1.0);
        let bins = masses.as_chunks::<BINS>().0.iter().zip(&totals.masses).zip(max).map(
            |((masses, &held), &max)| {
                let misplaced =
                    if attempt < PATIENCE { 0.0 } else { (held - max).max(0) as f64 + traffic * held as f64 };
                let wanted = share * held.min(max) as f64 + misplaced;
                Collect::bins_holding(masses, if share < 0.5 { wanted } else { f64::INFINITY })
            },
        );
        let last_layer = (-libm::ilogb(share)).max(1) as u8;
        let mean_mass = ((total / self.rows as f64) as i64).max(1);
        let mut layers = shards.ask(
            cx,
            &Collect { pass: Assign::new(fixed_point, cells), bins: bins.collect(), last_layer, mean_mass },
        )?;
        layers.iter_mut().zip(kept).for_each(|(rows, kept)| rows.unite(kept));
        let active = ActiveSet::new(cx, layers, fixed_point, cells, &self.limits, &totals)?;
        if attempt < PATIENCE && !active.has_room(&self.limits) {
            return self.gather(cx, shards, fixed_point, cells, Some(active.into_rows()), PATIENCE);
        }
        Ok(active)
    }

    /// The cost and mass of the last assignment, given a way to get the cost and loads of all rows in
    /// their best cells.
    pub fn cost(
        &self,
        cells: &PowerDiagram,
        in_best_cells: impl FnOnce() -> Result<(f64, Vec<i64>), Error>,
    ) -> Result<(f64, i64), Error> {
        if let Some(ActiveSet { edges, .. }) = self.active.as_ref().filter(|active| active.is_whole()) {
            let cost = edges.all.iter().map(|edge| edge.flow as f64 * edge.cost).sum();
            return Ok((cost, edges.all.iter().map(|edge| edge.flow).sum()));
        }
        // Charging the prices for what is out of place cancels the coreset's error, to first order.
        let (cost, loads) = in_best_cells()?;
        let charges = loads
            .iter()
            .zip(&self.flow.taken)
            .zip(&cells.prices)
            .map(|((load, size), price)| (load - size) as f64 * price);
        Ok(((cost + charges.sum::<f64>()).max(0.0), loads.iter().sum()))
    }

    /// The rows that an exact assignment did not put in their best cells.
    pub fn exceptions(
        &self,
        cx: Context,
        shards: &mut Shards,
        fixed_point: &FixedPoint,
    ) -> Result<Option<Exceptions>, Error> {
        let Some(active) = &self.active else { return Ok(None) };
        let (mut points, mut shares) = (UniqueRows::new(fixed_point.dims()), Vec::new());
        let is_away = |&point: &usize| {
            active.edges.of(point).iter().any(|edge| edge.flow > 0 && edge.group != active.homes[point])
        };
        let mut away: Vec<_> = (0..active.points.len()).filter(is_away).collect();
        away.sort_by(|&a, &b| active.points.compare(a, b));
        for point in away {
            let (edges, copies) = (active.edges.of(point), &active.points.copies[point]);
            let (mut mass, mut rows) = (0, 0);
            let whole_rows = edges.iter().map(|edge| {
                mass += edge.flow;
                let before = std::mem::replace(&mut rows, (mass + copies.each / 2) / copies.each);
                (edge.group, rows - before)
            });
            shares.push(whole_rows.filter(|&(_, rows)| rows > 0).collect());
            points.push(active.points.row(point), *copies);
        }
        Exceptions::new(cx, shards, Census { weighing: fixed_point.weighing, points }, shares)
    }

    /// Where the last assignment put the active set's rows, as (row, group, mass).
    pub fn flows(&self) -> impl Iterator<Item = (&[f64], usize, i64)> {
        self.active.iter().flat_map(|active| {
            let used = active.edges.all.iter().filter(|edge| edge.flow > 0);
            used.map(|edge| (active.points.row(edge.point as usize), edge.group as usize, edge.flow))
        })
    }
}
