//! What a method finds.

use crate::runtime::ErrorKind;
use crate::shards::{ByDistance, Enclave, Labelling};
use crate::space::{PowerDiagram, Tree};

/// Centres and boundaries, with the groups in their final order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Solution {
    pub cells: PowerDiagram,
    pub by_distance: Option<ByDistance>,
    pub tree: Option<Tree>,
    /// The centres, if they are not the sites of `cells`.
    pub centres: Option<Vec<f64>>,
    pub enclaves: Vec<Enclave>,
    /// Each group's code to stay within. Empty without that rule.
    pub classes: Vec<Option<u32>>,
    pub iterations: usize,
    pub converged: bool,
    /// If it is only the nearest to the rules: whether no plan meets them, or none was found.
    pub fault: Option<ErrorKind>,
}

/// A solution, and the rule by which the shards label their rows to match it.
pub(crate) struct Found {
    pub solution: Solution,
    pub labelling: Labelling,
}
