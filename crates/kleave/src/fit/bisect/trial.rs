//! Trying splits: the loop with k = 2, for many nodes in each request.

use std::borrow::Cow;

use super::growth::{Growth, Node, State, Trial};
use super::two_means::{TwoMeans, sample_size};
use crate::numeric::ClusterSums;
use crate::runtime::{Context, Error};
use crate::shards::Cut;
use crate::shards::Shards;
use crate::shards::queries::{Draw, Extent, Extents, Sides};
use crate::space::{Plane, squared};

/// A split that is still settling.
struct Pending {
    node: usize,
    plane: Plane,
    /// The centres that the plane lies between.
    poles: [Vec<f64>; 2],
    /// The node's mean squared distance, from its sample.
    mse: f64,
    iterations: usize,
}

impl Growth<'_> {
    /// Makes the root.
    pub(super) fn plant(&mut self, cx: Context, shards: &mut Shards) -> Result<(), Error> {
        let nowhere = vec![0.0; self.stats.fixed_point.dims()];
        let everything = Cut { node: 0, plane: Plane { origin: nowhere.clone(), normal: nowhere } };
        for (totals, rows) in self.sides(cx, shards, vec![everything])? {
            self.nodes.push(Node { place: Some(0), ..self.node(totals, rows, 0).0 });
        }
        Ok(())
    }

    /// A node, and the mean from which its centre comes.
    fn node(&self, totals: ClusterSums, rows: u64, parent: usize) -> (Node, Vec<f64>) {
        let mut mean = vec![0.0; self.stats.fixed_point.dims()];
        totals.mean(&self.stats.fixed_point, 0, &mut mean);
        let mut centre = mean.clone();
        self.centres.normalise(&mut centre);
        (Node { totals, rows, centre, parent, place: None, extent: None, split: State::Untried }, mean)
    }

    fn sides(
        &self,
        cx: Context,
        shards: &mut Shards,
        trials: Vec<Cut>,
    ) -> Result<Vec<(ClusterSums, u64)>, Error> {
        let (cuts, fixed_point) = (Cow::Borrowed(&self.cuts[..]), Cow::Borrowed(&self.stats.fixed_point));
        shards.ask(cx, &Sides { seed: self.options.seed, cuts, fixed_point, trials })
    }

    /// Finds the extents of some nodes, and with them those whose rows are all the same.
    pub(super) fn measure(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        nodes: &[usize],
    ) -> Result<Vec<Extent>, Error> {
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let places = nodes.iter().map(|&node| (self.place(node), self.nodes[node].centre.clone())).collect();
        let extents = shards
            .ask(cx, &Extents { seed: self.options.seed, cuts: Cow::Borrowed(&self.cuts), nodes: places })?;
        for (&node, extent) in nodes.iter().zip(&extents) {
            self.nodes[node].extent = Some((extent.sse.value(), extent.reach));
            if extent.low == extent.high {
                self.nodes[node].make_uniform(&extent.low);
            }
        }
        Ok(extents)
    }

    pub(super) fn try_splits(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        nodes: &[usize],
    ) -> Result<(), Error> {
        if nodes.is_empty() {
            return Ok(());
        }
        let (mut pending, mut unopened) = self.open(cx, shards, nodes)?;
        while !pending.is_empty() || !unopened.is_empty() {
            let extents = self.measure(cx, shards, &unopened)?;
            pending.extend(
                unopened
                    .drain(..)
                    .zip(extents)
                    .filter_map(|(node, extent)| across_widest_column(node, extent)),
            );
            let trials = pending
                .iter()
                .map(|split| Cut { node: self.place(split.node), plane: split.plane.clone() })
                .collect();
            let sides = self.sides(cx, shards, trials)?;
            for (split, (first, rows)) in std::mem::take(&mut pending).into_iter().zip(sides) {
                let node = &self.nodes[split.node];
                if (1..node.totals.masses[0]).contains(&first.masses[0]) {
                    pending.extend(self.step(split, first, rows));
                } else if matches!(node.split, State::Untried) {
                    unopened.push(split.node);
                }
            }
        }
        Ok(())
    }

    /// The first plane of each node from a sample of it, and the nodes whose samples gave none.
    fn open(
        &mut self,
        cx: Context,
        shards: &mut Shards,
        nodes: &[usize],
    ) -> Result<(Vec<Pending>, Vec<usize>), Error> {
        let limit = |rows: u64| (sample_size(rows) as f64 / rows as f64 * f64::from(u32::MAX)) as u32;
        let limits: Vec<_> = nodes.iter().map(|&node| limit(self.nodes[node].rows)).collect();
        let draws = nodes.iter().zip(&limits).map(|(&node, &limit)| (self.place(node), limit)).collect();
        let (seed, weighing) = (self.options.seed, self.stats.fixed_point.weighing);
        let samples =
            shards.ask(cx, &Draw { seed, cuts: Cow::Borrowed(&self.cuts), weighing, nodes: draws })?;
        let starts = cx.map(samples.iter().collect(), |sample| {
            cx.proceed()?;
            Ok(TwoMeans::find(cx, sample, self.options, self.centres))
        })?;
        let (mut pending, mut unopened) = (Vec::new(), Vec::new());
        for (((&node, limit), sample), start) in nodes.iter().zip(limits).zip(&samples).zip(starts) {
            match start {
                Some(TwoMeans { poles, mse }) => {
                    pending.push(Pending {
                        node,
                        plane: Plane::between(&poles[0], &poles[1]),
                        poles,
                        mse,
                        iterations: 0,
                    });
                }
                None if limit == u32::MAX && sample.len() == 1 => {
                    self.nodes[node].make_uniform(sample.row(0))
                }
                None => unopened.push(node),
            }
        }
        Ok((pending, unopened))
    }

    /// Records the split that a plane makes, and returns the next plane unless it has settled.
    fn step(&mut self, split: Pending, first: ClusterSums, rows: u64) -> Option<Pending> {
        let parent = &self.nodes[split.node];
        let second = parent.totals.minus(&first);
        let halves = [self.node(first, rows, split.node), self.node(second, parent.rows - rows, split.node)];
        let (mut gain, mut step) = (0.0, 0.0);
        for ((half, mean), pole) in halves.iter().zip(&split.poles) {
            let mass = half.totals.masses[0];
            gain += self.stats.masses.weight(mass)
                * (squared(mean, &parent.centre) - squared(mean, &half.centre));
            step += mass as f64 / parent.totals.masses[0] as f64 * squared(&half.centre, pole);
        }
        let (iterations, converged) = (split.iterations + 1, step <= self.options.tol * split.mse);
        let children =
            if let State::Tried(trial) = &parent.split { trial.children } else { self.nodes.len() };
        let poles = [halves[0].0.centre.clone(), halves[1].0.centre.clone()];
        self.nodes.splice(children..self.nodes.len().min(children + 2), halves.map(|half| half.0));
        let gain = if gain > 0.0 { gain } else { 0.0 };
        let plane = Plane::between(&poles[0], &poles[1]);
        self.nodes[split.node].split =
            State::Tried(Trial { plane: split.plane, gain, children, iterations, converged });
        let is_done = converged || iterations == self.options.max_iter;
        (!is_done).then_some(Pending { plane, poles, iterations, ..split })
    }
}

impl Node {
    fn make_uniform(&mut self, row: &[f64]) {
        self.centre.copy_from_slice(row);
        (self.split, self.extent) = (State::Uniform, Some((0.0, 0.0)));
    }
}

/// A plane that is sure to have rows on both sides, unless they are all the same.
fn across_widest_column(node: usize, Extent { low, high, .. }: Extent) -> Option<Pending> {
    let width = |column: &usize| high[*column] - low[*column];
    let column =
        (0..low.len()).max_by(|a, b| width(a).total_cmp(&width(b))).filter(|column| width(column) > 0.0)?;
    let mut plane = Plane { origin: low.clone(), normal: vec![0.0; low.len()] };
    plane.origin[column] = (0.5 * (low[column] + high[column])).min(high[column].next_down());
    plane.normal[column] = 1.0;
    Some(Pending { node, plane, poles: [low, high], mse: 0.0, iterations: 0 })
}
