//! What is asked: the data, the options, and the one problem that they resolve to.

mod attributes;
mod candidates;
mod centres;
mod clashes;
mod cohesion;
mod combinations;
mod costs;
mod data;
mod gauge;
mod ground;
mod instance;
mod limits;
mod linking;
mod medoids;
mod options;
mod partition;
mod presolve;
mod rules;
mod setters;
mod units;
mod validate;

pub(crate) use attributes::{Attributes, Quantity, RowTable, Source};
pub(crate) use candidates::{Candidates, Listing};
pub(crate) use centres::{CentreRule, Centres};
pub(crate) use clashes::Clashes;
pub use cohesion::Cohesion;
pub use combinations::Feature;
pub(crate) use combinations::Features;
pub(crate) use costs::{BEYOND_RADIUS, CLASSLESS, CLOSED, Costs, Depots, MovePenalty, OTHER_GROUP};
pub(crate) use data::Code;
pub use data::{Data, Load, NO_GROUP};
pub(crate) use gauge::Gauge;
pub(crate) use ground::Ground;
pub(crate) use instance::{Base, Evenness, Problem, Score};
pub(crate) use limits::{Limits, at_most};
pub use linking::{joining_links, natural_links, position_by_links};
pub use options::{
    Balance, Bisect, Bound, Init, LoadLimit, MAX_GROUPS, Method, Moves, Objective, Options, Route, SplitBy,
};
pub(crate) use partition::Partition;
pub(crate) use presolve::{Membership, count_oversized, presolve};
pub(crate) use rules::{Count, LoadRule, Rules, Totals};
pub(crate) use units::{Part, Quantities, Unit, Units, tidy};
