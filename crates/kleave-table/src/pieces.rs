//! Links that leave the rows in separate pieces, such as islands.

use kleave::Cohesion;
use kleave_io::{Table, listed};

use crate::error::{Error, Result};
use crate::features::Features;
use crate::request::{Selection, column_of};

impl Features {
    /// Links each separate piece to the nearest other, and names those links in a note.
    pub(crate) fn join_pieces(&mut self, table: &Table, selection: &Selection) -> Result<()> {
        let mut added = self.links_over_water(table)?;
        self.links.get_or_insert_default().extend(&added);
        // Rows that are not areas, or whose area is missing, are near by their features.
        if self.pieces()? > 1 {
            let more = kleave::joining_links(&self.data()?, self.metric)?;
            self.links.get_or_insert_default().extend(&more);
            added.extend(more);
        }
        if added.is_empty() {
            return Ok(());
        }
        let ids = column_of(table, &selection.id)?
            .or(table.id_column())
            .map(|column| table.texts(column))
            .transpose()?;
        let name = |row: u32| {
            let row = self.table_row(row as usize);
            ids.as_ref().map_or_else(|| table.place(row).to_string(), |ids| listed([&ids[row]]))
        };
        let links: Vec<String> = added.iter().map(|&[a, b]| format!("{} – {}", name(a), name(b))).collect();
        let count =
            if links.len() == 1 { "1 link is".to_owned() } else { format!("{} links are", links.len()) };
        let hint = if ids.is_none() { "; --id names them by a column" } else { "" };
        let note = format!("{count} added to join separate pieces to their nearest: {}{hint}", listed(links));
        self.preparation.notes.push(note);
        Ok(())
    }

    /// How many separate pieces the links leave.
    fn pieces(&self) -> Result<u64> {
        Ok(Cohesion::measure(&self.data()?, &vec![0; self.placed.len()], 1)?.pieces[0])
    }

    /// Says so if the links leave the rows in pieces, which can make connected groups uneven or impossible.
    pub(crate) fn point_out_pieces(&mut self) -> Result<()> {
        let pieces = if self.links.is_some() { self.pieces()? } else { 1 };
        if pieces > 1 {
            self.advice = Some(format!(
                "the links leave the rows in {pieces} separate pieces, which no group can span: \
                 --join-pieces links each to the nearest other"
            ));
            self.preparation.notes.extend(self.advice.clone());
        }
        Ok(())
    }

    /// Adds the advice on links to a failure that speaks of connected groups. With `is_search` no plan was
    /// found, for which the links may always be to blame.
    pub(crate) fn advise(&self, error: Error, is_search: bool) -> Error {
        let is_relevant =
            ["connect", "piece"].iter().any(|word| error.to_string().contains(word)) || is_search;
        match (self.advice.as_ref().filter(|_| is_relevant), error) {
            (None, error) => error,
            (Some(advice), Error::Usage(cause)) => Error::Usage(format!("{cause}; {advice}")),
            (Some(advice), cause) => Error::Data(format!("{cause}; {advice}")),
        }
    }
}
