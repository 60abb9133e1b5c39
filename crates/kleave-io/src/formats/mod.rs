//! The formats other than delimited text.

pub(crate) mod arrow;
pub(crate) mod geojson;
pub(crate) mod graphml;
pub(crate) mod npy;
pub(crate) mod parquet;
pub(crate) mod typed;
pub(crate) mod workbook;
pub(crate) mod xlsx;

use crate::Error;

/// Turns a decoder's complaint into an error that names the file and its format.
fn damaged<'a, E: std::fmt::Display>(file: &'a str, format: &'a str) -> impl Fn(E) -> Error + 'a {
    move |cause| Error::file(file, format!("it is not a readable {format} file ({cause})"))
}
