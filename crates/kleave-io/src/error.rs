//! What can go wrong with a file, in words that name the place and the remedy.

use std::fmt;

/// The result of reading or writing a table.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where a row is, as the file's own editor would show it. Counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line of a text file.
    Line(usize),
    /// A row of a sheet or of a typed table.
    Row(usize),
    /// A GeoJSON feature.
    Feature(usize),
    /// A node of a graph.
    Node(usize),
    /// A link of a graph.
    Link(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Row(number) => write!(f, "row {number}"),
            Self::Feature(number) => write!(f, "feature {number}"),
            Self::Node(number) => write!(f, "node {number}"),
            Self::Link(number) => write!(f, "link {number}"),
        }
    }
}

/// Why a table could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system would not give the file.
    #[error("cannot read {file}: {cause}")]
    Read {
        /// The file's name.
        file: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file could not be written. What was at its path is untouched.
    #[error("cannot write {file}: {cause}")]
    Write {
        /// The file's name.
        file: String,
        /// What the system or the format's encoder said.
        cause: std::io::Error,
    },
    /// The file as a whole is empty, damaged, past a limit, or lacks what was asked for.
    #[error("{file}: {problem}")]
    File {
        /// The file's name.
        file: String,
        /// The cause and, where there is one, the remedy.
        problem: String,
    },
    /// A row does not fit the table.
    #[error("{file}, {place}: {problem}")]
    Row {
        /// The file's name.
        file: String,
        /// The row.
        place: Place,
        /// The cause and, where there is one, the remedy.
        problem: String,
    },
    /// One cell cannot be used.
    #[error("{file}, {place}, column {column}: {} {problem}", quoted(value))]
    Cell {
        /// The file's name.
        file: String,
        /// The cell's row.
        place: Place,
        /// The column's name, or its position where it has none.
        column: String,
        /// The start of the cell's text.
        value: String,
        /// The rest of a sentence about the value.
        problem: String,
    },
}

impl Error {
    /// A fault of the whole file.
    pub fn file(file: &str, problem: impl fmt::Display) -> Self {
        Self::File { file: file.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn row(file: &str, place: Place, problem: impl fmt::Display) -> Self {
        Self::Row { file: file.to_owned(), place, problem: problem.to_string() }
    }

    /// Whether the reader of the output went away, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == std::io::ErrorKind::BrokenPipe)
    }
}

/// The remedy for bytes that are not text in the encoding assumed.
pub(crate) fn undecodable(encoding: &'static encoding_rs::Encoding) -> String {
    format!(
        "is not valid {}; name the file's encoding with --encoding, such as --encoding windows-1252",
        encoding.name()
    )
}

/// Shortens text from a file to what a message can show.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A user's text in quotes, as it was typed. Only what would disturb a terminal is escaped, where
/// `{:?}` also escapes the combining marks of many scripts.
pub fn quoted(text: impl AsRef<str>) -> String {
    let mut shown = String::from('"');
    for c in text.as_ref().chars() {
        match c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown + "\""
}

/// Lists names for a message, leaving out the end of a long list.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 30;
    let mut names = names.into_iter();
    let shown: Vec<String> = (names.by_ref().take(SHOWN))
        .map(|name| excerpt(name.as_ref()).replace(char::is_control, " "))
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Turns a decoder's complaint into an error that names the file and its format.
pub(crate) fn damaged<'a, E: fmt::Display>(file: &'a str, format: &'a str) -> impl Fn(E) -> Error + 'a {
    move |cause| Error::file(file, format!("it is not a readable {format} file ({cause})"))
}
