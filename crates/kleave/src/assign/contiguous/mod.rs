//! Contiguous assignment: the groups of a [`Problem`](crate::problem::Problem), each in one piece along
//! the links of a network.
//!
//! This is the districting problem, which is NP-hard even without limits. Groups made by position alone
//! are repaired, and the search then stays among connected partitions. Every other rule is a penalty
//! during the search, and the problem's own score chooses between results. Units are in an order that
//! comes from their values, so the order of rows and links cannot change the result.
//! See Ricca, Scozzari and Simeone, "Political districting: from classical models to recent approaches"
//! (2013).

mod anneal;
mod border;
mod branches;
mod carve;
mod coarsen;
mod local_search;
mod network;
mod regions;
mod repair;
mod search;
mod tree_cut;

pub(crate) use branches::{Branches, Marks};
pub(crate) use carve::fewest_on_forest;
pub(crate) use network::{Network, Strictness};
pub(crate) use regions::{Layout, LinkedProblem};
pub(crate) use search::{Budget, Outcome, search};
