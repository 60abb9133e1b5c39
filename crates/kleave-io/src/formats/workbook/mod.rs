//! One sheet of an xlsx, xls, xlsb or ods workbook.

mod view;

use std::io::{self, Cursor, Read};

use calamine::{Data, DataRef, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};

use quick_xml::events::{BytesStart, Event};

use self::view::{Archive, View};
use crate::cell::{Grid, Sparse, clock, put};
use crate::error::damaged;
use crate::layout::{Alignment, Layout, note};
use crate::table::Body;
use crate::{Cell, Error, Place, ReadOptions, Result, Table, limits, listed, number, quoted};

type Book<'a> = Sheets<Cursor<&'a [u8]>>;

/// A sheet's cells as they arrive, held to the limits.
struct Sheet<'a> {
    file: &'a str,
    file_size: usize,
    rows: Vec<Sparse>,
    width: usize,
    text_bytes: usize,
    has_formulas: bool,
    has_uncalculated: bool,
    /// The row, column and text of each formula, for as long as all have the value 0.
    zero_formulas: Option<Vec<(usize, usize, String)>>,
}

pub(crate) fn read(file: &str, bytes: &[u8], options: &ReadOptions) -> Result<Table> {
    let mut book = open(file, bytes)?;
    let sheets = book.sheets_metadata().to_vec();
    let names = || listed(sheets.iter().map(|sheet| &sheet.name));
    let (name, mut sheet) = if let Some(wanted) = &options.sheet {
        let named =
            sheets.iter().find(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let found = named.or_else(|| sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?));
        let found = found.ok_or_else(|| {
            Error::file(file, format!("it has no sheet {}; its sheets are {}", quoted(wanted), names()))
        })?;
        (&found.name, Sheet::read(file, bytes.len(), &mut book, &found.name)?)
    } else {
        // A cover or a page of notes often comes before the data.
        let mut chosen = None;
        for shown in sheets
            .iter()
            .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        {
            let sheet = Sheet::read(file, bytes.len(), &mut book, &shown.name)?;
            let has_data = sheet.has_data();
            if has_data || (chosen.is_none() && !sheet.rows.is_empty()) {
                chosen = Some((&shown.name, sheet));
            }
            if has_data {
                break;
            }
        }
        chosen.ok_or_else(|| {
            Error::file(file, format!("its visible sheets are empty; --sheet names one of {}", names()))
        })?
    };

    let archive = || Archive::new(Cursor::new(bytes)).map_err(damaged(file, "workbook"));
    let view = match &mut book {
        Sheets::Xlsx(_) => View::of_xlsx(&archive()?, name),
        Sheets::Ods(_) => View::of_ods(&archive()?, name),
        Sheets::Xls(book) => {
            View::of_ranges(book.merge_cells_by_sheet_name(name).map_err(damaged(file, "xls"))?)
        }
        Sheets::Xlsb(book) => {
            View::of_ranges(book.merge_cells_by_sheet_name(name).map_err(damaged(file, "xlsb"))?)
        }
    };
    let merged_into = sheet.show(&view)?;

    let file = if sheets.len() > 1 { format!("{file} [{}]", listed([name])) } else { file.to_owned() };
    let grid = Grid { rows: sheet.rows, place: Place::Row };
    let mut layout = Layout::find(&file, bytes.len(), &grid, options.header, Alignment::Grid)?;
    if sheets.len() > 1 && options.sheet.is_none() {
        layout.notes.push(format!(
            "the sheet {} was read; --sheet names another of {}",
            quoted(name),
            names()
        ));
    }
    let rows_where = |holds: &dyn Fn(usize) -> bool| -> Vec<u32> {
        layout.rows.iter().copied().filter(|&row| holds(row as usize)).collect()
    };
    let notes = [
        note(&grid, &rows_where(&|row| view.is_hidden(row)), "is hidden or filtered out, but counts as data"),
        note(&grid, &rows_where(&|row| merged_into[row]), "takes the value of a merged cell above it"),
    ];
    layout.notes.extend(notes.into_iter().flatten());
    if sheet.has_uncalculated {
        layout.notes.push(
            "formulas without a saved value count as text; a spreadsheet program can calculate and save them"
                .into(),
        );
    }
    let is_whole_file = sheets.len() == 1 && !sheet.has_formulas;
    Table::new(&file, Body::Sheet { grid, name: name.clone(), is_whole_file }, layout, None)
}

fn open<'a>(file: &str, bytes: &'a [u8]) -> Result<Book<'a>> {
    let source = Cursor::new(bytes);
    if !bytes.starts_with(b"PK") {
        return Xls::new(source)
            .map(Sheets::Xls)
            .map_err(damaged(file, "xls (or is a password-protected xlsx)"));
    }
    let mut archive = zip::ZipArchive::new(source.clone()).map_err(damaged(file, "workbook"))?;
    // The sizes that an archive declares need not be true, so each part is really unpacked.
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged(file, "workbook"))?;
        let room = limits::expanded(bytes.len()) - unpacked;
        unpacked += io::copy(&mut part.take(room as u64 + 1), &mut io::sink())
            .map_err(damaged(file, "workbook"))? as usize;
        limits::check_expansion(file, bytes.len(), unpacked)?;
    }
    let has = |part: &str| archive.index_for_name(part).is_some();
    if has("content.xml") {
        let mut archive = archive.clone();
        let content = archive.by_name("content.xml").map_err(damaged(file, "ods"))?;
        limits::check_expansion(file, bytes.len(), ods_size(content).map_err(damaged(file, "ods"))?)?;
        Ods::new(source).map(Sheets::Ods).map_err(damaged(file, "ods"))
    } else if has("xl/workbook.bin") {
        Xlsb::new(source).map(Sheets::Xlsb).map_err(damaged(file, "xlsb"))
    } else if archive.file_names().flatten().any(|name| name.ends_with(".npy")) {
        Err(Error::file(file, "it is an .npz archive of NumPy arrays; save one of them as .npy"))
    } else if has("word/document.xml") || has("ppt/presentation.xml") {
        Err(Error::file(file, "it is a Word or PowerPoint document, not a workbook"))
    } else if has("[Content_Types].xml") {
        Xlsx::new(source).map(Sheets::Xlsx).map_err(damaged(file, "xlsx"))
    } else {
        Err(Error::file(file, "it is a zip archive, not a workbook; unpack it first"))
    }
}

/// About how many bytes the cells of an ods file take once its repeated rows and columns are
/// spelt out, which its decoder does before any of them can be seen.
fn ods_size(content: impl Read) -> quick_xml::Result<usize> {
    let mut reader = quick_xml::Reader::from_reader(io::BufReader::new(content));
    reader.config_mut().check_end_names = false;
    let repeats = |tag: &BytesStart<'_>, name: &str| {
        let count = tag.try_get_attribute(name).ok().flatten();
        count.and_then(|count| count.value.parse::<usize>().ok()).unwrap_or(1)
    };
    let (mut size, mut rows, mut copies, mut buffer) = (0usize, 1, 0usize, Vec::new());
    loop {
        buffer.clear();
        let bytes = match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                "table-row" => {
                    (rows, copies) = (repeats(&tag, "table:number-rows-repeated"), 0);
                    0
                }
                "table-cell" | "covered-table-cell" => {
                    // Empty cells, which run on to the edge of the sheet, are never spelt out.
                    let has_value = ["value", "formula"].iter().any(|word| tag.contains(word));
                    copies = if has_value {
                        rows.saturating_mul(repeats(&tag, "table:number-columns-repeated"))
                    } else {
                        0
                    };
                    tag.len()
                }
                _ => repeats(&tag, "text:c"),
            },
            Event::Text(text) => text.trim().len(),
            Event::CData(text) => text.len(),
            Event::Eof => return Ok(size),
            _ => 1,
        };
        size = size.saturating_add(bytes.saturating_mul(copies));
    }
}

impl<'a> Sheet<'a> {
    fn read(file: &'a str, file_size: usize, book: &mut Book<'_>, name: &str) -> Result<Self> {
        let mut sheet = Self {
            file,
            file_size,
            rows: Vec::new(),
            width: 0,
            text_bytes: 0,
            has_formulas: false,
            has_uncalculated: false,
            zero_formulas: Some(Vec::new()),
        };
        if let Sheets::Xlsx(book) = book {
            // Cell by cell, since one stray cell in a far corner would make a whole range enormous.
            let mut cells = book.worksheet_cells_reader(name).map_err(damaged(file, "xlsx"))?;
            while let Some(cell) = cells.next_cell_with_formula().map_err(damaged(file, "xlsx"))? {
                sheet.has_formulas |= cell.formula.is_some();
                match (&cell.formula, &cell.value, &mut sheet.zero_formulas) {
                    (Some(formula), DataRef::Float(0.0) | DataRef::Int(0), Some(zeros)) => {
                        sheet.text_bytes += formula.len();
                        limits::check_expansion(file, file_size, sheet.text_bytes)?;
                        zeros.push((cell.pos.0 as usize, cell.pos.1 as usize, format!("={formula}")));
                    }
                    (None, ..) | (_, DataRef::Empty, _) => {}
                    _ => sheet.zero_formulas = None,
                }
                let value = match (cell.value, cell.formula) {
                    (DataRef::Empty, Some(formula)) => {
                        sheet.has_uncalculated = true;
                        Data::String(format!("={formula}"))
                    }
                    (value, _) => value.into(),
                };
                sheet.put(cell.pos.0 as usize, cell.pos.1 as usize, value)?;
            }
        } else {
            let range = book.worksheet_range(name).map_err(damaged(file, "workbook"))?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                sheet.put(top as usize + row, left as usize + column, value.clone())?;
            }
        }
        Ok(sheet)
    }

    /// Makes the cells what a spreadsheet shows. Tells for each row whether a merged cell filled one.
    fn show(&mut self, view: &View) -> Result<Vec<bool>> {
        // XlsxWriter stores 0 for every formula that it is not told the value of.
        for (row, column, formula) in
            self.zero_formulas.take().filter(|_| view.awaits_calculation).unwrap_or_default()
        {
            self.has_uncalculated = true;
            self.put(row, column, Data::String(formula))?;
        }
        let (mut merged_into, mut filled) = (vec![false; self.rows.len()], 0);
        for (column, rows) in &view.merged {
            let top = self.rows.get(rows.start).and_then(|cells| cells.iter().find(|(at, _)| at == column));
            let Some((_, cell)) = top.cloned() else { continue };
            for (cells, is_merged) in
                self.rows.iter_mut().zip(&mut merged_into).take(rows.end).skip(rows.start + 1)
            {
                (filled, self.text_bytes) = (filled + 1, self.text_bytes + cell.bytes().len());
                limits::check_shape(self.file, self.file_size, filled, 1)?;
                limits::check_expansion(self.file, self.file_size, self.text_bytes)?;
                // A tall cell alone makes no second row.
                if !cells.is_empty() {
                    put(cells, *column, cell.clone());
                    *is_merged = true;
                }
            }
        }
        Ok(merged_into)
    }

    fn put(&mut self, row: usize, column: usize, value: Data) -> Result<()> {
        let cell = match value {
            Data::Empty => return Ok(()),
            Data::String(text) if text.is_empty() => return Ok(()),
            Data::Int(value) => Cell::Integer(value),
            Data::Float(value) if value.fract() == 0.0 && value.abs() < 1e15 => Cell::Integer(value as i64),
            Data::Float(value) => Cell::Number(value),
            Data::Bool(value) => Cell::Bool(value),
            Data::DateTime(moment) => date(&moment),
            Data::DateTimeIso(text) => Cell::Date(text.into()),
            Data::DurationIso(text) => time(&text).unwrap_or_else(|| Cell::text(text)),
            Data::Error(error) => Cell::text(error.to_string()),
            Data::String(text) => {
                self.text_bytes += text.len();
                limits::check_expansion(self.file, self.file_size, self.text_bytes)?;
                limits::check_cell(self.file, || Place::Row(row + 1), text.len())?;
                Cell::text(text)
            }
        };
        self.width = self.width.max(column + 1);
        limits::check_shape(self.file, self.file_size, self.rows.len().max(row + 1), self.width)?;
        self.rows.resize_with(self.rows.len().max(row + 1), Vec::new);
        put(&mut self.rows[row], column, cell);
        Ok(())
    }

    /// Whether numbers stand in at least three rows running.
    fn has_data(&self) -> bool {
        let is_number =
            |(_, cell): &(usize, Cell<'_>)| number::read(cell, encoding_rs::UTF_8, false).value().is_some();
        self.rows.windows(3).any(|rows| rows.iter().all(|row| row.iter().any(is_number)))
    }
}

fn date(moment: &ExcelDateTime) -> Cell<'static> {
    let days = moment.as_f64();
    let text = match moment.as_datetime() {
        Some(_) if moment.is_duration() => {
            return Cell::Duration(clock((days * 86_400_000.0).round() as i128 * 1_000_000).into());
        }
        Some(at) if (0.0..1.0).contains(&days) => at.time().to_string(),
        Some(at) if days.fract() == 0.0 => at.date().to_string(),
        Some(at) => format!("{}T{}", at.date(), at.time()),
        None => return Cell::Number(days),
    };
    Cell::Date(text.into())
}

/// A time of day or a duration, both of which ods stores like `PT08H30M00S`.
fn time(iso: &str) -> Option<Cell<'static>> {
    let (sign, rest) = iso.strip_prefix('-').map_or((1.0, iso), |rest| (-1.0, rest));
    let (mut rest, mut seconds) = (rest.strip_prefix("PT")?, 0.0);
    for (letter, scale) in [('H', 3600.0), ('M', 60.0), ('S', 1.0)] {
        if let Some((digits, after)) = rest.split_once(letter) {
            (rest, seconds) = (after, seconds + digits.parse::<f64>().ok()? * scale);
        }
    }
    let kind = if (0.0..86_400.0).contains(&(sign * seconds)) { Cell::Date } else { Cell::Duration };
    (rest.is_empty() && seconds.abs() < 1e15)
        .then(|| kind(clock((sign * seconds * 1e9).round() as i128).into()))
}
