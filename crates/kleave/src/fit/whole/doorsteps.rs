//! Where distances are summed, a fixed centre keeps the rows at its own address.

use std::sync::Arc;

use crate::problem::{Objective, Problem, Rules};
use crate::runtime::{Context, Error};
use crate::space::NONE;

/// The problem with those rows pinned, if there are any, but for centres whose limits they alone would pass.
pub(super) fn with_doorsteps(
    cx: Context,
    problem: &Problem,
    rules: &Rules,
) -> Result<Option<Problem>, Error> {
    let (units, gauge) = (&*problem.units, &problem.costs.gauge);
    // A table knows no addresses, and a pin would free a row from having to be connected.
    let applies =
        rules.is_fixed && gauge.objective == Objective::Distance && !gauge.is_table() && !rules.is_connected;
    let Some(centres) = rules.given.as_ref().filter(|_| applies) else { return Ok(None) };
    let sites = || (0..units.len()).flat_map(|unit| units.sites(unit).map(move |site| (unit, site.1)));
    let points: Vec<_> = sites().flat_map(|site| site.1).copied().collect();
    let nearest = gauge.nearest(cx, &points, centres, &vec![0.0; centres.k()], 2)?;
    let mut homes = Vec::new();
    for ((unit, _), &[(cost, group), (next, _)]) in sites().zip(nearest.as_chunks().0) {
        let is_free = units.all[unit].pin == NONE && units.apart(unit).next().is_none();
        if cost == 0.0 && next > 0.0 && is_free && problem.costs.admits(units, unit, group as usize) {
            homes.push((group, unit));
        }
    }
    homes.dedup_by_key(|home| home.1);
    homes.sort_unstable();
    let mut kept = None;
    for home in homes.chunk_by(|a, b| a.0 == b.0) {
        let total = |load| {
            home.iter().map(|&(_, unit)| units.loads(unit)[load] * units.all[unit].copies).sum::<i64>()
        };
        if (0..units.width).all(|load| total(load) <= problem.limits[load].max[home[0].0 as usize]) {
            let pinned = Arc::make_mut(&mut kept.get_or_insert_with(|| problem.clone()).units);
            home.iter().for_each(|&(group, unit)| pinned.all[unit].pin = group);
        }
    }
    Ok(kept)
}
