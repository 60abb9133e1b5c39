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

mod bisect;
mod cells;
mod columns;
mod connected;
mod context;
mod data;
mod descent;
mod error;
mod exact_sum;
#[cfg(test)]
mod fast_paths;
mod flat;
mod grid;
mod held;
mod levels;
mod limits;
mod metric;
mod model;
mod model_file;
mod monitor;
mod options;
mod plan;
mod points;
mod predict;
mod priced;
mod random;
pub mod remote;
mod replan;
mod room;
mod scan;
mod search;
mod seating;
mod shard;
mod solution;
pub mod textbook;
mod totals;
mod tree;
mod weighted;

pub use columns::Column;
pub use connected::{Cohesion, position_by_links};
pub use data::{Data, Scalar, Values};
pub use error::Error;
pub use exact_sum::ExactSum;
pub use levels::{Level, Levels};
pub use metric::{EARTH_RADIUS, Metric};
pub use model::{Fit, Group, Model};
pub use monitor::{Monitor, Progress};
pub use options::{Balance, Bisect, Bound, Init, MAX_GROUPS, Method, Moves, Options, SplitBy};
pub use plan::Plan;
pub use predict::Rule;
pub use tree::{Plane, Split, Tree};
