//! What is asked: the data, the options and the problem that they resolve to.

mod cohesion;
mod data;
mod limits;
mod options;

pub use cohesion::{Cohesion, joining_links, natural_links, position_by_links};
pub use data::Data;
pub(crate) use limits::{Limits, at_most};
pub(crate) use options::forbid;
pub use options::{Balance, Bisect, Bound, Init, MAX_GROUPS, Method, Moves, Options, SplitBy};
