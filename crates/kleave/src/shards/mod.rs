//! The only code that touches rows. Algorithms put a [`Query`] to [`Shards`] and get one merged
//! answer, which is the same however the rows are divided or ordered.
//!
//! Whatever a shard keeps between queries is a cache that any query can rebuild.

mod boundaries;
mod labelling;
mod leaves;
mod pass;
pub(crate) mod queries;
mod query;
mod rows;
mod selection;
mod shard;
mod wire;

pub use boundaries::Enclave;
pub(crate) use boundaries::{Boundaries, ByDistance, Locator};
pub(crate) use labelling::{Census, Exceptions, Labelling};
pub(crate) use leaves::Cut;
pub(crate) use pass::{BINS, mass_at, read};
pub(crate) use query::{Query, Shards, merge_all};
pub(crate) use rows::Rows;
pub(crate) use selection::{LEADS, Pricing, Selection, table_of};
pub(crate) use shard::Shard;
pub use wire::Transport;
pub(crate) use wire::{LABELLING, decode, encode};
