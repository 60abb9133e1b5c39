//! Keeps prices small where it matters, so that far rows do not round away what parts near ones.

use super::arcs::Arc;
use super::edges::Edges;
use super::flow::{COARSE, Flow, ROUNDING};
use crate::problem::Limits;

impl Flow {
    /// The price of each group that has a point on its boundary, and the costs of that point.
    fn boundary_prices(&self, edges: &Edges) -> impl Iterator<Item = (f64, f64)> {
        (0..self.taken.len()).flat_map(move |group| {
            let price = self.prices[group];
            let is_tight = move |arc: &&Arc| {
                let next = self.prices[arc.target as usize];
                arc.cost + (next - price) <= ROUNDING * (price.abs() + next.abs())
            };
            let costs = |arc: &Arc| {
                [arc.from, arc.to]
                    .iter()
                    .filter_map(|&edge| edges.all.get(edge as usize))
                    .map(|edge| edge.cost)
                    .sum()
            };
            self.arcs.leaving(group).iter().filter(is_tight).map(move |arc| (price, costs(arc)))
        })
    }

    /// Whether prices from other centres, larger than any path here could need, blur some boundary.
    pub(super) fn are_prices_inflated(&self, edges: &Edges, typical: f64) -> bool {
        let blurred =
            self.boundary_prices(edges).filter(|(price, costs)| price.abs() > 1e3 * (costs + typical));
        blurred.map(|(price, _)| price.abs()).reduce(f64::max).is_some_and(|price| {
            let dearest = edges.all.iter().filter(|edge| edge.flow > 0).map(|edge| edge.cost);
            price > 64.0 * self.prices.len() as f64 * dearest.fold(typical, f64::max)
        })
    }

    /// Only differences between prices count, so zero is put where precision matters most: at the
    /// sink, brought as near the median as it may be, unless that would blur the finest boundary.
    /// Returns whether that boundary was blurred before.
    pub(super) fn rebase(&mut self, edges: &Edges, limits: &Limits, typical: f64) -> bool {
        let k = self.taken.len();
        let mut prices = self.prices[..k].to_vec();
        let median = *prices.select_nth_unstable_by(k / 2, f64::total_cmp).1;
        let raisable = (0..k).filter(|&group| self.taken[group] < limits.max[group]);
        let lowerable = (0..k).filter(|&group| self.taken[group] > limits.min[group]);
        let price = raisable.map(|group| self.prices[group]).fold(median, f64::max);
        let sink = lowerable.map(|group| self.prices[group]).fold(price, f64::min);
        let is_spread = prices.iter().any(|price| price.abs() + sink.abs() > COARSE * typical);
        let finest = is_spread.then(|| self.boundary_prices(edges).min_by(|a, b| a.1.total_cmp(&b.1)));
        let (price, costs) = finest.flatten().unwrap_or((sink, f64::INFINITY));
        let is_far = |origin: f64| (price - origin).abs() > COARSE * (costs + typical);
        let zero = if is_far(sink) { price } else { sink };
        self.prices[k] = sink;
        self.prices.iter_mut().for_each(|price| *price -= zero);
        is_far(0.0)
    }
}
