//! Which separator a text uses.

use encoding_rs::Encoding;

use super::split::{SPACES, Spans, next_record, split_line_end, unquote};
use crate::limits::COLUMNS;
use crate::number::{self, Reading};

/// In order of preference, for a tie.
const SEPARATORS: [u8; 5] = [b'\t', b';', b'|', b',', SPACES];
const SAMPLE_RECORDS: usize = 200;
const SAMPLE_BYTES: usize = 1 << 20;

/// The separator under which the first records have most alike a shape, and most numbers.
pub(super) fn separator(bytes: &[u8], encoding: &'static Encoding) -> u8 {
    let bytes = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    if is_one_column(bytes, encoding) {
        return b';';
    }
    let mut best = (b',', 0.0);
    for separator in SEPARATORS {
        let score = score(bytes, separator, encoding);
        if score > best.1 {
            best = (separator, score);
        }
    }
    best.0
}

fn lines(bytes: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let records = std::iter::from_fn(move || {
        let end = next_record(bytes, start, separator).ok().filter(|&end| end > start)?;
        Some(split_line_end(&bytes[std::mem::replace(&mut start, end)..end]).0)
    });
    records.filter(|line| !line.trim_ascii().is_empty()).take(SAMPLE_RECORDS)
}

/// Whether the text is one column of numbers such as `12,5` or `1 234`, not two columns. Either a
/// name stands above them, or the first has no comma.
fn is_one_column(bytes: &[u8], encoding: &'static Encoding) -> bool {
    let is_number =
        |line: &&[u8]| matches!(number::read(&unquote(line), encoding, false), Reading::Number(..));
    let lines: Vec<&[u8]> = lines(bytes, b';').map(<[u8]>::trim_ascii).collect();
    let Some((first, rest)) = lines.split_first() else {
        return false;
    };
    let seems_split = |line: &&[u8]| {
        !line.contains(&b'"') && (line.contains(&b',') || (line.contains(&b' ') && !first.contains(&b' ')))
    };
    !is_title(bytes, first)
        && !first.iter().any(|byte| SEPARATORS[..4].contains(byte))
        && rest.iter().any(seems_split)
        && rest.iter().all(is_number)
}

/// A title stands apart from its table, and a column's name does not.
fn is_title(bytes: &[u8], first_line: &[u8]) -> bool {
    let below = bytes.trim_ascii_start().get(first_line.len()..).unwrap_or_default();
    [&b"\n\n"[..], b"\r\n\r\n"].iter().any(|gap| below.starts_with(gap))
}

/// Whether the text is one column of phrases such as `Sales area 1`: right below a line of fewer
/// words comes one with a number, but no more numbers than words.
fn is_column_of_phrases(bytes: &[u8], encoding: &'static Encoding) -> bool {
    let mut lines = lines(bytes, SPACES).map(<[u8]>::trim_ascii);
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return false };
    let [[name_width, name_numbers], [width, numbers]] = [first, second].map(|line| {
        let cells = Spans::new(line, SPACES).map(|span| number::read(&unquote(&line[span]), encoding, false));
        cells.fold([0, 0], |[all, numbers], cell| [all + 1, numbers + usize::from(cell.value().is_some())])
    });
    let is_name = name_numbers == 0 && !matches!(first, [b'#' | b'"', ..]) && !is_title(bytes, first);
    is_name && name_width < width && (1..=width / 2).contains(&numbers)
}

fn score(bytes: &[u8], separator: u8, encoding: &'static Encoding) -> f64 {
    let mut widths = Vec::new();
    let (mut numbers, mut filled) = (0, 0);
    for line in lines(bytes, separator) {
        let cells: Vec<_> =
            Spans::new(line, separator).take(COLUMNS + 1).map(|span| unquote(&line[span])).collect();
        let found = cells.iter().filter(|cell| number::read(cell, encoding, false).value().is_some()).count();
        if found > 0 {
            numbers += found;
            filled += cells.iter().filter(|cell| !cell.is_blank()).count();
        }
        widths.push(cells.len());
    }
    let count = widths.len();
    widths.retain(|&width| width > 1);
    widths.sort_unstable();
    let Some(alike) = widths.chunk_by(|a, b| a == b).map(<[usize]>::len).max() else {
        return 0.0;
    };
    // Ragged rows count for half, and a separator in a few rows only is part of their text.
    let regularity = (alike + widths.len()) as f64 / (2 * count) as f64;
    let numeric = numbers as f64 / filled.max(1) as f64;
    match separator {
        SPACES if widths.len() * 2 <= count || numbers == 0 || is_column_of_phrases(bytes, encoding) => 0.0,
        // Spaces also stand between the words of a cell, so they need better evidence.
        SPACES if numbers < filled => regularity * numeric * 0.2,
        _ => regularity * (0.2 + numeric),
    }
}
