//! A tabu search over moves and swaps of whole rows.
//!
//! Under tight limits hardly any single step keeps them, so the search may break them at a penalty.
//! A group's penalty rises while it is outside its limits, and all fall while none is.

use rustc_hash::FxHashMap;

use super::parcels::Reach;
use crate::numeric::Random;
use crate::problem::Limits;
use crate::runtime::{Context, Error};

const RISE: f64 = 1.15;
const FALL: f64 = 0.85;
/// Penalties stay within this factor of where they began.
const PENALTY_RANGE: f64 = 1e12;
/// A parcel that has moved rests for at least this many steps, and up to twice as many.
const REST: usize = 4;
/// While no seating is within the limits, the search is this many times as patient.
const URGENCY: usize = 4;

/// Rows that move together.
pub(super) struct Parcel {
    pub mass: i64,
    pub group: u32,
    /// Its present group is among them.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub group: u32,
    pub cost: f64,
    /// The cost with the group's price, which tells a promising move from a hopeless one.
    pub rank: f64,
    /// The rows that count as moved there.
    pub moves: i64,
}

/// What changes if a parcel crosses a border.
#[derive(Clone, Copy)]
struct Shift {
    parcel: usize,
    mass: i64,
    cost: f64,
    rank: f64,
    moves: i64,
}

/// A shift from either side of a border, or from both.
#[derive(Clone, Copy)]
struct Step {
    change: f64,
    shifts: [Option<Shift>; 2],
}

struct Border {
    groups: [usize; 2],
    /// Away from each side, by rank.
    shifts: [Vec<Shift>; 2],
    best: Step,
    /// The step at which `best` must be worked out again.
    stale_at: usize,
}

pub(super) struct Tabu<'a> {
    parcels: Vec<Parcel>,
    rests_until: Vec<usize>,
    loads: Vec<i64>,
    limits: &'a Limits,
    penalties: Vec<f64>,
    spare_moves: Option<i64>,
    borders: Vec<Border>,
    border_of: FxHashMap<[usize; 2], usize>,
    borders_around: Vec<Vec<usize>>,
}

const NO_STEP: Step = Step { change: f64::INFINITY, shifts: [None; 2] };

impl<'a> Tabu<'a> {
    /// `loads` include the parcels. Penalties are for each unit of mass outside the limits.
    pub fn new(
        parcels: Vec<Parcel>,
        loads: Vec<i64>,
        limits: &'a Limits,
        penalties: Vec<f64>,
        spare_moves: Option<i64>,
    ) -> Self {
        let mut tabu = Self {
            rests_until: vec![0; parcels.len()],
            parcels,
            borders_around: vec![Vec::new(); loads.len()],
            loads,
            limits,
            penalties,
            spare_moves,
            borders: Vec::new(),
            border_of: FxHashMap::default(),
        };
        (0..tabu.parcels.len()).for_each(|parcel| tabu.list(parcel));
        tabu
    }

    /// Each parcel's group in the cheapest seating within the limits, or else in the nearest to them.
    pub fn run(mut self, cx: Context, reach: Reach, random: &mut Random) -> Result<Vec<u32>, Error> {
        let first_penalties = self.penalties.clone();
        let (mut cost, mut best, mut best_at) = (0.0, (self.limits.breach(&self.loads), 0.0), 0);
        // The way back to the best seating.
        let mut trail = Vec::new();
        // Far from the limits, ever smaller gains could otherwise keep the search going.
        for now in 1..=self.parcels.len() + 16 * reach.patience {
            if now - best_at > reach.patience * if best.0 > 0.0 { URGENCY } else { 1 } {
                break;
            }
            cx.proceed()?;
            let (groups, step) = self.best_step(now, reach.swaps);
            for (side, shift) in step.shifts.iter().enumerate() {
                let Some(shift) = shift else { continue };
                trail.push((shift.parcel, groups[side] as u32));
                self.rests_until[shift.parcel] =
                    now + 1 + (REST + random.below(REST)).min(random.below(self.parcels.len()));
                self.shift(shift, groups[1 - side]);
                cost += shift.cost;
            }
            let breach = self.limits.breach(&self.loads);
            if (breach, cost + 1e-12 * step.change.abs()) < best {
                (best, best_at) = ((breach, cost), now);
                trail.clear();
            }
            if step.change >= 0.0 {
                self.adapt(breach > 0.0, &first_penalties);
            }
        }
        let mut groups: Vec<_> = self.parcels.iter().map(|parcel| parcel.group).collect();
        trail.into_iter().rev().for_each(|(parcel, group)| groups[parcel] = group);
        Ok(groups)
    }

    fn adapt(&mut self, is_breached: bool, first: &[f64]) {
        for (group, first) in first.iter().enumerate() {
            if !is_breached || self.limits.excess(group, self.loads[group]) > 0 {
                let penalty = self.penalties[group] * if is_breached { RISE } else { FALL };
                self.penalties[group] = penalty.clamp(first / PENALTY_RANGE, first * PENALTY_RANGE);
                self.touch(group);
            }
        }
    }

    fn touch(&mut self, group: usize) {
        self.borders_around[group].iter().for_each(|&border| self.borders[border].stale_at = 0);
    }

    /// The border between two groups, and the side of the first.
    fn border(&mut self, from: u32, to: u32) -> (&mut Border, usize) {
        let groups = [from.min(to) as usize, from.max(to) as usize];
        let index = *self.border_of.entry(groups).or_insert_with(|| {
            groups.iter().for_each(|&group| self.borders_around[group].push(self.borders.len()));
            self.borders.push(Border { groups, shifts: Default::default(), best: NO_STEP, stale_at: 0 });
            self.borders.len() - 1
        });
        (&mut self.borders[index], usize::from(from > to))
    }

    /// Offers a parcel's shifts from where it is.
    fn list(&mut self, parcel: usize) {
        let Parcel { mass, group, .. } = self.parcels[parcel];
        let choices = std::mem::take(&mut self.parcels[parcel].choices);
        let here =
            choices.iter().find(|choice| choice.group == group).expect("a parcel is in one of its choices");
        for there in choices.iter().filter(|choice| choice.group != group) {
            let (cost, rank, moves) =
                (there.cost - here.cost, there.rank - here.rank, there.moves - here.moves);
            let (border, side) = self.border(group, there.group);
            let place = border.shifts[side].partition_point(|shift| shift.rank <= rank);
            border.shifts[side].insert(place, Shift { parcel, mass, cost, rank, moves });
        }
        self.parcels[parcel].choices = choices;
    }

    fn shift(&mut self, shift: &Shift, to: usize) {
        let from = std::mem::replace(&mut self.parcels[shift.parcel].group, to as u32);
        for choice in 0..self.parcels[shift.parcel].choices.len() {
            let other = self.parcels[shift.parcel].choices[choice].group;
            if other != from {
                let (border, side) = self.border(from, other);
                border.shifts[side].retain(|listed| listed.parcel != shift.parcel);
            }
        }
        self.list(shift.parcel);
        self.loads[from as usize] -= shift.mass;
        self.loads[to] += shift.mass;
        self.touch(from as usize);
        self.touch(to);
        if let Some(spare) = self.spare_moves.as_mut().filter(|_| shift.moves != 0) {
            *spare -= shift.moves;
            self.borders.iter_mut().for_each(|border| border.stale_at = 0);
        }
    }

    fn best_step(&mut self, now: usize, swaps: usize) -> ([usize; 2], Step) {
        let mut best = ([0; 2], NO_STEP);
        for index in 0..self.borders.len() {
            if self.borders[index].stale_at <= now {
                (self.borders[index].best, self.borders[index].stale_at) =
                    self.weigh(&self.borders[index], now, swaps);
            }
            let border = &self.borders[index];
            if border.best.change < best.1.change {
                best = (border.groups, border.best);
            }
        }
        best
    }

    /// The best step across a border, and when a resting parcel could next offer a better one.
    fn weigh(&self, border: &Border, now: usize, swaps: usize) -> (Step, usize) {
        let [a, b] = border.groups;
        // With `mass` going from the first side to the second.
        let penalty = |mass: i64| {
            self.penalties[a] * self.limits.excess(a, self.loads[a] - mass) as f64
                + self.penalties[b] * self.limits.excess(b, self.loads[b] + mass) as f64
        };
        let (present, spare) = (penalty(0), self.spare_moves.map_or(i64::MAX, |spare| spare.max(0)));
        let (mut best, mut wakes_at) = (NO_STEP, usize::MAX);
        let is_awake = |shift: &&Shift| self.rests_until[shift.parcel] <= now;
        for (side, sign) in [(0, 1), (1, -1)] {
            for shift in &border.shifts[side] {
                if !is_awake(&shift) {
                    wakes_at = wakes_at.min(self.rests_until[shift.parcel]);
                } else if shift.cost - present < best.change && shift.moves <= spare {
                    let change = shift.cost + (penalty(sign * shift.mass) - present);
                    if change < best.change {
                        best = Step { change, shifts: [0, 1].map(|at| (at == side).then_some(*shift)) };
                    }
                }
            }
        }
        for there in border.shifts[0].iter().filter(is_awake).take(swaps) {
            for back in border.shifts[1].iter().filter(is_awake).take(swaps) {
                let cost = there.cost + back.cost;
                // Trading like for like changes nothing, and would always look better than a step uphill.
                let is_idle = there.mass == back.mass && cost == 0.0;
                if cost - present < best.change && there.moves + back.moves <= spare && !is_idle {
                    let change = cost + (penalty(there.mass - back.mass) - present);
                    if change < best.change {
                        best = Step { change, shifts: [Some(*there), Some(*back)] };
                    }
                }
            }
        }
        (best, wakes_at)
    }
}
