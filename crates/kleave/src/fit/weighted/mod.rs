//! Balance with weights. The search and the loop run on divided rows first, and the loop then goes
//! on with whole ones, on the rows near the boundaries.

mod aside;
mod finish;
mod terms;

pub(crate) use aside::{Aside, interleave};
pub(crate) use terms::{descend_within, fit_weighted, terms, with_fewest_groups};
