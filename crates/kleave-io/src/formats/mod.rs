//! The formats other than delimited text.

pub(crate) mod arrow;
pub(crate) mod geojson;
pub(crate) mod graphml;
pub(crate) mod npy;
pub(crate) mod parquet;
pub(crate) mod typed;
pub(crate) mod workbook;
pub(crate) mod xlsx;
