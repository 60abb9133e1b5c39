//! The formats other than delimited text.

pub(crate) mod arrow;
mod arrow_cells;
pub(crate) mod gml;
mod graph;
pub(crate) mod graphml;
pub(crate) mod matrix;
pub(crate) mod node_link;
pub(crate) mod npy;
pub(crate) mod parquet;
pub(crate) mod typed;
pub(crate) mod types;
pub(crate) mod workbook;
pub(crate) mod xlsx;
pub(crate) mod xml;
