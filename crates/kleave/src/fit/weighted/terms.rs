//! Balance with weights. The search and the loop run on divided rows first, and the loop then goes
//! on with whole ones, on the rows near the boundaries.

use super::aside::{Aside, interleave};
use super::finish::{Ending, finish};
use crate::assign::integral::{Sizes, pair_off};
use crate::fit::Found;
use crate::fit::search::{Initialisation, Search};
use crate::problem::{Balance, Limits, Options};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;
use crate::space::PowerDiagram;

/// Fits with the limits that `balance` has for `limits.k()` groups.
pub(crate) fn fit_weighted(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    balance: &Balance,
    limits: &Limits,
    given: Option<PowerDiagram>,
) -> Result<Found, Error> {
    let (k, fixed) = (limits.k(), balance.fixed_centres);
    let (aside, rest, sizes) = terms(cx, shards, stats, balance, limits)?;
    let mut ending = Ending { aside, order: None, centres: None };
    let mut initialisation = Initialisation::Free;
    if let Some(given) = given {
        let rows = ending.aside.values();
        let claimed =
            if rows.is_empty() { Vec::new() } else { pair_off(cx, &stats.fixed_point, &rows, &given)? };
        let (order, open) = interleave(k, &claimed);
        (ending.order, ending.centres) = (Some(order), fixed.then(|| given.select(&claimed).centres));
        initialisation = Initialisation::Exactly(given.select(&open));
    }
    let search = Search { options, stats: &rest, k: sizes.aim.k(), limits: Some(&sizes.aim), initialisation };
    finish(cx, shards, &search, fixed, &sizes, ending)
}

/// Runs a search under stated limits, and the loop on all rows from where it ends.
pub(crate) fn descend_within(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
    limits: &Limits,
) -> Result<Found, Error> {
    let order = matches!(search.initialisation, Initialisation::Exactly(_)).then(|| (0..search.k).collect());
    let ending = Ending { aside: Aside::default(), order, centres: None };
    finish(cx, shards, search, fixed, &Sizes::stated(limits.clone()), ending)
}

/// The rows that get groups of their own, what is true of the others, and the sizes of their groups.
pub(crate) fn terms(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    balance: &Balance,
    limits: &Limits,
) -> Result<(Aside, Statistics, Sizes), Error> {
    if balance.has_limits() || stats.masses.weighing.uniform {
        return Ok((Aside::default(), stats.clone(), Sizes::stated(limits.clone())));
    }
    let (aside, rest) = Aside::find(cx, shards, stats, limits.k())?;
    let sizes = Sizes::even(limits.k() - aside.rows.len(), rest.masses.total, rest.masses.heaviest);
    Ok((aside, rest, sizes))
}

/// The result of `attempt` for the fewest groups, from `least` up to `most`, for which it finds a
/// plan. Whole rows may need more groups than their total weight does.
pub(crate) fn with_fewest_groups<T>(
    least: usize,
    most: usize,
    mut attempt: impl FnMut(usize) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut best = match attempt(least) {
        Err(failure @ Error::NoPlanFound { .. }) => Err(failure),
        done => return done,
    };
    let (mut low, mut high, mut step) = (least + 1, most + 1, 0);
    while low < high {
        let k = low + step.min((high - low) / 2);
        match attempt(k) {
            Ok(found) => (best, high) = (Ok(found), k),
            Err(Error::NoPlanFound { .. }) => (low, step) = (k + 1, 2 * step + usize::from(k > least + 1)),
            Err(error @ (Error::Cancelled | Error::Transport(_))) => return Err(error),
            // So many groups break some other limit.
            Err(_) => high = k,
        }
    }
    best
}
