//! The extension module `kleave._engine`. It converts between Python's values and the engine's.

mod attributes;
mod errors;
mod files;
mod frames;
mod grouping;
mod model;
mod params;
mod plan;
mod remote;
mod report;
mod rows;
mod watch;

use pyo3::prelude::*;

/// Kleave's engine. Use the estimators of the `kleave` package in its place.
#[pymodule]
mod _engine {
    use std::ffi::OsString;

    use kleave::{Method, Options};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::errors::{DataError, KleaveError, ModelError, OptionError};
    #[pymodule_export]
    use crate::frames::Table;
    #[pymodule_export]
    use crate::grouping::{Grouping, Survey, fit_table};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::plan::Plan;
    #[pymodule_export]
    use crate::remote::{Worker, merge};
    #[pymodule_export]
    use crate::report::{regions, report};

    /// Runs a command line and returns its exit status.
    #[pyfunction]
    fn run(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| kleave_cli::run(args))
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let defaults = Options::new(Method::KMeans);
        module.add("TOL", defaults.tol)?;
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
