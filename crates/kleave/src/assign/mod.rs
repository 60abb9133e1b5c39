//! Giving rows their groups while the centres stand still.

pub(crate) mod contiguous;
pub(crate) mod integral;
mod set_cover;
pub(crate) mod transport;

pub(crate) use set_cover::set_cover;
