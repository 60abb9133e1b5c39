//! Centres that are rows: the medoid of a group.

use super::gauge::Gauge;
use crate::space::squared;

/// Up to this many rows, every one is tried. A table has all the pairs already, so there they always are.
const FEW_ROWS: usize = 96;
/// The same along links, where each takes a search.
const FEW_NODES: usize = 20;
/// In a network of more nodes than this, only so many guesses are, unless a row is beyond the reach.
const SMALL_NETWORK: usize = 2000;
const GUESSES: usize = 3;
/// In a larger group, this many of the rows nearest to the best so far are tried, and a few farther ones.
const NEAREST: usize = 8;

/// The rows of one group, each with its weight.
pub(super) struct Members<'a> {
    pub gauge: &'a Gauge,
    pub rows: Vec<(&'a [f64], f64)>,
    pub reach: Option<f64>,
}

impl Members<'_> {
    /// The row of least cost from which none is beyond the reach, or else that comes nearest to that.
    /// It is never worse than the `present` centre, if that is among the rows.
    pub fn medoid(&self, present: &[f64]) -> Option<&[f64]> {
        let (rows, mut lengths, mut around) = (&self.rows, Vec::new(), Vec::new());
        let own = rows.iter().position(|row| row.0 == present);
        let ground = &self.gauge.ground;
        let tries_all =
            rows.len() <= if ground.is_some() { FEW_NODES } else { FEW_ROWS } || self.gauge.is_table();
        let mut best = own.or((!rows.is_empty()).then_some(0))?;
        let mut least = self.value(best, &mut around);
        let large = self.gauge.paths().filter(|paths| paths.nodes() > SMALL_NETWORK && least.0 == 0.0);
        let mut rivals = match (ground, large) {
            _ if tries_all => Vec::from_iter(0..rows.len()),
            (_, Some(paths)) => self
                .nearest_to_mean(rows.iter().map(|row| &paths.coordinates()[row.0[0] as usize][..]), GUESSES),
            (Some(_), _) => self.probes(&around),
            (None, _) => {
                [self.nearest_to_mean(rows.iter().map(|row| row.0), 1), self.probes(&around)].concat()
            }
        };
        let mut tried = vec![best];
        while let Some(rival) = rivals.pop() {
            if tried.contains(&rival) {
                continue;
            }
            let value = self.value(rival, &mut lengths);
            let is_better = (value.0, value.1 * (1.0 + 1e-13)) < least;
            if is_better {
                (best, least) = (rival, value);
            }
            if !tries_all && large.is_none() {
                tried.push(rival);
                if is_better {
                    rivals.truncate(usize::from(ground.is_none()));
                    rivals.extend(self.probes(&lengths));
                }
            }
        }
        Some(rows[best].0)
    }

    /// With one row as the centre: the length to the farthest if that is beyond the reach, and the cost.
    fn value(&self, centre: usize, lengths: &mut Vec<f64>) -> (f64, f64) {
        self.gauge.lengths(self.rows.iter().map(|row| row.0), self.rows[centre].0, lengths);
        let cost =
            self.rows.iter().zip(&*lengths).map(|(row, &length)| row.1 * self.gauge.cost(length)).sum();
        let beyond = |reach| lengths.iter().copied().filter(|&length| length > reach).fold(0.0, f64::max);
        (self.reach.map_or(0.0, beyond), cost)
    }

    /// The rows to try next, given their `lengths` from the best: the nearest, and ever fewer farther out.
    fn probes(&self, lengths: &[f64]) -> Vec<usize> {
        let mut order: Vec<_> = (0..lengths.len()).filter(|&row| lengths[row] > 0.0).collect();
        let by_length = |a: &usize, b: &usize| lengths[*a].total_cmp(&lengths[*b]).then(a.cmp(b));
        let near = (order.len() / 8).max(2 * NEAREST);
        if near < order.len() {
            order.select_nth_unstable_by(near, by_length);
            order.truncate(near);
        }
        order.sort_unstable_by(by_length);
        let ranks =
            std::iter::successors(Some(0), |&rank| Some(if rank < NEAREST { rank + 1 } else { 2 * rank }));
        ranks.map_while(|rank| order.get(rank).copied()).collect()
    }

    /// The `count` rows nearest the mean of their `positions`. In space, the first is the medoid for squared
    /// distances, and a good start for distances.
    fn nearest_to_mean<'a>(
        &self,
        positions: impl Iterator<Item = &'a [f64]> + Clone,
        count: usize,
    ) -> Vec<usize> {
        let (mut mean, total) = (Vec::new(), self.rows.iter().map(|row| row.1).sum::<f64>());
        for (point, (_, weight)) in positions.clone().zip(&self.rows) {
            mean.resize(point.len(), 0.0);
            mean.iter_mut().zip(point).for_each(|(sum, x)| *sum += weight / total * x);
        }
        let mut lengths: Vec<_> = positions.map(|point| squared(point, &mean).to_bits()).zip(0..).collect();
        lengths.select_nth_unstable(count - 1);
        lengths[..count].iter().map(|length| length.1).collect()
    }
}
