//! Balance with every group in one piece.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::input::{Problem, expect_groups_for};
use crate::assign::contiguous::{Goal, Graph, Range, repair, search};
use crate::fit::Solution;
use crate::problem::{Balance, Bound, Centres, Count, Data, Init, Limits, Options, Rules};
use crate::runtime::{Context, Error};
use crate::space::{Pieces, PowerDiagram, members, ranks};

/// Returns the solution and the group of each row.
pub(super) fn fit_connected_balance(
    cx: Context,
    problem: &Problem,
    balance: &Balance,
    rules: &Rules,
) -> Result<(Solution, Vec<u32>), Error> {
    let Problem { options, graph, stats, .. } = problem;
    let given = rules.given.as_ref().map(Centres::cells);
    let components = graph.links.components();
    let mut k = given.as_ref().map(PowerDiagram::k).or(options.k);
    let resolve = |k: Option<usize>| {
        let first = match rules.count(options)? {
            Count::Exactly(k) => k,
            Count::Fewest(range) => *range.start(),
            Count::Most(range) => *range.end(),
        };
        Ok::<Limits, Error>(
            rules.limits(k.unwrap_or(first))?[0].for_divided_rows(stats.masses.total, stats.masses.lightest),
        )
    };
    let mut limits = resolve(k)?;
    let is_named = given.is_some() || !limits.are_alike();
    let k_is_open = k.is_none() && !is_named && !matches!(balance.max_size, Some(Bound::Each(_)));
    if k_is_open {
        let masses =
            members(&components.of_node, components.count()).into_iter().map(|nodes| graph.mass_of(&nodes));
        k = Some(masses.map(|mass| (mass as u64).div_ceil(limits.max[0] as u64).max(1) as usize).sum());
    }
    // With only a greatest size to decide k, the links may need more groups than the total does.
    let labels = loop {
        limits = resolve(k)?;
        expect_groups_for(components.count(), Some(limits.k()))?;
        let mut goal = Goal::new(graph, ranges(graph, balance, &limits));
        goal.fixed = given.as_ref().filter(|_| balance.fixed_centres);
        let (start, unlinked) = start(cx, problem, balance, &goal, &components, is_named)?;
        let (grade, labels) = search(cx, &goal, vec![start], unlinked, options)?;
        let masses: Vec<i64> =
            members(&labels, limits.k()).iter().map(|nodes| graph.mass_of(nodes)).collect();
        if grade.miss == 0 || rules.is_even {
            break labels;
        }
        let overload: i64 = masses.iter().zip(&limits.max).map(|(mass, max)| (mass - max).max(0)).sum();
        let more = limits.k() + (overload as u64).div_ceil(limits.max[0] as u64) as usize;
        if !k_is_open
            || overload == 0
            || balance.min_size.is_some()
            || balance.tolerance.is_some()
            || more as u64 > stats.masses.rows
        {
            break labels;
        }
        k = Some(more);
    };

    let mut cells =
        given.filter(|_| balance.fixed_centres).unwrap_or_else(|| graph.cells(&labels, limits.k()));
    cells.prices = prices(cx, graph, &cells, &labels)?;
    let order = if is_named { (0..cells.k()).collect() } else { cells.sorted_order(options.metric) };
    let solution = Solution {
        cells: cells.select(&order),
        tree: None,
        iterations: 1,
        converged: true,
        ..Solution::default()
    };
    Ok((solution, graph.by_row(&labels, &ranks(&order))))
}

/// The sizes to aim for. Unequal weights can seldom be shared out exactly, so with no stated limit
/// they get some play around the share that is left once nodes heavier than a share are set aside.
fn ranges(graph: &Graph, balance: &Balance, limits: &Limits) -> Vec<Range> {
    if balance.size_limit().is_stated() || graph.nodes().all(|node| graph.mass(node) <= 1) {
        return limits.min.iter().zip(&limits.max).map(|(&min, &max)| [min, max]).collect();
    }
    let mut masses: BinaryHeap<i64> = graph.nodes().map(|node| graph.mass(node)).collect();
    let (mut total, mut groups) = (graph.total_mass(), limits.k() as i64);
    while let Some(heavy) = masses.peek().copied().filter(|&mass| mass > total / groups) {
        (total, groups) = (total - heavy, groups - 1);
        masses.pop();
    }
    let share = total / groups;
    let play = (share / 40).min(masses.peek().map_or(0, |heaviest| heaviest / 2));
    vec![[share - play, share + play + 1]; limits.k()]
}

/// Connected labels to start from, and the labels that they were mended from.
fn start(
    cx: Context,
    problem: &Problem,
    balance: &Balance,
    goal: &Goal,
    components: &Pieces,
    is_named: bool,
) -> Result<(Vec<u32>, Vec<u32>), Error> {
    let Problem { options, graph, .. } = problem;
    let mut unlinked = vec![0; graph.len()];
    if components.count() == 1 || is_named {
        let method = Balance { connected: false, ..balance.clone() }.into();
        let free = Options { method, k: Some(goal.k()), ..(*options).clone() };
        unlinked = graph.by_node(&free.check()?.fit_watched(&problem.data, cx.monitor)?.labels);
    } else {
        let parts = members(&components.of_node, components.count());
        let mut first_group = 0;
        for (nodes, k) in parts.iter().zip(apportion(goal, &parts)) {
            let free = Options {
                seed: options.seed,
                threads: options.threads,
                tries: Some(1),
                ..Options::balance(k)
            };
            let labels = if k == 1 {
                vec![0; nodes.len()]
            } else {
                free.check()?.fit_watched(&graph.part(nodes).data()?, cx.monitor)?.labels
            };
            nodes.iter().zip(labels).for_each(|(&node, label)| unlinked[node as usize] = first_group + label);
            first_group += k as u32;
        }
    }
    let mut start = unlinked.clone();
    repair(graph, &mut start, &graph.cells(&unlinked, goal.k()), Some(components));
    Ok((start, unlinked))
}

/// Shares the groups among the network's pieces: first to meet the limits, then to be even.
fn apportion(goal: &Goal, parts: &[Vec<u32>]) -> Vec<usize> {
    let [least, most] = goal.ranges[0].map(i128::from);
    let masses: Vec<i64> = parts.iter().map(|nodes| goal.graph.mass_of(nodes)).collect();
    let capacity: Vec<usize> =
        parts.iter().map(|nodes| nodes.iter().filter(|&&node| goal.graph.mass(node) > 0).count()).collect();
    // The claim of a piece that has `k` groups to one more.
    let claim = |part: usize, k: usize| {
        let (mass, groups) = (i128::from(masses[part]), k as i128);
        let evening = (mass as f64).powi(2) / (k * (k + 1)) as f64;
        (
            k < capacity[part],
            mass > groups * most,
            mass >= (groups + 1) * least,
            evening.to_bits(),
            Reverse(part),
        )
    };
    let mut counts = vec![1; parts.len()];
    let mut claims: BinaryHeap<_> = (0..parts.len()).map(|part| claim(part, 1)).collect();
    for _ in parts.len()..goal.k() {
        let Some((.., Reverse(part))) = claims.pop() else { break };
        counts[part] += 1;
        claims.push(claim(part, counts[part]));
    }
    counts
}

/// Prices under which each centre draws as many nodes as its group has, so that new rows meet
/// boundaries close to those of the groups.
fn prices(cx: Context, graph: &Graph, cells: &PowerDiagram, labels: &[u32]) -> Result<Vec<f64>, Error> {
    let sizes =
        Bound::Each(members(labels, cells.k()).iter().map(|nodes| Some(nodes.len() as f64)).collect());
    let balance = Balance { max_size: Some(sizes), fixed_centres: true, ..Balance::default() };
    let options = Options {
        init: Init::Centres(cells.centres.clone()),
        threads: Some(cx.threads),
        ..Options::new(balance)
    };
    Ok(options
        .check()?
        .fit_watched(&Data { weights: None, ..graph.data()? }, cx.monitor)?
        .model
        .boundaries
        .cells
        .prices)
}
