//! One cell, and the interface through which every format gives its cells.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::Place;

/// The rows that one task reads.
pub(crate) const BLOCK: usize = 8192;

/// A cell as its format holds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell<'a> {
    /// Nothing, or a null.
    #[default]
    Empty,
    /// Text in the table's encoding, which may spell a number.
    Text(Cow<'a, [u8]>),
    /// A floating-point number.
    Number(f64),
    /// A number of single precision, which is shown with fewer digits.
    Single(f32),
    /// A whole number.
    Integer(i64),
    /// A number in JSON's notation, kept as digits because an `f64` might round it.
    Digits(Box<str>),
    /// True or false.
    Bool(bool),
    /// A date, a time or both, in ISO 8601.
    Date(Box<str>),
    /// A length of time, as `36:00:00`.
    Duration(Box<str>),
}

impl Cell<'_> {
    /// A cell of UTF-8 text.
    pub fn text(text: impl Into<String>) -> Cell<'static> {
        Cell::Text(Cow::Owned(text.into().into_bytes()))
    }

    /// A number from its digits in JSON's notation.
    pub(crate) fn digits(digits: &str) -> Cell<'static> {
        digits.parse().map_or_else(|_| Cell::Digits(digits.into()), Cell::Integer)
    }

    /// A value that a format writes without quotes: a number, a truth value, or else text.
    pub(crate) fn literal(word: &str) -> Cell<'static> {
        match (word.parse(), word.parse::<f64>()) {
            (Ok(integer), _) => Cell::Integer(integer),
            _ if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit()) => {
                Cell::Digits(word.into())
            }
            (_, Ok(number)) if number.is_finite() => Cell::Number(number),
            _ if word.eq_ignore_ascii_case("true") => Cell::Bool(true),
            _ if word.eq_ignore_ascii_case("false") => Cell::Bool(false),
            _ => Cell::text(word),
        }
    }

    /// A JSON value. Lists and objects stay as their text.
    pub(crate) fn json(raw: &serde_json::value::RawValue) -> Cell<'static> {
        match raw.get() {
            "null" => Cell::Empty,
            "true" => Cell::Bool(true),
            "false" => Cell::Bool(false),
            nested if nested.starts_with(['[', '{']) => Cell::text(nested),
            quoted if quoted.starts_with('"') => {
                Cell::text(serde_json::from_str(quoted).unwrap_or_else(|_| quoted.to_owned()))
            }
            digits => Cell::digits(digits),
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Empty => true,
            Self::Text(bytes) => bytes.trim_ascii().is_empty(),
            _ => false,
        }
    }

    /// The cell as a text file would hold it.
    pub(crate) fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Empty => Cow::Borrowed(b""),
            Self::Text(bytes) => Cow::Borrowed(bytes),
            Self::Number(value) if *value == 0.0 || (1e-7..1e21).contains(&value.abs()) => {
                Cow::Owned(value.to_string().into_bytes())
            }
            Self::Number(value) => Cow::Owned(format!("{value:e}").into_bytes()),
            Self::Single(value) => Cow::Owned(value.to_string().into_bytes()),
            Self::Integer(value) => Cow::Owned(value.to_string().into_bytes()),
            Self::Digits(text) | Self::Date(text) | Self::Duration(text) => Cow::Borrowed(text.as_bytes()),
            Self::Bool(value) => Cow::Borrowed(if *value { b"true" } else { b"false" }),
        }
    }

    /// The text of a cell that is known to be UTF-8.
    pub(crate) fn utf8(&self) -> Cow<'_, str> {
        match self.bytes() {
            Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    /// The cell's text, or `None` if its bytes are not valid in the encoding.
    pub(crate) fn decode(&self, encoding: &'static Encoding) -> Option<String> {
        let bytes = self.bytes();
        encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(Cow::into_owned)
    }

    /// The cell's text for a message or a comparison, with undecodable bytes replaced.
    pub(crate) fn lossy(&self, encoding: &'static Encoding) -> String {
        encoding.decode_without_bom_handling(&self.bytes()).0.into_owned()
    }

    pub(crate) fn borrowed(&self) -> Cell<'_> {
        match self {
            Self::Text(bytes) => Cell::Text(Cow::Borrowed(bytes)),
            other => other.clone(),
        }
    }
}

/// The number of cells up to the last that is not blank.
pub(crate) fn filled_width(cells: &[Cell<'_>]) -> usize {
    cells.iter().rposition(|cell| !cell.is_blank()).map_or(0, |last| last + 1)
}

/// The integer of which this text is the usual spelling.
pub(crate) fn exact_integer(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}

/// A time of day or a duration, as `08:30:00` or `-36:00:00.25`.
pub(crate) fn clock(nanoseconds: i128) -> String {
    let (seconds, fraction) = (nanoseconds.abs() / 1_000_000_000, nanoseconds.abs() % 1_000_000_000);
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let fraction = format!(".{fraction:09}");
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// What a format says of a whole column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    /// Each cell speaks for itself.
    Any,
    Numbers,
    /// Numbers of half or single precision.
    Singles,
    NoNumbers,
}

/// A file's records: its rows of data, and any titles, headers and blank rows among them.
pub(crate) trait Records: Sync {
    fn count(&self) -> usize;

    /// Replaces `cells` with the record's first `most` cells, or as many as it has. Cells in
    /// columns that `wanted` declines may be left empty.
    fn read<'a>(
        &'a self,
        record: usize,
        most: usize,
        wanted: &dyn Fn(usize) -> bool,
        cells: &mut Vec<Cell<'a>>,
    );

    fn place(&self, record: usize) -> Place;

    /// The encoding of [`Cell::Text`].
    fn encoding(&self) -> &'static Encoding {
        UTF_8
    }

    /// Decodes a column, where that is put off until its use. One that fails reads as empty.
    fn load(&self, _column: usize) -> Result<(), String> {
        Ok(())
    }

    fn class(&self, _column: usize) -> Class {
        Class::Any
    }

    /// A column's values with NaN for an empty cell, where they can be had faster than cell by cell.
    fn floats(&self, _column: usize) -> Option<Vec<f64>> {
        None
    }

    /// Whether the record's first cell is in quotes.
    fn opens_with_quote(&self, _record: usize) -> bool {
        false
    }

    /// Replaces `cells` with the whole record, or with just enough to show that it is too wide.
    fn read_all<'a>(&'a self, record: usize, cells: &mut Vec<Cell<'a>>) {
        self.read(record, crate::limits::COLUMNS + 1, &|_| true, cells);
    }

    fn cells(&self, record: usize) -> Vec<Cell<'_>> {
        let mut cells = Vec::new();
        self.read_all(record, &mut cells);
        cells
    }
}

/// A record's cells with their columns, ascending. Those left out are empty and cost nothing.
pub(crate) type Sparse = Vec<(usize, Cell<'static>)>;

pub(crate) fn put(cells: &mut Sparse, column: usize, cell: Cell<'static>) {
    match cells.binary_search_by_key(&column, |(column, _)| *column) {
        Ok(at) => cells[at].1 = cell,
        Err(at) => cells.insert(at, (column, cell)),
    }
}

/// Records held as cells.
pub(crate) struct Grid {
    pub rows: Vec<Sparse>,
    pub place: fn(usize) -> Place,
}

impl Records for Grid {
    fn count(&self) -> usize {
        self.rows.len()
    }

    fn read<'a>(&'a self, record: usize, most: usize, _: &dyn Fn(usize) -> bool, cells: &mut Vec<Cell<'a>>) {
        cells.clear();
        for (column, cell) in self.rows[record].iter().take_while(|(column, _)| *column < most) {
            cells.resize(*column, Cell::Empty);
            cells.push(cell.borrowed());
        }
    }

    fn place(&self, record: usize) -> Place {
        (self.place)(record + 1)
    }
}
