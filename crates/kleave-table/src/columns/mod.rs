//! Which columns of a table are its features.

pub mod choose;
pub mod coordinates;
pub mod names;
pub mod recall;
