//! Fits bisect or balance with every group in one piece.

use super::balance::fit_connected_balance;
use super::bisect::grow_connected;
use super::input::{Problem, expect_groups_for};
use crate::assign::contiguous::{Goal, Graph, repair, search};
use crate::fit::Solution;
use crate::problem::{Bisect, Data, Method, Options, Rules, at_most};
use crate::runtime::{Context, Error};
use crate::shards::queries::Statistics;
use crate::space::{members, ranks};

/// Fits bisect or balance with every group in one piece.
pub(crate) fn fit_connected(
    cx: Context,
    options: &Options,
    rules: &Rules,
    stats: &Statistics,
    data: &Data,
) -> Result<(Solution, Vec<u32>), Error> {
    if let Some(k) = options.k.filter(|&k| k > data.rows()) {
        return Err(Error::TooFewRows { rows: data.rows() as u64, k });
    }
    let graph = Graph::new(data, data.links.unwrap_or_default(), options.metric, &stats.masses.weighing)?;
    let problem = Problem { options, data: Data { links: None, ..*data }, stats: stats.clone(), graph };
    match &options.method {
        Method::Bisect(bisect) => fit_bisect(cx, &problem, bisect),
        Method::Balance(balance) => fit_connected_balance(cx, &problem, balance, rules),
        Method::KMeans => Err(Error::Conflict { first: "kmeans", second: "keeping groups connected" }),
    }
}

fn fit_bisect(cx: Context, problem: &Problem, bisect: &Bisect) -> Result<(Solution, Vec<u32>), Error> {
    let Problem { options, graph, stats, .. } = problem;
    let max_mass = bisect.max_size.map_or(i64::MAX, |size| at_most(size / stats.masses.weighing.unit));
    let components = graph.links.components();
    expect_groups_for(components.count(), options.k)?;
    let (tree, labels) = grow_connected(cx, graph, &components, options, bisect, &stats.masses)?;
    let k = tree.leaves.len();
    let mut solution = Solution {
        cells: tree.cells(),
        tree: Some(tree),
        iterations: 1,
        converged: true,
        ..Solution::default()
    };
    if !bisect.refine {
        return Ok((solution, labels));
    }

    // Every group should have some weight, unless a piece of the network has none to give.
    let leaves = graph.by_node(&labels);
    let is_weightless = |nodes: &Vec<u32>| nodes.iter().all(|&node| graph.mass(node) == 0);
    let least = i64::from(!members(&leaves, k).iter().any(is_weightless));
    let mut goal = Goal::new(graph, vec![[least, max_mass]; k]);
    goal.max_radius = bisect.max_radius;
    let mut starts = vec![leaves];
    let free = Options { method: Method::KMeans, k: Some(k), ..(*options).clone() };
    let unlinked = free.check()?.fit_watched(&problem.data, cx.monitor)?;
    let unlinked_labels = graph.by_node(&unlinked.labels);
    if bisect.max_radius.is_none()
        && unlinked.model.k() == k
        && unlinked.model.groups.iter().all(|group| group.size > 0)
    {
        let mut start = unlinked_labels.clone();
        repair(graph, &mut start, &unlinked.model.boundaries.cells, Some(&components));
        starts.push(start);
    }
    let found = search(cx, &goal, starts, unlinked_labels, options)?.1;
    let cells = graph.cells(&found, k);
    let order = cells.sorted_order(options.metric);
    (solution.cells, solution.tree) = (cells.select(&order), None);
    Ok((solution, graph.by_row(&found, &ranks(&order))))
}
