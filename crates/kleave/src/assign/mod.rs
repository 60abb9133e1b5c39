//! Giving rows their groups while the centres stand still.

pub(crate) mod contiguous;
pub(crate) mod integral;
pub(crate) mod transport;
