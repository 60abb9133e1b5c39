//! A column of names or codes, as numbers.

use std::collections::HashMap;

use kleave_io::Table;

use crate::error::Result;

/// The distinct values of a column, and which of them each row has.
pub struct Codes {
    /// In alphabetical order, so that the order of the rows does not matter.
    pub values: Vec<String>,
    /// An index into `values`, or `None` for an empty cell.
    pub rows: Vec<Option<u32>>,
}

impl Codes {
    /// Reads some `rows` of a column.
    pub fn read(table: &Table, column: usize, rows: impl Iterator<Item = usize>) -> Result<Self> {
        let texts = texts(table, column)?;
        Ok(Self::of(rows.map(|row| texts[row].as_str())))
    }

    fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut seen = HashMap::new();
        let mut code = |text| {
            let next = seen.len() as u32;
            *seen.entry(text).or_insert(next)
        };
        let mut rows: Vec<_> = texts.map(|text| (!text.is_empty()).then(|| code(text))).collect();
        let mut values: Vec<_> = seen.into_iter().collect();
        values.sort_unstable();
        let mut ranks = vec![0; values.len()];
        values.iter().zip(0..).for_each(|(&(_, code), rank)| ranks[code as usize] = rank);
        rows.iter_mut().flatten().for_each(|code| *code = ranks[*code as usize]);
        Self { values: values.into_iter().map(|(text, _)| text.to_owned()).collect(), rows }
    }

    /// How many rows have each value.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.values.len()];
        self.rows.iter().flatten().for_each(|&code| counts[code as usize] += 1);
        counts
    }
}

/// A column's cells as codes. Where all are numbers, 3.0 is the code 3 and NA is none, since that is how
/// data frames write whole numbers with gaps. Among words, NA may be a name.
pub fn texts(table: &Table, column: usize) -> Result<Vec<String>> {
    let mut texts = table.texts(column)?;
    let Ok(numbers) = table.numbers(&[column]).remove(0).into_values() else { return Ok(texts) };
    for (text, number) in texts.iter_mut().zip(numbers) {
        if number.is_nan() {
            text.clear();
        } else if text.ends_with(".0") || text.ends_with(",0") {
            text.truncate(text.len() - 2);
        }
    }
    Ok(texts)
}
