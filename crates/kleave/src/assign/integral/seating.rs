//! The assignment rule for rows that the driver holds and seats one by one: whole weighted rows,
//! rows with earlier groups, and newcomers to a finished plan.
//!
//! Prices solve the problem in which rows may be divided. Without weights that divides none. With
//! them, the few divided rows are rounded and a search repairs the limits. A new seating replaces
//! the last only if it is cheaper, so the loop always settles.

use super::moves::MoveLimit;
use super::parcels::Reach;
use super::sizes::Sizes;
use crate::assign::transport::{Accuracy, ActiveSet, Flow, MovePenalty};
use crate::fit::{Assignment, Lloyd, Outcome, Purpose};
use crate::numeric::{ClusterSums, FixedPoint, Random};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::space::{Multiplicity, PowerDiagram, UniqueRows, squared};

/// Up to this many points, the search for whole rows is repeated from several roundings.
pub(crate) const FEW_POINTS: usize = 4096;
/// The iterations on divided rows that bring a rough start near its optimum.
const ROUGH_ITERATIONS: usize = 25;
/// A smaller share of the cost could be rounding.
const LEAST_GAIN: f64 = 1e-12;

/// Some copies of a point, in one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seat {
    pub point: u32,
    pub group: u32,
    pub rows: i64,
}

/// Rows to seat, and the terms.
#[derive(Clone)]
pub(crate) struct Task {
    pub points: UniqueRows,
    pub fixed_point: FixedPoint,
    /// The rows that are not among the points, and stay in their groups.
    pub frozen: ClusterSums,
    pub sizes: Sizes,
    pub anchors: MovePenalty,
    pub move_limit: Option<MoveLimit>,
    /// Whether the search is given all its effort, and not just enough to compare starts.
    pub is_thorough: bool,
    pub seed: u64,
}

/// Where a descent ended.
#[derive(Clone)]
pub(crate) struct Seated {
    pub cells: PowerDiagram,
    /// In order.
    pub seats: Vec<Seat>,
    /// The squared error of the points, and the charge for moves unless they have a limit instead.
    pub cost: f64,
    /// The limits that the seats meet.
    pub window: Limits,
    pub iterations: usize,
    pub converged: bool,
}

/// A task under way.
pub(crate) struct Seating {
    pub(super) task: Task,
    pub(super) active: ActiveSet,
    pub(super) flow: Flow,
    /// Heavy rows that the flow may no longer divide.
    pub(super) pins: Vec<Seat>,
    /// The best seats so far.
    pub(super) seats: Option<Vec<Seat>>,
    /// Rows stay divided, even in the last assignment.
    pub(super) is_rough: bool,
    pub(super) random: Random,
}

impl Task {
    /// Seats all of the points, none of which has an earlier group.
    pub fn new(points: UniqueRows, fixed_point: &FixedPoint, sizes: Sizes, seed: u64) -> Self {
        Self {
            points,
            fixed_point: fixed_point.clone(),
            frozen: ClusterSums::new(fixed_point, sizes.aim.k()),
            sizes,
            anchors: MovePenalty::default(),
            move_limit: None,
            is_thorough: true,
            seed,
        }
    }

    /// The best seats for centres that stay where they are.
    pub fn assign(&self, cx: Context, mut cells: PowerDiagram) -> Result<Seated, Error> {
        let mut seating = Seating::new(cx, self, &cells, None)?;
        seating.assign(cx, &mut cells, Accuracy::Exact)?;
        Ok(seating.finish(cells, 1, true))
    }

    /// Runs the loop from `cells`, and never ends on seats that are worse than the `known` ones.
    pub fn settle(
        &self,
        cx: Context,
        lloyd: Lloyd,
        cells: PowerDiagram,
        spread: f64,
        known: Option<Vec<Seat>>,
    ) -> Result<Seated, Error> {
        let mut seating = Seating::new(cx, self, &cells, known)?;
        let outcome = seating.descend(cx, lloyd, cells, spread)?;
        Ok(seating.finish(outcome.cells, outcome.iterations, outcome.converged))
    }

    /// Runs the loop from `cells` for a while, with rows divided as the prices please.
    pub fn approach(
        &self,
        cx: Context,
        lloyd: Lloyd,
        cells: PowerDiagram,
        spread: f64,
    ) -> Result<PowerDiagram, Error> {
        let mut seating = Seating { is_rough: true, ..Seating::new(cx, self, &cells, None)? };
        let lloyd = Lloyd { max_iter: lloyd.max_iter.min(ROUGH_ITERATIONS), ..lloyd };
        Ok(seating.descend(cx, lloyd, cells, spread)?.cells)
    }

    /// A plan with no new rows that is even enough already must not spend its evenness on moves.
    /// Narrows the limits to its sizes, and returns its seats.
    pub fn keep_as_even(&mut self) -> Option<Vec<Seat>> {
        self.sizes.leeway.as_ref()?;
        let seat = |(copies, point): (&Multiplicity, u32)| {
            Some(Seat { point, group: self.anchors.of(point as usize)?, rows: copies.count })
        };
        let seats: Vec<_> = self.points.copies.iter().zip(0..).map(seat).collect::<Option<_>>()?;
        let loads = Some(self.loads(&seats)).filter(|loads| self.sizes.window.admits(loads))?;
        self.sizes.window.min.fill(*loads.iter().min()?);
        self.sizes.window.max.fill(*loads.iter().max()?);
        self.sizes.aim = self.sizes.window.clone();
        Some(seats)
    }

    pub(super) fn mass(&self, seat: &Seat) -> i64 {
        seat.rows * self.points.copies[seat.point as usize].each
    }

    /// The mass in each group.
    pub(super) fn loads(&self, seats: &[Seat]) -> Vec<i64> {
        let mut loads = self.frozen.masses.clone();
        seats.iter().for_each(|seat| loads[seat.group as usize] += self.mass(seat));
        loads
    }

    /// The rows that are not in their earlier group.
    pub fn moves(&self, seats: &[Seat]) -> i64 {
        let moved = seats.iter().filter(|seat| self.anchors.is_move(seat.point as usize, seat.group));
        moved.map(|seat| seat.rows).sum()
    }

    fn cost(&self, cells: &PowerDiagram, seats: &[Seat]) -> f64 {
        let cost = |seat: &Seat| {
            let point = seat.point as usize;
            let toll = if self.move_limit.is_some() {
                0.0
            } else {
                self.anchors.toll(&self.points, point, seat.group)
            };
            self.mass(seat) as f64
                * (squared(self.points.row(point), cells.centre(seat.group as usize)) + toll)
        };
        seats.iter().map(cost).sum()
    }
}

impl Seating {
    fn new(cx: Context, task: &Task, cells: &PowerDiagram, seats: Option<Vec<Seat>>) -> Result<Self, Error> {
        let mut active = ActiveSet::new(
            cx,
            vec![task.points.clone()],
            &task.fixed_point,
            cells,
            &task.sizes.aim,
            &task.frozen,
        )?;
        active.frozen = task.frozen.clone();
        active.anchors = task.anchors.clone();
        Ok(Self {
            task: task.clone(),
            active,
            flow: Flow::default(),
            pins: Vec::new(),
            seats,
            is_rough: false,
            random: Random::new(task.seed, u64::MAX),
        })
    }

    fn descend(
        &mut self,
        cx: Context,
        lloyd: Lloyd,
        cells: PowerDiagram,
        spread: f64,
    ) -> Result<Outcome, Error> {
        // No group is ever empty and the spread is known, so the loop has no question for the shards.
        let lloyd = Lloyd { purpose: Purpose::Result { sorted: false }, ..lloyd };
        lloyd.run(cx, &mut Shards::Local(Vec::new()), &mut Assignment::Seated(self), cells, Some(spread))
    }

    fn finish(self, cells: PowerDiagram, iterations: usize, converged: bool) -> Seated {
        let seats = self.seats.expect("a descent ends on an exact assignment");
        let cost = self.task.cost(&cells, &seats);
        Seated { cells, seats, cost, window: self.task.sizes.window, iterations, converged }
    }

    /// Sets the prices of `cells`, and returns the totals of the groups.
    pub fn assign(
        &mut self,
        cx: Context,
        cells: &mut PowerDiagram,
        accuracy: Accuracy,
    ) -> Result<ClusterSums, Error> {
        let is_exact = accuracy == Accuracy::Exact && !self.is_rough;
        match self.task.move_limit {
            Some(limit) => self.find_charge(cx, cells, limit, is_exact)?,
            None => self.relax(cx, cells, is_exact)?,
        }
        if self.task.fixed_point.weighing.uniform {
            self.take_flow(cx, cells, is_exact)?;
        } else if !self.is_rough {
            self.make_whole(cx, cells, is_exact)?;
        }
        let Some(seats) = &self.seats else { return Ok(self.active.totals(cx, &self.task.fixed_point)) };
        let (task, mut totals) = (&self.task, self.task.frozen.clone());
        for seat in seats {
            totals.add(
                &task.fixed_point,
                seat.group as usize,
                task.points.row(seat.point as usize),
                task.mass(seat),
            );
        }
        Ok(totals)
    }

    /// Without weights the flow is whole already, and the best there is unless moves have a limit.
    fn take_flow(&mut self, cx: Context, cells: &PowerDiagram, is_exact: bool) -> Result<(), Error> {
        let seats = self.rounded(false);
        if self.task.move_limit.is_none() {
            self.seats = Some(seats);
            return Ok(());
        }
        self.offer(cells, seats);
        // No charge may use up the limit exactly, and a search can spend what is left.
        if let Some(seats) = self.seats.clone().filter(|_| is_exact) {
            let reach = if self.task.points.len() <= FEW_POINTS {
                Reach::lavish(&self.task)
            } else {
                Reach::usual(&self.task)
            };
            let seats = self.search(cx, cells, &seats, reach)?;
            self.offer(cells, seats);
        }
        Ok(())
    }

    fn make_whole(&mut self, cx: Context, cells: &mut PowerDiagram, is_exact: bool) -> Result<(), Error> {
        self.dive(cx, cells, is_exact)?;
        let is_lavish = is_exact && self.task.is_thorough && self.task.points.len() <= FEW_POINTS;
        let roundings = match &self.seats {
            _ if is_lavish => (FEW_POINTS / self.task.points.len()).clamp(1, 8),
            None => usize::from(is_exact),
            Some(_) => usize::from(!self.task.anchors.groups.is_empty()),
        };
        let mut starts: Vec<_> = (0..roundings).map(|round| self.rounded(round > 0)).collect();
        let reach = if is_lavish { Reach::lavish(&self.task) } else { Reach::usual(&self.task) };
        starts.extend(self.seats.clone());
        let mut nearest = None;
        for start in starts {
            let seats = self.search(cx, cells, &start, reach)?;
            nearest.get_or_insert_with(|| seats.clone());
            self.offer(cells, seats);
        }
        if let Some(nearest) = nearest.filter(|_| self.seats.is_none()) {
            self.seats = Some(self.repair(cx, cells, nearest)?);
        }
        Ok(())
    }

    /// Takes seats that meet every limit and cost less than the present ones.
    fn offer(&mut self, cells: &PowerDiagram, seats: Vec<Seat>) {
        let task = &self.task;
        let is_cheaper =
            |known: &Vec<Seat>| task.cost(cells, &seats) < task.cost(cells, known) * (1.0 - LEAST_GAIN);
        if task.sizes.window.admits(&task.loads(&seats))
            && task.move_limit.is_none_or(|limit| task.moves(&seats) <= limit.rows)
            && self.seats.as_ref().is_none_or(is_cheaper)
        {
            self.seats = Some(seats);
        }
    }
}

/// Gives each of some rows a group of its own, at the least squared distance in all.
pub(crate) fn pair_off(
    cx: Context,
    fixed_point: &FixedPoint,
    rows: &[f64],
    cells: &PowerDiagram,
) -> Result<Vec<usize>, Error> {
    let mut points = UniqueRows::new(cells.dims);
    rows.chunks_exact(cells.dims)
        .for_each(|row| points.push(row, Multiplicity { hash: 0, each: 1, count: 1 }));
    let mut fixed_point = fixed_point.clone();
    fixed_point.weighing.uniform = true;
    let sizes = Sizes::stated(Limits { min: vec![0; cells.k()], max: vec![1; cells.k()] });
    let seated = Task::new(points, &fixed_point, sizes, 0)
        .assign(cx, PowerDiagram::free(cells.centres.clone(), cells.dims))?;
    Ok(seated.seats.iter().map(|seat| seat.group as usize).collect())
}

/// Puts seats in order, and joins those of one point in one group.
pub(super) fn tidy(mut seats: Vec<Seat>) -> Vec<Seat> {
    seats.retain(|seat| seat.rows > 0);
    seats.sort();
    seats.dedup_by(|next, kept| {
        let is_same = (next.point, next.group) == (kept.point, kept.group);
        kept.rows += if is_same { next.rows } else { 0 };
        is_same
    });
    seats
}
