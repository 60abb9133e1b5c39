//! Divide rows into k compact groups, the same way every time.
//!
//! - [`Options::bisect`] grows a tree by splitting the cluster whose split lowers squared error most.
//! - [`Options::balance`] makes groups that meet hard size limits.
//! - [`Options::kmeans`] has no limits.
//! - [`Model::predict`] places new rows in those groups.
//!
//! ```
//! use kleave::{Data, Options, Rule};
//!
//! let data = Data::new(&[0.0, 1.0, 2.0, 3.0, 4.0, 100.0], 1)?;
//! let fit = Options::balance(2).fit(&data)?;
//! assert_eq!(fit.labels, [0, 0, 0, 1, 1, 1]);
//!
//! let newcomer = Data::new(&[3.2], 1)?;
//! assert_eq!(fit.model.predict(&newcomer, Rule::Boundary)?, [1]);
//! assert_eq!(fit.model.predict(&newcomer, Rule::Nearest)?, [0]);
//! # Ok::<(), kleave::Error>(())
//! ```
//!
//! The same rows and options give the same bits on any number of threads, any vector width, any
//! division into shards and in any row order.

mod api;
mod assign;
mod fit;
mod model;
mod numeric;
mod problem;
mod runtime;
mod shards;
mod space;
pub mod textbook;

pub use api::remote;
pub use api::{Level, Levels, Plan};
pub use model::{Column, Evaluation, Fit, Group, LoadTotals, Model, Rule, RuleColumns};
pub use numeric::{ExactSum, Scalar, Values};
pub use problem::{
    Balance, Bisect, Bound, Cohesion, Data, Feature, Init, Load, LoadLimit, MAX_GROUPS, Method, Moves,
    NO_GROUP, Objective, Options, Route, SplitBy, joining_links, natural_links, position_by_links,
};
pub use runtime::{Clash, Constraint, Error, ErrorKind, Monitor, Nearest, Progress, Violation};
pub use shards::Enclave;
pub use space::{EARTH_RADIUS, Metric, Plane, Split, Tree, principal_axis};
