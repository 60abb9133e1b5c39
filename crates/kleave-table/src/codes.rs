//! A column of names or codes, as numbers.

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
    /// Reads some `rows` of a column. Where all cells are numbers, 3.0 is the code 3 and NA is none, since
    /// that is how data frames write whole numbers with gaps. Among words, NA may be a name.
    pub fn read(table: &Table, column: usize, rows: impl Iterator<Item = usize>) -> Result<Self> {
        let (texts, codes) = table.codes(column)?;
        let numbers = table.numbers(&[column]).remove(0).into_values().ok();
        let is_filled = |row: usize| numbers.as_ref().is_none_or(|numbers| !numbers[row].is_nan());
        let mut rows: Vec<_> = rows.map(|row| codes[row].filter(|_| is_filled(row))).collect();

        let mut is_seen = vec![false; texts.len()];
        rows.iter().flatten().for_each(|&code| is_seen[code as usize] = true);
        let whole = |text: &'_ str| {
            text.strip_suffix(".0")
                .or(text.strip_suffix(",0"))
                .filter(|_| numbers.is_some())
                .unwrap_or(text)
                .to_owned()
        };
        let mut seen: Vec<_> =
            (0..texts.len()).filter(|&code| is_seen[code]).map(|code| (whole(&texts[code]), code)).collect();
        seen.sort_unstable();
        let (mut values, mut ranks) = (Vec::new(), vec![0; texts.len()]);
        for (text, code) in seen {
            if values.last() != Some(&text) {
                values.push(text);
            }
            ranks[code] = values.len() as u32 - 1;
        }
        rows.iter_mut().flatten().for_each(|code| *code = ranks[*code as usize]);
        Ok(Self { values, rows })
    }

    /// Each row's value, or an empty text.
    pub fn texts(&self) -> Vec<String> {
        self.rows
            .iter()
            .map(|code| code.map(|code| self.values[code as usize].clone()).unwrap_or_default())
            .collect()
    }

    /// How many rows have each value.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.values.len()];
        self.rows.iter().flatten().for_each(|&code| counts[code as usize] += 1);
        counts
    }
}
