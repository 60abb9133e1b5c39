//! Moves optimal prices from the edge of their range to its inside.
//!
//! Shortest paths leave the last row moved exactly on a boundary, where scoring it again could give
//! it the other group. Only a cycle of such rows, a true tie, has to stay that way.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::flow::{Flow, ROUNDING};
use crate::problem::Limits;

/// Each sweep about halves what is left of the way to the middle.
const SWEEPS: usize = 4;
/// Prices that move together go at most this many typical costs, to keep their differences precise.
const REACH: f64 = 1024.0;

impl Flow {
    pub fn move_inside(&mut self, limits: &Limits, typical_cost: f64, prices: &mut [f64]) {
        let sink = limits.k();
        let (mut tight, mut loose) = (DiGraph::<(), ()>::new(), Vec::new());
        let mut all = Vec::new();
        let nodes: Vec<_> = (0..self.arcs.nodes()).map(|_| tight.add_node(())).collect();
        let mut add = |from: usize, to: usize, cost: f64| {
            let slack = cost + (self.prices[to] - self.prices[from]);
            let terms = cost.abs() + self.prices[to].abs() + self.prices[from].abs() + typical_cost;
            all.push((from, to, cost));
            if slack > 100.0 * ROUNDING * terms {
                loose.push((from, to, slack));
            } else {
                tight.add_edge(nodes[from], nodes[to], ());
            }
        };
        for node in 0..nodes.len() {
            let arcs = self.arcs.leaving(node).iter().filter(|arc| arc.cost.is_finite());
            arcs.for_each(|arc| add(node, arc.target as usize, arc.cost));
        }
        for group in 0..sink {
            if self.taken[group] < limits.max[group] {
                add(group, sink, 0.0);
            }
            if self.taken[group] > limits.min[group] {
                add(sink, group, 0.0);
            }
        }
        // Each tight arc that is on no cycle leads at least one step up.
        let mut heights = vec![0u32; nodes.len()];
        let cycles = kosaraju_scc(&tight);
        for cycle in cycles.iter().rev() {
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
        let step = step.unwrap_or(typical_cost / REACH).min(typical_cost);
        let sink_price = self.prices[sink];
        self.prices.iter_mut().zip(heights).for_each(|(price, height)| *price += step * f64::from(height));
        self.centre(&cycles, &all, REACH * typical_cost);
        let drift = self.prices[sink] - sink_price;
        self.prices.iter_mut().for_each(|price| *price -= drift);
        self.export(prices);
    }

    /// Moves the prices of each cycle, or lone node, to the middle of the room that the others leave.
    fn centre(&mut self, cycles: &[Vec<NodeIndex>], arcs: &[(usize, usize, f64)], reach: f64) {
        let mut cycle_of = vec![0; self.prices.len()];
        cycles
            .iter()
            .enumerate()
            .for_each(|(cycle, nodes)| nodes.iter().for_each(|node| cycle_of[node.index()] = cycle));
        let mut borders = vec![Vec::new(); cycles.len()];
        for &(from, to, cost) in arcs.iter().filter(|arc| cycle_of[arc.0] != cycle_of[arc.1]) {
            borders[cycle_of[from]].push((from, to, cost));
            borders[cycle_of[to]].push((from, to, cost));
        }
        for (cycle, borders) in borders.iter().enumerate().cycle().take(SWEEPS * cycles.len()) {
            // How far the prices may fall, and rise.
            let mut room = [f64::INFINITY; 2];
            for &(from, to, cost) in borders {
                let side = &mut room[usize::from(cycle_of[from] == cycle)];
                *side = side.min(cost + (self.prices[to] - self.prices[from]));
            }
            let shift = 0.5 * (room[1] - room[0]);
            if shift.is_finite() {
                let is_lone_group = cycles[cycle].len() == 1 && cycle_of[self.taken.len()] != cycle;
                let shift = if is_lone_group { shift } else { shift.clamp(-reach, reach) };
                cycles[cycle].iter().for_each(|node| self.prices[node.index()] += shift);
            }
        }
    }
}
