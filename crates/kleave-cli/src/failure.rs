//! Errors as messages and exit statuses.

use std::fmt;
use std::io::Write;

const DATA: u8 = 1;
pub const USAGE: u8 = 2;

/// A fault of the command line, whatever the files hold.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Writes to standard error. Unlike `eprint!`, it does not panic if that is closed.
pub fn tell(text: impl fmt::Display) {
    let _ = std::io::stderr().write_all(text.to_string().as_bytes());
}

/// Prints an error and returns the exit status.
pub fn report(error: &anyhow::Error) -> u8 {
    let engine = error.downcast_ref::<kleave::Error>();
    match engine {
        Some(kleave::Error::BadOption { name, value, expected }) => {
            let dashes = if name.len() == 1 { "-" } else { "--" };
            tell(format_args!("error: {dashes}{} must be {expected}, not {value}\n", name.replace('_', "-")));
        }
        _ => tell(format_args!("error: {error:#}\n")),
    }
    if error.is::<Usage>() || engine.is_some_and(kleave::Error::is_usage) { USAGE } else { DATA }
}
