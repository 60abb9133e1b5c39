//! Errors as messages and exit statuses.

use std::fmt;
use std::io::Write;

const DATA: u8 = 1;
pub const USAGE: u8 = 2;
const VIOLATED: u8 = 3;

/// A fault of the command line, whatever the files hold.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Groups break a rule, as their summary has said.
#[derive(Debug)]
pub struct Violated;

impl fmt::Display for Violated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the groups break a rule")
    }
}

/// Writes to standard error. Unlike `eprint!`, it does not panic if that is closed.
pub fn tell(text: impl fmt::Display) {
    let _ = std::io::stderr().write_all(text.to_string().as_bytes());
}

/// Prints an error and returns the exit status.
pub fn report(error: &anyhow::Error) -> u8 {
    if error.is::<Violated>() {
        return VIOLATED;
    }
    tell(format_args!("error: {error:#}\n"));
    let is_usage = error.is::<Usage>() || matches!(error.downcast_ref(), Some(kleave_table::Error::Usage(_)));
    if is_usage { USAGE } else { DATA }
}
