//! The problem of putting whole units in a given number of groups. Every rule is a part of it: a cost,
//! a forbidden pair, or a limit on a sum.
//!
//! It may be a part of a larger problem, whose other rows are fixed in their groups as its [`Base`].

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::centres::{CentreRule, Centres};
use super::costs::{Costs, OTHER_GROUP};
use super::limits::Limits;
use super::medoids::Members;
use super::units::{Part, Units};
use crate::numeric::select_rows;
use crate::space::NONE;

#[derive(Clone)]
pub(crate) struct Problem {
    pub units: Arc<Units>,
    pub costs: Costs,
    /// For each load. If rows may be left out, their group comes last.
    pub limits: Vec<Limits>,
    /// Present if the limits on the first load are only a wish.
    pub evenness: Option<Evenness>,
    pub base: Base,
    /// The most that may count as moved. With a limit, the move penalty only steers the search.
    pub max_moved: Option<i64>,
    pub is_fixed: bool,
    pub may_be_empty: bool,
}

/// The wish for equal sizes, of which the limits are the range that counts as equal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evenness {
    /// How far from their share divided rows may leave the groups.
    pub margin: i64,
    /// A group that is further from its share than this is worth a long search.
    pub leeway: i64,
}

/// What the groups hold beyond the units.
#[derive(Clone, Debug, Default)]
pub(crate) struct Base {
    /// For each group and load.
    pub loads: Vec<i64>,
    pub is_occupied: Vec<bool>,
    pub weights: Vec<f64>,
    /// For each group, the weighted sum of its rows' offsets from its point in `origins`.
    pub moments: Vec<f64>,
    pub origins: Vec<f64>,
    /// The rows of each code of `apart` in each group.
    pub apart: FxHashMap<[u32; 2], u32>,
}

/// How good a plan is. Less is better, and each field counts before the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Score {
    /// How far hard rules are broken, but for the limit on moves.
    pub broken: f64,
    pub excess_moves: i64,
    pub uneven: f64,
    pub cost: f64,
}

impl Score {
    pub fn is_feasible(&self) -> bool {
        self.broken == 0.0 && self.excess_moves == 0
    }

    /// Whether it is less by more than rounding.
    pub fn beats(&self, other: &Self) -> bool {
        Self { cost: self.cost + 1e-12 * self.cost.abs(), ..*self } < *other
    }
}

impl Base {
    pub fn empty(groups: usize, units: &Units) -> Self {
        let mut base = Self::default();
        base.resize(groups, units);
        base
    }

    /// Whether the units are all there is.
    pub fn is_empty(&self) -> bool {
        !self.is_occupied.contains(&true)
    }

    /// Makes room for this many groups. The new ones are empty.
    pub fn resize(&mut self, groups: usize, units: &Units) {
        self.loads.resize(groups * units.width, 0);
        self.is_occupied.resize(groups, false);
        self.weights.resize(groups, 0.0);
        self.moments.resize(groups * units.dims, 0.0);
        self.origins.resize(groups * units.dims, 0.0);
    }

    /// Takes the part out if its copies are negative. Returns the change in the rows too many that must
    /// be apart.
    pub fn add(&mut self, units: &Units, Part { unit, group, copies }: Part) -> i64 {
        let (unit, at, dims) = (unit as usize, group as usize, units.dims);
        let (weight, position) = (units.all[unit].weight * copies as f64, units.position(unit));
        let loads = self.loads[at * units.width..].iter_mut().zip(units.loads(unit));
        loads.for_each(|(sum, load)| *sum += load * copies);
        if !std::mem::replace(&mut self.is_occupied[at], true) {
            self.origins[at * dims..][..dims].copy_from_slice(position);
        }
        let offsets = position.iter().zip(&self.origins[at * dims..]).map(|(x, origin)| x - origin);
        self.moments[at * dims..].iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += weight * offset);
        self.weights[at] += weight;
        let count = |code| {
            let rows = self.apart.entry([code, group]).or_default();
            let before = std::mem::replace(rows, rows.saturating_add_signed(copies as i32));
            i64::from((*rows).max(1)) - i64::from(before.max(1))
        };
        units.apart(unit).map(count).sum()
    }
}

impl Problem {
    /// All the units, in groups that hold nothing else and must each get some.
    pub fn new(units: Arc<Units>, costs: Costs, limits: Vec<Limits>) -> Self {
        let base = Base::empty(costs.k(), &units);
        Self {
            units,
            costs,
            limits,
            evenness: None,
            base,
            max_moved: None,
            is_fixed: false,
            may_be_empty: false,
        }
    }

    /// Points that each weigh 1, under limits on their number.
    pub fn of_points(rule: CentreRule, dims: usize, points: Vec<f64>, limits: Limits) -> Self {
        Self::new(Arc::new(Units::plain(dims, points)), Costs::plain(rule, limits.k()), vec![limits])
    }

    /// The total of one load, with the base.
    pub fn total(&self, load: usize) -> i64 {
        self.units.total(load) + self.base.loads.iter().skip(load).step_by(self.units.width).sum::<i64>()
    }

    /// The groups that have centres.
    #[inline(always)]
    pub fn k(&self) -> usize {
        self.costs.k()
    }

    /// Those, and the group of rows left out if there may be any.
    pub fn groups(&self) -> usize {
        self.costs.groups()
    }

    /// The problem of placing some `loose` parts, each as one unit, in some `groups`, which also hold
    /// the `firm` parts. If rows may be left out, their group must be the last of them.
    pub fn restrict(&self, groups: &[usize], loose: &[Part], firm: impl Iterator<Item = Part>) -> Self {
        let (units, all) = (&*self.units, &self.base);
        let places: FxHashMap<_, _> =
            groups.iter().zip(0..).map(|(&group, place)| (group as u32, place)).collect();
        let apart =
            all.apart.iter().filter_map(|(&[code, group], &rows)| Some(([code, *places.get(&group)?], rows)));
        let mut base = Base {
            loads: select_rows(&all.loads, units.width, groups),
            is_occupied: select_rows(&all.is_occupied, 1, groups),
            weights: select_rows(&all.weights, 1, groups),
            moments: select_rows(&all.moments, units.dims, groups),
            origins: select_rows(&all.origins, units.dims, groups),
            apart: apart.collect(),
        };
        for part in firm {
            base.add(units, Part { group: places[&part.group], ..part });
        }
        let renumber = |group: u32| match places.get(&group) {
            Some(&place) if (group as usize) < self.k() => place,
            _ if group == NONE => NONE,
            _ => OTHER_GROUP,
        };
        Self {
            units: Arc::new(units.of_parts(loose, renumber)),
            costs: self.costs.select(groups),
            limits: self.limits.iter().map(|limits| limits.select(groups)).collect(),
            base,
            ..*self
        }
    }

    /// The base with some parts added.
    pub fn holding(&self, parts: &[Part]) -> Base {
        let mut base = self.base.clone();
        for &part in parts {
            base.add(&self.units, part);
        }
        base
    }

    pub fn moved(&self, parts: &[Part]) -> i64 {
        let moved = |part: &Part| self.costs.moved(&self.units, part.unit as usize, part.group as usize);
        parts.iter().map(|part| part.copies * moved(part)).sum()
    }

    /// How far a group with these `loads` is from the hard limits and from evenness, as sums of squared
    /// shares of the limits. The squares spread out what cannot be mended.
    #[inline(always)]
    pub fn breach(&self, group: usize, loads: &[i64]) -> [f64; 2] {
        let mut breach = [0.0; 2];
        for (load, (limits, &mass)) in self.limits.iter().zip(loads).enumerate() {
            let excess = limits.excess(group, mass);
            if excess > 0 {
                let limit = if mass > limits.max[group] { limits.max[group] } else { limits.min[group] };
                let share = excess as f64 / limit.max(1) as f64;
                breach[usize::from(load == 0 && group < self.k() && self.evenness.is_some())] +=
                    share * share;
            }
        }
        breach
    }

    /// For each group, what it adds to [`Score::broken`] and [`Score::uneven`], radius aside.
    pub fn breaches(&self, held: &Base) -> Vec<[f64; 2]> {
        let width = self.units.width;
        let breach = |group: usize| {
            let [hard, soft] = self.breach(group, &held.loads[group * width..][..width]);
            [hard + f64::from(group < self.k() && !held.is_occupied[group] && !self.may_be_empty), soft]
        };
        let mut breaches: Vec<_> = (0..self.groups()).map(breach).collect();
        let mut clashes = vec![0; self.groups()];
        held.apart.iter().for_each(|(&[_, group], rows)| clashes[group as usize] += rows - 1);
        breaches
            .iter_mut()
            .zip(clashes)
            .take(self.k())
            .for_each(|(breach, rows)| breach[0] += f64::from(rows));
        breaches
    }

    pub fn score(&self, centres: &Centres, parts: &[Part]) -> Score {
        let excess_moves = self.max_moved.map_or(0, |max| (self.moved(parts) - max).max(0));
        let mut score = Score { excess_moves, ..Score::default() };
        for [broken, uneven] in self.breaches(&self.holding(parts)) {
            (score.broken, score.uneven) = (score.broken + broken, score.uneven + uneven);
        }
        for &Part { unit, group, copies } in parts {
            let (unit, group) = (unit as usize, group as usize);
            let (mut cost, beyond) = match self.costs.leave_out.filter(|_| group == self.k()) {
                Some([dropped, _]) => (dropped * self.units.all[unit].weight, 0.0),
                None => self.costs.at(&self.units, unit, centres, group),
            };
            if self.max_moved.is_none() {
                cost += self.costs.move_penalty(&self.units, unit, group);
            }
            (score.cost, score.broken) = (score.cost + copies as f64 * cost, score.broken + beyond);
        }
        score
    }

    /// Moves each centre to the best place for its `shares`, which are (unit, group, copies). Returns the
    /// weighted mean of the squared steps.
    pub fn recentre(&self, shares: &[(usize, usize, f64)], centres: &mut Centres) -> f64 {
        if self.is_fixed {
            return 0.0;
        }
        let mut members = vec![Vec::new(); self.groups()];
        shares.iter().for_each(|&(unit, group, copies)| members[group].push((unit, copies)));
        let (mut step, mut total) = (0.0, 0.0);
        for (group, members) in members.iter().enumerate().take(self.k()) {
            if let Some((centre, weight)) = self.centre_of(group, members, centres.point(group)) {
                let (gauge, present) = (&self.costs.gauge, centres.point(group));
                step += if centre == present {
                    0.0
                } else {
                    weight * gauge.square(gauge.length(&centre, present))
                };
                total += weight;
                centres.point_mut(group).copy_from_slice(&centre);
            }
        }
        if total > 0.0 { step / total } else { 0.0 }
    }

    /// The weighted mean squared distance from the centres to the `shares` that have one.
    pub fn mean_squared_error(&self, shares: &[(usize, usize, f64)], centres: &Centres) -> f64 {
        let (mut error, mut total) = (0.0, 0.0);
        for &(unit, group, copies) in shares.iter().filter(|share| share.1 < self.k()) {
            let weight = copies * self.units.all[unit].weight;
            let length = self.costs.gauge.length(self.units.position(unit), centres.point(group));
            (error, total) = (error + weight * self.costs.gauge.square(length), total + weight);
        }
        if total > 0.0 { error / total } else { 0.0 }
    }

    /// The best centre for a group's base and `members`, which are (unit, copies), and its weight.
    pub fn centre_of(
        &self,
        group: usize,
        members: &[(usize, f64)],
        present: &[f64],
    ) -> Option<(Vec<f64>, f64)> {
        let (units, base, dims) = (&*self.units, &self.base, self.units.dims);
        let weight = |&(unit, copies): &(usize, f64)| units.all[unit].weight * copies;
        let total = base.weights[group] + members.iter().map(weight).sum::<f64>();
        if self.costs.gauge.has_row_centres {
            let rows = members.iter().flat_map(|&(unit, copies)| {
                units
                    .sites(unit)
                    .map(move |(site, at)| (at, if total > 0.0 { site.weight * copies } else { 1.0 }))
            });
            let reach = self.costs.reach.filter(|_| self.costs.depots.is_none());
            let members = Members { gauge: &self.costs.gauge, rows: rows.collect(), reach };
            return Some((members.medoid(present)?.to_vec(), total));
        }
        // Offsets from one of the rows keep their precision, and give identical rows their own value.
        let origin = match members.iter().find(|member| weight(member) > 0.0).or(members.first()) {
            _ if base.weights[group] != 0.0 => &base.origins[group * dims..][..dims],
            anchor => units.position(anchor?.0),
        };
        let mut centre = base.moments[group * dims..][..dims].to_vec();
        for member in members {
            // A group of no weight has its plain mean as its centre.
            let weight = if total > 0.0 { weight(member) } else { 1.0 };
            let offsets = units.position(member.0).iter().zip(origin).map(|(x, origin)| x - origin);
            centre.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += weight * offset);
        }
        let divisor = if total > 0.0 { total } else { members.len().max(1) as f64 };
        centre.iter_mut().zip(origin).for_each(|(x, origin)| *x = origin + *x / divisor);
        if centre != origin || base.weights[group] != 0.0 {
            self.costs.centre_rule.normalise(&mut centre);
        }
        if let Some(reach) = self.costs.reach.filter(|_| self.costs.depots.is_none()) {
            let points: Vec<_> =
                members.iter().flat_map(|member| units.sites(member.0)).map(|site| site.1).collect();
            self.costs.centre_rule.keep_within(&points, reach, &mut centre, present);
        }
        Some((centre, total.max(0.0)))
    }
}
