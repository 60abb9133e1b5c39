//! xlsx out: one sheet of values. Text is always written as text, never as a formula or a link.

use std::io::Write;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::typed::Typed;
use crate::layout::Role;
use crate::table::Body;
use crate::write::Failure;
use crate::{Cell, Error, NewColumn, Result, Table};

const MOST_ROWS: usize = 1_048_576;
const MOST_COLUMNS: usize = 16_384;
const MOST_CHARACTERS: usize = 32_767;
/// Excel shows no more than 15 digits, and turns the rest into zeros.
const MOST_DIGITS: usize = 15;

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

struct Writer {
    sheet: Worksheet,
    bold: Format,
    /// For a date, a date with a time, and a time.
    moments: [Format; 3],
}

pub(crate) fn write(table: &Table, column: &NewColumn, out: &mut dyn Write) -> Result<(), Failure> {
    let moments =
        ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss"].map(|format| Format::new().set_num_format(format));
    let mut writer = Writer { sheet: Worksheet::new(), bold: Format::new().set_bold(), moments };
    if let Body::Sheet { name, .. } = &table.body
        && rust_xlsxwriter::utility::check_sheet_name(name).is_ok()
    {
        writer.sheet.set_name(name)?;
    }
    let headers = table.headers.iter().flatten().chain([&column.name]);
    if table.has_header_apart() {
        writer.header(0, headers.clone())?;
    }
    let (typed, integers) = (Typed::new(table), column.integers());
    for (record, role) in table.layout.roles(0..table.records().count()) {
        let line = (record + usize::from(table.has_header_apart())) as u32;
        let cells = match role {
            Role::Header => {
                writer.header(line, headers.clone())?;
                continue;
            }
            Role::Row(row) => {
                let mut cells = typed.row(row)?;
                cells.extend(column.cell(row, integers.as_deref()));
                cells
            }
            Role::Totals | Role::Aside => table.utf8_cells(record)?,
        };
        cells.iter().enumerate().try_for_each(|(index, cell)| writer.cell(line, index as u16, cell))?;
    }
    writer.sheet.set_autofit_max_width(300).autofit();

    let mut book = Workbook::new();
    // A fixed date of creation, so that the same rows give the same bytes.
    book.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    book.push_worksheet(writer.sheet);
    Ok(out.write_all(&book.save_to_buffer()?)?)
}

impl Writer {
    fn header<'a>(&mut self, row: u32, headers: impl Iterator<Item = &'a String>) -> Result<(), XlsxError> {
        for (column, header) in headers.enumerate() {
            self.sheet.write_string_with_format(row, column as u16, header, &self.bold)?;
        }
        Ok(())
    }

    fn cell(&mut self, row: u32, column: u16, cell: &Cell<'_>) -> Result<(), XlsxError> {
        let bytes = cell.bytes();
        let text = String::from_utf8_lossy(&bytes);
        let number = match cell {
            Cell::Number(_) | Cell::Single(_) => text.parse::<f64>().ok(),
            Cell::Integer(_) | Cell::Digits(_) => {
                let whole_digits =
                    text.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit).count();
                text.parse().ok().filter(|_| whole_digits <= MOST_DIGITS)
            }
            _ => None,
        };
        match (cell, number) {
            _ if text.is_empty() => return Ok(()),
            (_, Some(number)) if number.is_finite() => self.sheet.write_number(row, column, number)?,
            (Cell::Bool(value), _) => self.sheet.write_boolean(row, column, *value)?,
            // A sheet has no time zones, so a time with one stays text.
            (Cell::Date(_), _)
                if !text.contains(['Z', '+']) && text.matches('-').count() <= 2 && !text.starts_with('-') =>
            {
                let format =
                    &self.moments[usize::from(text.contains(':')) + usize::from(!text.contains('-'))];
                match ExcelDateTime::parse_from_str(&text) {
                    Ok(moment) => self.sheet.write_datetime_with_format(row, column, moment, format)?,
                    Err(_) => self.sheet.write_string(row, column, text)?,
                }
            }
            _ => self.sheet.write_string(row, column, text)?,
        };
        Ok(())
    }
}
