//! Which units may join which groups: each group takes one class under `within`, and an oversized row
//! has a group to itself.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::matching::pair_off;
use crate::problem::{CLASSLESS, CLOSED, Centres, Limits, Problem};
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// A class whose groups are fuller than this needs another, since whole units never fill them to the brim.
const FULL: f64 = 0.97;

/// The units of one class, and the groups that it has so far.
#[derive(Clone, Default)]
struct Class {
    units: i64,
    /// Its total of each load, and the room for it.
    loads: Vec<[f64; 2]>,
    groups: i64,
    /// The groups that the radius needs, or that its rows need to stay apart.
    covering: i64,
    /// How many of its units each group has, by earlier groups or else by nearness.
    votes: BTreeMap<usize, i64>,
    some_position: Vec<f64>,
}

impl Class {
    /// How full its groups are. Without loads, units count.
    fn fullness(&self) -> f64 {
        let by_load = self.loads.iter().filter(|load| load[0] > 0.0).map(|[total, room]| total / room);
        match by_load.reduce(f64::max).unwrap_or(self.units as f64 / self.groups as f64) {
            _ if self.groups == 0 => f64::INFINITY,
            _ if self.groups < self.covering => f64::MAX,
            fullness => fullness.min(f64::MAX),
        }
    }
}

/// Shares the groups among the classes. Pins come first, then the fullest class takes the group that
/// suits it best. Where the `given` centres have room to spare, those left over go by nearness.
/// Returns whether every class has a group.
pub(super) fn apportion(
    cx: Context,
    problem: &mut Problem,
    given: Option<&Centres>,
    cover: &[usize],
) -> Result<bool, Error> {
    let (units, k) = (Arc::clone(&problem.units), problem.k());
    let gauge = problem.costs.gauge.clone();
    let nearest = given.map(|given| gauge.owners(cx, units.positions(), given)).transpose()?;
    let (mut classes, mut pinned) = (BTreeMap::<u32, Class>::new(), BTreeMap::new());
    for (index, unit) in units.all.iter().enumerate().filter(|(_, unit)| unit.class != NONE) {
        let class = classes.entry(unit.class).or_insert_with(|| Class {
            loads: vec![[0.0; 2]; units.width],
            some_position: units.position(index).to_vec(),
            ..Class::default()
        });
        class.units += unit.copies;
        class
            .loads
            .iter_mut()
            .zip(units.loads(index))
            .for_each(|(sum, load)| sum[0] += (load * unit.copies) as f64);
        let vote = units
            .earlier(index)
            .filter(|&group| (group as usize) < k)
            .or(nearest.as_ref().map(|all| all[index]));
        vote.into_iter().for_each(|group| *class.votes.entry(group as usize).or_default() += unit.copies);
        pinned.extend((unit.pin != NONE).then_some((unit.pin as usize, unit.class)));
    }
    cover.iter().for_each(|&unit| {
        classes.get_mut(&units.all[unit].class).into_iter().for_each(|class| class.covering += 1)
    });
    let mut apart = BTreeMap::new();
    for (index, unit) in units.all.iter().enumerate() {
        let Some(class) = classes.get_mut(&unit.class) else { continue };
        for code in units.apart(index) {
            let count = apart.entry((unit.class, code)).and_modify(|count| *count += unit.copies);
            class.covering = class.covering.max(*count.or_insert(unit.copies));
        }
    }
    let limits = &problem.limits;
    let give = |chosen: &mut [u32], code: u32, class: &mut Class, group: usize| {
        (chosen[group], class.groups) = (code, class.groups + 1);
        class.loads.iter_mut().zip(limits).for_each(|(sum, limits)| sum[1] += limits.max[group] as f64);
    };
    let chosen = &mut problem.costs.classes;
    for (&group, &code) in &pinned {
        give(chosen, code, classes.entry(code).or_default(), group);
    }
    let distance = |class: &Class, group| {
        given.map_or(0, |given| gauge.length(&class.some_position, given.point(group)).to_bits())
    };
    let appeal = |class: &Class, group| (class.votes.get(&group).copied(), Reverse(distance(class, group)));
    let room = |group: usize| limits.first().map(|limits| limits.max[group]);
    let keenest = |classes: &BTreeMap<u32, Class>, group: usize| {
        let open = classes.iter().filter(|(_, class)| class.groups < class.units);
        let keenest = open.max_by_key(|(_, class)| appeal(class, group));
        keenest
            .filter(|(_, class)| given.is_some() || class.votes.contains_key(&group))
            .map(|(&code, _)| code)
    };
    let has_enough =
        |class: &Class, fullest: f64| class.groups > 0 && (limits.is_empty() || class.fullness() <= fullest);
    // Where every group can go to the class that it suits best, nothing is taken from another.
    let (mut tried, mut trial) = (chosen.clone(), classes.clone());
    for group in (0..k).filter(|&group| chosen[group] == NONE && problem.evenness.is_none()) {
        let Some(code) = keenest(&trial, group) else { continue };
        give(&mut tried, code, trial.entry(code).or_default(), group);
    }
    if trial.values().all(|class| has_enough(class, 1.0)) {
        (*chosen, classes) = (tried, trial);
    }
    while let Some(first_free) = chosen.iter().position(|&class| class == NONE) {
        let open = classes.iter().filter(|(_, class)| class.groups < class.units);
        let fullest =
            open.max_by(|a, b| a.1.fullness().total_cmp(&b.1.fullness()).then(a.1.units.cmp(&b.1.units)));
        let Some((&code, class)) = fullest else { break };
        let is_spare = problem.evenness.is_none() && has_enough(class, FULL);
        let (code, group) = keenest(&classes, first_free).filter(|_| is_spare).map_or_else(
            || {
                let free = (first_free..k).filter(|&group| chosen[group] == NONE);
                (
                    code,
                    free.max_by_key(|&group| (appeal(class, group), room(group), Reverse(group)))
                        .unwrap_or(first_free),
                )
            },
            |keenest| (keenest, first_free),
        );
        give(chosen, code, classes.entry(code).or_default(), group);
    }
    if !limits.iter().all(Limits::are_alike) {
        let free =
            Vec::from_iter((0..k).filter(|group| chosen[*group] != NONE && !pinned.contains_key(group)));
        trade(&mut classes, chosen, &free, limits, appeal);
    }
    // Groups that no class can fill are for the rows that have none.
    chosen
        .iter_mut()
        .filter(|class| **class == NONE && !classes.is_empty())
        .for_each(|class| *class = CLASSLESS);
    Ok(classes.values().all(|class| class.groups > 0))
}

/// Groups of unequal room may leave one class overfull while another has room to spare. The fullest class
/// then takes one of the `free` groups from another, for one of its own or for none, while that helps.
fn trade<Appeal: Ord>(
    classes: &mut BTreeMap<u32, Class>,
    chosen: &mut [u32],
    free: &[usize],
    limits: &[Limits],
    appeal: impl Fn(&Class, usize) -> Appeal,
) {
    let after = |class: &Class, lost: Option<usize>, gained: Option<usize>| {
        let room =
            |limits: &Limits, group: Option<usize>| group.map_or(0.0, |group| limits.max[group] as f64);
        let loads = class.loads.iter().zip(limits);
        Class {
            loads: loads.map(|(sum, of)| [sum[0], sum[1] + room(of, gained) - room(of, lost)]).collect(),
            groups: class.groups + i64::from(gained.is_some()) - i64::from(lost.is_some()),
            units: class.units,
            covering: class.covering,
            ..Class::default()
        }
    };
    for _ in free {
        let fullest = classes.iter().max_by(|a, b| a.1.fullness().total_cmp(&b.1.fullness()));
        let Some((&code, class)) = fullest.filter(|(_, class)| class.fullness() > 1.0) else { return };
        let (own, others): (Vec<usize>, Vec<usize>) = free.iter().partition(|&&group| chosen[group] == code);
        let returns = own.iter().copied().map(Some).chain((class.groups < class.units).then_some(None));
        let trades = returns.flat_map(|lost| others.iter().map(move |&gained| (lost, gained)));
        let fullness = |(lost, gained): (Option<usize>, usize)| {
            let giver = after(&classes[&chosen[gained]], Some(gained), lost);
            after(class, lost, Some(gained)).fullness().max(giver.fullness())
        };
        let helpful = trades.map(|trade| (fullness(trade), trade)).filter(|trade| trade.0 < class.fullness());
        let best = helpful.min_by_key(|&(fullness, (lost, gained))| {
            (
                fullness.max(FULL).to_bits(),
                Reverse(appeal(class, gained)),
                lost.map(|lost| appeal(class, lost)),
            )
        });
        let Some((_, (lost, gained))) = best else { return };
        let giver = std::mem::replace(&mut chosen[gained], code);
        lost.into_iter().for_each(|lost| chosen[lost] = giver);
        for (code, lost, gained) in [(code, lost, Some(gained)), (giver, Some(gained), lost)] {
            classes.entry(code).and_modify(|class| {
                Class { loads: class.loads, groups: class.groups, .. } = after(class, lost, gained);
            });
        }
    }
}

/// Pins each row with more of the first load than `cutoff` to a group that is closed to all others: its
/// earlier one if it can, else that of the nearest of the `centres`, else one with few earlier rows.
pub(super) fn seclude(
    cx: Context,
    problem: &mut Problem,
    cutoff: i64,
    centres: Option<&Centres>,
) -> Result<(), Error> {
    let (units, k) = (Arc::make_mut(&mut problem.units), problem.costs.k());
    let mut heavy: Vec<_> = (0..units.len()).filter(|&unit| units.loads(unit)[0] > cutoff).collect();
    heavy.sort_by_key(|&unit| Reverse(units.loads(unit)[0]));
    // A later stage keeps the groups that an earlier one closed.
    let is_later = problem.costs.classes.contains(&CLOSED);
    let mut is_free: Vec<_> =
        problem.costs.classes.iter().map(|&class| !is_later || class == CLOSED).collect();
    let mut claim = |unit: usize| {
        units.earlier(unit).filter(|&group| is_free.get_mut(group as usize).is_some_and(std::mem::take))
    };
    let claimed: Vec<_> = heavy.iter().map(|&unit| claim(unit)).collect();
    let mut free: Vec<_> = (0..k).rev().filter(|&group| is_free[group]).collect();
    let homeless = heavy.iter().zip(&claimed).filter(|(_, group)| group.is_none());
    let homeless: Vec<_> = homeless.flat_map(|(&unit, _)| units.position(unit)).copied().collect();
    if let Some(centres) = centres.filter(|_| !homeless.is_empty()) {
        let nearest = pair_off(cx, &problem.costs, &homeless, &centres.select(&free))?;
        free = nearest.into_iter().map(|place| free[place]).collect();
    } else {
        let mut members = vec![0; k];
        let earlier =
            (0..units.len()).filter_map(|unit| Some((units.earlier(unit)? as usize, units.all[unit].copies)));
        earlier.filter(|&(group, _)| group < k).for_each(|(group, copies)| members[group] += copies);
        free.sort_by_key(|&group| members[group]);
    }
    let mut free = free.into_iter();
    for (unit, claimed) in heavy.into_iter().zip(claimed) {
        let Some(group) = claimed.map(|group| group as usize).or_else(|| free.next()) else { break };
        (units.all[unit].pin, problem.costs.classes[group]) = (group as u32, CLOSED);
        (problem.limits[0].min[group], problem.limits[0].max[group]) =
            (units.loads(unit)[0], units.loads(unit)[0]);
    }
    Ok(())
}
