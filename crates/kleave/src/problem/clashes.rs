//! Finds rules that contradict each other, before any search.

use rustc_hash::FxHashMap;

use super::limits::Limits;
use super::presolve::Membership;
use super::rules::Rules;
use super::units::Units;
use crate::runtime::{Clash, Error, significant};
use crate::space::NONE;

/// The units of a fit with `k` groups under `limits`.
pub(crate) struct Clashes<'a> {
    pub rules: &'a Rules,
    pub units: &'a Units,
    pub members: &'a Membership,
    pub limits: &'a [Limits],
    pub k: usize,
}

impl Clashes<'_> {
    /// `is_everything` says that no row is missing from the units.
    pub fn check(&self, is_everything: bool) -> Result<(), Error> {
        self.check_pins()?;
        self.check_apart()?;
        let (units, k) = (self.units, self.k);
        let mut pins: Vec<_> = units.all.iter().map(|unit| unit.pin).filter(|&pin| pin != NONE).collect();
        pins.sort_unstable();
        pins.dedup();
        let free = units.all.iter().filter(|unit| unit.pin == NONE).map(|unit| unit.copies as usize);
        let possible = pins.len() + free.sum::<usize>();
        if is_everything && possible < k && !self.rules.may_be_empty {
            return Err(Error::clash(Clash::TooFewUnits { possible, k }, []));
        }
        let needed = (0..units.len()).filter(|&unit| !self.rules.leave_out || units.all[unit].pin != NONE);
        needed.into_iter().try_for_each(|unit| self.check_unit(unit))
    }

    fn clash(&self, cause: Clash, units: impl IntoIterator<Item = usize>, group: Option<u32>) -> Error {
        let rows = units.into_iter().flat_map(|unit| self.units.sites(unit));
        match Error::clash(cause, rows.map(|(site, _)| self.members.number(site.row))) {
            Error::Clash { cause, rows, .. } => {
                Error::Clash { cause, rows, group: group.map(|g| g as usize) }
            }
            error => error,
        }
    }

    fn check_pins(&self) -> Result<(), Error> {
        let (units, k) = (self.units, self.k);
        let mut pinned: Vec<_> = (0..units.len()).filter(|&unit| units.all[unit].pin != NONE).collect();
        pinned.sort_by_key(|&unit| (units.all[unit].pin, units.all[unit].class));
        for fellows in pinned.chunk_by(|&a, &b| units.all[a].pin == units.all[b].pin) {
            let (first, group) = (fellows[0], units.all[fellows[0]].pin);
            if group as usize >= k {
                return Err(self.clash(Clash::UnknownPin { k }, [first], None));
            }
            let differs = |unit: &&usize| ![NONE, units.all[first].class].contains(&units.all[**unit].class);
            if let Some(&other) = fellows.iter().find(differs) {
                return Err(self.clash(Clash::WithinPins, [first, other], Some(group)));
            }
            let total =
                |load| fellows.iter().map(|&unit| units.loads(unit)[load] * units.all[unit].copies).sum();
            if let Some(cause) = self.overload(total, |limits| limits.max[group as usize]) {
                return Err(self.clash(cause, fellows.iter().copied(), Some(group)));
            }
        }
        Ok(())
    }

    fn check_apart(&self) -> Result<(), Error> {
        let (units, k, mut pinned) = (self.units, self.k, FxHashMap::default());
        let coded = (0..units.len()).flat_map(|unit| units.apart(unit).map(move |code| (code, unit)));
        let mut coded: Vec<_> = coded.collect();
        for &(code, unit) in coded.iter().filter(|(_, unit)| units.all[*unit].pin != NONE) {
            if let Some(other) = pinned.insert((code, units.all[unit].pin), unit) {
                return Err(self.clash(Clash::ApartPins, [other, unit], Some(units.all[unit].pin)));
            }
        }
        coded.sort_unstable();
        match coded.chunk_by(|a, b| a.0 == b.0).max_by_key(|rivals| rivals.len()) {
            Some(rivals) if rivals.len() > k && !self.rules.leave_out => {
                let cause = Clash::ApartGroups { rows: rivals.len(), k };
                Err(self.clash(cause, rivals.iter().map(|&(_, unit)| unit), None))
            }
            _ => Ok(()),
        }
    }

    /// The first load whose `total` is above its `max`.
    fn overload(&self, total: impl Fn(usize) -> i64, max: impl Fn(&Limits) -> i64) -> Option<Clash> {
        let is_over = |&load: &usize| !self.rules.is_even && total(load) > max(&self.limits[load]);
        let load = (0..self.limits.len()).find(is_over)?;
        let rule = &self.rules.loads[load];
        let name = if rule.limit.name.is_empty() { "size" } else { &rule.limit.name };
        let [total, max] =
            [total(load), max(&self.limits[load])].map(|mass| rule.masses.weighing.shown(mass));
        Some(Clash::Overload { load: name.to_owned(), total, max })
    }

    /// Refuses a unit that could join no group even if it were the only one.
    pub fn check_unit(&self, unit: usize) -> Result<(), Error> {
        let (units, rules, pin) = (self.units, self.rules, self.units.all[unit].pin);
        let is_alone = units.sites(unit).len() == 1 && !rules.leave_out;
        let most = |limits: &Limits| limits.max.iter().copied().max().unwrap_or(0);
        if let Some(cause) =
            (!is_alone).then(|| self.overload(|load| units.loads(unit)[load], most)).flatten()
        {
            return Err(self.clash(cause, [unit], None));
        }
        let gauge = &rules.gauge;
        let has_gaps = gauge.ground.as_ref().is_some_and(|ground| ground.greatest().1);
        let Some(max) = rules.max_radius.or(has_gaps.then_some(f64::MAX)) else { return Ok(()) };
        let reach = |centre: &[f64]| {
            units.sites(unit).map(|(_, at)| gauge.exact_length(at, centre)).fold(0.0, f64::max)
        };
        let distance = |length| gauge.distance(length);
        if let Some(given) = rules.given.as_ref().filter(|_| rules.is_fixed) {
            let allowed = (0..self.k).filter(|&group| pin == NONE || pin as usize == group);
            let distance =
                distance(allowed.map(|group| reach(given.point(group))).fold(f64::INFINITY, f64::min));
            if distance.is_infinite() {
                return Err(self.clash(Clash::Unreachable, [unit], (pin != NONE).then_some(pin)));
            } else if distance > max {
                let distance = significant(distance, 6).max(max.next_up());
                return Err(self.clash(
                    Clash::OutOfReach { distance, max },
                    [unit],
                    (pin != NONE).then_some(pin),
                ));
            }
        } else if gauge.ground.is_none()
            && units.sites(unit).take(8).any(|(_, at)| distance(reach(at)) > 2.0 * max * (1.0 + 1e-12))
        {
            return Err(self.clash(Clash::TogetherRadius { max }, [unit], None));
        }
        Ok(())
    }
}
