//! xlsx out: sheets of values. Text is always written as text, never as a formula or a link.

use std::io::Write;

use chrono::{Datelike, NaiveDate};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::typed::Typed;
use crate::extended::{Extended, Failure};
use crate::layout::Role;
use crate::table::Body;
use crate::{Cell, Error, Export, Result, Table};

const MOST_ROWS: usize = 1_048_576;
const MOST_COLUMNS: usize = 16_384;
const MOST_CHARACTERS: usize = 32_767;
/// Excel shows no more than 15 digits, and turns the rest into zeros.
const MOST_DIGITS: usize = 15;

/// A larger sheet goes row by row through a temporary file.
const CELLS_IN_MEMORY: usize = 200_000;
/// The rows that the widths of columns are fitted to.
const MEASURED_ROWS: u32 = 1000;
/// Places in [`Writer::moments`].
const DATE: usize = 0;
const DATE_AND_TIME: usize = 1;
const TIME: usize = 2;
const DURATION: usize = 3;

/// Refuses a table that a sheet cannot hold.
pub(crate) fn check(table: &Table) -> Result<()> {
    let (rows, columns) =
        (table.records().count() + usize::from(table.has_header_apart()), table.width() + 1);
    if rows > MOST_ROWS || columns > MOST_COLUMNS {
        let room = format!("an xlsx sheet holds {MOST_ROWS} rows of {MOST_COLUMNS} columns");
        return Err(Error::file(
            table.file(),
            format!("{room}, not {rows} of {columns}; write .csv or .parquet"),
        ));
    }
    (0..table.records().count()).try_for_each(|record| {
        let is_long = |text: &[u8]| {
            text.len() > MOST_CHARACTERS && String::from_utf8_lossy(text).chars().count() > MOST_CHARACTERS
        };
        match table
            .utf8_cells(record)?
            .iter()
            .position(|cell| matches!(cell, Cell::Text(text) if is_long(text)))
        {
            Some(column) => Err(table.record_error(
                record,
                column,
                format_args!("is longer than the {MOST_CHARACTERS} characters of an xlsx cell"),
            )),
            None => Ok(()),
        }
    })
}

struct Writer<'a> {
    sheet: &'a mut Worksheet,
    /// For a date, a date with a time, a time and a duration.
    moments: [Format; 4],
}

pub(crate) fn write(
    rows: &Extended,
    second: Option<&Table>,
    out: &mut (dyn Write + Send),
) -> Result<(), Failure> {
    let mut book = Workbook::new();
    // A fixed date of creation, so that the same rows give the same bytes.
    book.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let is_allowed = |name: &&str| rust_xlsxwriter::utility::check_sheet_name(name).is_ok();
    let own = if let Body::Sheet { name, .. } = &rows.table.body { Some(name.as_str()) } else { None };
    let name = own.filter(is_allowed).unwrap_or("Sheet1");
    add_sheet(&mut book, name, rows)?;
    if let Some(table) = second {
        let is_free = |other: &&str| other.to_lowercase() != name.to_lowercase();
        let name = [table.file(), "Sheet2", "Sheet3"].into_iter().filter(is_allowed).find(is_free);
        add_sheet(&mut book, name.unwrap_or_default(), &Extended::new(table, &Export::default()))?;
    }
    book.save_to_writer(out).map_err(|cause| match cause {
        XlsxError::IoError(cause) => cause.into(),
        other => other.into(),
    })
}

fn add_sheet(book: &mut Workbook, name: &str, rows: &Extended) -> Result<(), Failure> {
    let table = rows.table;
    let sheet = if rows.line_count() * table.width() <= CELLS_IN_MEMORY {
        book.add_worksheet()
    } else {
        book.add_worksheet_with_constant_memory()?
    };
    let moments = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss", "[h]:mm:ss"]
        .map(|format| Format::new().set_num_format(format));
    let mut writer = Writer { sheet: sheet.set_name(name)?, moments };
    let own = table.headers.iter().flatten().map(String::as_str);
    let headers: Vec<&str> = own.chain(rows.added.iter().map(|column| column.name)).collect();
    let apart = table.has_header_apart().then_some((0, Role::Header));
    let (typed, bold) = (Typed::new(table), Format::new().set_bold());
    let mut widths = vec![0; table.width() + rows.added.len()];
    for (line, (record, role)) in (0..).zip(apart.into_iter().chain(rows.lines(0..rows.line_count()))) {
        let cells = match role {
            // A sheet's own header may have years or dates in it.
            Role::Header if matches!(table.body, Body::Sheet { .. }) => {
                let mut cells = table.layout.header_cells(table.records(), record);
                cells.extend(rows.added.iter().map(|column| Cell::text(column.name)));
                cells
            }
            Role::Header => headers.iter().map(|&header| Cell::text(header)).collect(),
            Role::Row(row) => {
                let mut cells = typed.row(row)?;
                cells.extend(rows.added.iter().map(|column| column.cell(row)));
                cells
            }
            Role::Totals | Role::Aside => table.utf8_cells(record)?,
        };
        for (column, cell) in (0..).zip(&cells) {
            match role {
                Role::Header if matches!(cell, Cell::Text(_)) => {
                    writer.sheet.write_string_with_format(line, column, cell.utf8(), &bold)?;
                }
                _ => writer.cell(line, column, cell)?,
            }
        }
        if line < MEASURED_ROWS && role != Role::Aside {
            for (width, cell) in widths.iter_mut().zip(&cells) {
                *width = rust_xlsxwriter::utility::cell_autofit_width(&cell.utf8()).max(*width);
            }
        }
    }
    for (column, width) in (0..).zip(widths) {
        writer.sheet.set_column_width_pixels(column, width.clamp(64, 300))?;
    }
    Ok(())
}

impl Writer<'_> {
    fn cell(&mut self, row: u32, column: u16, cell: &Cell<'_>) -> Result<(), XlsxError> {
        let is_short = |digits: &str| {
            digits.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit).count() <= MOST_DIGITS
        };
        let (number, format) = match cell {
            Cell::Empty => return Ok(()),
            Cell::Text(text) if text.is_empty() => return Ok(()),
            Cell::Text(_) => (None, None),
            Cell::Bool(value) => return self.sheet.write_boolean(row, column, *value).map(drop),
            Cell::Number(value) => (Some(*value), None),
            // By way of its digits, so that 0.1 is not shown as 0.100000001.
            Cell::Single(_) => (cell.utf8().parse().ok(), None),
            Cell::Integer(value) => {
                ((value.unsigned_abs() < 10u64.pow(MOST_DIGITS as u32)).then_some(*value as f64), None)
            }
            Cell::Digits(digits) => (digits.parse().ok().filter(|_| is_short(digits)), None),
            Cell::Date(text) => {
                let format = match (text.contains('-'), text.contains(':')) {
                    (true, false) => DATE,
                    (true, true) => DATE_AND_TIME,
                    (false, _) => TIME,
                };
                (serial(text), Some(format))
            }
            Cell::Duration(text) => (serial(text), Some(DURATION)),
        };
        match (number.filter(|number| number.is_finite()), format) {
            (Some(number), None) => self.sheet.write_number(row, column, number)?,
            (Some(days), Some(format)) => {
                self.sheet.write_number_with_format(row, column, days, &self.moments[format])?
            }
            (None, _) => self.sheet.write_string(row, column, cell.utf8())?,
        };
        Ok(())
    }
}

/// A date, a time or a duration in a sheet's days. What a sheet cannot hold stays text: a time zone,
/// a year before 1900, a negative duration, or less than a millisecond.
fn serial(text: &str) -> Option<f64> {
    let (date, time) =
        if text.contains('-') { text.split_once('T').unwrap_or((text, "0:0:0")) } else { ("", text) };
    let mut days = 0.0;
    if !date.is_empty() {
        let date: NaiveDate = date.parse().ok()?;
        days = ExcelDateTime::from_ymd(date.year().try_into().ok()?, date.month() as u8, date.day() as u8)
            .ok()?
            .to_excel();
    }
    let parts: Vec<f64> = time.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let is_fine = time.split_once('.').is_some_and(|(_, fraction)| fraction.trim_end_matches('0').len() > 3);
    match parts[..] {
        [hours, minutes, seconds] if !is_fine => {
            Some(days + (hours * 3600.0 + minutes * 60.0 + seconds) / 86_400.0)
        }
        _ => None,
    }
}
