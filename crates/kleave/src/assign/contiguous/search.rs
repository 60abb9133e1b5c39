//! The search for good connected groups: settle each start, then anneal from the best.

use super::anneal::{Schedule, anneal};
use super::local_search::local_search;
use super::partition::{Goal, Grade, Partition};
use crate::numeric::Random;
use crate::problem::Options;
use crate::runtime::{Context, Error};

/// Networks up to this size always get the full search.
pub(crate) const SMALL: usize = 2000;
/// A larger one is not searched on within this share of the squared error reached without links.
const CLOSE_ENOUGH: f64 = 0.02;
/// The nodes and links that one run of annealing handles, unless the network is very small or large.
const RUN_WORK: usize = 1_800_000;
const MAX_ROUNDS: usize = 8;
/// The runs whose labels are held at once.
const BATCH: usize = 32;

/// Returns the best labels found from one or more connected `starts`. `unlinked` are the best known
/// labels when links do not matter.
pub(crate) fn search(
    cx: Context,
    goal: &Goal,
    starts: Vec<Vec<u32>>,
    unlinked: Vec<u32>,
    options: &Options,
) -> Result<(Grade, Vec<u32>), Error> {
    let finish = |mut partition: Partition| {
        local_search(&mut partition, cx.monitor)?;
        Ok((partition.grade(), partition.labels))
    };
    let nodes = goal.graph.len();
    let mut starts: Vec<Partition> = starts.into_iter().map(|labels| Partition::new(goal, labels)).collect();
    let grades: Vec<Grade> = starts.iter().map(Partition::grade).collect();
    let enough = Partition::new(goal, unlinked).grade().sse
        * if nodes > SMALL { 1.0 + CLOSE_ENOUGH } else { 1.0 + 1e-9 };
    if let Some(best) = (0..starts.len())
        .min_by(|&a, &b| grades[a].order(&grades[b]))
        .filter(|&best| grades[best].miss == 0 && grades[best].sse <= enough)
    {
        starts = vec![starts.swap_remove(best)];
    }
    let mut found = cx.map(starts, finish)?;
    keep_best(&mut found, 1);
    let is_enough = found[0].0.miss == 0 && found[0].0.sse <= enough && options.tries.is_none();
    if goal.k() == 1 || goal.k() == nodes || is_enough {
        return Ok(found.swap_remove(0));
    }

    // Hot runs from the settled start, then cooler ones from the best so far. A large network gets
    // few steps for each group, too few to recover from much heat.
    let passes = (RUN_WORK / nodes / (1 + goal.graph.dims / 16)).clamp(20, 2500);
    let heat = (0.3 + 0.12 * libm::log2(passes as f64 / 20.0)).min(1.0);
    let runs = options.tries.unwrap_or(if nodes > SMALL { 2 } else { 8 });
    let mut stalled = 0;
    for round in 0..MAX_ROUNDS {
        cx.report("searching", round, MAX_ROUNDS);
        let before = found[0].0;
        let usual = Schedule { work: passes * nodes, heat, boost: [1.0; 2] };
        let is_pressed = round > 1 && before.miss > 0;
        let urgency = f64::from(1 << round);
        // Only a small network can afford to all but forget squared error, and win it back later.
        let abandon = if nodes > SMALL { 2.0 } else { urgency * urgency / 4.0 };
        let schedule = |run: usize| match (is_pressed, (run + round) % 2) {
            (false, _) if round == 0 => usual,
            (false, _) => Schedule { heat: 0.6 * heat, ..usual },
            (true, 0) => Schedule { work: 2 * usual.work, heat: 0.5, boost: [urgency.sqrt(), urgency] },
            (true, _) => Schedule { work: 2 * usual.work, heat: 0.9, boost: [abandon; 2] },
        };
        let runs = if round == 0 || is_pressed { runs } else { runs.div_ceil(2).max(2) };
        for first in (0..runs).step_by(BATCH) {
            let results = cx.map((first..runs.min(first + BATCH)).collect(), |run| {
                let mut random = Random::new(options.seed, (run * MAX_ROUNDS + round) as u64);
                let start = Partition::new(goal, found[run % found.len()].1.clone());
                finish(anneal(start, schedule(run), &mut random, cx.monitor)?)
            })?;
            found.extend(results);
            keep_best(&mut found, 2);
        }
        // Further rounds are only for limits that are not yet met, while they come nearer, and
        // then one to win back squared error.
        stalled +=
            usize::from(is_pressed && found[0].0.squared_misses as f64 >= 0.9 * before.squared_misses as f64);
        if (round > 0 && before.miss == 0) || stalled == 3 {
            break;
        }
    }
    Ok(found.swap_remove(0))
}

fn keep_best(found: &mut Vec<(Grade, Vec<u32>)>, count: usize) {
    found.sort_by(|(a, _), (b, _)| a.order(b));
    found.truncate(count);
}
