//! Two fully determined k-means variants known from programming judges, with every comparison exact.
//!
//! [`judge`] reads and writes the judges' text formats. For tables, set [`Bisect::textbook`](crate::Bisect::textbook)
//! or [`Balance::textbook`](crate::Balance::textbook).

mod balance;
mod bisect;
mod exact;
mod greedy;
mod judge;
mod table;
mod two_means;

pub use judge::{JudgeError, Rule, Verdict, judge};
pub(crate) use table::fit_textbook;

#[cfg(test)]
mod tests;
