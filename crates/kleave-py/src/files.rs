//! The files that Python asks for, each written whole or not at all.

use std::path::{Path, PathBuf};

use kleave_io::{Output, Staged};
use kleave_table::Regions;
use pyo3::prelude::*;

use crate::errors::raise_io;

pub(crate) fn write_text(path: &Path, text: &str) -> PyResult<()> {
    let write = |output: Output| output.stage(|out| out.write_all(text.as_bytes()));
    Output::check(path).and_then(write).and_then(Staged::commit).map_err(raise_io)
}

/// The text, once it is written to `path`, if there is one.
pub(crate) fn written(text: String, path: Option<PathBuf>) -> PyResult<String> {
    path.map(|path| write_text(&path, &text)).transpose()?;
    Ok(text)
}

/// The regions as GeoJSON, once they are written to `path` in the format of its extension.
pub(crate) fn saved(regions: Regions, path: Option<&Path>) -> kleave_table::Result<String> {
    path.map(|path| regions.save(path)).transpose()?;
    regions.to_geojson()
}
