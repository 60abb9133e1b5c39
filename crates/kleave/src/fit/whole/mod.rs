//! Fits of whole rows: with unequal weights, or under any rule beyond a limit on rows.
//!
//! Every such fit is one [`Problem`](crate::problem::Problem), solved by Lloyd's iteration with the
//! integral assignment in place of the nearest centre. `stages` brings rows from the shards, `setup`
//! makes the problem, `Setup::solve` sets the terms of earlier groups and of leaving rows out, and
//! `multistart` runs `descent` from the centres of `starts`.

mod boundaries;
mod choice;
mod classes;
mod connected;
mod cover;
mod descent;
mod describe;
mod doorsteps;
mod leave_out;
mod matching;
mod multistart;
mod previous;
mod relocation;
mod setup;
mod stages;
mod starts;
mod swaps;

pub(crate) use descent::Effort;
pub(crate) use describe::describe;
pub(crate) use stages::WholeFit;
