//! The search of kmeans from the leaves of a tree, within the tree's limits.

use crate::context::Context;
use crate::descent::CentreRule;
use crate::limits::Limits;
use crate::search::{Opening, Search};
use crate::shard::{Assign, Facts, Measure, Measures, Shards};
use crate::solution::Found;
use crate::{Balance, Bisect, Bound, Error, Options, flat};

/// Under a radius that binds, each centre tries these shares of the way to its mean.
const STEPS: [f64; 3] = [1.0, 0.5, 0.125];
const GUARDED_ITERATIONS: usize = 30;

pub(super) fn refine(
    cx: Context,
    shards: &mut Shards,
    facts: &Facts,
    options: &Options,
    bisect: &Bisect,
    tree: Found,
) -> Result<Found, Error> {
    let (leaves, grid) = (&tree.solution.cells, &facts.grid);
    let sizes = Balance { max_size: bisect.max_size.map(Bound::All), ..Balance::default() };
    let limits =
        bisect.max_size.map(|_| Limits::resolve(&sizes, Some(leaves.k()), &facts.masses)).transpose()?;
    let search = |opening| Search { options, facts, k: leaves.k(), limits: limits.as_ref(), opening };
    let is_within = |reach: f64| bisect.max_radius.is_none_or(|max| options.metric.distance(reach) <= max);
    let max_mass = limits.as_ref().map_or(i64::MAX, |limits| limits.max[0]);
    let is_allowed = |found: &Measures| {
        found.groups.iter().all(|group| is_within(group.reach) && (1..=max_mass).contains(&group.mass))
    };
    let mut least = shards.ask(cx, &Measure::new(&tree.labelling, leaves, grid))?.sse.value();
    let mut consider = |shards: &mut Shards, found: Result<Found, Error>| {
        let found = match found {
            Err(Error::NoPlanFound { .. }) => return Ok(None),
            found => found?,
        };
        let measures = shards.ask(cx, &Measure::new(&found.labelling, &found.solution.cells, grid))?;
        let is_better =
            found.solution.cells.k() == leaves.k() && is_allowed(&measures) && measures.sse.value() <= least;
        least = if is_better { measures.sse.value() } else { least };
        Ok::<_, Error>(is_better.then_some(found))
    };
    let searched = flat::descend(cx, shards, &search(Opening::Including(leaves.clone())), false);
    if let Some(found) = consider(shards, searched)? {
        return Ok(found);
    }
    // The free search broke a limit, so centres creep towards their means as far as the radius allows.
    let (mut best, mut cells) = (None, leaves.clone());
    for _ in 0..GUARDED_ITERATIONS.min(options.max_iter) {
        cells = cells.select(&cells.sorted_order(options.metric));
        let assigned = flat::descend(cx, shards, &search(Opening::Exactly(cells.clone())), true);
        let Some(found) = consider(shards, assigned)? else { break };
        let totals = shards.ask(cx, &Assign::new(grid, &found.solution.cells))?;
        let mut is_moved = vec![false; cells.k()];
        for step in STEPS {
            let mut moved = cells.clone();
            for group in (0..cells.k()).filter(|&group| !is_moved[group] && totals.masses[group] > 0) {
                let centre = moved.centre_mut(group);
                totals.mean(grid, group, centre);
                centre.iter_mut().zip(cells.centre(group)).for_each(|(x, old)| *x = old + step * (*x - old));
                CentreRule::new(options.metric, facts).settle(centre);
            }
            for (group, measured) in
                shards.ask(cx, &Measure::new(&found.labelling, &moved, grid))?.groups.iter().enumerate()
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
