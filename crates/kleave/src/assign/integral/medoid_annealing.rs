//! Simulated annealing of a few small groups whose centres are rows.
//!
//! In a small group one unit more or less changes the best centre, which Lloyd's iteration cannot
//! foresee. Here every move is priced with the medoids that its two groups would then have. Limits may
//! be broken at a penalty, which rises for a group while it is outside them.

use crate::numeric::Random;
use crate::problem::{BEYOND_RADIUS, Centres, Partition, Problem};
use crate::runtime::{Context, Error};

/// How often each unit is offered a move. Many short runs gain more than a few long ones.
const SWEEPS: usize = 250;
/// The first temperature against the cost of a usual move, and the last against the first.
const HEAT: f64 = 0.35;
const COOLING: f64 = 0.3;
/// The factors on a group's penalty after a sweep that leaves it outside its limits, or inside.
const RISE: f64 = 1.1;
const FALL: f64 = 0.97;

/// A unit that leaves a group, and one that joins it.
type Trade = [Option<u32>; 2];

struct Annealing<'a> {
    partition: Partition<'a>,
    /// For each unit, its cost with each other one as the centre.
    costs: Vec<f64>,
    /// For each unit, the cost of its group with it as the centre, and for each group the least of those.
    sums: Vec<f64>,
    least: Vec<f64>,
    /// For each group, how far it is from its rules, and what each mean unit of that pays.
    breaches: Vec<f64>,
    penalties: Vec<f64>,
    per_unit: Vec<f64>,
}

/// The best labels that are met within the limits, from `labels` that are. Each unit is one copy.
pub(crate) fn anneal_medoids(
    cx: Context,
    problem: &Problem,
    labels: Vec<u32>,
    random: &mut Random,
) -> Result<Vec<u32>, Error> {
    let (count, k, mut best) = (labels.len(), problem.k(), labels.clone());
    let mut state = Annealing::new(problem, labels);
    let mut record: f64 = state.least.iter().sum();
    // In a larger group, a unit at the border is hardly nearer to one centre than to the next.
    let usual = record / count as f64;
    let heat = HEAT * usual * (k as f64 / count as f64).sqrt() * (0.5 + random.unit());
    state.penalties.fill(usual);
    let width = (4 + count / k).min(count - 1);
    let neighbours = state.neighbours(width);
    for sweep in 0..if width > 0 && usual > 0.0 { SWEEPS } else { 0 } {
        cx.proceed()?;
        let temperature = heat * libm::pow(COOLING, sweep as f64 / SWEEPS as f64);
        for (unit, near) in (0..).zip(neighbours.chunks_exact(width)) {
            let draw = random.below(2 * width);
            state.attempt(unit, near[draw / 2], draw.is_multiple_of(2), temperature, random);
        }
        let mut is_within = true;
        for group in 0..k {
            let is_breached = state.breaches[group] > 0.0;
            let penalty = state.penalties[group] * if is_breached { RISE } else { FALL };
            state.penalties[group] = penalty.clamp(0.05 * usual, 1e6 * usual);
            is_within &= !is_breached;
        }
        let cost = state.least.iter().sum();
        if is_within && cost < record {
            record = cost;
            best.clone_from(&state.partition.labels);
        }
        state.partition.commit();
    }
    Ok(best)
}

impl<'a> Annealing<'a> {
    fn new(problem: &'a Problem, labels: Vec<u32>) -> Self {
        let (units, k, count) = (&*problem.units, problem.k(), labels.len());
        let places = Centres { dims: units.dims, points: units.positions().to_vec() };
        let cost = |pair: usize| {
            let (cost, beyond) = problem.costs.at(units, pair / count, &places, pair % count);
            if beyond > 0.0 { BEYOND_RADIUS * cost } else { cost }
        };
        let mut state = Self {
            partition: Partition::new(problem, labels),
            costs: (0..count * count).map(cost).collect(),
            sums: vec![0.0; count],
            least: vec![0.0; k],
            breaches: vec![0.0; k],
            penalties: vec![0.0; k],
            per_unit: (0..units.width).map(|load| count as f64 / units.total(load).max(1) as f64).collect(),
        };
        for unit in 0..count {
            let members = state.partition.members(state.partition.labels[unit] as usize);
            state.sums[unit] = members.iter().map(|&member| state.cost(Some(member), unit as u32)).sum();
        }
        state.least = (0..k).map(|group| state.least_after(group, [None; 2])).collect();
        state.breaches = (0..k).map(|group| state.breach(group, [None; 2])).collect();
        state
    }

    /// For each unit, the `width` others that it would cost least at.
    fn neighbours(&self, width: usize) -> Vec<u32> {
        let count = self.sums.len() as u32;
        let nearest = |unit: u32| {
            let mut others = Vec::from_iter((0..count).filter(|&other| other != unit));
            others.sort_by_cached_key(|&other| self.cost(Some(unit), other).to_bits());
            others.into_iter().take(width)
        };
        (0..count).flat_map(nearest).collect()
    }

    #[inline(always)]
    fn cost(&self, unit: Option<u32>, centre: u32) -> f64 {
        unit.map_or(0.0, |unit| self.costs[unit as usize * self.sums.len() + centre as usize])
    }

    /// The cost of a group about its medoid, after a trade.
    #[inline(always)]
    fn least_after(&self, group: usize, [leaving, joining]: Trade) -> f64 {
        let (mut least, mut about_joiner) = (f64::INFINITY, 0.0);
        for &member in self.partition.members(group) {
            if Some(member) != leaving {
                let sum =
                    self.sums[member as usize] - self.cost(leaving, member) + self.cost(joining, member);
                least = if sum < least { sum } else { least };
                about_joiner += self.cost(Some(member), joining.unwrap_or(member));
            }
        }
        joining.map_or(least, |unit| least.min(about_joiner + self.cost(joining, unit)))
    }

    /// How far a group would be from its rules after a trade, in mean units.
    #[inline(always)]
    fn breach(&self, group: usize, [leaving, joining]: Trade) -> f64 {
        let (units, mut breach) =
            (&*self.partition.problem.units, self.partition.faults(group, leaving, joining) as f64);
        for (load, per_unit) in self.per_unit.iter().enumerate() {
            let amount = |unit: Option<u32>| unit.map_or(0, |unit| units.loads(unit as usize)[load]);
            breach += self.partition.excess(group, load, amount(joining) - amount(leaving)) as f64 * per_unit;
        }
        breach
    }

    /// Tries a unit in the group of an `other` one, or in its place. A group that would be left empty
    /// takes any unit at all, which is how groups leave a place that has too many.
    #[inline(always)]
    fn attempt(&mut self, unit: u32, other: u32, is_swap: bool, temperature: f64, random: &mut Random) {
        let label = |unit| self.partition.label(unit) as usize;
        let (from, to) = (label(unit), label(other));
        if from == to {
            return;
        }
        let is_reopened = !is_swap && self.partition.members(from).len() == 1;
        let spare = if is_reopened { random.below(self.sums.len()) as u32 } else { unit };
        let donor = label(spare);
        let back = if is_reopened { Some(spare) } else { is_swap.then_some(other) };
        let trades = [
            (to, [back.filter(|_| is_swap), Some(unit)]),
            (from, [Some(unit), back]),
            (donor, [Some(spare), None]),
        ];
        let (trades, Problem { costs, units, .. }) =
            (&trades[..2 + usize::from(is_reopened)], self.partition.problem);
        if (is_reopened && (donor == from || donor == to))
            || !costs.admits(units, unit as usize, to)
            || back.is_some_and(|back| !costs.admits(units, back as usize, from))
        {
            return;
        }
        let (mut rise, mut least) = (0.0, [0.0; 3]);
        for (&(group, trade), least) in trades.iter().zip(&mut least) {
            *least = self.least_after(group, trade);
            rise += *least - self.least[group]
                + self.penalties[group] * (self.breach(group, trade) - self.breaches[group]);
        }
        if rise > 0.0 && rise > temperature * random.luck() {
            return;
        }
        self.partition.shift(unit, to as u32);
        back.into_iter().for_each(|back| self.partition.shift(back, from as u32));
        for (&(group, [leaving, joining]), least) in trades.iter().zip(least) {
            (self.least[group], self.breaches[group]) = (least, self.breach(group, [None; 2]));
            let members = self.partition.members(group);
            for &member in members {
                self.sums[member as usize] = match Some(member) == joining {
                    true => members.iter().map(|&other| self.cost(Some(other), member)).sum(),
                    false => {
                        self.sums[member as usize] - self.cost(leaving, member) + self.cost(joining, member)
                    }
                };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::{CentreRule, Limits};
    use crate::space::Metric;

    #[test]
    fn running_sums_equal_those_made_afresh() {
        let random = &mut Random::new(0, 0);
        let points = (0..28).map(|_| random.below(4) as f64).collect();
        let problem =
            Problem::of_points(CentreRule::exact(Metric::Euclidean), 2, points, Limits::alike(6, 2, 3));
        let mut state = Annealing::new(&problem, (0..14).map(|unit| unit % 6).collect());
        for step in 0..2000 {
            let [unit, other] = [0; 2].map(|_| random.below(14) as u32);
            state.attempt(unit, other, step % 3 == 0, 5.0, random);
            let fresh = Annealing::new(&problem, state.partition.labels.clone());
            assert_eq!(
                (&state.sums, &state.least, &state.breaches),
                (&fresh.sums, &fresh.least, &fresh.breaches)
            );
        }
    }
}
