//! A fitted model: prediction, insertion, evaluation and its file.

mod columns;
mod conclusion;
mod evaluate;
mod file;
mod fitted;
mod insert;
mod measure;
mod migration;
mod predict;
mod regroup;
mod reorder;
mod routes;
mod settings;

pub use columns::{Column, RuleColumns};
pub(crate) use conclusion::Conclusion;
pub use evaluate::Evaluation;
pub use fitted::{Fit, Group, LoadTotals, Model};
pub use predict::Rule;
