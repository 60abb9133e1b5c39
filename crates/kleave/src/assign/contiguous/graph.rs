//! A network, or a part of one, with its nodes in an order that depends only on their values.

use crate::numeric::{Values, Weighing};
use crate::problem::Data;
use crate::runtime::Error;
use crate::space::{Links, Metric, NONE, PowerDiagram, lexicographic, members, ranks, squared};

/// Compiles `$body`, and all that is inlined into it, apart for the plane and for the sphere.
macro_rules! with_dims {
    ($graph:expr, $dims:ident => $body:expr) => {
        match $graph.dims {
            $dims @ 2 => $body,
            $dims @ 3 => $body,
            $dims => $body,
        }
    };
}
pub(crate) use with_dims;

/// Nodes with positions in working coordinates, and their links.
pub(crate) struct Graph {
    pub metric: Metric,
    /// Whether centres are rounded to `f32`.
    single: bool,
    pub dims: usize,
    /// Each node's row in the caller's data.
    pub rows: Vec<u32>,
    points: Vec<f64>,
    /// Empty when every node weighs one.
    weights: Vec<f64>,
    /// The weights in the whole units that size limits are stated in. Empty with `weights`.
    masses: Vec<i64>,
    pub links: Links,
}

/// Where some nodes lie.
pub(crate) struct Spread {
    pub centre: Vec<f64>,
    pub sse: f64,
    /// The farthest node that has weight, and its distance as users see it.
    pub farthest: u32,
    pub radius: f64,
}

impl Graph {
    pub fn new(data: &Data, links: &[[u32; 2]], metric: Metric, weighing: &Weighing) -> Result<Self, Error> {
        let points = metric.embed(data)?;
        let dims = points.len() / data.rows();
        let weights = data.weights.unwrap_or_default();
        let order = curve_order(&points, dims, weights);
        let ranks = ranks(&order);
        let rows: Vec<u32> = order.iter().map(|&row| row as u32).collect();
        let renamed: Vec<_> = links.iter().map(|link| link.map(|end| ranks[end as usize])).collect();
        let weights = gather(weights, 1, &rows);
        Ok(Self {
            metric,
            single: metric != Metric::Geographic && matches!(data.values, Values::F32(_)),
            dims,
            points: gather(&points, dims, &rows),
            masses: weights.iter().map(|&weight| weighing.mass(weight)).collect(),
            weights,
            links: Links::new(rows.len(), &renamed),
            rows,
        })
    }

    /// The network that some nodes, in rising order, make alone.
    pub fn part(&self, nodes: &[u32]) -> Self {
        let links = if nodes.len() < self.len() / 64 {
            self.links.among(nodes, |node| nodes.binary_search(&node).map_or(NONE, |place| place as u32))
        } else {
            let mut places = vec![NONE; self.len()];
            (0..).zip(nodes).for_each(|(place, &node)| places[node as usize] = place);
            self.links.among(nodes, |node| places[node as usize])
        };
        Self { links, ..self.sites(nodes) }
    }

    /// Some nodes, with no list of links at all.
    pub fn sites(&self, nodes: &[u32]) -> Self {
        Self {
            rows: gather(&self.rows, 1, nodes),
            points: gather(&self.points, self.dims, nodes),
            weights: gather(&self.weights, 1, nodes),
            masses: gather(&self.masses, 1, nodes),
            links: Links::new(0, &[]),
            ..*self
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn nodes(&self) -> std::ops::Range<u32> {
        0..self.len() as u32
    }

    #[inline(always)]
    pub fn point(&self, node: u32) -> &[f64] {
        self.point_in(node, self.dims)
    }

    /// For use within [`with_dims`].
    #[inline(always)]
    pub fn point_in(&self, node: u32, dims: usize) -> &[f64] {
        &self.points[node as usize * dims..][..dims]
    }

    #[inline(always)]
    pub fn weight(&self, node: u32) -> f64 {
        self.weights.get(node as usize).copied().unwrap_or(1.0)
    }

    #[inline(always)]
    pub fn mass(&self, node: u32) -> i64 {
        self.masses.get(node as usize).copied().unwrap_or(1)
    }

    pub fn total_mass(&self) -> i64 {
        if self.masses.is_empty() { self.len() as i64 } else { self.masses.iter().sum() }
    }

    pub fn mass_of(&self, nodes: &[u32]) -> i64 {
        nodes.iter().map(|&node| self.mass(node)).sum()
    }

    /// The nodes as rows in flat space.
    pub fn data(&self) -> Result<Data<'_>, Error> {
        let data = Data::new(&self.points, self.dims)?;
        if self.weights.is_empty() { Ok(data) } else { data.with_weights(&self.weights) }
    }

    /// The centres of `k` groups, none of them empty.
    pub fn cells(&self, labels: &[u32], k: usize) -> PowerDiagram {
        let centres =
            members(labels, k).into_iter().flat_map(|nodes| self.spread(nodes.iter().copied()).centre);
        PowerDiagram::free(centres.collect(), self.dims)
    }

    /// Measures one or more nodes. If they weigh nothing, their centre is their plain mean.
    pub fn spread(&self, nodes: impl Iterator<Item = u32> + Clone) -> Spread {
        with_dims!(self, dims => self.spread_in(dims, nodes))
    }

    #[inline(always)]
    fn spread_in(&self, dims: usize, nodes: impl Iterator<Item = u32> + Clone) -> Spread {
        let weighty = nodes.clone().find(|&node| self.weight(node) > 0.0);
        let mut farthest = weighty.or(nodes.clone().next()).unwrap_or_default();
        let anchor = self.point_in(farthest, dims);
        let (mut sum, mut total) = (vec![0.0; dims], 0.0);
        for node in nodes.clone() {
            let (point, weight) =
                (self.point_in(node, dims), if weighty.is_some() { self.weight(node) } else { 1.0 });
            (0..dims).for_each(|j| sum[j] += weight * (point[j] - anchor[j]));
            total += weight;
        }
        let mut centre: Vec<f64> = (0..dims).map(|j| anchor[j] + sum[j] / total).collect();
        if centre != anchor {
            self.metric.normalise(&mut centre);
        }
        if self.single {
            centre.iter_mut().for_each(|x| *x = f64::from(*x as f32));
        }
        let (mut sse, mut reach) = (0.0, 0.0);
        for node in nodes {
            let distance = squared(self.point_in(node, dims), &centre[..dims]);
            sse += self.weight(node) * distance;
            if distance > reach && self.weight(node) > 0.0 {
                (reach, farthest) = (distance, node);
            }
        }
        Spread { centre, sse, farthest, radius: self.metric.distance(reach) }
    }

    /// Labels by row, from labels by node, with group `g` becoming `numbers[g]`.
    pub fn by_row(&self, labels: &[u32], numbers: &[u32]) -> Vec<u32> {
        let mut by_row = vec![0; self.len()];
        self.rows
            .iter()
            .zip(labels)
            .for_each(|(&row, &label)| by_row[row as usize] = numbers[label as usize]);
        by_row
    }

    /// Labels by node, from labels by row.
    pub fn by_node(&self, labels: &[u32]) -> Vec<u32> {
        gather(labels, 1, &self.rows)
    }
}

/// The chosen rows of `width` values each, or nothing from nothing.
pub(super) fn gather<T: Copy>(values: &[T], width: usize, chosen: &[u32]) -> Vec<T> {
    fn fixed<T: Copy, const WIDTH: usize>(values: &[T], chosen: &[u32]) -> Vec<T> {
        let rows = values.as_chunks::<WIDTH>().0;
        chosen.iter().map(|&row| rows[row as usize]).collect::<Vec<_>>().into_flattened()
    }
    match width {
        _ if values.is_empty() => Vec::new(),
        1 => fixed::<T, 1>(values, chosen),
        2 => fixed::<T, 2>(values, chosen),
        3 => fixed::<T, 3>(values, chosen),
        _ => chosen.iter().flat_map(|&row| &values[row as usize * width..][..width]).copied().collect(),
    }
}

/// The rows along a Z-shaped curve through their first dimensions, which keeps neighbours close in
/// memory. Only rows that agree in position and weight are left in the caller's order.
fn curve_order(points: &[f64], dims: usize, weights: &[f64]) -> Vec<usize> {
    const BITS: usize = 10;
    let axes = dims.min(3);
    let spaced: Vec<u64> = (0..1 << BITS)
        .map(|cell: u64| (0..BITS).map(|bit| (cell >> bit & 1) << (bit * axes)).sum())
        .collect();
    let mut keys: Vec<u64> = (0..(points.len() / dims) as u64).collect();
    for axis in 0..axes {
        let column = points.chunks_exact(dims).map(|point| point[axis]);
        let (low, high) =
            column.clone().fold((f64::MAX, f64::MIN), |(low, high), x| (x.min(low), x.max(high)));
        let cells_a_unit = (spaced.len() - 1) as f64 / (high - low).max(1e-300);
        keys.iter_mut()
            .zip(column)
            .for_each(|(key, x)| *key |= spaced[((x - low) * cells_a_unit) as usize] << (32 + axis));
    }
    keys.sort_unstable();
    let row = |key: &u64| *key as u32 as usize;
    let point = |key: &u64| &points[row(key) * dims..][..dims];
    let weight = |key: &u64| weights.get(row(key)).map_or(0, |weight| weight.to_bits());
    for cell in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|cell| cell.len() > 1) {
        cell.sort_by(|a, b| lexicographic(point(a), point(b)).then(weight(a).cmp(&weight(b))));
    }
    keys.iter().map(row).collect()
}
