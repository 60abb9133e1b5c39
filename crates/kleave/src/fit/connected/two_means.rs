//! The sides that a cluster would split into if links did not matter.

use crate::assign::contiguous::{Graph, Spread, with_dims};
use crate::space::{Plane, PowerDiagram, sum_over};

/// 2-means settles on a sample of every this many nodes, within these bounds, before it sees them all.
const SAMPLE_STRIDE: usize = 16;
const SAMPLE_SIZES: [usize; 2] = [256, 1024];

/// A side for each node, 0 or 1, both with some weight. `None` if all the weight is at one point.
pub(super) fn two_means<'a>(graph: &Graph, spread: &'a Spread) -> Option<(Vec<u32>, Means<'a>)> {
    let (centre, far) = (&spread.centre[..], graph.point(spread.farthest));
    graph.nodes().find(|&node| graph.weight(node) > 0.0 && graph.point(node) != far)?;

    // Nodes lie along a curve, so every so many of them are spread evenly. A sample may miss the few
    // nodes that differ, or the outliers that matter most, so the farthest node is a start too.
    let stride = graph.len().div_ceil((graph.len() / SAMPLE_STRIDE).clamp(SAMPLE_SIZES[0], SAMPLE_SIZES[1]));
    let normal = with_dims!(graph, dims => principal_axis(graph, dims, centre, far, stride));
    let (mut plane, gain) = descend(graph, centre, Plane { origin: centre.to_vec(), normal }, stride, 24);
    let (outer, outer_gain) = descend(graph, centre, Plane::between(centre, far), stride, 2);
    if outer_gain > gain || gain == 0.0 {
        plane = outer;
    }
    if stride > 1 {
        plane = descend(graph, centre, plane, 1, 1).0;
    }
    let mut labels = vec![0; graph.len()];
    let means = with_dims!(graph, dims => Means::new(graph, dims, centre, 1, |node, point| {
        let is_second = is_beyond(&plane, point);
        labels[node as usize] = u32::from(is_second);
        is_second
    }));
    if means.weights.contains(&0.0) {
        labels = graph.nodes().map(|node| u32::from(graph.point(node) == far)).collect();
        let means = Means::of_labels(graph, centre, &labels);
        return Some((labels, means));
    }
    Some((labels, means))
}

#[inline(always)]
fn is_beyond(plane: &Plane, point: &[f64]) -> bool {
    let terms = point.iter().zip(&plane.origin[..point.len()]).zip(&plane.normal[..point.len()]);
    terms.fold(0.0, |height, ((x, origin), normal)| height + (x - origin) * normal) > 0.0
}

/// A few power iterations, starting towards `far`.
#[inline(always)]
fn principal_axis(graph: &Graph, dims: usize, centre: &[f64], far: &[f64], stride: usize) -> Vec<f64> {
    let mut axis = Plane::between(centre, far).normal;
    let mut offset = vec![0.0; dims];
    for _ in 0..3 {
        let longest = axis.iter().fold(f64::MIN_POSITIVE, |longest, x| x.abs().max(longest));
        axis.iter_mut().for_each(|x| *x /= longest);
        let mut next = vec![0.0; dims];
        for node in graph.nodes().step_by(stride) {
            let point = graph.point_in(node, dims);
            (0..dims).for_each(|j| offset[j] = point[j] - centre[j]);
            let pull = graph.weight(node) * sum_over(&offset, &axis[..dims], |a, b| a * b);
            (0..dims).for_each(|j| next[j] += pull * offset[j]);
        }
        axis = next;
    }
    axis
}

/// At most `steps` of 2-means on every `stride`th node. Returns the last boundary and gain.
fn descend(graph: &Graph, centre: &[f64], mut plane: Plane, stride: usize, steps: usize) -> (Plane, f64) {
    let mut gain = 0.0;
    for _ in 0..steps {
        let means = with_dims!(graph, dims => Means::new(graph, dims, centre, stride, |_, point| is_beyond(&plane, point)));
        if means.gain() <= gain * (1.0 + 1e-4) {
            break;
        }
        let cells = means.cells();
        (plane, gain) = (Plane::between(cells.centre(0), cells.centre(1)), means.gain());
    }
    (plane, gain)
}

/// The weights of two sides, and their sums about an origin.
pub(super) struct Means<'a> {
    origin: &'a [f64],
    sums: [Vec<f64>; 2],
    weights: [f64; 2],
}

impl<'a> Means<'a> {
    #[inline(always)]
    fn new(
        graph: &Graph,
        dims: usize,
        origin: &'a [f64],
        stride: usize,
        mut is_second: impl FnMut(u32, &[f64]) -> bool,
    ) -> Self {
        let (mut first, mut second, mut weights) = (vec![0.0; dims], vec![0.0; dims], [0.0; 2]);
        let anchor = &origin[..dims];
        for node in graph.nodes().step_by(stride) {
            let (point, weight) = (graph.point_in(node, dims), graph.weight(node));
            let share = weight * f64::from(is_second(node, point));
            weights = [weights[0] + (weight - share), weights[1] + share];
            for j in 0..dims {
                first[j] += (weight - share) * (point[j] - anchor[j]);
                second[j] += share * (point[j] - anchor[j]);
            }
        }
        Self { origin, sums: [first, second], weights }
    }

    pub fn of_labels(graph: &Graph, origin: &'a [f64], labels: &[u32]) -> Self {
        with_dims!(graph, dims => Self::new(graph, dims, origin, 1, |node, _| labels[node as usize] == 1))
    }

    fn offsets(&self, side: usize) -> impl Iterator<Item = f64> {
        self.sums[side].iter().map(move |sum| sum / self.weights[side])
    }

    pub fn cells(&self) -> PowerDiagram {
        let centre = |side| self.offsets(side).zip(self.origin).map(|(offset, origin)| origin + offset);
        PowerDiagram::free(centre(0).chain(centre(1)).collect(), self.origin.len())
    }

    /// The squared error that parting the sides saves, in flat space.
    pub fn gain(&self) -> f64 {
        let [first, second] = self.weights;
        if first == 0.0 || second == 0.0 {
            return 0.0;
        }
        first / (first + second)
            * second
            * self.offsets(0).zip(self.offsets(1)).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
    }
}
