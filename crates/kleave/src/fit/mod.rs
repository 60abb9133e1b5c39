//! Finding centres: Lloyd's iteration, starts, multistart, bisecting and the number of groups.

pub(crate) mod bisect;
pub(crate) mod connected;
mod lloyd;
mod partitional;
mod refine;
mod replan;
pub(crate) mod search;
mod solution;
pub(crate) mod weighted;

pub(crate) use lloyd::{Assignment, CentreRule, Lloyd, Outcome, Purpose};
pub(crate) use partitional::{converge, fit_partitional, given_centres};
pub(crate) use refine::fit_bisecting;
pub(crate) use replan::fit_replan;
pub(crate) use solution::{Found, Solution};
