//! The search for the fewest, or the most, groups that have a plan.

use super::whole::Effort;
use crate::problem::Count;
use crate::runtime::{Error, ErrorKind};

/// If no number has a plan, this many of the first are all tried: both kinds of limit can leave a
/// window too narrow for growing steps to hit.
const FIRST_FEW: usize = 16;
/// Up to this many rows, a number that a quick attempt fails at is worth a full one.
const FEW_ROWS: u64 = 1000;

/// The result of `attempt` for the best number of groups that it finds a plan for, or else its first
/// failure. Whole rows may need more groups than their totals do, so steps double until one succeeds,
/// and then halve. `is_exact` says that effort makes no difference, and `fault` whether a result
/// is only the nearest to the rules.
pub(crate) fn search_count<T>(
    count: Count,
    rows: u64,
    is_exact: bool,
    mut attempt: impl FnMut(usize, Effort) -> Result<T, Error>,
    fault: fn(&T) -> Option<ErrorKind>,
) -> Result<T, Error> {
    let (range, is_rising) = match count {
        Count::Exactly(k) => return attempt(k, Effort::Full),
        Count::Fewest(range) => (range, true),
        Count::Most(range) => (range, false),
    };
    let (len, k) = (range.end() - range.start() + 1, |index| {
        if is_rising { range.start() + index } else { range.end() - index }
    });
    let (mut failure, mut tried) = (None, Vec::new());
    let mut try_at = |index: usize, effort| {
        let result = attempt(k(index), effort);
        let kind = result.as_ref().map_or_else(|error| Some(error.kind()), fault);
        let Some(kind @ (ErrorKind::Infeasible | ErrorKind::GaveUp)) = kind else { return result.map(Some) };
        // That one number is hopeless says nothing of another that was only given up on.
        if failure
            .as_ref()
            .is_none_or(|(first, _)| (*first, kind) == (ErrorKind::Infeasible, ErrorKind::GaveUp))
        {
            failure = Some((kind, result));
        }
        Ok(None)
    };
    let (mut low, mut high, mut step, mut best) = (0, len, 0, None);
    // Among hundreds of groups, one more or less is not worth another attempt.
    while low < high && (best.is_none() || 200 * (high - low) >= k(high)) {
        let index = low + step.min((high - low) / 2);
        tried.push(index);
        match try_at(index, Effort::Quick)? {
            Some(found) => (best, high) = (Some(found), index),
            None => (low, step) = (index + 1, (2 * step + usize::from(index > 0)).max(k(index) / 64)),
        }
    }
    for index in (0..len.min(FIRST_FEW)).filter(|index| !tried.contains(index)) {
        if index < high
            && (best.is_none() || rows <= FIRST_FEW as u64)
            && let Some(found) = try_at(index, Effort::Quick)?
        {
            (best, high) = (Some(found), index);
        }
    }
    let mut is_full = is_exact;
    while best.is_some()
        && high > 0
        && rows <= FEW_ROWS
        && !is_exact
        && let Some(found) = try_at(high - 1, Effort::Full)?
    {
        (best, high, is_full) = (Some(found), high - 1, true);
    }
    if best.is_some() && !is_full {
        best = try_at(high, Effort::Full)?.or(best);
    }
    best.map(Ok).or(failure.map(|(_, result)| result)).unwrap_or(Err(Error::MissingK))
}
