//! The zip archives that hold a Shapefile's parts or a KML document.

use std::io::{Cursor, Read, Write};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::error::damaged;
use crate::{Result, limits};

pub(super) struct Archive<'a> {
    file: &'a str,
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Its files, without folders and the copies of their attributes that macOS adds.
    pub names: Vec<String>,
    packed: usize,
    unpacked: usize,
}

impl<'a> Archive<'a> {
    pub fn open(file: &'a str, bytes: &'a [u8]) -> Result<Self> {
        let source = if bytes.starts_with(b"PK\x03\x04") { bytes } else { &[] };
        let zip = ZipArchive::new(Cursor::new(source)).map_err(damaged(file, "zip"))?;
        let is_real = |name: &String| !name.ends_with('/') && !name.starts_with("__MACOSX/");
        let names = zip.file_names().flatten().map(|name| name.to_string()).filter(is_real).collect();
        Ok(Self { file, zip, names, packed: bytes.len(), unpacked: 0 })
    }

    pub fn ending_in(&self, extension: &str) -> Vec<String> {
        let has_it = |name: &&String| {
            name.rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case(extension))
        };
        self.names.iter().filter(has_it).cloned().collect()
    }

    /// The file of this name in any case, if there is one.
    pub fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(name) = self.names.iter().find(|own| own.eq_ignore_ascii_case(name)) else {
            return Ok(None);
        };
        let part = self.zip.by_name(name).map_err(damaged(self.file, "zip"))?;
        let (room, mut bytes) = (limits::expanded(self.packed) - self.unpacked, Vec::new());
        self.unpacked +=
            part.take(room as u64 + 1).read_to_end(&mut bytes).map_err(damaged(self.file, "zip"))?;
        limits::check_expansion(self.file, self.packed, self.unpacked)?;
        Ok(Some(bytes))
    }
}

/// An archive of `parts`, followed by every other file of the `original` archive.
pub(super) fn pack(parts: &[(String, Vec<u8>)], original: Option<&[u8]>) -> ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    // A fixed date, so that the same rows give the same bytes.
    let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
    for (name, bytes) in parts {
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    if let Some(bytes) = original {
        let mut original = ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..original.len() {
            let file = original.by_index_raw(index)?;
            let name = file.name()?.to_string();
            if parts.iter().all(|(part, _)| *part != name) {
                zip.raw_copy_file(file)?;
            }
        }
    }
    Ok(zip.finish()?.into_inner())
}
