//! Bisect and balance with every group in one piece.

mod balance;
mod bisect;
mod fit;
mod input;
mod split;

pub(crate) use fit::fit_connected;
