//! kmeans and balance: a search on samples, then the loop on all rows.

use crate::cells::Cells;
use crate::context::Context;
use crate::descent::{Assignment, Descent, Outcome, Purpose};
use crate::limits::Limits;
use crate::priced::Priced;
use crate::search::{Opening, Search};
use crate::shard::{Assign, Facts, Labelling, Shards};
use crate::solution::{Found, Solution};
use crate::{Balance, Bound, Data, Error, Init, MAX_GROUPS, Options, weighted};

/// Up to this many rows, prices for given centres are found on all rows at once.
const COLD_ROWS: u64 = 4096;

/// Fits kmeans, or balance if its options are given.
pub(crate) fn fit(
    cx: Context,
    shards: &mut Shards,
    facts: &Facts,
    options: &Options,
    balance: Option<&Balance>,
) -> Result<Found, Error> {
    let given = given_centres(options, facts)?;
    let asked = given.as_ref().map(Cells::k).or(options.k);
    let limits = balance.map(|balance| Limits::resolve(balance, asked, &facts.masses)).transpose()?;
    let k = limits.as_ref().map(Limits::k).or(asked).ok_or(Error::MissingK)?;
    if facts.rows < k as u64 {
        return Err(Error::TooFewRows { rows: facts.rows, k });
    }
    let (Some(balance), Some(limits)) = (balance, limits) else {
        let opening = given.map_or(Opening::Free, Opening::Exactly);
        return descend(cx, shards, &Search { options, facts, k, limits: None, opening }, false);
    };
    weighted::with_fewest_groups(k, most_groups(balance, asked, k, facts), |k| {
        let limits =
            if k == limits.k() { limits.clone() } else { Limits::resolve(balance, Some(k), &facts.masses)? };
        let mut found = if facts.masses.weighing.uniform {
            let opening = given.clone().map_or(Opening::Free, Opening::Exactly);
            let search = Search { options, facts, k, limits: Some(&limits), opening };
            descend(cx, shards, &search, balance.fixed_centres)?
        } else {
            weighted::fit(cx, shards, facts, options, balance, &limits, given.clone())?
        };
        found.solution.limits = limits.shown(balance, &facts.masses);
        Ok(found)
    })
}

/// The most groups that a fit of at least `least` may have: more only if a limit is to decide.
pub(crate) fn most_groups(balance: &Balance, asked: Option<usize>, least: usize, facts: &Facts) -> usize {
    let is_listed =
        [&balance.min_size, &balance.max_size].iter().any(|bound| matches!(bound, Some(Bound::Each(_))));
    if asked.is_some() || is_listed { least } else { (facts.masses.rows as usize).min(MAX_GROUPS) }
}

/// Runs a search, and the loop on all rows from where it ends. Weighted rows may end up divided.
pub(crate) fn converge(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
) -> Result<(Outcome, Assignment<'static>), Error> {
    let Search { options, facts, limits, .. } = *search;
    let is_given = matches!(search.opening, Opening::Exactly(_));
    let (cells, spread) = match &search.opening {
        Opening::Exactly(cells) if limits.is_none() || facts.masses.rows <= COLD_ROWS => {
            (cells.clone(), None)
        }
        _ => search.run(cx, shards).map(|best| (best.cells, Some(best.spread).filter(|_| !is_given)))?,
    };
    let sorted = !is_given && limits.is_none_or(Limits::are_alike);
    let mut rule = limits.map_or(Assignment::Nearest, |limits| {
        Assignment::Priced(Box::new(Priced::new(limits.clone(), facts.masses.rows, facts.grid.dims())))
    });
    let descent = Descent { fixed, ..Descent::new(options, facts, Purpose::Result { sorted }) };
    let outcome = descent.run(cx, shards, &mut rule, cells, spread)?;
    Ok((outcome, rule))
}

/// Runs a search and the loop, and gives every row one group.
pub(crate) fn descend(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
) -> Result<Found, Error> {
    let facts = search.facts;
    if let Some(limits) = search.limits.filter(|_| !facts.masses.weighing.uniform) {
        return weighted::descend_within(cx, shards, search, fixed, limits);
    }
    let (outcome, rule) = converge(cx, shards, search, fixed)?;
    let mut cells = outcome.cells;
    let exceptions = match rule {
        Assignment::Priced(priced) => priced.exceptions(cx, shards, &facts.grid)?,
        Assignment::Nearest | Assignment::Seated(_) => {
            // Once settled, a group is empty only for want of distinct points.
            if outcome.converged {
                let masses = shards.ask(cx, &Assign::new(&facts.grid, &cells))?.masses;
                cells = cells.select(&(0..cells.k()).filter(|&group| masses[group] > 0).collect::<Vec<_>>());
            }
            None
        }
    };
    let labelling = Labelling::Cells { grid: facts.grid.clone(), cells: cells.clone(), exceptions };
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
pub(crate) fn given_centres(options: &Options, facts: &Facts) -> Result<Option<Cells>, Error> {
    let Init::Centres(values) = &options.init else { return Ok(None) };
    let columns = options.metric.columns(facts.grid.dims());
    let expected = options.k.unwrap_or((values.len() / columns).max(1)) * columns;
    if values.len() != expected {
        return Err(Error::Length { what: "the list of starting centres", found: values.len(), expected });
    }
    let centres = options
        .metric
        .embed(&Data::new(values, columns)?)
        .map_err(|error| Error::BadCentres(Box::new(error)))?;
    Ok(Some(Cells::free(centres, facts.grid.dims())))
}
