//! Splitting clusters by planes, for rows in any number of shards.
//!
//! 2-means on a sample of a node gives its first plane. Lloyd's iteration then goes on over all its
//! rows, with exact sums, for many nodes in each query.

use std::borrow::Cow;

use super::growth::{Extent, Growth, Node, Splitter, State, Wanted};
use super::two_means::{Starts, TwoMeans};
use crate::fit::{Found, Solution};
use crate::numeric::{ClusterSums, ExactSum};
use crate::problem::{Bisect, CentreRule, Init, Options};
use crate::runtime::{Context, Error};
use crate::shards::queries::{Bounds, Draw, Extents, Sides, Statistics};
use crate::shards::{Cut, Labelling, Shards};
use crate::space::{Plane, UniqueRows, WIDE, squared};

/// Up to this many rows and values, every start sees all the rows of its node. Samples choose the wrong
/// local optimum often enough to cost about 1% of the squared error, and at worst 10%.
const SMALL: [u64; 2] = [10_000, 320_000];
/// The starts for a split of small data, of more rows in few columns, and of more rows in many. A small
/// sample in many columns shows too little to choose by.
const STARTS: [usize; 3] = [8, 4, 1];
/// Samples of about this many values are held at once.
const SAMPLE_VALUES: usize = 1 << 21;

/// Grows a tree over the rows of `shards`.
pub(crate) fn grow(
    cx: Context,
    shards: &mut Shards,
    stats: &Statistics,
    options: &Options,
    bisect: &Bisect,
) -> Result<Found, Error> {
    let (growth, centres) = (Growth::new(options, bisect, &stats.masses)?, stats.centre_rule(options.metric));
    let (clusters, cuts) = (Vec::new(), Vec::new());
    let mut planes =
        Planes { cx, shards, options, stats, growth: &growth, centres, clusters, cuts, all: None };
    planes.plant()?;
    let grown = growth.run(cx, &mut planes)?;

    let last_step = |node: usize| planes.clusters[node].last_step.as_ref().expect("a split node was tried");
    let centre = |node: usize| planes.clusters[node].centre.iter().copied();
    let tree = grown.tree(options.metric, centre, |node| last_step(node).plane.clone());
    let steps = grown.splits.iter().map(|&(place, _)| last_step(grown.nodes[place]));
    let (iterations, converged) =
        steps.fold((1, true), |(most, all), step| (step.iterations.max(most), all && step.converged));
    let places: Vec<_> = tree.leaves.iter().map(|&leaf| planes.place(grown.nodes[leaf])).collect();
    let mut groups = vec![None; 2 * planes.cuts.len() + 1];
    places.into_iter().zip(0..).for_each(|(place, group)| groups[place] = Some(group));
    Ok(Found {
        solution: Solution {
            cells: tree.cells(),
            tree: Some(tree),
            iterations,
            converged,
            ..Solution::default()
        },
        labelling: Labelling::Tree { seed: options.seed, cuts: planes.cuts, groups },
    })
}

struct Planes<'a, 'b> {
    cx: Context<'a>,
    shards: &'a mut Shards<'b>,
    options: &'a Options,
    stats: &'a Statistics,
    growth: &'a Growth,
    centres: CentreRule,
    clusters: Vec<Cluster>,
    /// The cuts that the shards have been told to make.
    cuts: Vec<Cut>,
    /// All the rows that have weight, if the data is small.
    all: Option<UniqueRows>,
}

struct Cluster {
    node: Node,
    totals: ClusterSums,
    /// With the weightless ones.
    rows: u64,
    centre: Vec<f64>,
    parent: usize,
    /// Its number on the shards, once they have made it.
    place: Option<usize>,
    /// Its points in [`Planes::all`], once it has been tried.
    points: Vec<u32>,
    /// Only weightless rows lie beyond the radius.
    has_strays: bool,
    last_step: Option<Step>,
}

struct Step {
    plane: Plane,
    iterations: usize,
    converged: bool,
}

/// A plane that is yet to be put to the shards.
struct Pending {
    node: usize,
    plane: Plane,
    /// The centres that it lies between and the node's mean squared error, if it is to be iterated.
    means: Option<TwoMeans>,
    iterations: usize,
}

impl Splitter for Planes<'_, '_> {
    type ExactGain = ();

    fn node(&self, node: usize) -> &Node {
        &self.clusters[node].node
    }

    fn exact_gain(&self, _: usize) {}

    fn find(&mut self, wanted: &Wanted) -> Result<(), Error> {
        self.measure(&wanted.extents)?;
        let known = self.clusters.len();
        let (mut pending, mut unsampled) = self.start(&wanted.splits)?;
        while !pending.is_empty() || !unsampled.is_empty() {
            for (node, [weighty, all]) in unsampled.iter().copied().zip(self.measure(&unsampled)?) {
                pending.extend(match halve(&weighty).filter(|_| !self.clusters[node].has_strays) {
                    Some(plane) => {
                        let means = Some(TwoMeans { poles: [weighty.low, weighty.high], mse: 0.0 });
                        Some(Pending { node, plane, means, iterations: 0 })
                    }
                    None => halve(&all).map(|plane| Pending { node, plane, means: None, iterations: 0 }),
                });
            }
            unsampled.clear();
            let trials =
                pending.iter().map(|split| Cut { node: self.place(split.node), plane: split.plane.clone() });
            let trials = trials.collect();
            for (split, (first, rows)) in std::mem::take(&mut pending).into_iter().zip(self.sides(trials)?) {
                let node = self.node(split.node);
                if split.means.is_none() || (1..node.mass).contains(&first.masses[0]) {
                    pending.extend(self.step(split, first, rows));
                } else if node.split == State::Untried {
                    unsampled.push(split.node);
                }
            }
        }
        // Rows that weigh nothing have no mean, so the middle of their box is their centre.
        let weightless: Vec<_> =
            (known..self.clusters.len()).filter(|&node| self.node(node).mass == 0).collect();
        for (&node, [_, all]) in weightless.iter().zip(self.measure(&weightless)?) {
            let cluster = &mut self.clusters[node];
            if cluster.node.split != State::Indivisible {
                cluster.centre = Plane::between(&all.low, &all.high).origin;
                cluster.node.extent = None;
                self.centres.normalise(&mut cluster.centre);
            }
        }
        Ok(())
    }
}

impl Planes<'_, '_> {
    /// Makes the root.
    fn plant(&mut self) -> Result<(), Error> {
        let (rows, dims) = (self.stats.rows, self.stats.fixed_point.dims());
        let everything = Cut { node: 0, plane: Plane { origin: vec![0.0; dims], normal: vec![0.0; dims] } };
        for (totals, rows) in self.sides(vec![everything])? {
            self.clusters.push(Cluster { place: Some(0), ..self.cluster(totals, rows, 0).0 });
        }
        if self.options.tries != Some(1) && rows <= SMALL[0] && rows * dims as u64 <= SMALL[1] {
            self.all = self.draw(vec![(0, u32::MAX)])?.pop();
        }
        Ok(())
    }

    /// A cluster, and the mean from which its centre comes.
    fn cluster(&self, totals: ClusterSums, rows: u64, parent: usize) -> (Cluster, Vec<f64>) {
        let (node, mut mean) = (Node::new(totals.masses[0]), vec![0.0; self.stats.fixed_point.dims()]);
        if node.mass > 0 {
            totals.mean(&self.stats.fixed_point, 0, &mut mean);
        }
        let (mut centre, points) = (mean.clone(), Vec::new());
        self.centres.normalise(&mut centre);
        (
            Cluster {
                node,
                totals,
                rows,
                centre,
                parent,
                place: None,
                points,
                has_strays: false,
                last_step: None,
            },
            mean,
        )
    }

    /// A node's number on the shards, which make it with the next query if need be.
    fn place(&mut self, node: usize) -> usize {
        let parent = &self.clusters[self.clusters[node].parent];
        if let (None, Some(place), State::Tried { children, .. }, Some(step)) =
            (self.clusters[node].place, parent.place, parent.node.split, &parent.last_step)
        {
            self.cuts.push(Cut { node: place, plane: step.plane.clone() });
            self.clusters[children].place = Some(2 * self.cuts.len() - 1);
            self.clusters[children + 1].place = Some(2 * self.cuts.len());
        }
        self.clusters[node].place.expect("a node is made only by trying its parent, which places that")
    }

    fn sides(&mut self, trials: Vec<Cut>) -> Result<Vec<(ClusterSums, u64)>, Error> {
        let (cuts, fixed_point) = (Cow::Borrowed(&self.cuts[..]), Cow::Borrowed(&self.stats.fixed_point));
        self.shards.ask(self.cx, &Sides { seed: self.options.seed, cuts, fixed_point, trials })
    }

    fn draw(&mut self, nodes: Vec<(usize, u32)>) -> Result<Vec<UniqueRows>, Error> {
        let (seed, weighing) = (self.options.seed, self.stats.fixed_point.weighing);
        self.shards.ask(self.cx, &Draw { seed, cuts: Cow::Borrowed(&self.cuts), weighing, nodes })
    }

    /// Finds the extents of some nodes. Returns the bounds of the rows with weight, and of all, for each.
    fn measure(&mut self, nodes: &[usize]) -> Result<Vec<[Bounds; 2]>, Error> {
        if nodes.is_empty() {
            return Ok(Vec::new());
        }
        let places =
            nodes.iter().map(|&node| (self.place(node), self.clusters[node].centre.clone())).collect();
        let query = Extents { seed: self.options.seed, cuts: Cow::Borrowed(&self.cuts), nodes: places };
        let found = nodes.iter().zip(self.shards.ask(self.cx, &query)?);
        let record = |(&node, (sse, [weighty, mut all])): (&usize, (ExactSum, [Bounds; 2]))| {
            let cluster = &mut self.clusters[node];
            all.merge(&weighty);
            cluster.node.extent = Some(Extent { sse: sse.value(), reach: all.reach });
            cluster.has_strays =
                self.growth.is_beyond_radius(all.reach) && !self.growth.is_beyond_radius(weighty.reach);
            if all.low == all.high {
                cluster.make_indivisible(&all.low);
            }
            [weighty, all]
        };
        Ok(found.map(record).collect())
    }

    /// The first plane of each node by 2-means, and the nodes for which that gave none.
    fn start(&mut self, nodes: &[usize]) -> Result<(Vec<Pending>, Vec<usize>), Error> {
        let (mut failed, nodes): (Vec<usize>, Vec<usize>) =
            nodes.iter().partition(|&&node| self.clusters[node].has_strays);
        let (dims, mut pending) = (self.stats.fixed_point.dims(), Vec::new());
        let usual = STARTS[if self.all.is_some() { 0 } else { 1 + usize::from(dims >= WIDE) }];
        let count = self.options.tries.unwrap_or(usual);
        // The best of more starts would only fit the sample's noise better, so the sample grows with them.
        let sample_size =
            |rows: u64| ((rows / 64).clamp(64, 1024) * count.div_ceil(usual).min(16) as u64).min(rows);
        let mut values = 0;
        let sizes: Vec<_> = nodes.iter().map(|&node| (node, sample_size(self.clusters[node].rows))).collect();
        for batch in sizes.split_inclusive(|&(_, size)| {
            values = values % SAMPLE_VALUES + size as usize * dims;
            values >= SAMPLE_VALUES
        }) {
            let mut draws = Vec::new();
            for &(node, size) in batch {
                self.inherit_points(node);
                let limit = size as f64 / self.clusters[node].rows as f64 * f64::from(u32::MAX);
                draws.push((self.place(node), limit as u32));
            }
            let samples = if self.all.is_some() { Vec::new() } else { self.draw(draws)? };
            let (cx, options, all, clusters) = (self.cx, self.options, &self.all, &self.clusters);
            let found = cx.map(batch.iter().enumerate().collect(), |(index, &(node, size))| {
                cx.proceed()?;
                let (Cluster { points, rows, .. }, is_whole) = (&clusters[node], all.is_some());
                let sample = all.as_ref().unwrap_or_else(|| &samples[index]);
                let len = if is_whole { points.len() } else { sample.len() };
                let chosen = |index: usize| if is_whole { points[index] as usize } else { index };
                if len == 0 {
                    return Ok((None, None));
                }
                let first = sample.copies[chosen(0)];
                let starts = Starts {
                    count,
                    is_principal: options.init == Init::Auto,
                    isolates: is_whole || size == *rows,
                    seed: [options.seed, first.hash],
                };
                let point = |index| {
                    let point = chosen(index);
                    (sample.row(point), sample.copies[point].mass() as f64)
                };
                let only_row = (first.count as u64 == *rows).then(|| sample.row(chosen(0)).to_vec());
                Ok((TwoMeans::find(cx, len, point, &starts), only_row))
            })?;
            for (&(node, _), found) in batch.iter().zip(found) {
                match found {
                    (Some(mut means), _) => {
                        means.poles.iter_mut().for_each(|pole| self.centres.normalise(pole));
                        let plane = Plane::between(&means.poles[0], &means.poles[1]);
                        pending.push(Pending { node, plane, means: Some(means), iterations: 0 });
                    }
                    (None, Some(row)) => self.clusters[node].make_indivisible(&row),
                    (None, None) => failed.push(node),
                }
            }
        }
        failed.iter().for_each(|&node| self.inherit_points(node));
        Ok((pending, failed))
    }

    /// Gives a node and its sibling their parts of the parent's points, if the data is small.
    fn inherit_points(&mut self, node: usize) {
        let (Some(all), parent) = (&self.all, self.clusters[node].parent) else { return };
        let Cluster { points, last_step, node: Node { split, .. }, .. } = &mut self.clusters[parent];
        match (last_step, *split) {
            _ if node == 0 => *points = (0..all.len() as u32).collect(),
            (Some(Step { plane, .. }), State::Tried { children, .. }) if !points.is_empty() => {
                let (mut sides, mut counts) = ([std::mem::take(points), Vec::new()], [0; 2]);
                sides[1].resize(sides[0].len(), 0);
                for index in 0..sides[0].len() {
                    let point = sides[0][index];
                    let is_second = plane.height(all.row(point as usize)) > 0.0;
                    (sides[0][counts[0]], sides[1][counts[1]]) = (point, point);
                    counts = [counts[0] + usize::from(!is_second), counts[1] + usize::from(is_second)];
                }
                for (side, mut points) in sides.into_iter().enumerate() {
                    points.truncate(counts[side]);
                    self.clusters[children + side].points = points;
                }
            }
            _ => {}
        }
    }

    /// Records the split that a plane makes, and returns the next plane unless it has converged.
    fn step(&mut self, split: Pending, first: ClusterSums, rows: u64) -> Option<Pending> {
        let Pending { node, plane, means, iterations } = split;
        let parent = &self.clusters[node];
        let second = parent.totals.minus(&first);
        let halves = [self.cluster(first, rows, node), self.cluster(second, parent.rows - rows, node)];
        let (mut gain, mut shift) = (0.0, 0.0);
        for (side, (half, mean)) in halves.iter().enumerate() {
            let saved = squared(mean, &parent.centre) - squared(mean, &half.centre);
            gain += self.stats.masses.weight(half.node.mass) * saved;
            if let Some(TwoMeans { poles, .. }) = &means {
                shift +=
                    half.node.mass as f64 / parent.node.mass as f64 * squared(&half.centre, &poles[side]);
            }
        }
        let converged = means.as_ref().is_none_or(|means| shift <= self.options.tol * means.mse);
        let iterations = iterations + 1;
        let next = means.filter(|_| !converged && iterations < self.options.max_iter).map(|means| {
            let poles = [0, 1].map(|side| halves[side].0.centre.clone());
            let plane = Plane::between(&poles[0], &poles[1]);
            Pending { node, plane, means: Some(TwoMeans { poles, ..means }), iterations }
        });
        let children = if let State::Tried { children, .. } = parent.node.split {
            children
        } else {
            self.clusters.len()
        };
        self.clusters.splice(children..self.clusters.len().min(children + 2), halves.map(|half| half.0));
        self.clusters[node].node.split = State::Tried { gain: if gain > 0.0 { gain } else { 0.0 }, children };
        self.clusters[node].last_step = Some(Step { plane, iterations, converged });
        next
    }
}

impl Cluster {
    fn make_indivisible(&mut self, row: &[f64]) {
        self.centre.copy_from_slice(row);
        (self.node.split, self.node.extent) = (State::Indivisible, Some(Extent::default()));
    }
}

/// The plane through the middle of a box's longest side. It has rows on both sides, if any plane has.
fn halve(Bounds { low, high, .. }: &Bounds) -> Option<Plane> {
    let width = |column: &usize| high[*column] - low[*column];
    let column =
        (0..low.len()).max_by(|a, b| width(a).total_cmp(&width(b))).filter(|column| width(column) > 0.0)?;
    let mut plane = Plane { origin: low.clone(), normal: vec![0.0; low.len()] };
    plane.origin[column] = (0.5 * (low[column] + high[column])).min(high[column].next_down());
    plane.normal[column] = 1.0;
    Some(plane)
}
