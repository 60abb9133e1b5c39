//! A bisecting fit: the tree, and if asked the search of kmeans from its leaves, within its limits.

use super::partitional::refit;
use super::solution::Found;
use crate::fit::bisect::grow;
use crate::fit::search::{Initialisation, Search};
use crate::problem::{Bisect, Options, Rules, at_most};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::{Assign, Measure, Measures, Statistics};

/// Under a radius that binds, each centre tries these shares of the way to its mean.
const STEPS: [f64; 3] = [1.0, 0.5, 0.125];
const GUARDED_ITERATIONS: usize = 30;

pub(super) fn refine(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    bisect: &Bisect,
    rules: &Rules,
    tree: Found,
) -> Result<Found, Error> {
    let (leaves, fixed_point) = (&tree.solution.cells, &stats.fixed_point);
    let search = |initialisation| Search { options, stats, k: leaves.k(), limits: None, initialisation };
    let is_within = |reach: f64| bisect.max_radius.is_none_or(|max| options.metric.distance(reach) <= max);
    let max_mass = bisect.max_size.map_or(i64::MAX, |size| at_most(size / stats.masses.weighing.unit));
    let is_allowed = |found: &Measures| {
        found.groups.iter().all(|group| is_within(group.reach) && (1..=max_mass).contains(&group.mass))
    };
    let mut least = shards.ask(cx, &Measure::new(&tree.labelling, leaves, fixed_point))?.sse.value();
    let mut consider = |shards: &mut Shards, found: Result<Found, Error>| {
        let found = found?;
        let measures = shards.ask(cx, &Measure::new(&found.labelling, &found.solution.cells, fixed_point))?;
        let is_better =
            found.solution.cells.k() == leaves.k() && is_allowed(&measures) && measures.sse.value() <= least;
        least = if is_better { measures.sse.value() } else { least };
        Ok::<_, Error>(is_better.then_some(found))
    };
    let searched = refit(cx, shards, &search(Initialisation::Including(leaves.clone())), rules, false);
    if let Some(found) = consider(shards, searched)? {
        return Ok(found);
    }
    // The free search broke a limit, so centres creep towards their means as far as the radius allows.
    let (mut best, mut cells) = (None, leaves.clone());
    for _ in 0..GUARDED_ITERATIONS.min(options.max_iter) {
        cells = cells.select(&cells.sorted_order(options.metric));
        let assigned = refit(cx, shards, &search(Initialisation::Exactly(cells.clone())), rules, true);
        let Some(found) = consider(shards, assigned)? else { break };
        let totals = shards.ask(cx, &Assign::new(fixed_point, &found.solution.cells))?;
        let mut is_moved = vec![false; cells.k()];
        for step in STEPS {
            let mut moved = cells.clone();
            for group in (0..cells.k()).filter(|&group| !is_moved[group] && totals.masses[group] > 0) {
                let centre = moved.centre_mut(group);
                totals.mean(fixed_point, group, centre);
                centre.iter_mut().zip(cells.centre(group)).for_each(|(x, old)| *x = old + step * (*x - old));
                stats.centre_rule(options.metric).normalise(centre);
            }
            for (group, measured) in shards
                .ask(cx, &Measure::new(&found.labelling, &moved, fixed_point))?
                .groups
                .iter()
                .enumerate()
            {
                if is_within(measured.reach) {
                    cells.centre_mut(group).copy_from_slice(moved.centre(group));
                    is_moved[group] = true;
                }
            }
        }
        let is_still = cells.centres == found.solution.cells.centres;
        best = Some(found);
        if is_still {
            break;
        }
    }
    // Where even the first reassignment breaks a limit, the tree itself is the best plan known.
    Ok(best.unwrap_or(tree))
}

pub(crate) fn fit_bisecting(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    bisect: &Bisect,
    rules: &Rules,
) -> Result<Found, Error> {
    let tree = grow(cx, shards, stats, options, bisect)?;
    // Groups of weightless rows have no means to move to.
    let can_refine = stats.masses.rows >= tree.solution.cells.k() as u64;
    if bisect.refine && can_refine {
        refine(cx, shards, stats, options, bisect, rules, tree)
    } else {
        Ok(tree)
    }
}
