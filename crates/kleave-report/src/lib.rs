//! Tells people what Kleave did: a short text, a JSON object, a page to look at and areas to map.
//!
//! An [`Outcome`] holds the groups of one fit, and a [`Survey`] compares a range of k.

mod areas;
mod numbers;
mod outcome;
mod page;
mod preparation;
mod regions;
mod summary;
mod survey;
mod text;
mod traits;

pub use outcome::Outcome;
pub use preparation::{Filled, Preparation, Skipped};
pub use regions::NoRegions;
pub use summary::{Cluster, GroupSummary, Move, Summary};
pub use survey::Survey;
