//! Bisect and balance with every group in one piece.

mod balance;
mod bisect;
mod fit;
mod input;
mod split;
mod two_means;

pub(crate) use fit::fit_connected;
