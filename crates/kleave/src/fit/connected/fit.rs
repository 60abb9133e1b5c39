//! Grows a tree of connected clusters, and with `refine` searches on from its leaves.

use std::sync::Arc;

use super::bisect::grow_connected;
use super::graph::Graph;
use crate::assign::contiguous::{Budget, Layout, LinkedProblem, search};
use crate::fit::search::{Initialisation, Search};
use crate::fit::whole::WholeFit;
use crate::fit::{Found, Solution};
use crate::problem::{Bisect, Centres, Costs, Limits, Options, Problem, Rules};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::shards::queries::Statistics;
use crate::space::ranks;
use crate::space::scan::owners;

pub(crate) fn fit_connected_bisect(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    bisect: &Bisect,
    rules: &Rules,
) -> Result<Found, Error> {
    let mut whole = WholeFit::new(options, rules, stats);
    let (units, members, network) = whole.nodes(cx, shards)?;
    let problem = |costs: Costs, limits| Problem::new(Arc::clone(units), costs, limits);
    let any_size = (0..units.width).map(|load| Limits::alike(2, 0, units.total(load))).collect();
    let halves = problem(Costs { reach: None, ..Costs::new(rules, 2) }, any_size);
    let graph = Graph { halves, links: &network.links, weighing: stats.masses.weighing };
    let (tree, labels) = grow_connected(cx, &graph, options, bisect, &stats.masses)?;
    let (k, mut layout) = (tree.leaves.len(), Layout { labels, centres: Centres::from(tree.cells()) });
    let mut solution = Solution {
        cells: tree.cells(),
        tree: Some(tree),
        iterations: 1,
        converged: true,
        ..Solution::default()
    };
    if bisect.refine {
        let limits = rules.loads.iter().map(|rule| Limits::asked(&rule.limit, k, &rule.masses)).collect();
        let (problem, mut starts) = (problem(Costs::new(rules, k), limits), vec![layout.clone()]);
        if rules.max_radius.is_none() && stats.masses.rows >= k as u64 {
            let free = Search { options, stats, k, limits: None, initialisation: Initialisation::Free };
            let cells = free.run(cx, shards)?.cells;
            if cells.k() == k {
                starts.push(Layout {
                    labels: owners(cx, units.positions(), &cells)?,
                    centres: Centres::from(cells),
                });
            }
        }
        let unlinked = starts.get(1).map_or(0.0, |start| start.score(&problem).cost);
        let budget = Budget::new(options, units.len(), unlinked);
        let found = search(
            cx,
            LinkedProblem { problem: &problem, links: graph.links, per_cut: 0.0 },
            starts,
            budget,
        )?;
        layout = found.filter(|found| found.score.is_feasible()).map_or(layout, |found| found.layout);
        let order = layout.centres.cells().sorted_order(options.metric);
        let numbers = ranks(&order);
        layout.labels.iter_mut().for_each(|label| *label = numbers[*label as usize]);
        (solution.cells, solution.tree) = (layout.centres.cells().select(&order), None);
    }
    Ok(Found { solution, labelling: shards.listed(&members.labels(units, &layout.parts(), k)) })
}
