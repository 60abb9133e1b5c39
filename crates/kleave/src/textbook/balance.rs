//! The textbook balance rule: greedy rounds until the centres repeat, then the best round of the cycle.

use dashu_int::IBig;

use super::greedy::Greedy;
use crate::runtime::{Error, Monitor, Progress};

/// The most centre lists remembered, and the most values in them.
const MAX_CHECKPOINTS: usize = 256;
const MAX_REMEMBERED_VALUES: usize = 1 << 20;

/// The chosen round.
pub(super) struct Balanced {
    /// The updated centres, in group order.
    pub centres: Vec<i64>,
    pub labels: Vec<u32>,
    pub rounds: usize,
    /// The rounds in the cycle. `None` if the rounds ran out first, and this is the best of them all.
    pub cycle: Option<usize>,
}

/// A round, ordered by the rule's preference.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Round {
    score: IBig,
    sorted_centres: Vec<i64>,
    /// The centres that it started from, which are enough to play it again.
    start: Vec<i64>,
}

/// A remembered centre list, with the best round from there up to the next checkpoint.
struct Checkpoint {
    centres: Vec<i64>,
    best: Round,
}

/// Evenly spaced checkpoints. When they are too many, every other one goes, so memory is bounded
/// and a repeat is still seen within one spacing of when it happens.
struct History {
    checkpoints: Vec<Checkpoint>,
    capacity: usize,
    spacing: usize,
    rounds: usize,
}

impl History {
    fn new(values_a_list: usize) -> Self {
        let capacity = (MAX_REMEMBERED_VALUES / values_a_list).clamp(4, MAX_CHECKPOINTS).next_multiple_of(2);
        Self { checkpoints: Vec::new(), capacity, spacing: 1, rounds: 0 }
    }

    fn record(&mut self, round: Round) {
        match self.checkpoints.last_mut() {
            Some(last) if !self.rounds.is_multiple_of(self.spacing) => {
                if round < last.best {
                    last.best = round;
                }
            }
            _ => {
                if self.checkpoints.len() == self.capacity {
                    self.thin();
                }
                self.checkpoints.push(Checkpoint { centres: round.start.clone(), best: round });
            }
        }
        self.rounds += 1;
    }

    fn thin(&mut self) {
        let mut old = std::mem::take(&mut self.checkpoints).into_iter();
        while let (Some(kept), Some(dropped)) = (old.next(), old.next()) {
            self.checkpoints.push(Checkpoint { centres: kept.centres, best: kept.best.min(dropped.best) });
        }
        self.spacing *= 2;
    }
}

/// The rounds after which the search for a repeat stops. On large inputs the centres can wander for
/// longer than anyone could wait, so the limit is an amount of work: rows × (K·M + 64) a round.
pub(super) fn round_limit(rows: usize, dims: usize, k: usize) -> usize {
    let work_a_round = rows as u128 * (k as u128 * dims as u128 + 64);
    ((1 << 38) / work_a_round).clamp(300, 10_000_000) as usize
}

/// Balances the rows into `k` groups, for `k` from 1 to their number, in at most `max_rounds` rounds.
pub(super) fn balance(
    values: &[i64],
    dims: usize,
    k: usize,
    max_rounds: usize,
    monitor: &dyn Monitor,
) -> Result<Balanced, Error> {
    let mut greedy = Greedy::new(values, dims, k);
    let mut history = History::new(k * dims);
    let mut centres = values[..k * dims].to_vec();
    let repeat = loop {
        monitor.proceed()?;
        monitor.report(Progress { stage: "iterating", done: history.rounds, total: max_rounds });
        let updated = greedy.round(&centres);
        let (score, sorted_centres) = (greedy.score(&updated), sorted(&updated, dims));
        if updated == centres {
            return Ok(Balanced {
                centres,
                labels: greedy.labels,
                rounds: history.rounds + 1,
                cycle: Some(1),
            });
        }
        history.record(Round { score, sorted_centres, start: std::mem::replace(&mut centres, updated) });
        let repeat = history.checkpoints.iter().position(|checkpoint| checkpoint.centres == centres);
        if repeat.is_some() || history.rounds >= max_rounds {
            break repeat;
        }
    };
    let best = history.checkpoints[repeat.unwrap_or(0)..].iter().map(|checkpoint| &checkpoint.best).min();
    let centres = greedy.round(best.map_or(&centres, |round| &round.start));
    let cycle = repeat.map(|index| history.rounds - index * history.spacing);
    Ok(Balanced { centres, labels: greedy.labels, rounds: history.rounds, cycle })
}

/// The centres in lexicographic order.
pub(super) fn sorted(centres: &[i64], dims: usize) -> Vec<i64> {
    let mut list: Vec<&[i64]> = centres.chunks_exact(dims).collect();
    list.sort_unstable();
    list.concat()
}
