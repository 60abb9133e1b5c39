//! Why a request fails, and whose fault that is.

/// The result of work on a table.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, in words for the person who made the request.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is at fault, whatever the tables hold.
    #[error("{0}")]
    Usage(String),
    /// The tables do not suit the request, or cannot meet its limits.
    #[error("{0}")]
    Data(String),
    /// A file or one of its cells cannot be read.
    #[error(transparent)]
    File(#[from] kleave_io::Error),
    /// The engine refused, for a reason that concerns no row or column in particular.
    #[error(transparent)]
    Engine(kleave::Error),
}

impl From<kleave::Error> for Error {
    fn from(error: kleave::Error) -> Self {
        match error {
            kleave::Error::BadOption { name, value, expected } => {
                let dashes = if name.len() == 1 { "-" } else { "--" };
                Self::Usage(format!("{dashes}{} must be {expected}, not {value}", name.replace('_', "-")))
            }
            error if error.is_usage() => Self::Usage(error.to_string()),
            error => Self::Engine(error),
        }
    }
}

/// Returns an error, or an [`Error::Data`] with a formatted message.
macro_rules! bail {
    ($message:literal $($arguments:tt)*) => {
        return Err($crate::error::Error::Data(format!($message $($arguments)*)))
    };
    ($error:expr) => {
        return Err($error.into())
    };
}

/// Returns an [`Error::Usage`] with a formatted message.
macro_rules! bail_usage {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Usage(format!($($message)*)))
    };
}

pub(crate) use {bail, bail_usage};
