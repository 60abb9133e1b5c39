//! The centres from which a problem's descents begin.

use std::collections::BTreeMap;

use super::cover::covering_start;
use super::descent::{Descent, Effort, Relaxed};
use super::matching::pair_off;
use super::multistart::Starts;
use super::swaps::Swaps;
use crate::fit::search::{Initialisation, Search};
use crate::numeric::Random;
use crate::problem::{CLASSLESS, CLOSED, Centres, Data, Limits, Options, Problem};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;
use crate::space::{Metric, NONE};

/// Several starts are tried on up to about this many units in all.
const START_UNITS: usize = 24_000;
const MAX_STARTS: usize = 8;
/// The room that a full group has left, as a share of a usual unit.
const UNUSED_ROOM: f64 = 0.3;

impl Descent<'_> {
    pub fn starts(&self, cx: Context, given: Option<&Centres>, cover: &[usize]) -> Result<Starts, Error> {
        let (problem, units) = (self.problem, &*self.problem.units);
        let start = |centres| Relaxed::new(problem, centres, Vec::new());
        if let Some(given) = given.filter(|_| problem.costs.depots.is_none()) {
            return Ok(Starts { states: vec![start(given.clone())], known: None, may_wander: false });
        }
        let (anchors, is_known) = anchors(problem);
        let has_earlier = (0..units.len()).any(|unit| units.earlier(unit).is_some());
        let is_plain = problem.costs.follows_cells()
            && units
                .all
                .iter()
                .all(|unit| unit.pin == NONE || problem.costs.classes[unit.pin as usize] == CLOSED);
        let count = match self.options.tries {
            // Swaps know nothing of limits, so a start that does is weighed against theirs.
            _ if !problem.costs.gauge.is_plain() && !has_earlier && is_plain && units.width > 0 => 2,
            // The search behind a fresh start has weighed many already.
            _ if has_earlier && !is_known.contains(&false) || (is_plain && !has_earlier) => 1,
            _ if self.effort == Effort::Quick || units.most_apart > 2 => 1,
            tries => tries.unwrap_or(START_UNITS / self.size()).clamp(1, MAX_STARTS),
        };
        let mut states = cx.map((0..count).collect(), |number| {
            let cx = if count > 1 { cx.alone() } else { cx };
            Ok(start(match has_earlier {
                true => drawn(
                    problem,
                    anchors.clone(),
                    &is_known,
                    &mut Random::new(self.options.seed, number as u64),
                ),
                false => self.fresh(cx, number)?,
            }))
        })?;
        if !has_earlier && !is_plain && 2 * is_known.iter().filter(|&&known| known).count() > is_known.len() {
            states.push(start(drawn(problem, anchors, &is_known, &mut Random::new(self.options.seed, 0))));
        }
        if !cover.is_empty() {
            let random = &mut Random::new(self.options.seed, 0);
            states.push(start(covering_start(cx, problem, cover, states[0].centres.clone(), random)?));
        }
        Ok(Starts { states, known: None, may_wander: !has_earlier })
    }

    /// The centres of a search for each class that knows only one load, each in the place of the group
    /// whose depot, or pinned or earlier rows, it is nearest to.
    pub fn fresh(&self, cx: Context, number: usize) -> Result<Centres, Error> {
        let (problem, units, gauge) = (self.problem, &*self.problem.units, &self.problem.costs.gauge);
        let (mut centres, is_known) = anchors(problem);
        let mut classes = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (group, &class) in problem.costs.classes.iter().enumerate().filter(|(_, class)| **class != CLOSED)
        {
            classes.entry(class).or_default().0.push(group);
        }
        let is_open =
            |unit: &usize| problem.costs.classes.get(units.all[*unit].pin as usize) != Some(&CLOSED);
        for unit in (0..units.len()).filter(is_open) {
            let class =
                Some(units.all[unit].class).filter(|class| classes.contains_key(class)).unwrap_or(CLASSLESS);
            classes.get_mut(&class).into_iter().for_each(|class| class.1.push(unit));
        }
        for (mut groups, members) in classes.into_values() {
            let members = if members.is_empty() { Vec::from_iter(0..units.len()) } else { members };
            groups.sort_by_key(|&group| !is_known[group]);
            let found = if gauge.is_plain() {
                self.search_on_one_load(cx, &members, &groups, number)?
            } else if number % 2 == 1 && gauge.ground.is_none() {
                self.search_on_one_load(cx, &members, &groups, number / 2)?
            } else {
                let share = if self.effort == Effort::Quick { 0.1 } else { 1.0 } * members.len() as f64
                    / units.len() as f64;
                let random = &mut Random::new(self.options.seed, number as u64);
                Swaps::new(problem, &members).search(cx, groups.len(), share, random)?
            };
            let known = &groups[..groups.partition_point(|&group| is_known[group])];
            let order = pair_off(cx, &problem.costs, &centres.select(known).points, &found)?;
            groups
                .iter()
                .zip(order)
                .for_each(|(&group, place)| centres.point_mut(group).copy_from_slice(found.point(place)));
        }
        Ok(centres)
    }

    /// The search for divided rows, with a load as their weight. Starts take turns with the loads,
    /// from the one with least room to spare.
    fn search_on_one_load(
        &self,
        cx: Context,
        members: &[usize],
        groups: &[usize],
        number: usize,
    ) -> Result<Centres, Error> {
        let (problem, units, k) = (self.problem, &*self.problem.units, groups.len());
        let mass = |unit: usize, load: usize| (units.loads(unit)[load] * units.all[unit].copies) as f64;
        let fullness = |load: usize| {
            let (limits, total) =
                (&problem.limits[load], members.iter().map(|&unit| mass(unit, load)).sum::<f64>());
            let [least, most] =
                [&limits.min, &limits.max].map(|sizes| groups.iter().map(|&g| sizes[g] as f64).sum::<f64>());
            (if total > 0.0 { (total / most).max(least / total) } else { 0.0 }, total, least, most, load)
        };
        let mut loads: Vec<_> = (0..units.width).map(fullness).filter(|load| load.0 > 0.0).collect();
        loads.sort_by(|a, b| b.0.total_cmp(&a.0));
        let tightest = loads.first().map_or(0.0, |load| load.0.min(1.0));
        loads.retain(|load| load.0 >= 0.8 * tightest);
        let chosen = loads.get(number % loads.len().max(1));
        let weight = |&unit: &usize| {
            chosen.map_or(units.all[unit].weight * units.all[unit].copies as f64, |load| mass(unit, load.4))
        };
        let mut weights: Vec<_> = members.iter().map(weight).collect();
        if weights.iter().all(|&weight| weight == 0.0) {
            weights.fill(1.0);
        }
        let positions: Vec<_> = members.iter().flat_map(|&unit| units.position(unit)).copied().collect();
        // Weights this small cannot overflow the squared error, and their ratios stay exact.
        let scale = libm::scalbn(1.0, -libm::ilogb(weights.iter().sum::<f64>()).max(-1000));
        weights.iter_mut().for_each(|weight| *weight *= scale);
        let mut shards = Shards::of_data(
            cx,
            &Data::new(&positions, units.dims)?.with_weights(&weights)?,
            Metric::Euclidean,
            1,
        )?;
        let stats = Statistics {
            single_precision: problem.costs.centre_rule.single_precision,
            ..Statistics::gather(cx, &mut shards)?
        };
        // Limits that cannot hold for these units alone are stretched until they can.
        let limits =
            chosen.filter(|_| stats.masses.rows >= k as u64).map(|&(_, total, least, most, load)| {
                let (limits, whole) = (problem.limits[load].select(groups), stats.masses.total as f64);
                let min = limits
                    .min
                    .iter()
                    .map(|&min| (min as f64 / total.max(least) * whole * (1.0 - 1e-12)) as i64);
                // Whole units leave some room unused, so crowded places need more groups than their totals say.
                let squares =
                    members.iter().map(|&unit| mass(unit, load) * (units.loads(unit)[load] - 1) as f64);
                let unused = UNUSED_ROOM * squares.sum::<f64>() / total * k as f64;
                let usable = if least > 0.0 { most } else { most - unused };
                let max = limits.max.iter().map(|&max| {
                    ((max as f64 / most.max(1.0) * (usable / total).max(1.0)).min(1.0)
                        * whole
                        * (1.0 + 1e-12)) as i64
                        + 1
                });
                Limits { min: min.collect(), max: max.collect() }.for_divided_rows(stats.masses.total, 1)
            });
        let limits =
            limits.filter(|limits| limits.suit(stats.masses.total) && limits.min.iter().all(|&min| min > 0));
        let tries = if number > 0 || self.effort == Effort::Quick { Some(1) } else { self.options.tries };
        let options =
            Options { seed: self.options.seed.wrapping_add(number as u64), tries, ..self.options.clone() };
        let search = Search {
            options: &options,
            stats: &stats,
            k,
            limits: limits.as_ref(),
            initialisation: Initialisation::Free,
        };
        let found = search.run(cx, &mut shards)?.cells.centres;
        Ok(Centres { dims: units.dims, points: found.iter().cycle().take(k * units.dims).copied().collect() })
    }
}

/// Where each group is known to lie, if it is: among its pinned and earlier rows, or else at its depot.
pub(super) fn anchors(problem: &Problem) -> (Centres, Vec<bool>) {
    let (units, k) = (&*problem.units, problem.k());
    let anchored = (0..units.len()).filter_map(|unit| {
        let group = Some(units.all[unit].pin).filter(|&pin| pin != NONE).or(units.earlier(unit))? as usize;
        (group < k && problem.costs.admits(units, unit, group)).then_some((
            unit,
            group,
            units.all[unit].copies as f64,
        ))
    });
    let (shares, depots) = (anchored.collect::<Vec<_>>(), problem.costs.depots.as_ref());
    let mut is_known = vec![depots.is_some(); k];
    shares.iter().for_each(|&(_, group, _)| is_known[group] = true);
    let somewhere = || Centres { dims: units.dims, points: units.position(0).repeat(k) };
    let mut centres = depots.map_or_else(somewhere, |depots| depots.centres.clone());
    problem.recentre(&shares, &mut centres);
    (centres, is_known)
}

/// Gives the groups that are not known centres at units that are new, or far from their own centre.
fn drawn(problem: &Problem, mut centres: Centres, is_known: &[bool], random: &mut Random) -> Centres {
    if !is_known.contains(&false) {
        return centres;
    }
    let units = &*problem.units;
    let felt =
        |unit: usize| units.all[unit].weight.max(problem.costs.least_weight) * units.all[unit].copies as f64;
    let known: Vec<_> = (0..problem.k()).filter(|&group| is_known[group]).collect();
    let distance = |unit: usize| {
        let own = units
            .earlier(unit)
            .map(|group| [group as usize])
            .filter(|&[group]| is_known.get(group) == Some(&true));
        let groups = own.as_ref().map_or(&known[..], |own| own).iter();
        groups
            .map(|&group| problem.costs.gauge.between(units.position(unit), centres.point(group)))
            .reduce(f64::min)
            .unwrap_or(1.0)
    };
    let mut costs: Vec<_> = (0..units.len()).map(|unit| felt(unit) * distance(unit)).collect();
    for group in (0..problem.k()).filter(|&group| !is_known[group]) {
        let chance = |(unit, cost): (usize, &f64)| {
            f64::from(problem.costs.admits(units, unit, group)) * (cost + 1e-300)
        };
        let centre = units.position(random.weighted(&Vec::from_iter(costs.iter().enumerate().map(chance))));
        centres.point_mut(group).copy_from_slice(centre);
        for (unit, cost) in costs.iter_mut().enumerate() {
            *cost = cost.min(felt(unit) * problem.costs.gauge.between(units.position(unit), centre));
        }
    }
    centres
}
