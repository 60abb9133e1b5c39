//! The search for good connected groups: repair each start, then anneal a few adjacent groups at a time
//! as a problem of their own, and keep what improves (POPMUSIC, Taillard and Voß, 2002).

use super::anneal::{Schedule, anneal};
use super::carve::carve;
use super::coarsen::coarsen;
use super::local_search::local_search;
use super::regions::{Layout, LinkedProblem, adjacency};
use super::repair::repair;
use crate::numeric::Random;
use crate::problem::{Options, Part, Problem, Score};
use crate::runtime::{Context, Error};
use crate::space::{members, ranks};

/// The runs that start from one plan, side by side. It shapes the search, so it must not follow the threads.
const BATCH: usize = 4;
/// The most groups in one run, unless it has them all.
const MAX_GROUPS: usize = 8;
/// Groups are reshaped with about this many units each.
const COARSE_UNITS: usize = 16;
/// The temperatures at which that begins. Below about 4 a state's districts keep their arrangement.
const HOT: [f64; 3] = [3.0, 6.0, 12.0];
/// The first and last temperature on a finer network, which only smooths the borders.
const WARM: [f64; 2] = [0.7, 0.05];

/// The work of one try. The usual number take about a second.
const WORK: usize = 2_000_000;
const USUAL_TRIES: usize = 8;
/// A network of more units is not searched on within this share of the cost reached without links. That
/// spares most meshes and road networks.
const LARGE: usize = 10_000;
const CLOSE_ENOUGH: f64 = 0.02;

/// When a search ends.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// About the flips that may be tried in all.
    pub work: usize,
    /// The runs in a row that may fail to improve, for each group.
    pub patience: usize,
    /// A plan within all limits that costs no more than this is good enough.
    pub enough: f64,
    pub seed: u64,
}

impl Budget {
    /// For a fit of so many `units`, whose cost is `unlinked` if links do not matter.
    pub fn new(options: &Options, units: usize, unlinked: f64) -> Self {
        let tries = options.tries.unwrap_or(USUAL_TRIES).min(1 << 20);
        let enough =
            if units > LARGE && options.tries.is_none() { unlinked * (1.0 + CLOSE_ENOUGH) } else { 0.0 };
        Self { work: tries * WORK, patience: tries, enough, seed: options.seed }
    }
}

#[derive(Clone)]
pub(crate) struct Outcome {
    pub layout: Layout,
    pub score: Score,
}

impl Outcome {
    fn new(instance: LinkedProblem, layout: Layout) -> Self {
        Self { score: instance.score(&layout), layout }
    }

    fn is_met(&self) -> bool {
        self.score.is_feasible() && self.score.uneven == 0.0
    }
}

/// The best connected groups found from `starts`, which need not be connected. `None` if the network is
/// in more pieces than there are groups.
pub(crate) fn search(
    cx: Context,
    instance: LinkedProblem,
    starts: Vec<Layout>,
    budget: Budget,
) -> Result<Option<Outcome>, Error> {
    let (problem, centres) = (instance.problem, starts[0].centres.clone());
    let descend = |start: Layout| {
        let Some(repaired) = repair(instance, start) else { return Ok(None) };
        let repaired = Outcome::new(instance, repaired);
        let found = Outcome::new(instance, local_search(cx, instance, repaired.layout.clone())?);
        Ok(Some(if repaired.score.beats(&found.score) { repaired } else { found }))
    };
    let better = |best: Outcome, next: Outcome| if next.score.beats(&best.score) { next } else { best };
    let Some(mut best) = cx.map(starts, descend)?.into_iter().flatten().reduce(better) else {
        return Ok(None);
    };
    if !best.is_met() && problem.units.width > 0 {
        best = descend(Layout { labels: carve(instance), centres })?.into_iter().fold(best, better);
    }
    if !best.score.is_feasible() && problem.limits.first().is_some_and(|limits| !limits.are_alike()) {
        best = descend(matched_to_limits(problem, &best.layout))?.into_iter().fold(best, better);
    }
    // With few units of unequal loads to a group, few plans are within the limits and they lie far apart.
    let units = &problem.units;
    let is_rugged = units.len() < 2 * COARSE_UNITS * problem.k()
        && (1..units.len()).any(|unit| units.loads(unit) != units.loads(0));
    let patience = budget.patience * (2 + problem.k()) * if is_rugged { 8 } else { 1 };
    let (mut work, mut idle, mut runs) = (0, 0, 0);
    let is_trivial = problem.groups() == 1
        || (problem.groups() == problem.units.len() && best.is_met() && !problem.is_fixed);
    while !is_trivial && work < budget.work && !(best.is_met() && best.score.cost <= budget.enough) {
        // A plan that misses its limits deserves a longer search.
        if idle >= patience * if best.score.is_feasible() { 1 } else { 4 } {
            break;
        }
        cx.report("searching", work, budget.work);
        let (adjacent, members) =
            (adjacency(instance, &best.layout.labels), members(&best.layout.labels, problem.groups()));
        let breaches = problem.breaches(&problem.holding(&best.layout.parts()));
        let strained =
            Vec::from_iter((0..problem.k() as u32).filter(|&group| breaches[group as usize] != [0.0; 2]));
        // Where a run sees a small part of the plan, more of them share the cost of surveying it.
        let batch = BATCH.max(problem.k() / MAX_GROUPS).min(16 * BATCH);
        let found = cx.map((runs..runs + batch).collect(), |number| {
            let random = &mut Random::new(budget.seed, number as u64);
            let first = match strained.get(random.below(strained.len())).filter(|_| number % 4 != 3) {
                Some(&group) => group,
                None => random.below(problem.k()) as u32,
            };
            let groups = neighbourhood(instance, &adjacent, first, number, random);
            rework(cx.alone(), instance, &best, &groups, &members, random)
        })?;
        let (mut next, mut is_changed) = (best.layout.clone(), vec![false; problem.groups()]);
        work += found.iter().map(|run| run.work).sum::<usize>() + best.layout.labels.len();
        let mut found: Vec<_> =
            found.into_iter().filter_map(|run| run.gain.map(|gain| (gain, run))).collect();
        found.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(std::cmp::Ordering::Equal));
        for (_, run) in found {
            // A limit on moves is shared by all groups, so two gains may not both fit.
            if run.groups.iter().all(|&group| !is_changed[group])
                && !(problem.max_moved.is_some() && is_changed.contains(&true))
            {
                run.groups.iter().for_each(|&group| is_changed[group] = true);
                run.units.iter().zip(&run.layout.labels).for_each(|(&unit, &place)| {
                    next.labels[unit as usize] = run.groups[place as usize] as u32
                });
                for (place, &group) in run.groups.iter().enumerate().take(run.layout.centres.k()) {
                    next.centres.point_mut(group).copy_from_slice(run.layout.centres.point(place));
                }
            }
        }
        (runs, idle) = (runs + batch, idle + batch);
        if is_changed.contains(&true) {
            let before = best.score;
            best = better(best, Outcome::new(instance, next));
            if !best.is_met() {
                best = descend(best.layout.clone())?.into_iter().fold(best, better);
                work += 8 * problem.units.len();
            }
            idle = if (Score { cost: best.score.cost * (1.0 + 1e-4), ..best.score }) < before {
                0
            } else {
                idle
            };
        }
    }
    Ok(Some(best))
}

/// The same regions, renumbered so that the larger have the higher limits on the first load.
fn matched_to_limits(problem: &Problem, layout: &Layout) -> Layout {
    let (limits, held) = (&problem.limits[0], problem.holding(&layout.parts()).loads);
    let [mut regions, mut groups] = [(); 2].map(|()| Vec::from_iter(0..problem.k()));
    regions.sort_by_key(|&region| held[region * problem.units.width]);
    groups.sort_by_key(|&group| (limits.max[group], limits.min[group]));
    let places = ranks(&regions);
    let renumber =
        |&label: &u32| places.get(label as usize).map_or(label, |&place| groups[place as usize] as u32);
    let mut matched =
        Layout { labels: layout.labels.iter().map(renumber).collect(), centres: layout.centres.clone() };
    matched.recentre(problem);
    matched
}

/// Some adjacent groups around `first`, in rising order, and last that of the units left out.
fn neighbourhood(
    instance: LinkedProblem,
    adjacent: &[Vec<u32>],
    first: u32,
    number: usize,
    random: &mut Random,
) -> Vec<usize> {
    let (k, units) = (instance.problem.k(), instance.problem.units.len());
    // Load that is spare in one corner can reach another only in a run on all groups.
    if number.is_multiple_of(if k <= MAX_GROUPS { 2 } else { 4 }) && units <= 20_000 {
        return (0..instance.problem.groups()).collect();
    }
    let (mut groups, mut fringe) = (vec![first as usize], adjacent[first as usize].clone());
    let size = 3 + random.below(MAX_GROUPS.min(k.max(3)) - 2);
    while groups.len() < size && !fringe.is_empty() {
        let group = fringe.swap_remove(random.below(fringe.len())) as usize;
        if group < k && !groups.contains(&group) {
            groups.push(group);
            fringe.extend(&adjacent[group]);
        }
    }
    groups.sort_unstable();
    groups.into_iter().chain(k..instance.problem.groups()).collect()
}

/// The result of annealing some groups. Its layout numbers them, and their units, by their places here.
struct Run {
    groups: Vec<usize>,
    units: Vec<u32>,
    layout: Layout,
    /// By how much each part of the score fell, if the plan is better.
    gain: Option<[f64; 3]>,
    work: usize,
}

fn rework(
    cx: Context,
    whole: LinkedProblem,
    plan: &Outcome,
    groups: &[usize],
    members: &[Vec<u32>],
    random: &mut Random,
) -> Result<Run, Error> {
    let mut units: Vec<u32> = groups.iter().flat_map(|&group| &members[group]).copied().collect();
    units.sort_unstable();
    let parts = Vec::from_iter(units.iter().map(|&unit| Part {
        unit,
        group: plan.layout.labels[unit as usize],
        copies: 1,
    }));
    let mut problem = whole.problem.restrict(groups, &parts, std::iter::empty());
    let place = |part: &Part| groups.partition_point(|&group| group < part.group as usize) as u32;
    let start = Layout {
        labels: parts.iter().map(place).collect(),
        centres: plan.layout.centres.select(&groups[..problem.k()]),
    };
    if let Some(max) = &mut problem.max_moved {
        *max -= whole.problem.moved(&plan.layout.parts()) - whole.problem.moved(&parts);
    }
    let links = whole.links.among(&units);
    let instance = LinkedProblem { problem: &problem, links: &links, ..whole };
    let before = Outcome::new(instance, start);

    // Until the limits are met, cost may count for little. It is won back later.
    let boost = if before.is_met() { 1.0 } else { [1.0, 1.0, 4.0, 16.0, 64.0][random.below(5)] };
    let (size, pressure) = (units.len() / (COARSE_UNITS * problem.k()), [1.0, 3.0, 10.0][random.below(3)]);
    let hot = Schedule {
        sweeps: 150,
        heat: [HOT[random.below(HOT.len())], 0.2],
        pressure,
        boost,
        keeps_best: true,
    };
    let mut fine = hot;
    let (mut layout, mut work) = (before.layout.clone(), 16 * units.len());
    if size >= 2 {
        if random.below(4) > 0 {
            let coarse = coarsen(instance, &layout, size + random.below(size), random);
            let schedule = Schedule { pressure: 1.0, keeps_best: false, ..hot };
            // A coarse link stands for a stretch of border.
            let per_cut = whole.per_cut * (size as f64).sqrt();
            let instance = LinkedProblem { problem: &coarse.problem, links: &coarse.links, per_cut };
            let (found, done) = anneal(cx, instance, coarse.layout, schedule, random)?;
            let labels = coarse.clusters.iter().map(|&cluster| found.labels[cluster as usize]).collect();
            (layout, work) = (Layout { labels, centres: found.centres }, work + done);
        }
        fine = Schedule { sweeps: 80, heat: WARM, keeps_best: false, ..hot };
    }
    let (layout, done) = anneal(cx, instance, layout, fine, random)?;
    let Outcome { layout, score } = Outcome::new(instance, local_search(cx, instance, layout)?);
    let gain = [
        before.score.broken - score.broken,
        before.score.uneven - score.uneven,
        before.score.cost - score.cost,
    ];
    Ok(Run {
        groups: groups.to_vec(),
        units,
        layout,
        gain: score.beats(&before.score).then_some(gain),
        work: work + done,
    })
}
