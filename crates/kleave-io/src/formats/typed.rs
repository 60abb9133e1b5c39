//! Rows for the formats that tell numbers from text, and need that text to be valid.

use rayon::prelude::*;

use crate::cell::BLOCK;
use crate::{Cell, Result, Table};

pub(crate) struct Typed<'a> {
    table: &'a Table,
    /// For each column of delimited text, its values if they can stand in for its cells.
    numbers: Vec<Option<Vec<f64>>>,
}

/// Whether a number could not give this cell back: `00123`, `+4930123`, `$5`, `12%`, `1 234`, `12E1`.
fn needs_its_text(cell: &Cell<'_>) -> bool {
    let bytes = cell.bytes();
    let text = bytes.trim_ascii();
    let is_ornate = !text.iter().all(|byte| byte.is_ascii_digit() || b".,-+eE".contains(byte));
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    // Programs give an exponent a sign or a fraction, unless the number is too long to spell out.
    let is_code = unsigned.iter().all(u8::is_ascii_alphanumeric)
        && unsigned.iter().any(u8::is_ascii_digit)
        && unsigned.iter().any(u8::is_ascii_alphabetic)
        && !matches!(unsigned, [_, b'e', b'1', b'5'..=b'9'] | [_, b'e', b'2'..=b'9', _] | [_, b'e', _, _, _]);
    is_code
        || matches!(unsigned, [b'+', ..] | [b'0', b'0'..=b'9', ..])
        || (is_ornate && text.iter().any(u8::is_ascii_digit))
}

impl<'a> Typed<'a> {
    pub fn new(table: &'a Table) -> Self {
        let mut numbers = vec![None; table.width()];
        if table.delimited().is_some() {
            let all = || vec![true; table.width()];
            let find_plain = |records: &[u32]| {
                let (mut plain, mut cells) = (all(), Vec::new());
                for &record in records {
                    table.records().read_all(record as usize, &mut cells);
                    plain
                        .iter_mut()
                        .zip(&cells)
                        .for_each(|(plain, cell)| *plain = *plain && !needs_its_text(cell));
                }
                plain
            };
            let both = |a: Vec<bool>, b: Vec<bool>| a.into_iter().zip(b).map(|(a, b)| a && b).collect();
            let plain = table.layout.rows.par_chunks(BLOCK).map(find_plain).reduce(all, both);
            let columns: Vec<usize> = (0..table.width()).filter(|&column| plain[column]).collect();
            for (&column, read) in columns.iter().zip(table.numbers(&columns)) {
                numbers[column] = read.is_numeric().then(|| read.into_values().ok()).flatten();
            }
        }
        Self { table, numbers }
    }

    /// A row of the table's full width, with numbers as numbers and text in UTF-8.
    pub fn row(&self, row: usize) -> Result<Vec<Cell<'a>>> {
        let mut cells = self.table.utf8_cells(self.table.record(row))?;
        cells.resize(self.table.width(), Cell::Empty);
        for (cell, values) in cells.iter_mut().zip(&self.numbers) {
            match values.as_ref().map(|values| values[row]) {
                Some(value) if value.is_nan() => *cell = Cell::Empty,
                Some(value) => {
                    let text = cell.utf8();
                    let digits = text.trim().strip_prefix('-').unwrap_or(text.trim());
                    let is_whole = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
                    *cell = if is_whole { Cell::digits(text.trim()) } else { Cell::Number(value) };
                }
                None if self.table.delimited().is_some() && cell.bytes().is_empty() => *cell = Cell::Empty,
                None => {}
            }
        }
        Ok(cells)
    }
}
