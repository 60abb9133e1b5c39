//! Bisecting k-means: split one cluster in two, again and again, the most useful split first.
//!
//! A node's split depends on its own rows and never on `k`, so a tree that is cut at fewer leaves is
//! the tree that a smaller `k` gives. See Steinbach, Karypis and Kumar, "A comparison of document
//! clustering techniques" (2000).
//!
//! [`growth`] chooses the order for every kind of tree. A [`Splitter`] says how one node divides:
//! by a plane here, along links in `connected`, and in exact arithmetic in `textbook`.

mod growth;
mod planes;
mod two_means;

pub(crate) use growth::{Extent, Grown, Growth, Node, Splitter, State, Wanted};
pub(crate) use planes::grow;
pub(crate) use two_means::{Starts, TwoMeans};
