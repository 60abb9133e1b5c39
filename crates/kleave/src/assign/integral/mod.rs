//! Integral assignment: whole units under every rule, for centres that stand still.
//!
//! This is the generalised assignment problem with several resources and side constraints, which is
//! NP-hard. Its linear relaxation gives one price for each group and load, and divides only a few
//! units. Those are rounded, and a tabu search repairs the limits and wins back cost.
//! See Shmoys and Tardos (1993) for the rounding, and Yagiura, Ibaraki and Glover (2004) for the search.

mod exact;
mod grain;
mod medoid_annealing;
mod multipliers;
mod neighbourhoods;
mod relaxation;
mod repacking;
mod rounding;
mod single_load;
mod tabu;

pub(crate) use exact::{EXACT_UNITS, solve_exactly};
pub(crate) use medoid_annealing::anneal_medoids;
pub(crate) use neighbourhoods::LocalSearch;
pub(crate) use relaxation::Relaxation;
pub(crate) use repacking::repack;
pub(crate) use tabu::Reach;
