//! Runs a fit from checked options, here or on remote workers.

mod adopt;
mod compare;
mod optional_groups;
mod plan;
pub mod remote;
#[cfg(test)]
mod rules_tests;
#[cfg(test)]
mod same_bits_tests;
mod unchanged;

pub use compare::{Level, Levels};
pub use plan::Plan;
