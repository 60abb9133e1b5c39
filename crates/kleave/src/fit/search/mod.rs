//! The search for good centres. It runs on samples, where a descent is cheap: many on the smallest,
//! then the best few on ever larger ones.

mod effort;
mod multistart;
mod perturbations;
mod request;
mod run;
mod sample;
mod sampler;
mod starts;
mod strata;
mod swaps;

pub(crate) use request::{Initialisation, Search};
