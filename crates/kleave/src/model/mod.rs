//! A fitted model: prediction, insertion, evaluation and its file.

mod columns;
mod file;
mod fitted;
mod insert;
mod measure;
mod predict;

pub use columns::Column;
pub use fitted::{Fit, Group, Model};
pub use predict::Rule;
