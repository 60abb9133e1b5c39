//! kmeans and balance: a search on samples, then the loop on all rows.

use crate::cells::Cells;
use crate::context::Context;
use crate::descent::{Assignment, Descent, Purpose};
use crate::limits::Limits;
use crate::priced::Priced;
use crate::search::{Opening, Search};
use crate::shard::{Assign, Facts, Labelling, Shards};
use crate::solution::{Found, Solution};
use crate::{Balance, Data, Error, Init, Options};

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
    let k = given.as_ref().map(Cells::k).or(options.k);
    let limits = balance.map(|balance| Limits::resolve(balance, k, &facts.masses)).transpose()?;
    let k = limits.as_ref().map(Limits::k).or(k).ok_or(Error::MissingK)?;
    if facts.rows < k as u64 {
        return Err(Error::TooFewRows { rows: facts.rows, k });
    }
    let search = Search {
        options,
        facts,
        k,
        limits: limits.as_ref(),
        opening: given.map_or(Opening::Free, Opening::Exactly),
    };
    let mut found = descend(cx, shards, &search, balance.is_some_and(|balance| balance.fixed_centres))?;
    if let (Some(balance), Some(limits)) = (balance, &limits) {
        found.solution.limits = limits.shown(balance, &facts.masses);
    }
    Ok(found)
}

/// Runs a search, and the loop on all rows from where it ends.
pub(crate) fn descend(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
) -> Result<Found, Error> {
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
        Assignment::Priced(Box::new(Priced::new(limits.clone(), facts.masses.rows)))
    });
    let descent = Descent { fixed, ..Descent::new(options, facts, Purpose::Result { sorted }) };
    let t = std::time::Instant::now();
    let outcome = descent.run(cx, shards, &mut rule, cells, spread)?;
    if crate::search::effort::tune("TRACE", 0.0) > 0.0 {
        eprintln!("final {:?} iterations {}", t.elapsed(), outcome.iterations);
    }
    let mut cells = outcome.cells;
    let exceptions = match rule {
        Assignment::Priced(priced) => priced.exceptions(cx, shards, &facts.grid)?,
        Assignment::Nearest => {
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
