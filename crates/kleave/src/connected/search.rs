//! The search for good connected groups: settle each start, then anneal from the best.

use super::anneal::{Schedule, anneal, knob};
use super::partition::{Goal, Grade, Partition};
use super::settle::settle;
use crate::context::Context;
use crate::random::Random;
use crate::{Error, Options};

/// Groups within this share of the squared error that is reached without links are not searched on.
const CLOSE_ENOUGH: f64 = 0.01;

/// Returns the best labels found from one or more connected `starts`. `unlinked` are the best known
/// labels when links do not matter.
pub(super) fn search(
    cx: Context,
    goal: &Goal,
    starts: Vec<Vec<u32>>,
    unlinked: Vec<u32>,
    options: &Options,
) -> Result<(Grade, Vec<u32>), Error> {
    let finish = |mut partition: Partition| {
        settle(&mut partition, cx.monitor)?;
        Ok((partition.grade(), partition.labels))
    };
    let mut found = cx.map(starts, |labels| finish(Partition::new(goal, labels)))?;
    keep_best(&mut found, 1);
    let enough = Partition::new(goal, unlinked).grade().sse * (1.0 + CLOSE_ENOUGH);
    if knob("V", 0.0) > 0.0 {
        eprintln!("settled {:?} enough {enough}", found[0].0);
    }
    let nodes = goal.graph.len();
    if goal.k() == 1
        || goal.k() == nodes
        || (found[0].0.miss == 0 && found[0].0.sse <= enough && options.tries.is_none())
    {
        return Ok(found.swap_remove(0));
    }

    // Hot runs from the settled start, then cooler ones from the best of those. The last rounds are
    // played only while the limits are not met.
    let work = (knob("W", 2500.0) as usize * nodes).min(knob("M", 2e6) as usize).max(20 * nodes);
    let runs = options.tries.unwrap_or(if nodes > 10_000 { 2 } else { knob("R", 8.0) as usize });
    let rounds = [(1.0, runs), (knob("H", 0.6), runs.div_ceil(2)), (0.5, runs), (0.3, runs)];
    for (round, (heat, runs)) in rounds.into_iter().enumerate() {
        if round >= 2 && found[0].0.miss == 0 {
            break;
        }
        cx.report("searching", round, rounds.len());
        for first in (0..runs).step_by(64) {
            let results = cx.map((first..runs.min(first + 64)).collect(), |run| {
                let mut random = Random::new(options.seed, (run * rounds.len() + round) as u64);
                let start = Partition::new(goal, found[run % found.len()].1.clone());
                finish(anneal(start, Schedule { work, heat }, &mut random, cx.monitor)?)
            })?;
            if knob("V", 0.0) > 0.0 {
                eprintln!(
                    "round {round} {:?}",
                    results
                        .iter()
                        .map(|r| (r.0.squared_misses, (r.0.sse / enough * 1010.0) as i64))
                        .collect::<Vec<_>>()
                );
            }
            found.extend(results);
            keep_best(&mut found, 2);
        }
    }
    Ok(found.swap_remove(0))
}

fn keep_best(found: &mut Vec<(Grade, Vec<u32>)>, count: usize) {
    found.sort_by(|(a, _), (b, _)| {
        (a.miss, a.squared_misses).cmp(&(b.miss, b.squared_misses)).then(a.sse.total_cmp(&b.sse))
    });
    found.truncate(count);
}
