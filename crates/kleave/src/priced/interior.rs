//! Moves optimal prices from the edge of their range to its inside.
//!
//! Shortest paths leave the last row moved exactly on a boundary, where scoring it again could give
//! it the other group. Only a cycle of such rows, a true tie, has to stay that way.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::flow::{Flow, ROUNDING};
use crate::limits::Limits;

impl Flow {
    pub fn move_inside(&mut self, limits: &Limits, typical_cost: f64, prices: &mut [f64]) {
        let sink = limits.k();
        let (mut tight, mut loose) = (DiGraph::<(), ()>::new(), Vec::new());
        let nodes: Vec<_> = (0..=sink).map(|_| tight.add_node(())).collect();
        let mut add = |from: usize, to: usize, cost: f64| {
            let slack = cost + (self.prices[to] - self.prices[from]);
            let terms = cost.abs() + self.prices[to].abs() + self.prices[from].abs() + typical_cost;
            if slack > 100.0 * ROUNDING * terms {
                loose.push((from, to, slack));
            } else {
                tight.add_edge(nodes[from], nodes[to], ());
            }
        };
        for group in 0..sink {
            let arcs = self.arcs.leaving(group).iter().filter(|arc| arc.cost.is_finite());
            arcs.for_each(|arc| add(group, arc.target as usize, arc.cost));
            if self.taken[group] < limits.max[group] {
                add(group, sink, 0.0);
            }
            if self.taken[group] > limits.min[group] {
                add(sink, group, 0.0);
            }
        }
        // Each tight arc that is on no cycle leads at least one step up.
        let mut heights = vec![0u32; sink + 1];
        for cycle in kosaraju_scc(&tight).iter().rev() {
            let height = cycle.iter().map(|node| heights[node.index()]).max().unwrap_or(0);
            for next in cycle.iter().flat_map(|&node| tight.neighbors(node)) {
                heights[next.index()] = heights[next.index()].max(height + 1);
            }
            cycle.iter().for_each(|node| heights[node.index()] = height);
        }
        let downhill = loose.iter().filter(|&&(from, to, _)| heights[from] > heights[to]);
        let step = downhill
            .map(|&(from, to, slack)| slack / f64::from(heights[from] - heights[to] + 1))
            .reduce(f64::min);
        let step = step.unwrap_or(typical_cost / 1024.0);
        self.prices.iter_mut().zip(heights).for_each(|(price, height)| *price += step * f64::from(height));
        self.export(prices);
    }
}
