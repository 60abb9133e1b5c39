pub(crate) mod bisect;
mod bisecting;
pub(crate) mod connected;
mod count;
mod divided;
mod lloyd;
mod partitional;

pub(crate) mod search;
mod solution;
pub(crate) mod whole;

pub(crate) use bisecting::fit_bisecting;
pub(crate) use count::search_count;
pub(crate) use lloyd::{Assignment, Lloyd, Outcome, Purpose};
pub(crate) use partitional::fit_partitional;
pub(crate) use solution::{Found, Solution};
