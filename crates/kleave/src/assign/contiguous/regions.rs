//! Connected groups under search, and what moving one unit changes.

use crate::problem::{Centres, OTHER_GROUP, Objective, Part, Partition, Problem, Score};
use crate::space::{Links, NONE};

/// Strain is counted in whole parts of this, so that its changes add up exactly.
pub(super) const STRAIN_UNIT: f64 = 65536.0;
/// A unit in a group that it may not join strains as much as two units too many.
const FAULT: f64 = 6.0;
/// The cost of a cut link, in typical flips. It shortens the borders by about a quarter, at much the same cost.
const CUT_COST: f64 = 8.0;
/// With a smaller share of the units on the move, the borders are the planner's own and stay as they are.
const MANY_MOVES: f64 = 0.1;
/// Groups of fewer units have no room for tendrils.
const MAP_UNITS: usize = 16;

/// A problem, and the links between its units.
#[derive(Clone, Copy)]
pub(crate) struct LinkedProblem<'a> {
    pub problem: &'a Problem,
    pub links: &'a Links,
    /// What each link between two groups adds to the cost.
    pub per_cut: f64,
}

impl<'a> LinkedProblem<'a> {
    /// A replan that must move many rows saves penalties by leaving tendrils to rows that stay, which no
    /// planner wants. On a map, this gives cut links a cost against that, in proportion to a row of the `start`.
    pub fn with_short_borders(self, start: &Layout) -> Self {
        let Self { problem, links, .. } = self;
        let (units, costs) = (&*problem.units, &problem.costs);
        // Neighbours on a map have nearly three links each. The links of a network are not its borders.
        let is_map = costs.gauge.ground.is_none()
            && links.count() > 2 * units.len()
            && units.len() >= MAP_UNITS * problem.k();
        let movers = (0..units.len()).filter(|&unit| units.moved(unit, start.labels[unit]) > 0).count();
        let is_redrawn = is_map && movers as f64 > MANY_MOVES * units.len() as f64;
        Self { per_cut: if is_redrawn { CUT_COST * start.usual_costs(problem)[1] } else { 0.0 }, ..self }
    }

    /// The problem's score, with the links that are cut.
    pub fn score(&self, layout: &Layout) -> Score {
        let score = layout.score(self.problem);
        let cut = |(unit, own): (u32, &u32)| {
            self.links.of(unit).iter().filter(|&&end| layout.labels[end as usize] > *own).count()
        };
        let cut: usize = if self.per_cut > 0.0 { (0..).zip(&layout.labels).map(cut).sum() } else { 0 };
        Score { cost: score.cost + self.per_cut * cut as f64, ..score }
    }
}

/// A group for each unit, and a centre for each group.
#[derive(Clone)]
pub(crate) struct Layout {
    pub labels: Vec<u32>,
    pub centres: Centres,
}

impl Layout {
    pub fn parts(&self) -> Vec<Part> {
        self.labels.iter().zip(0..).map(|(&group, unit)| Part { unit, group, copies: 1 }).collect()
    }

    pub(super) fn shares(&self) -> Vec<(usize, usize, f64)> {
        self.labels.iter().enumerate().map(|(unit, &group)| (unit, group as usize, 1.0)).collect()
    }

    pub fn recentre(&mut self, problem: &Problem) {
        problem.recentre(&self.shares(), &mut self.centres);
    }

    /// What an average unit costs, and a typical flip of one across a border.
    pub(super) fn usual_costs(&self, problem: &Problem) -> [f64; 2] {
        let (weight, count) =
            (problem.units.all.iter().map(|unit| unit.weight).sum::<f64>(), self.labels.len() as f64);
        let error = problem.mean_squared_error(&self.shares(), &self.centres);
        let error = if problem.costs.gauge.objective == Objective::Distance { error.sqrt() } else { error }
            * weight
            / count;
        let unit_cost = if error > 0.0 { error } else { 1.0 };
        // In the plane, a unit next to a border is nearly as close to the other centre, the more so the more
        // units a group has.
        [unit_cost, unit_cost / (count / problem.k() as f64).sqrt()]
    }

    pub fn score(&self, problem: &Problem) -> Score {
        let score = problem.score(&self.centres, &self.parts());
        let is_barred =
            |&(unit, &group): &(usize, &u32)| !problem.costs.admits(&problem.units, unit, group as usize);
        let broken = score.broken + self.labels.iter().enumerate().filter(is_barred).count() as f64;
        // Rounded, so that the order of their sums cannot outweigh the cost.
        Score { broken: f64::from(broken as f32), uneven: f64::from(score.uneven as f32), ..score }
    }
}

/// What a move adds. The two penalties are in [`STRAIN_UNIT`]s.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub cost: f64,
    /// For loads outside their limits.
    pub strain: i64,
    /// For every other rule.
    pub faults: i64,
}

impl Change {
    pub fn add(&mut self, other: Self) {
        (self.cost, self.strain, self.faults) =
            (self.cost + other.cost, self.strain + other.strain, self.faults + other.faults);
    }

    pub fn penalty(&self) -> i64 {
        self.strain + self.faults
    }
}

/// Groups that are each one piece, but for that of the units left out.
pub(super) struct Regions<'a> {
    pub problem: &'a Problem,
    pub links: &'a Links,
    pub partition: Partition<'a>,
    /// They stand still during a search. The radius is measured from them.
    pub centres: Centres,
    /// The cost is the squared distance to each group's mean, whose change is known exactly.
    pub follows_means: bool,
    per_cut: f64,
    /// The squared distance is the only cost of a unit, and loads are the only rule.
    is_plain: bool,
    /// For each load, and for what counts as moved: one over an average unit's amount.
    pub per_unit: Vec<f64>,
    per_moved: f64,
    fault: f64,
}

/// The square evens out what cannot be met, and the linear part keeps up the pressure on small misses.
#[inline(always)]
pub(super) fn strain_of(units: f64) -> f64 {
    units * (units + 1.0)
}

#[inline(always)]
pub(super) fn whole_strain(units: f64) -> i64 {
    (strain_of(units.min(1e5)) * STRAIN_UNIT) as i64 + i64::from(units > 0.0)
}

impl<'a> Regions<'a> {
    pub fn new(LinkedProblem { problem, links, per_cut }: LinkedProblem<'a>, layout: Layout) -> Self {
        let (units, costs) = (&*problem.units, &problem.costs);
        let per_unit = |total: i64| units.len() as f64 / total.max(1) as f64;
        let follows_means = !problem.is_fixed && costs.depots.is_none() && costs.gauge.is_plain();
        let is_free = units.all.iter().all(|unit| unit.pin == NONE && unit.class == NONE);
        let has_terms =
            costs.reach.is_some() || costs.leave_out.is_some() || costs.move_penalty.per_amount > 0.0;
        let movable = problem
            .max_moved
            .map_or(0, |_| (0..units.len()).map(|unit| units.moved(unit, OTHER_GROUP)).sum());
        // A wish for equal sizes must give way to any rule, however far a group is from its share.
        let urgency =
            if problem.evenness.is_some() { (units.len() / problem.k()).max(1) as f64 } else { 1.0 };
        Self {
            problem,
            links,
            partition: Partition::new(problem, layout.labels),
            centres: layout.centres,
            follows_means,
            per_cut,
            is_plain: follows_means
                && is_free
                && !has_terms
                && units.most_apart < 2
                && problem.max_moved.is_none(),
            per_unit: (0..units.width).map(|load| per_unit(units.total(load))).collect(),
            per_moved: per_unit(movable),
            fault: FAULT * urgency * STRAIN_UNIT,
        }
    }

    /// With the centres moved to suit the groups.
    pub fn into_layout(self) -> Layout {
        let mut layout = Layout { labels: self.partition.labels, centres: self.centres };
        layout.recentre(self.problem);
        layout
    }

    #[inline(always)]
    pub fn label(&self, unit: u32) -> u32 {
        self.partition.label(unit)
    }

    #[inline(always)]
    pub fn members(&self, group: u32) -> &[u32] {
        self.partition.members(group as usize)
    }

    /// The group of the units that are left out, if there may be any.
    pub fn outside(&self) -> Option<u32> {
        self.problem.costs.leave_out.map(|_| self.problem.k() as u32)
    }

    /// By how many average units a group's load lies above its limits, or if negative, below them.
    pub fn surplus(&self, group: u32, load: usize) -> f64 {
        let (limits, total) = (&self.problem.limits[load], self.partition.loads(group as usize)[load]);
        (total - total.min(limits.max[group as usize]).max(limits.min[group as usize])) as f64
            * self.per_unit[load]
    }

    pub fn strain(&self, group: u32) -> i64 {
        (0..self.per_unit.len()).map(|load| whole_strain(self.surplus(group, load).abs())).sum()
    }

    /// A unit's cost and faults in a group, as far as they depend on no other unit.
    #[inline(always)]
    pub fn terms(&self, unit: u32, group: u32) -> (f64, i64) {
        if self.is_plain {
            return (0.0, 0);
        }
        let (costs, units, unit, group) =
            (&self.problem.costs, &*self.problem.units, unit as usize, group as usize);
        let (cost, beyond) = match costs.leave_out.filter(|_| group == costs.k()) {
            Some([_, weightless]) if units.all[unit].weight == 0.0 => (weightless * costs.least_weight, 0.0),
            Some([dropped, _]) => (dropped * units.all[unit].weight, 0.0),
            None if self.follows_means && costs.reach.is_none() => (0.0, 0.0),
            None => {
                let (cost, beyond) = costs.at(units, unit, &self.centres, group);
                (if self.follows_means { 0.0 } else { cost }, beyond)
            }
        };
        let penalty =
            if self.problem.max_moved.is_none() { costs.move_penalty(units, unit, group) } else { 0.0 };
        let barred = if costs.admits(units, unit, group) { 0.0 } else { 4.0 };
        (cost + penalty, ((beyond + barred) * self.fault) as i64)
    }

    /// What moving a unit to another group would change.
    #[inline(always)]
    pub fn change(&self, unit: u32, to: u32) -> Change {
        let (problem, partition, units) = (self.problem, &self.partition, &*self.problem.units);
        let (from, mut change) = (self.label(unit), Change::default());
        for (group, sign) in [(from as usize, -1), (to as usize, 1)] {
            for (load, (&amount, per_unit)) in
                units.loads(unit as usize).iter().zip(&self.per_unit).enumerate()
            {
                let strain = |by: i64| whole_strain(partition.excess(group, load, by) as f64 * per_unit);
                change.strain += strain(sign * amount) - strain(0);
            }
            if group < problem.k() {
                change.cost += self.error_change(unit as usize, group, sign as f64);
            }
        }
        if self.per_cut > 0.0 {
            let ends =
                |group| self.links.of(unit).iter().filter(|&&end| self.label(end) == group).count() as f64;
            change.cost += self.per_cut * (ends(from) - ends(to));
        }
        if self.is_plain {
            return change;
        }
        let (before, after) = (self.terms(unit, from), self.terms(unit, to));
        let (from, to) = (from as usize, to as usize);
        let clashes = partition.faults(from, Some(unit), None) - partition.faults(from, None, None)
            + (partition.faults(to, None, Some(unit)) - partition.faults(to, None, None));
        change.cost += after.0 - before.0;
        change.faults = after.1 - before.1 + clashes * self.fault as i64;
        if let Some(max) = problem.max_moved {
            let moved = |group| problem.costs.moved(units, unit as usize, group);
            let penalty = |total: i64| {
                ((total - max).max(0) as f64 * self.per_moved * self.fault / 3.0) as i64
                    + i64::from(total > max)
            };
            change.faults +=
                penalty(partition.moved() + moved(to) - moved(from)) - penalty(partition.moved());
        }
        change
    }

    /// The change in a group's squared error about its mean if a unit joins it, or with a `sign` of −1
    /// leaves it (Hartigan's formula). Units of no weight are drawn faintly to the nearer centre.
    #[inline(always)]
    fn error_change(&self, unit: usize, group: usize, sign: f64) -> f64 {
        let (units, held) = (&*self.problem.units, self.partition.held());
        let (weight, total, position) = (units.all[unit].weight, held.weights[group], units.position(unit));
        if weight == 0.0 {
            let distance = self.problem.costs.gauge.between(position, self.centres.point(group));
            return sign * 1e-6 * self.problem.costs.least_weight * distance;
        }
        let after = total + sign * weight;
        // Sums that have been added to and taken from are not exactly 0.
        if !self.follows_means || total.min(after) <= 1e-12 * weight {
            return 0.0;
        }
        let (first, share) = (group * position.len(), 1.0 / total);
        let sums = held.origins[first..].iter().zip(&held.moments[first..]);
        let offsets = position.iter().zip(sums).map(|(x, (origin, moment))| x - origin - moment * share);
        sign * weight * (total / after) * offsets.map(|offset| offset * offset).sum::<f64>()
    }

    /// Moves some units, and returns what that changed. The caller keeps the groups connected.
    pub fn shift(&mut self, units: &[u32], to: u32) -> Change {
        let mut total = Change::default();
        for &unit in units {
            if self.label(unit) != to {
                total.add(self.change(unit, to));
                self.partition.shift(unit, to);
            }
        }
        total
    }

    /// The groups at the far ends of a group's outward links, once for each link.
    pub fn contacts(&self, group: u32) -> impl Iterator<Item = u32> {
        let ends = self.members(group).iter().flat_map(|&unit| self.links.of(unit));
        ends.map(|&end| self.label(end)).filter(move |&other| other != group)
    }
}

/// For each group, the others that it has links to. Units can be left out from any group.
pub(super) fn adjacency(
    LinkedProblem { problem, links, .. }: LinkedProblem,
    labels: &[u32],
) -> Vec<Vec<u32>> {
    let mut adjacent = vec![Vec::new(); problem.groups()];
    for (unit, &group) in (0..).zip(labels) {
        for other in
            links.of(unit).iter().map(|&other| labels[other as usize]).filter(|&other| other != group)
        {
            adjacent[group as usize].push(other);
        }
    }
    if problem.costs.leave_out.is_some() {
        adjacent.iter_mut().for_each(|others| others.push(problem.k() as u32));
        adjacent[problem.k()] = (0..problem.k() as u32).collect();
    }
    for others in &mut adjacent {
        others.sort_unstable();
        others.dedup();
    }
    adjacent
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Random;
    use crate::problem::{CentreRule, Limits};
    use crate::space::Metric;

    #[test]
    fn a_move_changes_the_cost_as_much_as_scoring_afresh_says() {
        let random = &mut Random::new(0, 0);
        let points = (0..60).map(|_| random.below(4) as f64).collect();
        let problem =
            Problem::of_points(CentreRule::exact(Metric::Euclidean), 2, points, Limits::alike(3, 0, 30));
        let pairs = Vec::from_iter((0..30).flat_map(|unit| [1, 5].map(|step| [unit, (unit + step) % 30])));
        let instance = LinkedProblem { problem: &problem, links: &Links::new(30, &pairs), per_cut: 0.7 };
        let centres = Centres { dims: 2, points: vec![0.0; 6] };
        let mut layout = Layout { labels: (0..30).map(|unit| unit % 3).collect(), centres };
        layout.recentre(&problem);
        for _ in 0..300 {
            let (before, mut regions) = (instance.score(&layout).cost, Regions::new(instance, layout));
            let change = regions.shift(&[random.below(30) as u32], random.below(3) as u32);
            layout = regions.into_layout();
            assert!((instance.score(&layout).cost - before - change.cost).abs() < 1e-9);
        }
    }
}
