//! Delimited text out. Text that keeps its separator is copied, not parsed and written again.

use std::borrow::Cow;
use std::io::{self, Write};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rayon::prelude::*;

use super::Delimited;
use super::split::{SPACES, Spans, push_quoted};
use crate::column::BLOCK;
use crate::layout::Role;
use crate::{NewColumn, Table};

struct Writer<'a> {
    table: &'a Table,
    text: Option<&'a Delimited>,
    column: &'a NewColumn,
    separator: u8,
    /// The new cells, each with the separator before it.
    heading: Vec<u8>,
    values: Vec<Vec<u8>>,
    blank: Vec<u8>,
}

/// Writes every record of the table, with one more cell in its header and its rows.
pub(crate) fn write(table: &Table, column: &NewColumn, separator: u8, out: &mut dyn Write) -> io::Result<()> {
    let text = table.delimited();
    let saved_as = text.map_or(UTF_8, |text| text.saved_as);
    let held_as = table.records().encoding();
    let cell = |value: &str| {
        if saved_as.encode(value).2 {
            return Err(io::Error::other(format!("{value:?} cannot be written in {}", saved_as.name())));
        }
        let mut bytes = vec![separator];
        push_quoted(&mut bytes, &held_as.encode(value).0, separator);
        Ok(bytes)
    };
    let values = column.values.iter().map(|value| cell(value)).collect::<io::Result<_>>()?;
    let writer =
        Writer { table, text, column, separator, heading: cell(&column.name)?, values, blank: cell("")? };
    let mut emit = |bytes: &[u8]| {
        out.write_all(&if held_as == saved_as { bytes.into() } else { encode(bytes, saved_as) })
    };

    emit(&writer.opening())?;
    let count = table.records().count();
    let firsts: Vec<usize> = (0..count).step_by(BLOCK).collect();
    // A few blocks at a time keep every thread busy without holding a second copy of the file.
    for wave in firsts.chunks(rayon::current_num_threads() * 2) {
        let blocks: Vec<_> =
            wave.par_iter().map(|&first| writer.block(first, count.min(first + BLOCK))).collect();
        blocks.iter().try_for_each(|block| emit(block))?;
    }
    Ok(())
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
    fn opening(&self) -> Vec<u8> {
        let mut out = Vec::new();
        if let Some(text) = self.text {
            out.extend_from_slice(&text.bytes[..text.starts[0]]);
            if let Some(at) = out.iter().position(|&byte| byte == b'=') {
                out[at + 1] = self.separator;
            }
        } else if self.table.has_header_apart() {
            self.push_cells(
                &mut out,
                self.table.headers.iter().flatten().map(|header| header.as_bytes().into()),
            );
            out.extend_from_slice(&self.heading);
            out.push(b'\n');
        }
        out
    }

    fn push_cells<'c>(&self, out: &mut Vec<u8>, cells: impl Iterator<Item = Cow<'c, [u8]>>) {
        for (index, cell) in cells.enumerate() {
            out.extend((index > 0).then_some(self.separator));
            push_quoted(out, &cell, self.separator);
        }
    }

    fn block(&self, first: usize, end: usize) -> Vec<u8> {
        let (layout, width) = (&self.table.layout, self.table.width());
        let copied = self.text.filter(|text| text.separator == self.separator);
        let mut out =
            Vec::with_capacity(copied.map_or(0, |text| text.starts[end] - text.starts[first] + 8 * BLOCK));
        let mut cells = Vec::new();
        for (record, role) in layout.roles(first..end) {
            let added = match role {
                Role::Row(row) => {
                    Some(self.column.rows[row].map_or(&self.blank, |value| &self.values[value as usize]))
                }
                Role::Header => Some(&self.heading),
                Role::Totals => Some(&self.blank),
                Role::Aside => None,
            };
            let (line, line_end) = self.text.map_or((&[][..], &b"\n"[..]), |text| text.line(record));
            if copied.is_none() {
                self.table.records().read_all(record, &mut cells);
                if added.is_some() {
                    cells.resize(width, crate::Cell::Empty);
                }
                self.push_cells(&mut out, cells.iter().map(crate::Cell::bytes));
            } else if added.is_none() || !layout.ragged {
                out.extend_from_slice(line);
            } else {
                // Only empty cells lie past the table's width, so cutting there loses nothing.
                let (count, span) =
                    Spans::new(line, self.separator).take(width).enumerate().last().unwrap_or_default();
                out.extend_from_slice(&line[..span.end]);
                let padding: &[u8] = if self.separator == SPACES { b" \"\"" } else { &[self.separator] };
                (count + 1..width).for_each(|_| out.extend_from_slice(padding));
            }
            out.extend_from_slice(added.map_or(&[], Vec::as_slice));
            out.extend_from_slice(line_end);
        }
        out
    }
}
