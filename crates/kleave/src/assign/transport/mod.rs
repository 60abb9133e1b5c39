//! The best assignment under size limits: a transportation problem with one sink for each group.
//!
//! Minimise Σ flow(row, group) × squared distance, so that each row sends its whole mass and each
//! group receives a mass within its limits. The dual variable of a group's limit is its *price*: at the
//! right prices, every row goes to its least squared distance + price, which makes a power diagram.
//! See Aurenhammer, Hoffmann and Aronov, Minkowski-Type Theorems and Least-Squares Clustering (1998).
//!
//! Only the rows near a boundary, the *active set*, take part in finding the prices, and one active
//! set serves several iterations. A result is optimal once a pass over all rows, at the final prices,
//! finds every other row in the group that it was taken to be in.

mod active_set;
mod arcs;
mod column_generation;
mod contest;
mod edges;
mod flow;
mod interior;
mod newton;
mod offers;
mod pivots;
mod precision;
mod transportation;
mod warm_start;

pub(crate) use edges::Edges;
pub(crate) use flow::Flow;
pub(crate) use offers::{Offers, price_changes};
pub(crate) use transportation::{Accuracy, Transportation};
pub(crate) use warm_start::{MANY_GROUPS, retreat};
