//! What a method finds, and how that becomes a model.

use crate::shards::Labelling;
use crate::space::{PowerDiagram, Tree};

/// Centres and boundaries, with the groups in their final order.
#[derive(Clone, Debug)]
pub(crate) struct Solution {
    pub cells: PowerDiagram,
    pub tree: Option<Tree>,
    /// The least and most weight of each group; empty without limits.
    pub limits: Vec<[Option<f64>; 2]>,
    pub iterations: usize,
    pub converged: bool,
}

/// A solution, and the rule by which the shards label their rows to match it.
pub(crate) struct Found {
    pub solution: Solution,
    pub labelling: Labelling,
}
