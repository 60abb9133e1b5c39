pub(crate) mod bisect;
pub(crate) mod connected;
mod count;
mod divided;
mod lloyd;
mod partitional;
mod refine;
pub(crate) mod search;
mod solution;
pub(crate) mod whole;

pub(crate) use count::search_count;
pub(crate) use lloyd::{Assignment, Lloyd, Outcome, Purpose};
pub(crate) use partitional::fit_partitional;
pub(crate) use refine::fit_bisecting;
pub(crate) use solution::{Found, Solution};
