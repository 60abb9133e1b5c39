//! Everything that can go wrong, with the values at fault.

use super::violation::{Clash, Nearest};

/// Why a fit or a prediction was refused. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("{name} must be {expected}, not {value}")]
    BadOption { name: &'static str, value: String, expected: &'static str },
    #[error("{first} cannot be combined with {second}")]
    Conflict { first: &'static str, second: &'static str },
    #[error("{option} needs {needs}")]
    Needs { option: &'static str, needs: &'static str },
    #[error("the number of groups is missing: give k, or a limit that decides it")]
    MissingK,

    #[error("there are no rows")]
    NoRows,
    #[error("{values} values do not make whole rows of {dims} columns")]
    Shape { values: usize, dims: usize },
    #[error("{rows} rows are more than the {limit} that one process can hold")]
    TooManyRows { rows: usize, limit: usize },
    #[error("{what} has {found} values where {expected} are needed")]
    Length { what: &'static str, found: usize, expected: usize },
    #[error("the data has {found} columns where {expected} are needed")]
    Columns { found: usize, expected: usize },
    #[error("row {row}, column {column} is {value:e}: values must not be NaN, infinity or beyond ±1e140")]
    BadValue { row: usize, column: usize, value: f64 },
    #[error("row {row} has latitude {latitude} and longitude {longitude}: they must lie within ±90 and ±360")]
    BadPosition { row: usize, latitude: f64, longitude: f64 },
    #[error("row {row} is all zeros, so it has no direction for the cosine metric to compare")]
    NoDirection { row: usize },
    #[error("row {row}, column {column} is {value:?}: the textbook balance needs whole numbers within ±2^63")]
    NotWhole { row: usize, column: usize, value: f64 },
    #[error("row {row} has weight {value}: a weight must be a finite number, not negative")]
    BadWeight { row: usize, value: f64 },
    #[error("a link names row {row}, but there are only {rows} rows")]
    UnknownRow { row: u32, rows: usize },
    #[error("link {link} has length {value}: a length must be a number from 0 to 1e140")]
    BadLength { link: usize, value: f64 },
    #[error(
        "row {row}, column {column} of the costs is {value}: a cost must be from 0 to 1e140, or infinite"
    )]
    BadCost { row: usize, column: usize, value: f64 },
    #[error("every weight is zero: at least one must be positive")]
    NoWeight,
    #[error("the largest value is {largest:e}, too small to square: multiply the data to above 1e-140")]
    TooSmall { largest: f64 },
    #[error(
        "weights of {weight:e} in all, on values up to {largest:e}, overflow the squared error: scale them down"
    )]
    TooHeavy { weight: f64, largest: f64 },
    #[error("a limit names the load {name:?}, which the data does not have")]
    UnknownLoad { name: String },
    #[error("{name}: {error}")]
    InLoad { name: String, error: Box<Error> },
    #[error("among the starting centres, {0}")]
    BadCentres(Box<Error>),

    #[error("{k} groups need at least {k} rows, but there are {rows}")]
    TooFewRows { rows: u64, k: usize },
    #[error("{k} groups need {k} distinct points, but there are only {distinct}")]
    TooFewDistinct { distinct: usize, k: usize },
    #[error(
        "{rows} rows do not fit in {k} groups of at most {max}: k = {k_needed} or size {size_needed} would do"
    )]
    Overfull { rows: u64, k: usize, max: u64, k_needed: u64, size_needed: u64 },
    #[error("{rows} rows cannot fill {k} groups of at least {min}: {}size {size_possible} would do", or_k(*k_possible))]
    Underfull { rows: u64, k: usize, min: u64, k_possible: u64, size_possible: u64 },
    #[error("the groups have room for {room} in all, but {total} must be placed: {missing} more would do")]
    NoRoom { total: f64, room: f64, missing: f64 },
    #[error("the least sizes add up to {required}, but there is only {total} to place")]
    TooLittle { total: f64, required: f64 },
    #[error("no size is both at least {min} and at most {max}")]
    EmptyRange { min: f64, max: f64 },
    #[error("identical rows of size {size} cannot be split to at most {max}: balance can divide them")]
    Unsplittable { size: f64, max: f64 },
    #[error(
        "a row of size {weight} does not fit in a group of at most {max}: raise the limit or divide the row"
    )]
    HeavyRow { weight: f64, max: f64 },
    #[error(
        "a row of size {weight} does not fit in a group of at most {max}: it needs k = {k_possible} or less, \
         or no tolerance, which gives it a group of its own"
    )]
    HeavyShare { weight: f64, max: f64, k_possible: usize },
    #[error(
        "a row of size {weight} leaves only {rest} for the other groups, whose least sizes add up to \
         {required}: lower those, or make fewer groups"
    )]
    Starved { weight: f64, rest: f64, required: f64 },
    #[error("{cause}{}", among(rows, *group))]
    Clash { cause: Clash, rows: Vec<usize>, group: Option<usize> },
    #[error("no plan meets all the rules, as trying every one shows: {0}")]
    Impossible(Box<Nearest>),
    #[error(
        "no plan was found within the rules, though one may exist: {0}. Try looser limits, another number \
         of groups or more tries"
    )]
    GaveUp(Box<Nearest>),
    #[error(
        "{} with at most {allowed} of the rows moved: {least} would do",
        if *is_proven { "the limits cannot be met" } else { "no way was found to meet the limits" }
    )]
    TooFewMoves { allowed: usize, least: usize, is_proven: bool },
    #[error("no way was found to meet the limits with at most {allowed} of {name} moved: {least} would do")]
    TooLittleMoved { name: String, allowed: f64, least: f64 },
    #[error("the limits need {needed} groups, more than k = {k}")]
    LimitsNeedMore { needed: usize, k: usize },
    #[error(
        "the network is in {pieces} separate pieces, so connected groups need k of at least {pieces}, not {k}"
    )]
    TooManyPieces { pieces: usize, k: usize },

    #[error("this model has no tree to cut: only bisect without refinement keeps one")]
    NoTree,
    #[error("a tree of {leaves} groups cannot be cut at {k}")]
    BadCut { k: usize, leaves: usize },
    #[error("not a usable Kleave model: {0}")]
    BadModel(String),
    #[error("the model has format {found}, but this release reads up to format {known}: upgrade Kleave")]
    NewerModel { found: u64, known: u64 },

    #[error("{option} needs all rows in one place, so it cannot run on distributed data")]
    NotDistributed { option: &'static str },
    #[error("the exchange with the shards failed: {0}")]
    Transport(String),
    #[error("threads could not be started: {0}")]
    Threads(String),
    #[error("the fit was cancelled")]
    Cancelled,
}

/// The kinds of [`Error`] that a caller may want to treat differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options are at fault, whatever the data.
    Usage,
    /// The data or a model file is at fault.
    Input,
    /// No plan can meet the rules.
    Infeasible,
    /// The search found no plan, though one may exist.
    GaveUp,
    /// The [`Monitor`](crate::Monitor) asked for it.
    Cancelled,
    /// Threads or remote workers failed.
    System,
}

fn among(rows: &[usize], group: Option<usize>) -> String {
    let rows = rows.iter().map(|row| format!("row {row}"));
    let places: Vec<_> = rows.chain(group.map(|group| format!("group {group}"))).collect();
    if places.is_empty() { String::new() } else { format!(" ({})", places.join(", ")) }
}

fn or_k(k: u64) -> String {
    if k == 0 { String::new() } else { format!("k = {k} or ") }
}

impl Error {
    /// The same fault in rows that have `earlier` ones before them.
    pub(crate) fn after_rows(mut self, earlier: usize) -> Self {
        if let Self::BadValue { row, .. } | Self::BadPosition { row, .. } | Self::NoDirection { row } =
            &mut self
        {
            *row += earlier;
        }
        self
    }

    pub(crate) fn clash(cause: Clash, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_unstable();
        rows.truncate(10);
        Self::Clash { cause, rows, group: None }
    }

    /// The same fault in a named load. The size of a group has no name.
    pub(crate) fn in_load(self, name: &str) -> Self {
        if name.is_empty() { self } else { Self::InLoad { name: name.to_owned(), error: Box::new(self) } }
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::BadOption { .. }
            | Self::Conflict { .. }
            | Self::Needs { .. }
            | Self::NotDistributed { .. }
            | Self::MissingK => ErrorKind::Usage,
            Self::InLoad { error, .. } => error.kind(),
            Self::GaveUp(_) | Self::TooFewMoves { is_proven: false, .. } | Self::TooLittleMoved { .. } => {
                ErrorKind::GaveUp
            }
            Self::TooFewRows { .. }
            | Self::TooFewDistinct { .. }
            | Self::Overfull { .. }
            | Self::Underfull { .. }
            | Self::NoRoom { .. }
            | Self::TooLittle { .. }
            | Self::EmptyRange { .. }
            | Self::Unsplittable { .. }
            | Self::HeavyRow { .. }
            | Self::HeavyShare { .. }
            | Self::Starved { .. }
            | Self::Clash { .. }
            | Self::Impossible(_)
            | Self::TooFewMoves { .. }
            | Self::LimitsNeedMore { .. }
            | Self::TooManyPieces { .. } => ErrorKind::Infeasible,
            Self::Cancelled => ErrorKind::Cancelled,
            Self::Transport(_) | Self::Threads(_) => ErrorKind::System,
            _ => ErrorKind::Input,
        }
    }

    /// Whether the options are at fault whatever the data.
    pub fn is_usage(&self) -> bool {
        self.kind() == ErrorKind::Usage
    }
}
