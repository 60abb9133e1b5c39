//! Balance with weights. The search and the loop run on divided rows first, and the loop then goes
//! on with whole ones, on the rows near the boundaries.

mod aside;
mod finish;

use crate::cells::Cells;
use crate::context::Context;
use crate::limits::Limits;
use crate::search::{Opening, Search};
use crate::seating::{Sizes, pair_off};
use crate::shard::{Facts, Shards};
use crate::solution::Found;
use crate::{Balance, Error, Options};
pub(crate) use aside::{Aside, interleave};
use finish::{Ending, descend};

/// Fits with the limits that `balance` has for `limits.k()` groups.
pub(crate) fn fit(
    cx: Context,
    shards: &mut Shards,
    facts: &Facts,
    options: &Options,
    balance: &Balance,
    limits: &Limits,
    given: Option<Cells>,
) -> Result<Found, Error> {
    let (k, fixed) = (limits.k(), balance.fixed_centres);
    let (aside, rest, sizes) = terms(cx, shards, facts, balance, limits)?;
    let mut ending = Ending { aside, order: None, centres: None };
    let mut opening = Opening::Free;
    if let Some(given) = given {
        let rows = ending.aside.values();
        let claimed = if rows.is_empty() { Vec::new() } else { pair_off(cx, &facts.grid, &rows, &given)? };
        let (order, open) = interleave(k, &claimed);
        (ending.order, ending.centres) = (Some(order), fixed.then(|| given.select(&claimed).centres));
        opening = Opening::Exactly(given.select(&open));
    }
    let search = Search { options, facts: &rest, k: sizes.aim.k(), limits: Some(&sizes.aim), opening };
    descend(cx, shards, &search, fixed, &sizes, ending)
}

/// Runs a search under stated limits, and the loop on all rows from where it ends.
pub(crate) fn descend_within(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    fixed: bool,
    limits: &Limits,
) -> Result<Found, Error> {
    let order = matches!(search.opening, Opening::Exactly(_)).then(|| (0..search.k).collect());
    let ending = Ending { aside: Aside::default(), order, centres: None };
    descend(cx, shards, search, fixed, &Sizes::stated(limits.clone()), ending)
}

/// The rows that get groups of their own, what is true of the others, and the sizes of their groups.
pub(crate) fn terms(
    cx: Context,
    shards: &mut Shards,
    facts: &Facts,
    balance: &Balance,
    limits: &Limits,
) -> Result<(Aside, Facts, Sizes), Error> {
    if balance.has_limits() || facts.masses.weighing.uniform {
        return Ok((Aside::default(), facts.clone(), Sizes::stated(limits.clone())));
    }
    let (aside, rest) = Aside::find(cx, shards, facts, limits.k())?;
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
