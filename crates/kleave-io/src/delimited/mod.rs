//! Delimited text, kept as the bytes of the file and the offset of each record.

pub(crate) mod formula;
mod sniff;
pub(crate) mod split;
pub(crate) mod write;

use encoding_rs::{Encoding, UTF_8};

use self::split::{Spans, next_record, split_line_end, unquote};
use crate::cell::Records;
use crate::error::undecodable;
use crate::{Cell, Error, Place, ReadOptions, Result, limits};

pub(crate) struct Delimited {
    bytes: Vec<u8>,
    /// Where each record starts, and where the last one ends. A byte-order mark and Excel's `sep=`
    /// line come before the first.
    starts: Vec<usize>,
    pub separator: u8,
    /// The encoding of `bytes`.
    held_as: &'static Encoding,
    /// The encoding of the file, which differs if its bytes could not be split as they were.
    saved_as: &'static Encoding,
}

impl Delimited {
    pub fn parse(file: &str, mut bytes: Vec<u8>, options: &ReadOptions) -> Result<Self> {
        let saved_as =
            Encoding::for_bom(&bytes).map(|(marked, _)| marked).or(options.encoding).unwrap_or(UTF_8);
        let mut held_as = saved_as;
        let mut dialect = dialect(&bytes, held_as, options);
        // In East Asian encodings the second byte of a character may be a bar.
        let may_hide_separator = saved_as != UTF_8 && !saved_as.is_single_byte() && dialect.0 >= 0x40;
        if !saved_as.is_ascii_compatible() || may_hide_separator {
            let text = saved_as.decode_without_bom_handling_and_without_replacement(&bytes);
            bytes = text
                .ok_or_else(|| Error::file(file, format!("it {}", undecodable(saved_as))))?
                .into_owned()
                .into();
            held_as = UTF_8;
            dialect = self::dialect(&bytes, held_as, options);
        }
        let head = &bytes[..bytes.len().min(1024)];
        if head.iter().filter(|&&byte| byte == 0).count() * 4 > head.len() {
            let remedy = "if it is UTF-16 without a byte-order mark, give --encoding utf-16le";
            return Err(Error::file(
                file,
                format!("it is not text, nor any other table that can be read; {remedy}"),
            ));
        }

        let (separator, mut at) = dialect;
        let mut text = Self { bytes, starts: vec![at], separator, held_as, saved_as };
        while at < text.bytes.len() {
            let end = next_record(&text.bytes, at, separator).map_err(|quote| {
                Error::row(file, text.line_at(quote), "a quote opens a cell here and is never closed")
            })?;
            if end - at > limits::CELL_BYTES {
                let longest = Spans::new(&text.bytes[at..end], separator).map(|span| span.len()).max();
                limits::check_cell(file, || text.line_at(at), longest.unwrap_or(0))?;
            }
            // A run of empty lines is one record, so that it costs no more than its bytes.
            let is_empty = matches!(text.bytes[at], b'\r' | b'\n');
            at = end + text.bytes[end..].iter().take_while(|byte| is_empty && b"\r\n".contains(byte)).count();
            text.starts.push(at);
        }
        Ok(text)
    }

    /// A record's bytes, and its line end.
    fn line(&self, record: usize) -> (&[u8], &[u8]) {
        match &self.bytes[self.starts[record]..self.starts[record + 1]] {
            empty @ [b'\r' | b'\n', ..] => (&[], empty),
            bytes => split_line_end(bytes),
        }
    }

    fn line_at(&self, offset: usize) -> Place {
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.bytes[..offset]);
        Place::Line(1 + ends.filter(|&at| !self.bytes[at..].starts_with(b"\r\n")).count())
    }
}

/// The separator, and where the first record starts.
fn dialect(bytes: &[u8], encoding: &'static Encoding, options: &ReadOptions) -> (u8, usize) {
    let start = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let end = next_record(bytes, start, b',').unwrap_or(start);
    let declared = match &*unquote(split_line_end(&bytes[start..end]).0).bytes() {
        [key @ .., b'=', separator] if key.eq_ignore_ascii_case(b"sep") && *separator != b'"' => {
            Some(*separator)
        }
        _ => None,
    };
    let separator =
        options.delimiter.or(declared).unwrap_or_else(|| sniff::separator(&bytes[start..], encoding));
    (separator, if declared.is_some() { end } else { start })
}

impl Records for Delimited {
    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    fn read<'a>(&'a self, record: usize, most: usize, _: &dyn Fn(usize) -> bool, cells: &mut Vec<Cell<'a>>) {
        let (line, _) = self.line(record);
        cells.clear();
        cells.extend(Spans::new(line, self.separator).take(most).map(|span| unquote(&line[span])));
    }

    fn place(&self, record: usize) -> Place {
        self.line_at(self.starts[record])
    }

    fn opens_with_quote(&self, record: usize) -> bool {
        self.line(record).0.starts_with(b"\"")
    }

    fn encoding(&self) -> &'static Encoding {
        self.held_as
    }
}
