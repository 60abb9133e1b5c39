//! The search for good starting centres: multistart with iterated local search, on samples.
//!
//! A *trial* is one run of Lloyd's iteration on a sample. Many run on the smallest sample, from new
//! starts and from perturbations of the best so far, and then the best few on ever larger ones. A
//! perturbation is kept only if it lowers the squared error. Without limits it follows Fritzke,
//! Breathing K-Means (2020). Many groups of wide rows have a search of their own, in [`wide`].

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
mod wide;

pub(crate) use request::{Initialisation, Search};
