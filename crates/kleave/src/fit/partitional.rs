//! kmeans and balance: chooses between the fit on the shards and that of whole rows.

use super::count::search_count;
use super::divided::fit_divided;
use super::search::{Initialisation, Search};
use super::solution::Found;
use super::whole::{Effort, WholeFit};
use crate::assign::integral::EXACT_UNITS;
use crate::problem::{Centres, Count, Limits, Options, Rules};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;

pub(crate) fn fit_partitional(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    rules: &Rules,
) -> Result<Found, Error> {
    let start =
        || rules.given.as_ref().map_or(Initialisation::Free, |given| Initialisation::Exactly(given.cells()));
    let mut whole = WholeFit::new(options, rules, stats);
    let count = match (rules.count(options)?, whole.cover(cx, shards)?) {
        // A few rows are solved exactly, and may need fewer centres than there are in the cover.
        (Count::Fewest(range), covering) if stats.rows > EXACT_UNITS as u64 && !rules.leave_out => {
            Count::Fewest(covering.clamp(*range.start(), *range.end())..=*range.end())
        }
        (count, _) => count,
    };
    let count = whole.narrow(cx, shards, count)?;
    let attempt = |k, effort| {
        fit_within(
            cx,
            shards,
            &Search { options, stats, k, limits: None, initialisation: start() },
            rules,
            &mut whole,
            effort,
        )
    };
    search_count(count, stats.rows, divides_no_row(rules), attempt, |found| found.solution.fault)
}

/// Fits `search.k` groups within the limits on size of `rules`, whatever their other rules.
pub(crate) fn refit(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    rules: &Rules,
    is_fixed: bool,
) -> Result<Found, Error> {
    let given = match &search.initialisation {
        Initialisation::Including(cells) | Initialisation::Exactly(cells) => {
            Some(Centres::from(cells.clone()))
        }
        Initialisation::Free => None,
    };
    let rules = Rules { given, is_fixed, max_radius: None, ..rules.clone() };
    fit_within(
        cx,
        shards,
        search,
        &rules,
        &mut WholeFit::new(search.options, &rules, search.stats),
        Effort::Full,
    )
}

/// Whether the best assignment of divisible rows is one of whole rows, and the shards can find it.
fn divides_no_row(rules: &Rules) -> bool {
    rules.are_on_weight_alone()
        && !rules.shares_depots()
        && rules.loads.iter().all(|rule| rule.masses.weighing.uniform)
}

fn fit_within(
    cx: Context,
    shards: &mut Shards,
    search: &Search,
    rules: &Rules,
    whole: &mut WholeFit,
    effort: Effort,
) -> Result<Found, Error> {
    let (k, masses) = (search.k, &search.stats.masses);
    let limits = rules.limits(k)?.first().map(|limits: &Limits| limits.for_divided_rows(masses.total, 1));
    // The shards cannot fill a group with rows of no weight.
    if !divides_no_row(rules) || limits.as_ref().is_some_and(|limits| limits.min.contains(&0)) {
        return whole.attempt(cx, shards, k, effort);
    }
    let initialisation = search.initialisation.clone();
    fit_divided(cx, shards, &Search { limits: limits.as_ref(), initialisation, ..*search }, rules.is_fixed)
}
