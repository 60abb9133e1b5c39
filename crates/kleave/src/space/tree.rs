//! The tree of a bisecting fit, as a flat list of splits.

use serde::{Deserialize, Serialize};

use super::metric::Metric;
use super::power_diagram::PowerDiagram;
use crate::numeric::Scalar;
use crate::numeric::{WIDE, fold_lanes};

/// A boundary between two sides, in working coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plane {
    /// A point on the boundary.
    pub origin: Vec<f64>,
    /// Points to the second side. The boundary itself belongs to the first.
    pub normal: Vec<f64>,
}

impl Plane {
    /// The boundary halfway between two centres.
    pub(crate) fn between(first: &[f64], second: &[f64]) -> Self {
        let pairs = first.iter().zip(second);
        Self {
            origin: pairs.clone().map(|(a, b)| 0.5 * (a + b)).collect(),
            normal: pairs.map(|(a, b)| b - a).collect(),
        }
    }

    /// Positive on the second side. Terms are added in the same order as those of a distance.
    #[inline(always)]
    pub(crate) fn height<T: Scalar>(&self, row: &[T]) -> f64 {
        let (blocks, rest) = row.as_chunks::<WIDE>();
        let (origins, origin_rest) = self.origin.as_chunks::<WIDE>();
        let (normals, normal_rest) = self.normal.as_chunks::<WIDE>();
        let mut lanes = [0.0; WIDE];
        for ((x, origin), normal) in blocks.iter().zip(origins).zip(normals) {
            for lane in 0..WIDE {
                lanes[lane] += (x[lane].into() - origin[lane]) * normal[lane];
            }
        }
        let rest = rest.iter().zip(origin_rest).zip(normal_rest);
        rest.fold(fold_lanes(lanes), |sum, ((&x, origin), normal)| sum + (x.into() - origin) * normal)
    }
}

/// One step of a tree. The root is node 0, and split `i` makes the nodes `2i + 1` and `2i + 2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// The node that is split.
    pub node: usize,
    /// The boundary between its children.
    pub plane: Plane,
    /// How much the split lowers squared error.
    pub gain: f64,
}

/// The splits of a bisecting fit, in the order in which they were made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    pub(crate) splits: Vec<Split>,
    /// The centre of every node, in working coordinates.
    pub(crate) centres: Vec<f64>,
    /// The node of each group.
    pub(crate) leaves: Vec<usize>,
}

impl Tree {
    /// Numbers the leaves in lexicographic order of their centres.
    pub(crate) fn new(splits: Vec<Split>, centres: Vec<f64>, metric: Metric) -> Self {
        let mut is_leaf = vec![true; 2 * splits.len() + 1];
        splits.iter().for_each(|split| is_leaf[split.node] = false);
        let leaves = (0..is_leaf.len()).filter(|&node| is_leaf[node]).collect();
        let mut tree = Self { splits, centres, leaves };
        tree.leaves = tree.cells().sorted_order(metric).iter().map(|&leaf| tree.leaves[leaf]).collect();
        tree
    }

    /// The splits, first to last.
    pub fn splits(&self) -> &[Split] {
        &self.splits
    }

    /// The node of each group.
    pub fn leaves(&self) -> &[usize] {
        &self.leaves
    }

    /// The centre of every node, in the coordinates of [`Metric::embed`].
    pub fn working_centres(&self) -> &[f64] {
        &self.centres
    }

    pub(crate) fn nodes(&self) -> usize {
        2 * self.splits.len() + 1
    }

    /// The leaves' centres, in the order of the groups.
    pub(crate) fn cells(&self) -> PowerDiagram {
        let dims = self.centres.len() / self.nodes();
        PowerDiagram::free(
            self.leaves.iter().flat_map(|leaf| &self.centres[leaf * dims..][..dims]).copied().collect(),
            dims,
        )
    }

    /// For each node, its group if it is a leaf.
    pub(crate) fn groups_of_nodes(&self) -> Vec<Option<u32>> {
        let mut groups = vec![None; self.nodes()];
        self.leaves.iter().zip(0..).for_each(|(&leaf, group)| groups[leaf] = Some(group));
        groups
    }

    /// The tree as it was with `k` leaves, and for each group its ancestor's group there.
    pub(crate) fn cut(&self, k: usize, metric: Metric) -> (Self, Vec<u32>) {
        let dims = self.centres.len() / self.nodes();
        let coarse =
            Self::new(self.splits[..k - 1].to_vec(), self.centres[..(2 * k - 1) * dims].to_vec(), metric);
        let mut groups = coarse.groups_of_nodes();
        for split in &self.splits[k - 1..] {
            groups.extend([groups[split.node]; 2]);
        }
        (coarse, self.leaves.iter().filter_map(|&leaf| groups[leaf]).collect())
    }

    /// The rows of a SciPy linkage matrix, given the squared error of the leaves.
    pub(crate) fn linkage(&self, sse: f64) -> Vec<[f64; 4]> {
        // For each node, its number in the matrix and its count of leaves.
        let mut clusters = vec![(0.0, 1.0); self.nodes()];
        self.leaves.iter().enumerate().for_each(|(group, &leaf)| clusters[leaf].0 = group as f64);
        let mut height = sse;
        let merges = self.splits.iter().enumerate().rev().zip(self.leaves.len()..);
        merges
            .map(|((index, split), number)| {
                let (a, b) = (clusters[2 * index + 1], clusters[2 * index + 2]);
                // Heights must rise strictly for a cut by height to find every level.
                height = (height + split.gain).max(height.next_up());
                clusters[split.node] = (number as f64, a.1 + b.1);
                [f64::min(a.0, b.0), f64::max(a.0, b.0), height, a.1 + b.1]
            })
            .collect()
    }
}
