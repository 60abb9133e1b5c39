//! Growing a tree of splits.
//!
//! A node's split depends on its rows alone, so many are tried in each round, ahead of need. The
//! order of the splits is then read off what is known, and is the same as if each had been tried
//! only in its turn.

mod grow;
mod growth;
mod order;
mod trial;
mod two_means;

pub(crate) use grow::grow;
