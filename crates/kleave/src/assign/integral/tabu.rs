//! A tabu search over moves and swaps of whole units.
//!
//! Under tight limits hardly any single step keeps them, so the search may break them at a penalty.
//! A group's penalty for a load rises while it is outside those limits, and all fall while none is.
//! It ends on the best partition met: the nearest to the limits, then the cheapest.

use rustc_hash::FxHashMap;

use crate::numeric::Random;
use crate::problem::Partition;
use crate::runtime::{Context, Error};

/// The factors on penalties after a step that gains nothing.
const RISE: f64 = 1.15;
const FALL: f64 = 0.85;
/// Penalties stay within this factor of where they began.
const PENALTY_RANGE: f64 = 1e12;
/// A unit that has moved is tabu for at least this many steps, and up to twice as many.
const TENURE: usize = 4;
/// While no partition is within the hard limits though the totals allow one, the search is this many
/// times as patient.
const URGENCY: usize = 4;

/// How much of a problem a search sees, and how long it goes on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Reach {
    /// The units of each group that may move.
    pub units: usize,
    /// The best groups that each may go to.
    pub groups: usize,
    /// The units on each side of a border that may trade places.
    pub swaps: usize,
    /// The search ends after this many steps that find nothing better.
    pub patience: usize,
}

impl Reach {
    /// Enough to repair a rounding, and to compare starts.
    pub const QUICK: Self = Self { units: 48, groups: 4, swaps: 6, patience: 60 };
    /// For the best start of a small problem.
    pub const THOROUGH: Self = Self { units: 64, groups: 6, swaps: 10, patience: 800 };
    /// For limits that the others fail to meet.
    pub const WIDE: Self = Self { units: 256, groups: 16, swaps: 24, patience: 400 };
}

/// A group that a unit may be in.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub group: u32,
    pub cost: f64,
    /// The cost with the group's prices, which tells a promising move from a hopeless one.
    pub rank: f64,
    pub moved: i64,
}

/// What changes if a unit crosses a border.
#[derive(Clone, Copy)]
struct Shift {
    unit: u32,
    cost: f64,
    rank: f64,
    moved: i64,
    /// The unit's first load.
    load: i64,
}

/// What a group pays for its first load alone. That is quick to tell, and rules out most steps.
#[derive(Clone, Copy, Default)]
struct FirstLoad {
    penalty: f64,
    /// The least and the greatest change that keep it within its limits.
    room: [i64; 2],
}

impl FirstLoad {
    #[inline(always)]
    fn after(self, change: i64) -> f64 {
        self.penalty * (change - self.room[1]).max(self.room[0] - change).max(0) as f64
    }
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
    partition: Partition<'a>,
    /// For each unit, its present group among them.
    choices: Vec<Vec<Choice>>,
    tabu_until: Vec<usize>,
    /// For each group: one for each unit of mass outside the limits of each load, then one for each fault.
    penalties: Vec<f64>,
    borders: Vec<Border>,
    border_of: FxHashMap<[usize; 2], usize>,
    borders_around: Vec<Vec<usize>>,
}

const NO_STEP: Step = Step { change: f64::INFINITY, shifts: [None; 2] };

impl<'a> Tabu<'a> {
    pub fn new(partition: Partition<'a>, choices: Vec<Vec<Choice>>, penalties: Vec<f64>) -> Self {
        let (tabu_until, borders_around) =
            (vec![0; choices.len()], vec![Vec::new(); partition.problem.groups()]);
        let (borders, border_of) = (Vec::new(), FxHashMap::default());
        let mut tabu = Self { partition, choices, tabu_until, penalties, borders, border_of, borders_around };
        (0..tabu.choices.len() as u32).for_each(|unit| tabu.list(unit));
        tabu
    }

    /// Returns each unit's group.
    pub fn run(mut self, cx: Context, reach: Reach, random: &mut Random) -> Result<Vec<u32>, Error> {
        let (first_penalties, units) = (self.penalties.clone(), self.choices.len());
        let patience = reach.patience.min(units * (1 + reach.patience / 50));
        let problem = self.partition.problem;
        let has_room =
            problem.limits.iter().enumerate().all(|(load, limits)| limits.suit(problem.total(load)));
        let (mut cost, mut best, mut best_at) = (0.0, (self.standing(), 0.0), 0);
        // Far from the limits, ever smaller gains could otherwise keep the search going.
        for now in 1..=units + 16 * patience {
            if now - best_at > patience * if best.0.0 > 0.0 && has_room { URGENCY } else { 1 } {
                break;
            }
            cx.proceed()?;
            let (groups, step) = self.best_step(now, reach.swaps);
            for (side, shift) in step.shifts.iter().enumerate() {
                let Some(shift) = shift else { continue };
                self.tabu_until[shift.unit as usize] =
                    now + 1 + (TENURE + random.below(TENURE)).min(random.below(units));
                self.shift(shift, groups[1 - side]);
                cost += shift.cost;
            }
            let standing = self.standing();
            if (standing, cost + 1e-12 * step.change.abs()) < best {
                (best, best_at) = ((standing, cost), now);
                self.partition.commit();
            }
            if step.change >= 0.0 {
                self.adapt(standing.0 + standing.2 > 0.0, &first_penalties);
            }
        }
        self.partition.rewind(0);
        Ok(self.partition.labels)
    }

    fn spare_moves(&self) -> i64 {
        self.partition.problem.max_moved.map_or(i64::MAX, |max| max - self.partition.moved())
    }

    /// How far the hard limits, the limit on moves and evenness are missed.
    fn standing(&self) -> (f64, i64, f64) {
        let [broken, uneven] = self.partition.breach();
        (broken, -self.spare_moves().min(0), uneven)
    }

    fn adapt(&mut self, is_breached: bool, first: &[f64]) {
        let width = self.partition.problem.units.width;
        for (index, first) in first.iter().enumerate() {
            let (group, load) = (index / (width + 1), index % (width + 1));
            let excess = if load < width {
                self.partition.excess(group, load, 0)
            } else {
                self.partition.faults(group, None, None)
            };
            if !is_breached || excess > 0 {
                let penalty = self.penalties[index] * if is_breached { RISE } else { FALL };
                self.penalties[index] = penalty.clamp(first / PENALTY_RANGE, first * PENALTY_RANGE);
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

    /// Offers a unit's shifts from where it is.
    fn list(&mut self, unit: u32) {
        let (group, choices) = (self.partition.label(unit), std::mem::take(&mut self.choices[unit as usize]));
        let here =
            choices.iter().find(|choice| choice.group == group).expect("a unit is in one of its choices");
        let load = self.partition.problem.units.loads(unit as usize).first().copied().unwrap_or(0);
        for there in choices.iter().filter(|choice| choice.group != group) {
            let (cost, rank, moved) =
                (there.cost - here.cost, there.rank - here.rank, there.moved - here.moved);
            let (border, side) = self.border(group, there.group);
            let place = border.shifts[side].partition_point(|shift| shift.rank <= rank);
            border.shifts[side].insert(place, Shift { unit, cost, rank, moved, load });
        }
        self.choices[unit as usize] = choices;
    }

    fn shift(&mut self, shift: &Shift, to: usize) {
        let from = self.partition.label(shift.unit);
        for choice in 0..self.choices[shift.unit as usize].len() {
            let other = self.choices[shift.unit as usize][choice].group;
            if other != from {
                let (border, side) = self.border(from, other);
                border.shifts[side].retain(|listed| listed.unit != shift.unit);
            }
        }
        self.partition.shift(shift.unit, to as u32);
        self.list(shift.unit);
        self.touch(from as usize);
        self.touch(to);
        if shift.moved != 0 && self.partition.problem.max_moved.is_some() {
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

    /// The penalties of both groups of a border, were each of `leaving` to cross it from its side.
    #[inline(always)]
    fn penalty(&self, [a, b]: [usize; 2], leaving: [Option<u32>; 2]) -> f64 {
        let (partition, units) = (&self.partition, &*self.partition.problem.units);
        let [of_a, of_b] = [a, b].map(|group| &self.penalties[group * (units.width + 1)..][..=units.width]);
        let mut penalty = of_a[units.width] * partition.faults(a, leaving[0], leaving[1]) as f64
            + of_b[units.width] * partition.faults(b, leaving[1], leaving[0]) as f64;
        for load in 0..units.width {
            let [there, back] = leaving.map(|unit| unit.map_or(0, |unit| units.loads(unit as usize)[load]));
            penalty += of_a[load] * partition.excess(a, load, back - there) as f64
                + of_b[load] * partition.excess(b, load, there - back) as f64;
        }
        penalty
    }

    #[inline(always)]
    fn first_load(&self, group: usize) -> FirstLoad {
        let (limits, loads) = (&self.partition.problem.limits, self.partition.loads(group));
        loads.first().map_or_default(|held| FirstLoad {
            penalty: self.penalties[group * (loads.len() + 1)],
            room: [limits[0].min[group] - held, limits[0].max[group] - held],
        })
    }

    /// The best step across a border, and when a tabu unit could next offer a better one.
    fn weigh(&self, border: &Border, now: usize, swaps: usize) -> (Step, usize) {
        let (present, spare) = (self.penalty(border.groups, [None; 2]), self.spare_moves());
        let (mut best, mut wakes_at) = (NO_STEP, usize::MAX);
        let is_free = |shift: &&Shift| self.tabu_until[shift.unit as usize] <= now;
        let (a, b) = (self.first_load(border.groups[0]), self.first_load(border.groups[1]));
        let least_change = |cost: f64, load: i64| cost + (a.after(-load) + b.after(load) - present);
        let consider = |best: &mut Step, shifts: [Option<&Shift>; 2], cost: f64, moved: i64| {
            if moved <= spare.max(0) {
                let change =
                    cost + (self.penalty(border.groups, shifts.map(|shift| Some(shift?.unit))) - present);
                debug_assert!({
                    let [there, back] = shifts.map(|shift| shift.map_or(0, |shift| shift.load));
                    least_change(cost, there - back) <= change
                });
                // Trading like for like changes nothing, and would always look better than a step uphill.
                let is_idle = change == 0.0 && shifts.iter().all(Option::is_some);
                if change < best.change && !is_idle {
                    *best = Step { change, shifts: shifts.map(|shift| shift.copied()) };
                }
            }
        };
        for (side, shifts) in border.shifts.iter().enumerate() {
            for shift in shifts {
                if !is_free(&shift) {
                    wakes_at = wakes_at.min(self.tabu_until[shift.unit as usize]);
                } else if least_change(shift.cost, [shift.load, -shift.load][side]) < best.change {
                    let shifts = [0, 1].map(|at| (at == side).then_some(shift));
                    consider(&mut best, shifts, shift.cost, shift.moved);
                }
            }
        }
        for there in border.shifts[0].iter().filter(is_free).take(swaps) {
            for back in border.shifts[1].iter().filter(is_free).take(swaps) {
                let cost = there.cost + back.cost;
                if least_change(cost, there.load - back.load) < best.change {
                    consider(&mut best, [Some(there), Some(back)], cost, there.moved + back.moved);
                }
            }
        }
        (best, wakes_at)
    }
}
