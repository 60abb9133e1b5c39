//! Which columns of a table are its features.

pub mod categories;
pub mod choice;
pub mod choose;
pub mod coordinates;
pub mod measures;
pub mod names;
mod pair;
pub mod recall;
