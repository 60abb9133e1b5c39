//! Records and cells of delimited text, found in place so that output can copy the input's bytes.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr3};

use crate::Cell;

/// The separator that stands for any run of spaces and tabs.
pub(crate) const SPACES: u8 = b' ';

fn separates(byte: u8, separator: u8) -> bool {
    byte == separator || (separator == SPACES && byte == b'\t')
}

/// The position of the quote that closes the one at `open`.
fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Where the record after the one at `start` begins, or the position of a quote that never closes.
pub(crate) fn next_record(bytes: &[u8], start: usize, separator: u8) -> Result<usize, usize> {
    let is_padding = |byte: &&u8| **byte == b' ' && separator != SPACES;
    let mut at = start;
    while let Some(found) = memchr3(b'\n', b'\r', b'"', &bytes[at..]) {
        at += found;
        match bytes[at] {
            b'\r' if bytes.get(at + 1) == Some(&b'\n') => return Ok(at + 2),
            b'"' => {
                let before = bytes[start..at].iter().rev().find(|byte| !is_padding(byte));
                if before.is_none_or(|&byte| separates(byte, separator)) {
                    let close = closing_quote(bytes, at).ok_or(at)?;
                    // A stray quote would otherwise swallow every row up to the next quoted cell.
                    let after = bytes[close + 1..].iter().find(|byte| !is_padding(byte));
                    let ends_cell =
                        after.is_none_or(|&byte| separates(byte, separator) || b"\r\n".contains(&byte));
                    if !ends_cell && bytes[at..close].iter().any(|byte| b"\r\n".contains(byte)) {
                        return Err(at);
                    }
                    at = close;
                }
                at += 1;
            }
            _ => return Ok(at + 1),
        }
    }
    Ok(bytes.len())
}

/// A record without its line end, and the line end.
pub(crate) fn split_line_end(record: &[u8]) -> (&[u8], &[u8]) {
    let length = match record {
        [.., b'\r', b'\n'] => 2,
        [.., b'\r' | b'\n'] => 1,
        _ => 0,
    };
    record.split_at(record.len() - length)
}

/// The extent of each cell in a line, quotes included.
pub(crate) struct Spans<'a> {
    line: &'a [u8],
    at: usize,
    separator: u8,
}

impl<'a> Spans<'a> {
    pub fn new(line: &'a [u8], separator: u8) -> Self {
        Self { line, at: 0, separator }
    }
}

impl Iterator for Spans<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let (line, separator) = (self.line, self.separator);
        let mut start = self.at;
        let rest = line.get(start..)?;
        let mut from = start;
        if separator == SPACES {
            start += rest.iter().position(|&byte| !separates(byte, SPACES))?;
            from = start;
        } else {
            from += rest.iter().take_while(|&&byte| byte == b' ').count();
        }
        if line.get(from) == Some(&b'"') {
            from = closing_quote(line, from).unwrap_or(line.len());
        }
        let length = match separator {
            SPACES => line[from..].iter().position(|&byte| separates(byte, SPACES)),
            _ => line[from..].iter().position(|&byte| byte == separator),
        };
        let end = length.map_or(line.len(), |length| from + length);
        self.at = end + 1;
        Some(start..end)
    }
}

/// The cell that a span holds, without its quotes.
#[inline]
pub(crate) fn unquote(span: &[u8]) -> Cell<'_> {
    Cell::Text(match span.trim_ascii() {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => Cow::Borrowed(inner),
        quoted @ [b'"', ..] if closing_quote(quoted, 0) == Some(quoted.len() - 1) => {
            let mut after_quote = false;
            let single = quoted[1..quoted.len() - 1].iter().filter(|&&byte| {
                after_quote = byte == b'"' && !after_quote;
                byte != b'"' || after_quote
            });
            Cow::Owned(single.copied().collect())
        }
        _ => Cow::Borrowed(span),
    })
}

/// Appends a cell, in quotes if it needs them.
pub(crate) fn push_quoted(out: &mut Vec<u8>, text: &[u8], separator: u8) {
    let is_special = |&byte: &u8| separates(byte, separator) || b"\"\r\n".contains(&byte);
    let would_vanish = text.is_empty() && separator == SPACES;
    if !would_vanish && !text.iter().any(is_special) {
        return out.extend_from_slice(text);
    }
    out.push(b'"');
    for &byte in text {
        out.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"')));
    }
    out.push(b'"');
}
