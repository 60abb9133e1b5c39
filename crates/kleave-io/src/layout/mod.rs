//! Which records of a text file or a sheet are the table: its header, its rows and what lies around.

mod header;
mod totals;
mod units;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use self::header::HeaderForm;
use crate::cell::{BLOCK, Records, filled_width};
use crate::number::{self, Reading};
use crate::{Cell, Error, Result, limits};

/// How a format's records may differ in length.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alignment {
    /// Separators mark the columns. A row may stop early, but one that runs on has shifted.
    Separators,
    /// Runs of spaces cannot show an empty cell, so any other length is a shift.
    Spaces,
    /// Every cell of a sheet knows its column.
    Grid,
}

/// What a record is to the table.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The header, or a repeat of it.
    Header,
    /// The row of data with this index.
    Row(usize),
    /// Totals or units, which have the table's columns but are not data.
    Totals,
    /// A title, a footnote or a blank row.
    Aside,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub header: Option<usize>,
    pub header_form: HeaderForm,
    /// The record of each row of data, ascending like the lists below.
    pub rows: Vec<u32>,
    repeated_headers: Vec<u32>,
    totals: Vec<u32>,
    pub width: usize,
    /// Whether the header or any row has other than `width` cells.
    pub ragged: bool,
    /// What was set aside, for the summary.
    pub notes: Vec<String>,
}

/// What one pass learns about the records from the table's first on.
#[derive(Default)]
struct Survey {
    rows: Vec<u32>,
    repeated_headers: Vec<u32>,
    /// Rows whose first cell speaks of a total.
    labelled: Vec<u32>,
    /// Rows with other than the expected number of cells, that number, and how far they are filled.
    uneven: Vec<(u32, u32, u32)>,
}

impl Layout {
    /// The layout of a typed table, in which every record is a row.
    pub fn plain(rows: usize, width: usize) -> Self {
        Self { rows: (0..rows as u32).collect(), width, ..Self::default() }
    }

    /// Finds the table among the records of a file of `bytes` bytes.
    pub fn find(
        file: &str,
        bytes: usize,
        records: &dyn Records,
        header: Option<bool>,
        alignment: Alignment,
    ) -> Result<Self> {
        limits::check_shape(file, bytes, records.count(), 0)?;
        let top = header::find(records, header).ok_or_else(|| Error::file(file, "it is empty"))?;
        let header = top.is_header.then_some(top.record);
        let names = header.map(|record| top.form.names(records.cells(record)));
        let width = names.as_ref().map_or(top.usual_width, Vec::len);
        limits::check_shape(file, bytes, 0, width)?;
        let survey = survey(records, top.record + usize::from(top.is_header), names.as_deref(), width);
        let Survey { rows, repeated_headers, labelled, mut uneven } = survey;
        let mut layout = Self {
            header,
            header_form: top.form,
            rows,
            repeated_headers,
            width,
            ragged: !uneven.is_empty(),
            ..Self::default()
        };

        if top.titles > 0 {
            layout.notes.push(format!(
                "the table starts at {}; what is above it is not data",
                records.place(top.record)
            ));
        }
        if top.may_be_header {
            layout.notes.push(format!(
                "{} is read as data; give --header if it names the columns",
                records.place(top.record)
            ));
        }
        layout.notes.extend(top.form.note().map(|note| format!("{} {note}", records.place(top.record))));
        let is_units = |&record: &u32| units::is_units_row(records, record as usize, &top.numeric);
        let units = layout.rows.first().copied().filter(|record| header.is_some() && is_units(record));
        layout.rows.drain(..usize::from(units.is_some()));
        uneven.retain(|&(record, _, filled)| Some(record) != units || filled as usize > width);
        layout.drop_footnotes(records, &top.numeric, alignment);
        layout.totals = totals::find(records, &layout.rows, &labelled, header.is_some());
        if !layout.totals.is_empty() {
            layout.rows.retain(|record| layout.totals.binary_search(record).is_err());
        }
        let last_row = layout.rows.last().copied().unwrap_or(0);
        uneven.retain(|(record, ..)| *record <= last_row && layout.totals.binary_search(record).is_err());
        layout.check_widths(file, records, &uneven, alignment)?;
        layout.width = (layout.totals.iter())
            .map(|&record| filled_width(&records.cells(record as usize)))
            .fold(layout.width, usize::max);
        limits::check_shape(file, bytes, layout.rows.len(), layout.width)?;
        layout.notes.extend(note(records, &layout.totals, "holds totals and is not data"));
        layout.notes.extend(note(records, &layout.repeated_headers, "repeats the header"));
        layout.notes.extend(note(records, units.as_slice(), "gives units and is not data"));
        layout.totals.splice(..0, units);
        Ok(layout)
    }

    /// A header's record as one name for each column.
    pub fn header_cells<'a>(&self, records: &'a dyn Records, record: usize) -> Vec<Cell<'a>> {
        let mut cells = self.header_form.names(records.cells(record));
        cells.resize(self.width, Cell::Empty);
        cells
    }

    /// Removes last lines such as `Source: census`. A row that has only its name filled in stays.
    fn drop_footnotes(&mut self, records: &dyn Records, numeric: &[bool], alignment: Alignment) {
        let reads_as = |cell: &Cell<'_>| number::read(cell, records.encoding(), false);
        let is_lone_text = |record: &&u32| {
            let cells = records.cells(**record as usize);
            let filled = cells.iter().filter(|cell| !cell.is_blank());
            filled.clone().all(|cell| reads_as(cell) == Reading::Text)
                && (filled.count() == 1 || (alignment == Alignment::Spaces && cells.len() != self.width))
        };
        if self.width < 2 || !numeric.contains(&true) {
            return;
        }
        let lone = self.rows.iter().rev().take_while(is_lone_text).count();
        let first = (self.rows.len() - lone..self.rows.len()).find(|&row| {
            let cells = records.cells(self.rows[row] as usize);
            let is_set_off = row > 1
                && self.rows[row - 1] + 1 < self.rows[row]
                && self.rows[row - 2] + 1 == self.rows[row - 1];
            // A sentence is a note, but one word among numbers is a mistake to report.
            let is_out_of_place = cells
                .iter()
                .zip(numeric)
                .any(|(cell, &numeric)| numeric && cell.bytes().trim_ascii().contains(&b' '));
            (cells.len() == 1 && alignment != Alignment::Grid) || is_set_off || is_out_of_place
        });
        if let Some(first) = first.filter(|&first| first > 0) {
            self.notes.extend(note(
                records,
                &self.rows[first..],
                "is a note below the table and is not data",
            ));
            self.rows.truncate(first);
        }
    }

    fn check_widths(
        &mut self,
        file: &str,
        records: &dyn Records,
        uneven: &[(u32, u32, u32)],
        alignment: Alignment,
    ) -> Result<()> {
        if alignment == Alignment::Grid {
            self.width = uneven.iter().map(|row| row.2 as usize).fold(self.width, usize::max);
            return Ok(());
        }
        let width = self.width;
        let is_shifted =
            |&&(_, _, filled): &&(u32, u32, u32)| filled as usize > width || alignment == Alignment::Spaces;
        if let Some(&(record, _, filled)) = uneven.iter().find(is_shifted) {
            limits::check_shape(file, 0, 0, filled as usize)?;
            let others = if self.header.is_some() { "the header has" } else { "most rows have" };
            let remedy =
                "put quotes around a cell that holds the separator, or name the separator with --delimiter";
            let problem = format!("it has {filled} cells, but {others} {width}; {remedy}");
            return Err(Error::row(file, records.place(record as usize), problem));
        }
        let least = self.header.map_or(0, |record| filled_width(&self.header_cells(records, record)));
        let short: Vec<u32> = uneven.iter().filter(|row| (row.1 as usize) < least).map(|row| row.0).collect();
        self.notes.extend(note(
            records,
            &short,
            "has fewer cells than the header; the last ones count as empty",
        ));
        Ok(())
    }

    /// The role of each record in a range.
    pub fn roles(&self, records: Range<usize>) -> impl Iterator<Item = (usize, Role)> + '_ {
        let mut row = self.rows.partition_point(|&record| (record as usize) < records.start);
        records.map(move |record| {
            let is_in = |list: &[u32]| list.binary_search(&(record as u32)).is_ok();
            let role = if self.rows.get(row) == Some(&(record as u32)) {
                row += 1;
                Role::Row(row - 1)
            } else if self.header == Some(record) || is_in(&self.repeated_headers) {
                Role::Header
            } else if is_in(&self.totals) {
                Role::Totals
            } else {
                Role::Aside
            };
            (record, role)
        })
    }
}

/// A sentence for the summary about some records, if there are any.
pub(crate) fn note(records: &dyn Records, which: &[u32], what: &str) -> Option<String> {
    let place = records.place(*which.first()? as usize);
    Some(match which.len() - 1 {
        0 => format!("{place} {what}"),
        more => format!("{place} {what} (and {more} more like it)"),
    })
}

fn survey(records: &dyn Records, first: usize, header: Option<&[Cell<'_>]>, width: usize) -> Survey {
    // A header of numbers could be a row's values as well.
    let is_text = |cell: &Cell<'_>| number::read(cell, records.encoding(), false) == Reading::Text;
    let header = header.filter(|cells| cells.iter().any(is_text)).map(|cells| &cells[..filled_width(cells)]);
    let is_same = |(cell, name): (&Cell<'_>, &Cell<'_>)| match (cell, name) {
        // Files joined end to end keep their byte-order marks.
        (Cell::Text(cell), Cell::Text(name)) => cell
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(cell)
            .trim_ascii()
            .eq_ignore_ascii_case(name.trim_ascii()),
        _ => cell == name,
    };
    let survey_block = |start: usize| {
        let (mut found, mut cells) = (Survey::default(), Vec::new());
        for record in (start..records.count()).take(BLOCK) {
            records.read_all(record, &mut cells);
            let (record, filled) = (record as u32, filled_width(&cells));
            if filled == 0 {
                continue;
            }
            if cells.len() != width {
                found.uneven.push((record, cells.len() as u32, filled as u32));
            }
            if header.is_some_and(|names| names.len() == filled && cells.iter().zip(names).all(is_same)) {
                found.repeated_headers.push(record);
                continue;
            }
            found.rows.push(record);
            if totals::may_be_labelled(&cells, records.encoding()) {
                found.labelled.push(record);
            }
        }
        found
    };
    let blocks: Vec<Survey> =
        (first..records.count()).into_par_iter().step_by(BLOCK).map(survey_block).collect();
    let mut all = Survey::default();
    for block in blocks {
        all.rows.extend(block.rows);
        all.repeated_headers.extend(block.repeated_headers);
        all.labelled.extend(block.labelled);
        all.uneven.extend(block.uneven);
    }
    all
}
