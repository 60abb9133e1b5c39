//! Groups that hold together along the links of a network.
//!
//! Both methods start from groups made by position alone, mend those that are in pieces, and then
//! search among connected partitions only. All of it runs on a [`Graph`] whose node order comes from
//! the nodes' values, so the order of rows and links cannot change the result.

mod anneal;
mod balance;
mod bisect;
mod border;
mod branches;
mod cohesion;
mod graph;
mod links;
mod mend;
mod partition;
mod search;
mod settle;
mod split;
#[cfg(test)]
mod tests;
mod tree_cut;
mod two_means;

pub use cohesion::{Cohesion, position_by_links};

use self::graph::Graph;
use self::partition::Goal;
use crate::cells::ranks;
use crate::context::Context;
use crate::limits::at_most;
use crate::options::forbid;
use crate::shard::{Facts, Shards};
use crate::solution::Solution;
use crate::{Bisect, Data, Error, Fit, Method, Monitor, Options};

/// About how many arithmetic steps the search spends on a node, which decides whether threads pay.
const WORK_A_NODE: usize = 1 << 15;

/// One fit's inputs.
struct Problem<'a> {
    options: &'a Options,
    /// The rows, without their links.
    data: Data<'a>,
    facts: Facts,
    graph: Graph,
}

/// Fits bisect or balance with every group in one piece.
pub(crate) fn fit(options: &Options, data: &Data, monitor: &dyn Monitor) -> Result<Fit, Error> {
    let links = data.links.ok_or(Error::Needs { option: "keeping groups connected", needs: "links" })?;
    forbid(data.previous.is_some(), "keeping groups connected", "earlier groups")?;
    if let Some(k) = options.k.filter(|&k| k > data.rows()) {
        return Err(Error::TooFewRows { rows: data.rows() as u64, k });
    }
    Context::run(options.threads, data.rows() * WORK_A_NODE, monitor, |cx| {
        let facts = Facts::gather(cx, &mut Shards::of_data(cx, data, options.metric, 1)?)?;
        let graph = Graph::new(data, links, options.metric, &facts.masses.weighing)?;
        let problem = Problem { options, data: Data { links: None, ..*data }, facts, graph };
        let (solution, labels) = match &options.method {
            Method::Bisect(bisect) => fit_bisect(cx, &problem, bisect)?,
            Method::Balance(balance) => balance::fit(cx, &problem, balance)?,
            Method::KMeans => {
                return Err(Error::Conflict { first: "kmeans", second: "keeping groups connected" });
            }
        };
        solution.with_labels(options, data, labels)
    })
}

fn expect_groups_for(pieces: usize, k: Option<usize>) -> Result<(), Error> {
    k.filter(|&k| k < pieces).map_or(Ok(()), |k| Err(Error::TooManyPieces { pieces, k }))
}

fn fit_bisect(cx: Context, problem: &Problem, bisect: &Bisect) -> Result<(Solution, Vec<u32>), Error> {
    let Problem { options, graph, facts, .. } = problem;
    let max_mass = bisect.max_size.map_or(i64::MAX, |size| at_most(size / facts.masses.weighing.unit));
    if let Some(max) = bisect.max_size.filter(|_| facts.masses.heaviest > max_mass) {
        return Err(Error::HeavyRow { weight: facts.masses.weighing.shown(facts.masses.heaviest), max });
    }
    let components = graph.links.components();
    expect_groups_for(components.count(), options.k)?;
    let (tree, labels) = bisect::grow(cx, graph, &components, options, bisect, max_mass)?;
    let k = tree.leaves.len();
    let limits = bisect.max_size.map_or_else(Vec::new, |size| vec![[None, Some(size)]; k]);
    let mut solution =
        Solution { cells: tree.cells(), tree: Some(tree), limits, iterations: 1, converged: true };
    if !bisect.refine {
        return Ok((solution, labels));
    }

    // Every group should have some weight, unless a piece of the network has none to give.
    let leaves = graph.by_node(&labels);
    let is_weightless = |nodes: &Vec<u32>| nodes.iter().all(|&node| graph.mass(node) == 0);
    let least = i64::from(!links::members(&leaves, k).iter().any(is_weightless));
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
        mend::mend(graph, &mut start, &unlinked.model.cells, Some(&components));
        starts.push(start);
    }
    let found = search::search(cx, &goal, starts, unlinked_labels, options)?.1;
    let cells = graph.cells(&found, k);
    let order = cells.sorted_order(options.metric);
    (solution.cells, solution.tree) = (cells.select(&order), None);
    Ok((solution, graph.by_row(&found, &ranks(&order))))
}
