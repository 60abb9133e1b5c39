//! Tells people what Kleave did: a short text, a JSON object, a page to look at and areas to map.
//!
//! An [`Outcome`] holds the groups of one fit, and a [`Survey`] compares a range of k.

mod areas;
mod changes;
mod fields;
mod group;
mod measure;
mod numbers;
mod outcome;
mod page;
mod preparation;
mod regions;
mod routes;
mod rules;
mod sheet;
mod shown;
mod summary;
mod survey;
mod text;
mod tiles;
mod traits;

pub use changes::Move;
pub use group::{Before, ByName, Change, Cluster, GroupSummary};
pub use outcome::Outcome;
pub use preparation::{Filled, Preparation, Skipped};
pub use regions::NoRegions;
pub use rules::{RuleSummary, Violation};
pub use sheet::GroupColumn;
pub use shown::{Cells, Shown};
pub use summary::Summary;
pub use survey::Survey;
pub use tiles::{BadTiles, Tiles};
