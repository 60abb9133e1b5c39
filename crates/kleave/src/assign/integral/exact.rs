//! The best plan of a few units, by dynamic programming over their subsets. A search by steps could
//! miss a long chain of moves, and could never show that there is no plan.

use crate::problem::{Base, CLOSED, Centres, Part, Problem, Unit, tidy};
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// The most units, with their copies. Time triples with each.
pub(crate) const EXACT_UNITS: i64 = 12;

/// A way to fill the first few groups with a subset of the units.
#[derive(Clone, Copy, Default)]
struct State {
    /// Unevenness, then cost.
    value: (f64, f64),
    moved: i64,
    /// What the last of those groups holds, and the state that the others are in.
    last: usize,
    before: usize,
}

/// The best plan within the hard rules, if there is one. Unless they are fixed, centres follow.
pub(crate) fn solve_exactly(
    cx: Context,
    problem: &Problem,
    centres: &mut Centres,
    may_be_group: &dyn Fn(&[usize]) -> bool,
) -> Result<Option<Vec<Part>>, Error> {
    let copies = |(unit, of): (u32, &Unit)| (0..of.copies).map(move |_| unit as usize);
    let units: Vec<_> = (0..).zip(&problem.units.all).flat_map(copies).collect();
    let (subsets, max_moved) = (1usize << units.len(), problem.max_moved.unwrap_or(0));
    let members = |subset: usize| {
        units.iter().enumerate().filter(move |(bit, _)| subset >> bit & 1 == 1).map(|(_, &unit)| unit)
    };
    let mut middles = vec![None; subsets];
    // For each subset, the states that no other beats in both moves and value.
    let mut layers = vec![vec![Vec::<State>::new(); subsets]];
    layers[0][0].push(State::default());
    for group in 0..problem.groups() {
        let mut next = vec![Vec::<State>::new(); subsets];
        for own in 0..subsets {
            cx.proceed()?;
            let members: Vec<_> = members(own).collect();
            if group < problem.k() && !may_be_group(&members) {
                continue;
            }
            let Some(state) = assess(problem, group, &members, centres, &mut middles[own]) else { continue };
            // Each subset of the other units, from all of them down to none.
            let free = !own & (subsets - 1);
            for rest in std::iter::successors(Some(free), |&rest| rest.checked_sub(1).map(|less| less & free))
            {
                for (before, earlier) in layers[group][rest].iter().enumerate() {
                    let value = (earlier.value.0 + state.value.0, earlier.value.1 + state.value.1);
                    let (moved, known) = (earlier.moved + state.moved, &mut next[rest | own]);
                    if moved <= max_moved
                        && !known.iter().any(|other| other.moved <= moved && other.value <= value)
                    {
                        known.retain(|other| other.moved < moved || other.value < value);
                        known.push(State { value, moved, last: own, before });
                    }
                }
            }
        }
        layers.push(next);
    }
    let ends = layers[problem.groups()][subsets - 1].iter().enumerate();
    let Some((mut index, _)) = ends.reduce(|a, b| if b.1.value < a.1.value { b } else { a }) else {
        return Ok(None);
    };
    let (mut left, mut parts) = (subsets - 1, Vec::new());
    for group in (0..problem.groups()).rev() {
        let State { last, before, .. } = layers[group + 1][left][index];
        parts.extend(members(last).map(|unit| Part { unit: unit as u32, group: group as u32, copies: 1 }));
        if let Some(middle) = middles[last].as_ref().filter(|_| group < problem.k()) {
            centres.point_mut(group).copy_from_slice(middle);
        }
        (left, index) = (left ^ last, before);
    }
    Ok(Some(tidy(parts)))
}

/// What one group with these `members` adds, unless it breaks a hard rule. `middle` caches their centre.
fn assess(
    problem: &Problem,
    group: usize,
    members: &[usize],
    centres: &Centres,
    middle: &mut Option<Vec<f64>>,
) -> Option<State> {
    let (units, costs, Base { loads, is_occupied, .. }) = (&*problem.units, &problem.costs, &problem.base);
    let total = |load| {
        loads[group * units.width + load] + members.iter().map(|&unit| units.loads(unit)[load]).sum::<i64>()
    };
    let [broken, uneven] = problem.breach(group, &Vec::from_iter((0..units.width).map(total)));
    // Which class a group takes is open here, unless it has rows already.
    let is_settled = problem.may_be_empty || costs.classes.get(group) == Some(&CLOSED);
    let admits = |&unit: &usize| match units.all[unit].pin {
        NONE if !is_settled => true,
        _ => costs.admits(units, unit, group),
    };
    if broken > 0.0 || !members.iter().all(admits) {
        return None;
    }
    let mut centres = centres.clone();
    if group < problem.k() {
        let mut classes = members.iter().map(|&unit| units.all[unit].class).filter(|&class| class != NONE);
        let codes: Vec<_> = members.iter().flat_map(|&unit| units.apart(unit)).collect();
        if (members.is_empty() && !is_occupied[group] && !problem.may_be_empty)
            || classes.next().is_some_and(|first| classes.any(|class| class != first))
            || (1..codes.len()).any(|index| codes[..index].contains(&codes[index]))
        {
            return None;
        }
        if middle.is_none() && !problem.is_fixed {
            let shares: Vec<_> = members.iter().map(|&unit| (unit, 1.0)).collect();
            *middle = problem.centre_of(group, &shares, centres.point(group)).map(|(centre, _)| centre);
        }
        middle.iter().for_each(|middle| centres.point_mut(group).copy_from_slice(middle));
    }
    let mut state = State { value: (uneven, 0.0), ..State::default() };
    for &unit in members {
        let (candidate, is_within) = costs.candidate(units, unit, &centres, group, 0.0);
        is_within.then_some(())?;
        // Drift only breaks ties, which keeps rows of no weight near their centres.
        state.value.1 += candidate.cost + 1e-9 * candidate.drift;
        match problem.max_moved {
            Some(_) => state.moved += costs.moved(units, unit, group),
            None => state.value.1 += candidate.penalty,
        }
    }
    Some(state)
}
