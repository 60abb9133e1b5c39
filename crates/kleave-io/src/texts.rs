//! Whole columns as text.

use indexmap::IndexSet;
use rayon::prelude::*;

use crate::cell::BLOCK;
use crate::delimited::formula;
use crate::error::undecodable;
use crate::{Cell, Result, Table};

impl Table {
    /// A column's cells as text, without their padding.
    pub fn texts(&self, column: usize) -> Result<Vec<String>> {
        let blocks = self.fold_texts(column, |texts: &mut Vec<String>, text| texts.push(text.to_owned()))?;
        Ok(blocks.into_iter().flatten().collect())
    }

    /// A column's distinct [`Table::texts`] in the order of their first rows, and each row's index
    /// among them, or `None` for a blank.
    pub fn codes(&self, column: usize) -> Result<(Vec<String>, Vec<Option<u32>>)> {
        let blocks = self.fold_texts(column, |(texts, codes): &mut (IndexSet<String>, Vec<_>), text| {
            let code = || texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.to_owned()).0);
            codes.push((!text.is_empty()).then(code));
        })?;
        let (mut texts, mut codes) = (IndexSet::new(), Vec::with_capacity(self.len()));
        for (local_texts, local_codes) in blocks {
            let global: Vec<u32> =
                local_texts.into_iter().map(|text| texts.insert_full(text).0 as u32).collect();
            codes.extend(local_codes.into_iter().map(|code| Some(global[code?])));
        }
        Ok((texts.into_iter().collect(), codes))
    }

    /// Gathers the texts of each block of rows, in parallel.
    fn fold_texts<T: Default + Send>(
        &self,
        column: usize,
        add: impl Fn(&mut T, &str) + Sync,
    ) -> Result<Vec<T>> {
        self.load(column)?;
        let (encoding, may_be_marked) =
            (self.records().encoding(), self.holder(&[column]).delimited().is_some());
        let gather = |records: &[u32]| {
            let (mut gathered, mut cells) = (T::default(), Vec::new());
            for record in records.iter().map(|&record| record as usize) {
                self.records().read(record, column + 1, &|at| at == column, &mut cells);
                let bytes = cells.get(column).unwrap_or(&Cell::Empty).bytes();
                let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
                let text = text.ok_or_else(|| self.record_error(record, column, undecodable(encoding)))?;
                add(&mut gathered, if may_be_marked { formula::unmarked(text.trim()) } else { text.trim() });
            }
            Ok(gathered)
        };
        // Collected in order first, so that the error is that of the earliest row.
        self.layout.rows.par_chunks(BLOCK).map(gather).collect::<Vec<_>>().into_iter().collect()
    }
}
