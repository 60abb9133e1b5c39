//! Groups that exist before the fit, in a groups file or in columns, and the names that they give.

mod centres;
pub mod file;
mod membership;
pub mod names;
