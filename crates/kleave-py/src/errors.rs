//! The engine's errors as Python exceptions.

use kleave::Error;
use pyo3::create_exception;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

create_exception!(kleave, KleaveError, PyValueError, "The base of all that the engine refuses.");
create_exception!(kleave, OptionError, KleaveError, "The parameters are at fault, whatever the data.");
create_exception!(kleave, DataError, KleaveError, "The data is at fault, or cannot meet the limits.");
create_exception!(kleave, ModelError, KleaveError, "A model file is damaged or from a later release.");

/// Converts an error, naming options as the estimators do.
pub(crate) fn raise(mut error: Error) -> PyErr {
    if let Error::BadOption { name, .. } | Error::Length { what: name, .. } = &mut error {
        *name = parameter(name);
    }
    let message = error.to_string();
    match error {
        Error::BadModel(_) | Error::NewerModel { .. } => ModelError::new_err(message),
        Error::NoTree | Error::BadCut { .. } => OptionError::new_err(message),
        Error::Threads(_) | Error::Transport(_) => KleaveError::new_err(message),
        _ if error.is_usage() => OptionError::new_err(message),
        _ => DataError::new_err(message),
    }
}

/// Converts a failure to read or write a file: an `OSError`, unless a model's contents are at fault.
pub(crate) fn raise_io(error: kleave_io::Error) -> PyErr {
    match &error {
        kleave_io::Error::Read { cause, .. } | kleave_io::Error::Write { cause, .. } => {
            std::io::Error::new(cause.kind(), error.to_string()).into()
        }
        _ => ModelError::new_err(error.to_string()),
    }
}

/// Converts a failure of work on a table, naming flags as keywords.
pub(crate) fn raise_table(error: kleave_table::Error) -> PyErr {
    let message = error.to_string().split(' ').map(keyword).collect::<Vec<_>>().join(" ");
    match error {
        kleave_table::Error::Usage(_) => OptionError::new_err(message),
        kleave_table::Error::File(error @ kleave_io::Error::Read { .. }) => raise_io(error),
        kleave_table::Error::File(error @ kleave_io::Error::Write { .. }) => raise_io(error),
        _ => DataError::new_err(message),
    }
}

/// `max_size` for `--max-size`. Any other word stays as it is.
fn keyword(word: &str) -> String {
    let (quote, flag) = word.split_at(usize::from(word.starts_with('\'')));
    match flag.strip_prefix("--").filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase())) {
        Some(name) => quote.to_owned() + &name.replace('-', "_"),
        None if flag == "-k" => quote.to_owned() + "k",
        None => word.to_owned(),
    }
}

fn parameter(option: &'static str) -> &'static str {
    match option {
        "k" => "n_clusters",
        "tries" => "n_init",
        "threads" => "n_jobs",
        "min_size" => "size_min",
        "max_size" => "size_max",
        same => same,
    }
}
