//! Groups that hold together along the links of a network.
//!
//! Both methods start from groups made by position alone, mend those that are in pieces, and then
//! search among connected partitions only. All of it runs on a [`Graph`] whose node order comes from
//! the nodes' values, so the order of rows and links cannot change the result.

mod anneal;
mod border;
mod branches;
mod graph;
mod local_search;
mod partition;
mod repair;
mod search;
mod tree_cut;

pub(crate) use anneal::{Schedule, anneal};
pub(crate) use branches::{Branches, Marks};
pub(crate) use graph::{Graph, Spread, with_dims};
pub(crate) use local_search::local_search;
pub(crate) use partition::{Goal, Partition, Range};
pub(crate) use repair::repair;
pub(crate) use search::{SMALL, search};
