//! Files that appear together, or not at all.

use anyhow::Result;
use kleave_io::{Export, Format, Output, Staged, Table};

use crate::interrupt::Deferred;
use crate::per_group::NewFolders;

/// Outputs that are written but not yet in place. The fields are dropped in this order, so that
/// an interrupt takes effect only once nothing is left behind.
#[derive(Default)]
pub struct Staging {
    files: Vec<Staged>,
    pub folders: NewFolders,
    deferred: Option<Deferred>,
    pub pipe_closed: bool,
    /// What the formats could not hold.
    pub losses: Vec<String>,
}

impl Staging {
    pub fn add_text(&mut self, output: &Output, text: &str) -> Result<()> {
        match output.stage(|out| out.write_all(text.as_bytes())) {
            Err(error) if error.is_closed_pipe() => self.pipe_closed = true,
            written => self.files.push(written?),
        }
        Ok(())
    }

    /// Returns how many cells were marked as text.
    pub fn add_table(
        &mut self,
        output: &Output,
        table: &Table,
        export: Export,
        format: Format,
    ) -> Result<usize> {
        let (files, written) = match output.stage_table(table, export, format) {
            Err(error) if error.is_closed_pipe() => {
                self.pipe_closed = true;
                return Ok(0);
            }
            staged => staged?,
        };
        self.files.extend(files);
        for note in written.notes {
            if !self.losses.contains(&note) {
                self.losses.push(note);
            }
        }
        Ok(written.marked_as_text)
    }

    pub fn defer_interrupts(&mut self) -> Result<&Deferred> {
        let deferred = self.deferred.take().map_or_else(Deferred::begin, Ok)?;
        Ok(self.deferred.insert(deferred))
    }

    /// Puts the files in place, the last first. So the rows are safe before the model that counts
    /// them, even if the process is killed.
    pub fn commit(mut self) -> Result<()> {
        if !self.files.is_empty() {
            self.defer_interrupts()?;
        }
        Ok(Staged::commit_all(self.files.drain(..).rev())?)
    }
}

/// Writes to standard output, and ends quietly if its reader has gone.
pub fn print(bytes: &[u8]) -> Result<()> {
    match Output::stdout().stage(|out| out.write_all(bytes)) {
        Err(error) if error.is_closed_pipe() => Ok(()),
        written => Ok(written?.commit()?),
    }
}
