//! Reading a saved model.

use std::path::Path;

use kleave::Model;
use kleave_io::{Input, limits};

use crate::error::Result;

/// Reads a model file, or standard input for `-`.
pub fn load_model(path: &Path) -> Result<Model> {
    let input = Input::open(path)?;
    let text = input.text();
    limits::check_nesting(&input.file, text.as_bytes())?;
    Ok(Model::from_json(text.as_bytes()).map_err(|cause| kleave_io::Error::file(&input.file, cause))?)
}
