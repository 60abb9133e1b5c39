//! The assignment rule of balance: one price a group, set so that the limits are met.
//!
//! Only a thin band of rows near the boundaries takes part in finding the prices, and one band
//! serves several iterations. A result is optimal once a pass over all rows, at the final prices,
//! finds the frozen rows where the band took them to be.

mod active_set;
mod arcs;
mod edges;
mod flow;
mod interior;
mod newton;
mod pivots;
mod transportation;
mod warm_start;

pub(crate) use edges::Edges;
pub(crate) use flow::Flow;
pub(crate) use transportation::{Accuracy, Transportation};
