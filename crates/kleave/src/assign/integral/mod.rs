//! The assignment rule for rows that the driver holds and seats one by one: whole weighted rows,
//! rows with earlier groups, and newcomers to a finished plan.
//!
//! Prices solve the problem in which rows may be divided. Without weights that divides none. With
//! them, the few divided rows are rounded and a search repairs the limits. A new seating replaces
//! the last only if it is cheaper, so the loop always settles.

mod exhaustive;
mod held;
mod moves;
mod parcels;
mod relax;
mod repair;
mod seating;
mod sizes;
mod tabu;

pub(crate) use held::Held;
pub(crate) use moves::MoveLimit;
pub(crate) use seating::{FEW_POINTS, Seated, Seating, Task, pair_off};
pub(crate) use sizes::Sizes;
