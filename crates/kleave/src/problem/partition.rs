//! Units in groups, under local search. It prices a move, applies it and undoes it, for swaps, tabu
//! search and annealing alike.

use super::instance::{Base, Problem};
use super::units::Part;

/// Each unit of its problem is one copy.
pub(crate) struct Partition<'a> {
    pub problem: &'a Problem,
    pub labels: Vec<u32>,
    members: Vec<Vec<u32>>,
    /// Each unit's place among its group's members.
    places: Vec<u32>,
    /// The sums of the base and the members.
    held: Base,
    /// For each group, the rows too many that must be apart.
    clashes: Vec<i64>,
    moved: i64,
    /// Moved units with their former groups, since the last [`Partition::commit`].
    journal: Vec<(u32, u32)>,
}

impl<'a> Partition<'a> {
    pub fn new(problem: &'a Problem, labels: Vec<u32>) -> Self {
        let parts: Vec<_> =
            labels.iter().zip(0..).map(|(&group, unit)| Part { unit, group, copies: 1 }).collect();
        let (mut members, mut places) = (vec![Vec::new(); problem.groups()], Vec::with_capacity(parts.len()));
        for part in &parts {
            places.push(members[part.group as usize].len() as u32);
            members[part.group as usize].push(part.unit);
        }
        let (held, mut clashes) = (problem.holding(&parts), vec![0; problem.groups()]);
        held.apart.iter().for_each(|(&[_, group], &rows)| clashes[group as usize] += i64::from(rows) - 1);
        Self {
            problem,
            labels,
            members,
            places,
            held,
            clashes,
            moved: problem.moved(&parts),
            journal: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn label(&self, unit: u32) -> u32 {
        self.labels[unit as usize]
    }

    #[inline(always)]
    pub fn members(&self, group: usize) -> &[u32] {
        &self.members[group]
    }

    #[inline(always)]
    pub fn loads(&self, group: usize) -> &[i64] {
        &self.held.loads[group * self.problem.units.width..][..self.problem.units.width]
    }

    /// Writes the weighted mean of a group that has some weight.
    #[inline(always)]
    pub fn mean(&self, group: usize, mean: &mut [f64]) {
        let (first, share) = (group * mean.len(), 1.0 / self.held.weights[group]);
        let sums = self.held.origins[first..].iter().zip(&self.held.moments[first..]);
        mean.iter_mut().zip(sums).for_each(|(x, (origin, moment))| *x = origin + moment * share);
    }

    /// How far a group's total of one load would lie outside its limits after a `change`.
    #[inline(always)]
    pub fn excess(&self, group: usize, load: usize, change: i64) -> i64 {
        self.problem.limits[load].excess(group, self.loads(group)[load] + change)
    }

    /// The faults of a group that are no sums of loads, were one unit to leave and another to join:
    /// rows too many that must be apart, and having no row.
    #[inline(always)]
    pub fn faults(&self, group: usize, leaving: Option<u32>, joining: Option<u32>) -> i64 {
        let problem = self.problem;
        if group >= problem.k() {
            return 0;
        }
        let is_left_empty = joining.is_none() && self.members[group].len() == usize::from(leaving.is_some());
        let empty = i64::from(is_left_empty && !problem.base.is_occupied[group] && !problem.may_be_empty);
        if problem.units.most_apart < 2 {
            return empty;
        }
        let codes = |unit: Option<u32>| unit.into_iter().flat_map(|unit| problem.units.apart(unit as usize));
        let rows = |code| self.held.apart.get(&[code, group as u32]).copied().unwrap_or(0);
        let relieved = codes(leaving).filter(|&code| rows(code) > 1).count();
        let added =
            codes(joining).filter(|&code| rows(code) > u32::from(codes(leaving).any(|other| other == code)));
        empty + self.clashes[group] + added.count() as i64 - relieved as i64
    }

    /// The sums of each group.
    #[inline(always)]
    pub fn held(&self) -> &Base {
        &self.held
    }

    /// What counts as moved.
    pub fn moved(&self) -> i64 {
        self.moved
    }

    /// How far all groups are from the hard limits and from evenness.
    pub fn breach(&self) -> [f64; 2] {
        (0..self.members.len()).fold([0.0; 2], |[broken, uneven], group| {
            let [hard, soft] = self.problem.breach(group, self.loads(group));
            [broken + hard + self.faults(group, None, None) as f64, uneven + soft]
        })
    }

    pub fn shift(&mut self, unit: u32, to: u32) {
        if self.label(unit) != to {
            self.journal.push((unit, self.label(unit)));
            self.relabel(unit, to);
        }
    }

    fn relabel(&mut self, unit: u32, to: u32) {
        let (problem, index) = (self.problem, unit as usize);
        let (from, place) = (std::mem::replace(&mut self.labels[index], to) as usize, self.places[index]);
        self.members[from].swap_remove(place as usize);
        if let Some(&filler) = self.members[from].get(place as usize) {
            self.places[filler as usize] = place;
        }
        self.places[index] = self.members[to as usize].len() as u32;
        self.members[to as usize].push(unit);
        for (group, copies) in [(from, -1), (to as usize, 1)] {
            self.clashes[group] += self.held.add(&problem.units, Part { unit, group: group as u32, copies });
            self.moved += copies * problem.costs.moved(&problem.units, index, group);
        }
    }

    /// A point to [`Partition::rewind`] to.
    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    /// Undoes the moves made since `mark`.
    pub fn rewind(&mut self, mark: usize) {
        while self.journal.len() > mark
            && let Some((unit, from)) = self.journal.pop()
        {
            self.relabel(unit, from);
        }
    }

    /// Makes all moves final.
    pub fn commit(&mut self) {
        self.journal.clear();
    }
}
