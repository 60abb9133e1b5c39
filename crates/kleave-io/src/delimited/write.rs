//! Delimited text out. Text that keeps its separator is copied, not parsed and written again.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use rayon::prelude::*;

use super::Delimited;
use super::formula::{MARK, would_run};
use super::split::{SPACES, Spans, push_quoted};
use crate::cell::BLOCK;
use crate::extended::{Extended, Kind};
use crate::layout::Role;
use crate::{Cell, Decimal, Written, quoted};

struct Writer<'a> {
    rows: &'a Extended<'a>,
    text: Option<&'a Delimited>,
    separator: u8,
    raw_text: bool,
    /// Whether new fractions follow the file in having a comma.
    has_decimal_commas: bool,
}

/// Some lines of output, in the encoding that the table is held in.
#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    marked: usize,
}

/// Writes the table's records, with more cells in its header and its rows.
pub(crate) fn write(
    rows: &Extended,
    separator: u8,
    raw_text: bool,
    out: &mut dyn Write,
) -> io::Result<Written> {
    let text = rows.table.delimited();
    let has_fractions = text.is_some() && rows.added.iter().any(|column| column.kind == Kind::Float);
    let has_decimal_commas = has_fractions && rows.table.usual_decimal() == Decimal::Comma;
    let writer = Writer { rows, text, separator, raw_text, has_decimal_commas };
    let recoded = writer.text.filter(|text| text.held_as != text.saved_as).map(|text| text.saved_as);
    let mut written = Written::default();
    let mut emit = |Block { bytes, marked }| {
        written.marked_as_text += marked;
        out.write_all(&recoded.map_or(Cow::Borrowed(&bytes[..]), |encoding| encode(&bytes, encoding)))
    };

    emit(writer.opening()?)?;
    let count = rows.line_count();
    let firsts: Vec<usize> = (0..count).step_by(BLOCK).collect();
    // A few blocks at a time keep every thread busy without holding a second copy of the file.
    for wave in firsts.chunks(rayon::current_num_threads() * 2) {
        let blocks: Vec<_> =
            wave.par_iter().map(|&first| writer.block(first..count.min(first + BLOCK))).collect();
        blocks.into_iter().try_for_each(|block| emit(block?))?;
    }
    Ok(written)
}

fn encode(utf8: &[u8], encoding: &'static Encoding) -> Cow<'static, [u8]> {
    let text = String::from_utf8_lossy(utf8);
    Cow::Owned(if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        encoding.encode(&text).0.into_owned()
    })
}

impl Writer<'_> {
    /// What comes before the first record: a byte-order mark and a `sep=` line, or a header that
    /// the input kept apart from its records.
    fn opening(&self) -> io::Result<Block> {
        let mut out = Block::default();
        if let Some(text) = self.text {
            out.bytes.extend_from_slice(&text.bytes[..text.starts[0]]);
            if let Some(at) = out.bytes.iter().position(|&byte| byte == b'=') {
                out.bytes[at + 1] = self.separator;
            }
        } else if self.rows.table.has_header_apart() {
            let headers: Vec<_> = self.rows.table.headers.iter().flatten().map(Cell::text).collect();
            self.push_own(&mut out, &headers)?;
            self.push_added(&mut out, Role::Header)?;
            out.bytes.push(b'\n');
        }
        Ok(out)
    }

    /// Appends a cell that did not come from delimited text.
    fn push_new(&self, out: &mut Block, cell: &Cell<'_>) -> io::Result<()> {
        if let Cell::Integer(value) = cell {
            out.bytes.extend_from_slice(itoa::Buffer::new().format(*value).as_bytes());
            return Ok(());
        }
        let mut value = cell.utf8();
        if matches!(cell, Cell::Number(_)) && self.has_decimal_commas {
            value = value.replace('.', ",").into();
        } else if matches!(cell, Cell::Text(_)) && !self.raw_text && would_run(&value) {
            value = format!("{MARK}{value}").into();
            out.marked += 1;
        }
        let bytes = match self.text {
            Some(text) if text.saved_as.encode(&value).2 => {
                let encoding = text.saved_as.name();
                return Err(io::Error::other(format!("{} cannot be written in {encoding}", quoted(&value))));
            }
            Some(text) => text.held_as.encode(&value).0,
            None => value.as_bytes().into(),
        };
        push_quoted(&mut out.bytes, &bytes, self.separator);
        Ok(())
    }

    fn push_own(&self, out: &mut Block, cells: &[Cell<'_>]) -> io::Result<()> {
        for (index, cell) in cells.iter().enumerate() {
            out.bytes.extend((index > 0).then_some(self.separator));
            match self.text {
                Some(_) => push_quoted(&mut out.bytes, &cell.bytes(), self.separator),
                None => self.push_new(out, cell)?,
            }
        }
        Ok(())
    }

    fn push_added(&self, out: &mut Block, role: Role) -> io::Result<()> {
        for column in &self.rows.added {
            let cell = match role {
                Role::Row(row) => column.cell(row),
                Role::Header => Cell::text(column.name),
                Role::Totals => Cell::Empty,
                Role::Aside => break,
            };
            out.bytes.push(self.separator);
            self.push_new(out, &cell)?;
        }
        Ok(())
    }

    fn block(&self, lines: Range<usize>) -> io::Result<Block> {
        let table = self.rows.table;
        let copied = self.text.filter(|text| text.separator == self.separator);
        let usual_line = copied.map_or(0, |text| text.bytes.len() / text.starts.len()) + 16;
        let mut out = Block { bytes: Vec::with_capacity(usual_line * lines.len()), marked: 0 };
        let mut cells = Vec::new();
        for (record, role) in self.rows.lines(lines) {
            let (line, line_end) = self.text.map_or((&[][..], &b"\n"[..]), |text| text.line(record));
            let is_offset_header = role == Role::Header && !table.layout.header_form.is_aligned();
            if copied.is_none() && is_offset_header {
                self.push_own(&mut out, &table.layout.header_cells(table.records(), record))?;
            } else if copied.is_none() {
                table.records().read_all(record, &mut cells);
                if role != Role::Aside {
                    cells.resize(table.width(), Cell::Empty);
                }
                self.push_own(&mut out, &cells)?;
            } else if role == Role::Aside || is_offset_header || !table.layout.ragged {
                out.bytes.extend_from_slice(line);
            } else {
                // Only empty cells lie past the table's width, so cutting there loses nothing.
                let (count, span) = Spans::new(line, self.separator)
                    .take(table.width())
                    .enumerate()
                    .last()
                    .unwrap_or_default();
                out.bytes.extend_from_slice(&line[..span.end]);
                let padding: &[u8] = if self.separator == SPACES { b" \"\"" } else { &[self.separator] };
                (count + 1..table.width()).for_each(|_| out.bytes.extend_from_slice(padding));
            }
            self.push_added(&mut out, role)?;
            out.bytes.extend_from_slice(line_end);
        }
        Ok(out)
    }
}
