//! The fit of divisible rows on the shards: a search on samples, then Lloyd's iteration on all rows.

use super::lloyd::{Assignment, Lloyd, Outcome, Purpose};
use super::solution::{Found, Solution};
use crate::assign::transport::Transportation;
use crate::fit::search::{Initialisation, Search};
use crate::problem::Limits;
use crate::runtime::{Context, Error};
use crate::shards::queries::Assign;
use crate::shards::{Labelling, Shards};

/// Up to this many rows, or this many for each group, prices for given centres are found on all at once.
const COLD_ROWS: [u64; 2] = [4096, 48];

/// Runs a search, and the loop on all rows from where it ends. Weighted rows may end up divided.
pub(crate) fn converge(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
) -> Result<(Outcome, Assignment), Error> {
    let Search { options, stats, limits, .. } = *search;
    let is_given = matches!(search.initialisation, Initialisation::Exactly(_));
    let (cells, spread) = match &search.initialisation {
        Initialisation::Exactly(cells)
            if limits.is_none() || stats.masses.rows <= COLD_ROWS[0].max(COLD_ROWS[1] * search.k as u64) =>
        {
            (cells.clone(), None)
        }
        _ => search.run(cx, shards).map(|best| (best.cells, (!is_given).then_some(best.mse)))?,
    };
    let sorted = !is_given && limits.is_none_or(Limits::are_alike);
    let mut rule = limits.map_or(Assignment::Nearest, |limits| {
        Assignment::Transportation(Box::new(Transportation::new(
            limits.clone(),
            stats.masses.rows,
            stats.fixed_point.dims(),
        )))
    });
    let lloyd = Lloyd { fixed, ..Lloyd::new(options, stats, Purpose::Result { sorted }) };
    let outcome = lloyd.run(cx, shards, &mut rule, cells, spread)?;
    Ok((outcome, rule))
}

/// Runs a search and the loop, and gives every row one group. Under limits, all weights are equal.
pub(crate) fn fit_divided(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
) -> Result<Found, Error> {
    let stats = search.stats;
    let (outcome, rule) = converge(cx, shards, search, fixed)?;
    let mut cells = outcome.cells;
    let exceptions = match rule {
        Assignment::Transportation(transportation) => {
            transportation.exceptions(cx, shards, &stats.fixed_point)?
        }
        Assignment::Nearest => {
            // Once settled, a group is empty only for want of distinct points.
            if outcome.converged {
                let masses = shards.ask(cx, &Assign::new(&stats.fixed_point, &cells))?.masses;
                cells = cells.select(&(0..cells.k()).filter(|&group| masses[group] > 0).collect::<Vec<_>>());
            }
            None
        }
    };
    let labelling =
        Labelling::Cells { fixed_point: stats.fixed_point.clone(), cells: cells.clone(), exceptions };
    let solution = Solution {
        cells,
        iterations: outcome.iterations,
        converged: outcome.converged,
        ..Solution::default()
    };
    Ok(Found { solution, labelling })
}
