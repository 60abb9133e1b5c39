//! Bisect with every group in one piece. Balance needs nothing of its own: see `whole::connected`.

mod bisect;
mod fit;
mod graph;
mod split;

pub(crate) use fit::fit_connected_bisect;
