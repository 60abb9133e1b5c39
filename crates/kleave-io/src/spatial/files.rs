//! Writing a table to a path, which for a Shapefile stands for several files.

use std::io;
use std::path::Path;

use super::shapefile::{COMPANIONS, companion};
use super::write::shapefile_parts;
use super::{Gis, Source, geopackage, layer_name};
use crate::extended::Extended;
use crate::{Error, Export, Format, Output, Result, Staged, Table, Written, extension, listed};

impl Output {
    /// Checks, before the work, that the table can be written here in this format and that no layer of
    /// a GeoPackage would be lost by it.
    pub fn check_table(&self, table: &Table, format: Format) -> Result<()> {
        let path = Path::new(self.file());
        match format {
            Format::Gis(Gis::Shapefile, _) if extension(path).1 => {
                return Err(Error::file(
                    self.file(),
                    "a Shapefile is several files; to compress them, end its name in .zip",
                ));
            }
            Format::Gis(Gis::Shapefile, _) => {
                COMPANIONS.iter().try_for_each(|part| Output::check(&companion(path, part)).map(drop))?;
            }
            Format::Gis(Gis::GeoPackage, _) if path.is_file() => {
                geopackage::check_closed(self.file())?;
                let kept = match table.features().map(|features| &features.found.source) {
                    Some(Source::GeoPackage(original)) => original.layers(),
                    _ => vec![layer_name(table)],
                };
                let present = geopackage::layers_at(path);
                let lost: Vec<_> = present.iter().filter(|layer| !kept.contains(layer)).collect();
                if present.len() > 1 && !lost.is_empty() {
                    let problem =
                        format!("writing over it would lose its layers {}; give another name", listed(lost));
                    return Err(Error::file(self.file(), problem));
                }
            }
            _ => {}
        }
        table.check_format(format)
    }

    /// Writes the table as [`Output::stage`] does. The parts of a Shapefile are staged together, as is the
    /// removal of any old part that would no longer be true.
    pub fn stage_table(
        &self,
        table: &Table,
        export: Export,
        format: Format,
    ) -> Result<(Vec<Staged>, Written)> {
        let mut written = Written::default();
        let Format::Gis(Gis::Shapefile, position) = format else {
            let staged =
                self.stage(|out| table.write(export, format, out).map(|outcome| written = outcome))?;
            return Ok((vec![staged], written));
        };
        let parts = shapefile_parts(&Extended::new(table, &export), position, &mut written.notes)
            .map_err(|cause| Error::Write { file: self.file().to_owned(), cause: io::Error::other(cause) })?;
        let mut staged = Vec::new();
        for name in COMPANIONS.into_iter().chain(["shp"]) {
            let path =
                if name == "shp" { self.file().into() } else { companion(Path::new(self.file()), name) };
            match parts.iter().find(|(own, _)| *own == name) {
                Some((_, bytes)) => staged.push(Output::check(&path)?.stage(|out| out.write_all(bytes))?),
                None => staged.extend(path.exists().then(|| Staged::removal(&path))),
            }
        }
        Ok((staged, written))
    }
}
