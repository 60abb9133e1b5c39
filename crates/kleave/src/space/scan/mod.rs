//! Finding each row's best cells, exactly as the plain scan of [`PowerDiagram`] would, only sooner.

mod boxes;
mod filter;
mod prefetch;
mod ranked;
mod scanner;
mod slack;
mod stripes;
mod top;

pub(crate) use prefetch::prefetch;
pub(crate) use ranked::{BLOCK, Goal, Ranked, SHORTLIST};
pub(crate) use scanner::{Scan, Scanner, owners};
pub(crate) use stripes::{LANES, Stripes, count_marks};
