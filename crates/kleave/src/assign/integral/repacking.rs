//! A last resort for limits that no moves between near groups can meet: units go wherever they fit.

use crate::problem::{Base, Centres, Limits, Part, Problem, tidy};
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// The units that may be weighed, in all, as ones to make room or to fill a group.
const WORK: usize = 20_000_000;

struct Packing<'a> {
    problem: &'a Problem,
    centres: &'a Centres,
    parts: Vec<Part>,
    held: Base,
    /// For each group, its copies of units.
    rows: Vec<i64>,
    work: usize,
}

/// Takes units out of the groups that are too full, and puts them back by best fit decreasing. Groups
/// that hold too little then take what others can spare. `None` if either step fails.
pub(crate) fn repack(
    cx: Context,
    problem: &Problem,
    centres: &Centres,
    parts: &[Part],
) -> Result<Option<Vec<Part>>, Error> {
    let (held, mut rows) = (problem.holding(parts), vec![0; problem.groups()]);
    parts.iter().for_each(|part| rows[part.group as usize] += part.copies);
    let mut packing = Packing { problem, centres, parts: parts.to_vec(), held, rows, work: 0 };
    let mut pool = packing.evict();
    while let Some(unit) = pool.pop() {
        cx.proceed()?;
        let Some(ejected) = packing.insert(unit) else { return Ok(None) };
        pool.extend(ejected);
    }
    for group in 0..problem.k() {
        while packing.is_lacking(group, None) {
            cx.proceed()?;
            if packing.fill(group).is_none() {
                return Ok(None);
            }
        }
    }
    Ok(Some(tidy(packing.parts)))
}

fn cheapest(offers: impl Iterator<Item = (f64, usize)>) -> Option<usize> {
    offers.min_by(|a, b| a.0.total_cmp(&b.0)).map(|offer| offer.1)
}

impl Packing<'_> {
    /// The largest share of a limit that a unit takes.
    fn heft(&self, unit: u32) -> f64 {
        let share = |(&load, limits): (&i64, &Limits)| load as f64 / limits.max[0].max(1) as f64;
        self.problem
            .units
            .loads(unit as usize)
            .iter()
            .zip(&self.problem.limits)
            .map(share)
            .fold(0.0, f64::max)
    }

    /// Each of a group's totals with its limits, were one unit to leave and another to join.
    fn totals(
        &self,
        group: usize,
        leaving: Option<u32>,
        joining: Option<u32>,
    ) -> impl Iterator<Item = (i64, &Limits)> {
        let units = &*self.problem.units;
        self.problem.limits.iter().enumerate().map(move |(load, limits)| {
            let amount = |unit: Option<u32>| unit.map_or(0, |unit| units.loads(unit as usize)[load]);
            (self.held.loads[group * units.width + load] - amount(leaving) + amount(joining), limits)
        })
    }

    fn has_room(&self, group: usize, leaving: Option<u32>, joining: Option<u32>) -> bool {
        self.totals(group, leaving, joining).all(|(total, limits)| total <= limits.max[group])
    }

    fn is_empty(&self, group: usize, leaving: Option<u32>) -> bool {
        self.rows[group] == i64::from(leaving.is_some()) && !self.problem.base.is_occupied[group]
    }

    fn is_lacking(&self, group: usize, leaving: Option<u32>) -> bool {
        let mut hard = self.totals(group, leaving, None).skip(usize::from(self.problem.evenness.is_some()));
        (self.is_empty(group, leaving) && !self.problem.may_be_empty)
            || hard.any(|(total, limits)| total < limits.min[group])
    }

    /// What it costs a unit to join a group, if it may, in place of one that is `leaving`.
    fn offer(&self, unit: u32, group: usize, leaving: Option<u32>) -> Option<f64> {
        let Problem { units, costs, is_fixed, .. } = self.problem;
        let has_rival =
            || units.apart(unit as usize).any(|code| self.held.apart.get(&[code, group as u32]) > Some(&0));
        (self.has_room(group, leaving, Some(unit))
            && !has_rival()
            && costs.admits(units, unit as usize, group))
        .then_some(())?;
        // The centre of an empty group will follow its first unit.
        if self.is_empty(group, None) && !is_fixed {
            return Some(0.0);
        }
        let (candidate, is_within) = costs.candidate(units, unit as usize, self.centres, group, 0.0);
        is_within.then_some(candidate.cost + candidate.drift + candidate.penalty)
    }

    /// The parts that a copy could leave, with their places.
    fn movable(&self) -> impl Iterator<Item = (Part, usize)> {
        self.parts.iter().copied().zip(0..).filter(|(part, _)| {
            let is_served = (part.group as usize) < self.problem.k();
            part.copies > 0 && is_served && self.problem.units.all[part.unit as usize].pin == NONE
        })
    }

    fn remove(&mut self, place: usize) -> u32 {
        let part = Part { copies: -1, ..self.parts[place] };
        self.held.add(&self.problem.units, part);
        self.parts[place].copies -= 1;
        self.rows[part.group as usize] -= 1;
        part.unit
    }

    fn add(&mut self, unit: u32, group: usize) {
        let part = Part { unit, group: group as u32, copies: 1 };
        self.held.add(&self.problem.units, part);
        self.parts.push(part);
        self.rows[group] += 1;
    }

    /// Returns the units that had to leave, lightest first. Those are the easiest to find room for.
    fn evict(&mut self) -> Vec<u32> {
        let mut order = Vec::from_iter(self.movable().map(|(part, place)| (self.heft(part.unit), place)));
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut pool = Vec::new();
        for (_, place) in order.into_iter().filter(|(heft, _)| *heft > 0.0) {
            while self.parts[place].copies > 0 && !self.has_room(self.parts[place].group as usize, None, None)
            {
                pool.push(self.remove(place));
            }
        }
        pool
    }

    /// Places a unit, and returns any that it ejected. That one is lighter, so every such chain ends.
    fn insert(&mut self, unit: u32) -> Option<Option<u32>> {
        let groups = 0..self.problem.k();
        if let Some(group) =
            cheapest(groups.filter_map(|group| Some((self.offer(unit, group, None)?, group))))
        {
            self.add(unit, group);
            return Some(None);
        }
        self.spend()?;
        let own = self.heft(unit);
        let lighter = self.movable().filter(|(part, _)| self.heft(part.unit) < own);
        let place = cheapest(lighter.filter_map(|(part, place)| {
            Some((self.offer(unit, part.group as usize, Some(part.unit))?, place))
        }))?;
        let ejected = self.remove(place);
        self.add(unit, self.parts[place].group as usize);
        Some(Some(ejected))
    }

    /// Gives a group the unit that loses least by it, of those that their own group can spare.
    fn fill(&mut self, group: usize) -> Option<()> {
        self.spend()?;
        let Problem { units, costs, .. } = self.problem;
        let loss = |(Part { unit, group: from, .. }, place): (Part, usize)| {
            let helps = self.is_empty(group, None) || self.heft(unit) > 0.0;
            (helps && !self.is_lacking(from as usize, Some(unit))).then_some(())?;
            let offer = self.offer(unit, group, None)?;
            Some((offer - costs.at(units, unit as usize, self.centres, from as usize).0, place))
        };
        let unit = self.remove(cheapest(self.movable().filter_map(loss))?);
        self.add(unit, group);
        Some(())
    }

    /// Counts a look at every part, unless there have been too many.
    fn spend(&mut self) -> Option<()> {
        self.work += self.parts.len();
        (self.work < WORK).then_some(())
    }
}
