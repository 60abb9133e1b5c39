//! A last resort for rules that no moves between near groups can meet: units go wherever there is room.

use crate::problem::{Centres, Limits, Part, Problem, tidy};
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// The units that may be weighed, in all, as ones to make room.
const WORK: usize = 20_000_000;

/// Takes units out of the groups that are too full, and puts them back by best fit decreasing. Groups
/// that are still empty then get the costliest units. `None` if some unit finds no room.
pub(crate) fn repack(
    cx: Context,
    problem: &Problem,
    centres: &Centres,
    parts: &[Part],
) -> Result<Option<Vec<Part>>, Error> {
    let (units, costs, k) = (&*problem.units, &problem.costs, problem.k());
    let (mut held, mut parts, mut rows) = (problem.holding(parts), parts.to_vec(), vec![0; problem.groups()]);
    parts.iter().for_each(|part| rows[part.group as usize] += part.copies);
    let heft = |unit: u32| {
        let share = |(&load, limits): (&i64, &Limits)| load as f64 / limits.max[0].max(1) as f64;
        units.loads(unit as usize).iter().zip(&problem.limits).map(share).fold(0.0, f64::max)
    };
    let has_room = |loads: &[i64], Part { unit, group, copies }: Part| {
        let totals = loads[group as usize * units.width..].iter().zip(units.loads(unit as usize));
        totals.zip(&problem.limits).all(|((held, load), max)| held + copies * load <= max.max[group as usize])
    };
    // Light units are the easiest to find room for.
    parts.sort_by(|a, b| heft(a.unit).total_cmp(&heft(b.unit)));
    let mut pool = Vec::new();
    for part in
        parts.iter_mut().filter(|part| units.all[part.unit as usize].pin == NONE && heft(part.unit) > 0.0)
    {
        while part.copies > 0 && !has_room(&held.loads, Part { copies: 0, ..*part }) {
            held.add(units, Part { copies: -1, ..*part });
            (part.copies, rows[part.group as usize]) = (part.copies - 1, rows[part.group as usize] - 1);
            pool.push(part.unit);
        }
    }
    // The centre of an empty group will follow its first unit.
    let is_vacant = |rows: &[i64], group: usize| {
        group < k && rows[group] == 0 && !problem.base.is_occupied[group] && !problem.is_fixed
    };
    let mut work = 0;
    while let Some(unit) = pool.pop() {
        cx.proceed()?;
        // What it costs to join a group, in place of a unit there if that is `leaving`.
        let offer = |group: usize, leaving: Option<u32>| {
            let loads = (0..units.width).map(|load| {
                let freed = leaving.map_or(0, |other| units.loads(other as usize)[load]);
                held.loads[group * units.width + load] + units.loads(unit as usize)[load] - freed
            });
            let fits = loads.zip(&problem.limits).all(|(total, limits)| total <= limits.max[group]);
            let has_rival =
                || units.apart(unit as usize).any(|code| held.apart.get(&[code, group as u32]) > Some(&0));
            (fits && !has_rival() && costs.admits(units, unit as usize, group)).then_some(())?;
            let (candidate, is_within) = costs.candidate(units, unit as usize, centres, group, 0.0);
            let cost = candidate.cost + candidate.drift + candidate.penalty;
            if is_vacant(&rows, group) { Some(0.0) } else { is_within.then_some(cost) }
        };
        let by_cost = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0);
        let group = match (0..k).filter_map(|group| Some((offer(group, None)?, group))).min_by(by_cost) {
            Some((_, group)) => group,
            // It takes the place of a lighter unit, so every such chain ends.
            None => {
                work += parts.len();
                let own = heft(unit);
                let lighter = parts.iter().zip(0..).filter(|(part, _)| {
                    part.copies > 0
                        && (part.group as usize) < k
                        && units.all[part.unit as usize].pin == NONE
                        && heft(part.unit) < own
                });
                let offers = lighter
                    .filter_map(|(part, index)| Some((offer(part.group as usize, Some(part.unit))?, index)));
                let Some((_, index)) = offers.min_by(by_cost).filter(|_| work < WORK) else {
                    return Ok(None);
                };
                parts[index].copies -= 1;
                held.add(units, Part { copies: -1, ..parts[index] });
                rows[parts[index].group as usize] -= 1;
                pool.push(parts[index].unit);
                parts[index].group as usize
            }
        };
        parts.push(Part { unit, group: group as u32, copies: 1 });
        held.add(units, parts[parts.len() - 1]);
        rows[group] += 1;
    }
    let cost = |part: &Part| costs.at(units, part.unit as usize, centres, part.group as usize).0;
    parts.retain(|part| part.copies > 0);
    let mut donors: Vec<_> = parts
        .iter()
        .zip(0..)
        .filter(|(part, _)| (part.group as usize) < k)
        .map(|(part, index)| (cost(part), index))
        .collect();
    donors.sort_by(|a: &(f64, usize), b| b.0.total_cmp(&a.0));
    for group in 0..k {
        if !is_vacant(&rows, group) || problem.may_be_empty {
            continue;
        }
        let can_leave = |&Part { unit, group: from, copies }: &Part| {
            copies > 0 && rows[from as usize] > 1 && costs.admits(units, unit as usize, group)
        };
        let Some(&(_, index)) = donors.iter().find(|donor| can_leave(&parts[donor.1])) else {
            return Ok(None);
        };
        parts[index].copies -= 1;
        rows[parts[index].group as usize] -= 1;
        parts.push(Part { group: group as u32, copies: 1, ..parts[index] });
    }
    Ok(Some(tidy(parts)))
}
