//! Telling the formats of geographic information systems by their first bytes, and choosing a layer.

use super::{archive, geopackage, kml, shapefile};
use crate::{Error, ReadOptions, Result, Table, listed, quoted};

pub(crate) use super::geoparquet::attach;

/// A binary format that holds geometry.
#[derive(Clone, Copy)]
pub(crate) enum Container {
    Shapefile,
    ZippedShapefile,
    GeoPackage,
    Kmz,
}

impl Container {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(&shapefile::MAGIC) {
            return Some(Self::Shapefile);
        }
        if bytes.starts_with(b"SQLite format 3\0") {
            return Some(Self::GeoPackage);
        }
        let archive = archive::Archive::open("", bytes).ok()?;
        let has = |extension| !archive.ending_in(extension).is_empty();
        has("shp").then_some(Self::ZippedShapefile).or(has("kml").then_some(Self::Kmz))
    }

    pub fn read(self, file: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table> {
        match self {
            Self::Shapefile => shapefile::read(file, bytes, options),
            Self::ZippedShapefile => shapefile::read_zipped(file, &bytes, options),
            Self::GeoPackage => geopackage::read(file, bytes, options),
            Self::Kmz => kml::read_zipped(file, bytes, options),
        }
    }
}

/// The layer that `--layer` names, or the only one.
pub(super) fn choose_layer(file: &str, names: &[String], options: &ReadOptions) -> Result<usize> {
    let Some(wanted) = &options.layer else {
        return match names.len() {
            0 => Err(Error::file(file, "it has no layer of points or areas")),
            1 => Ok(0),
            _ => Err(Error::file(
                file,
                format!("it has several layers; --layer names one of {}", listed(names)),
            )),
        };
    };
    let loosely = || names.iter().position(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
    names.iter().position(|name| name == wanted).or_else(loosely).ok_or_else(|| {
        let known =
            if names.is_empty() { String::new() } else { format!("; its layers are {}", listed(names)) };
        Error::file(file, format!("it has no layer {}{known}", quoted(wanted)))
    })
}
