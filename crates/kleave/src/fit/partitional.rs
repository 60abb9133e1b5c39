//! kmeans and balance: a search on samples, then the loop on all rows.

use super::lloyd::{Assignment, Lloyd, Outcome, Purpose};
use super::solution::{Found, Solution};
use crate::assign::transport::Transportation;
use crate::fit::search::{Initialisation, Search};
use crate::fit::weighted::{descend_within, fit_weighted, with_fewest_groups};
use crate::problem::{Balance, Bound, Data, Init, Limits, MAX_GROUPS, Options};
use crate::runtime::{Context, Error};
use crate::shards::queries::{Assign, Statistics};
use crate::shards::{Labelling, Shards};
use crate::space::PowerDiagram;

/// Up to this many rows, prices for given centres are found on all rows at once.
const COLD_ROWS: u64 = 4096;

/// Fits kmeans, or balance if its options are given.
pub(crate) fn fit_partitional(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    balance: Option<&Balance>,
) -> Result<Found, Error> {
    let given = given_centres(options, stats)?;
    let asked = given.as_ref().map(PowerDiagram::k).or(options.k);
    let limits = balance.map(|balance| Limits::resolve(balance, asked, &stats.masses)).transpose()?;
    let k = limits.as_ref().map(Limits::k).or(asked).ok_or(Error::MissingK)?;
    if stats.rows < k as u64 {
        return Err(Error::TooFewRows { rows: stats.rows, k });
    }
    let (Some(balance), Some(limits)) = (balance, limits) else {
        let initialisation = given.map_or(Initialisation::Free, Initialisation::Exactly);
        return descend(cx, shards, &Search { options, stats, k, limits: None, initialisation }, false);
    };
    with_fewest_groups(k, most_groups(balance, asked, k, stats), |k| {
        let limits =
            if k == limits.k() { limits.clone() } else { Limits::resolve(balance, Some(k), &stats.masses)? };
        let mut found = if stats.masses.weighing.uniform {
            let initialisation = given.clone().map_or(Initialisation::Free, Initialisation::Exactly);
            let search = Search { options, stats, k, limits: Some(&limits), initialisation };
            descend(cx, shards, &search, balance.fixed_centres)?
        } else {
            fit_weighted(cx, shards, stats, options, balance, &limits, given.clone())?
        };
        found.solution.limits = limits.shown(balance, &stats.masses);
        Ok(found)
    })
}

/// The most groups that a fit of at least `least` may have: more only if a limit is to decide.
pub(crate) fn most_groups(
    balance: &Balance,
    asked: Option<usize>,
    least: usize,
    stats: &Statistics,
) -> usize {
    let is_listed =
        [&balance.min_size, &balance.max_size].iter().any(|bound| matches!(bound, Some(Bound::Each(_))));
    if asked.is_some() || is_listed { least } else { (stats.masses.rows as usize).min(MAX_GROUPS) }
}

/// Runs a search, and the loop on all rows from where it ends. Weighted rows may end up divided.
pub(crate) fn converge(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
) -> Result<(Outcome, Assignment<'static>), Error> {
    let Search { options, stats, limits, .. } = *search;
    let is_given = matches!(search.initialisation, Initialisation::Exactly(_));
    let (cells, spread) = match &search.initialisation {
        Initialisation::Exactly(cells) if limits.is_none() || stats.masses.rows <= COLD_ROWS => {
            (cells.clone(), None)
        }
        _ => search.run(cx, shards).map(|best| (best.cells, Some(best.mse).filter(|_| !is_given)))?,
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

/// Runs a search and the loop, and gives every row one group.
pub(crate) fn descend(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
) -> Result<Found, Error> {
    let stats = search.stats;
    if let Some(limits) = search.limits.filter(|_| !stats.masses.weighing.uniform) {
        return descend_within(cx, shards, search, fixed, limits);
    }
    let (outcome, rule) = converge(cx, shards, search, fixed)?;
    let mut cells = outcome.cells;
    let exceptions = match rule {
        Assignment::Transportation(transportation) => {
            transportation.exceptions(cx, shards, &stats.fixed_point)?
        }
        Assignment::Nearest | Assignment::Seated(_) => {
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
        tree: None,
        limits: Vec::new(),
        iterations: outcome.iterations,
        converged: outcome.converged,
    };
    Ok(Found { solution, labelling })
}

/// The caller's starting centres, in working coordinates.
pub(crate) fn given_centres(options: &Options, stats: &Statistics) -> Result<Option<PowerDiagram>, Error> {
    let Init::Centres(values) = &options.init else { return Ok(None) };
    let columns = options.metric.columns(stats.fixed_point.dims());
    let expected = options.k.unwrap_or((values.len() / columns).max(1)) * columns;
    if values.len() != expected {
        return Err(Error::Length { what: "the list of starting centres", found: values.len(), expected });
    }
    let centres = options
        .metric
        .embed(&Data::new(values, columns)?)
        .map_err(|error| Error::BadCentres(Box::new(error)))?;
    Ok(Some(PowerDiagram::free(centres, stats.fixed_point.dims())))
}
