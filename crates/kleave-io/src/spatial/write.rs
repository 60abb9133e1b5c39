//! Which writer serves a table and a format when either has geometry, and what is lost on the way.

use std::io::Write;

use super::layer::Layer;
use super::shape::Shape;
use super::{Features, Source, archive, geojson, geopackage, geoparquet, kml, shapefile};
use crate::extended::{Extended, Failure};
use crate::{Export, Format, Result, Table, Written};

/// A format that holds points or areas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gis {
    /// GeoJSON.
    GeoJson,
    /// A Shapefile's parts, side by side. A single stream gets them zipped.
    Shapefile,
    /// A Shapefile's parts in a zip archive.
    ZippedShapefile,
    /// A GeoPackage.
    GeoPackage,
    /// KML.
    Kml,
    /// KML in a zip archive.
    Kmz,
    /// GeoParquet.
    GeoParquet,
}

impl Gis {
    /// The format that an extension in lower case names.
    pub(crate) fn of(extension: &str) -> Option<Self> {
        Some(match extension {
            "geojson" => Self::GeoJson,
            "shp" => Self::Shapefile,
            "zip" | "shz" => Self::ZippedShapefile,
            "gpkg" => Self::GeoPackage,
            "kml" => Self::Kml,
            "kmz" => Self::Kmz,
            "geoparquet" => Self::GeoParquet,
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::GeoJson => "GeoJSON",
            Self::Shapefile | Self::ZippedShapefile => "Shapefile",
            Self::GeoPackage => "GeoPackage",
            Self::Kml | Self::Kmz => "KML",
            Self::GeoParquet => "GeoParquet",
        }
    }
}

/// How a table reaches a format.
pub(crate) enum Route<'a> {
    /// The attributes hold the geometry in a way that the format keeps.
    Attributes(&'a Table, Format),
    /// As plain rows, with a point's coordinates or an area's well-known text.
    Rows(&'a Features, Format),
    /// As nodes, linked by their borders and by any links that the table was given.
    Graph(&'a Features),
    /// As features. A table without any has its points in these latitude and longitude columns.
    Gis(Gis, Option<[usize; 2]>),
}

impl<'a> Route<'a> {
    /// `None` where geometry plays no part.
    pub fn of(table: &'a Table, format: Format) -> Option<Self> {
        let Some(features) = table.features() else {
            return if let Format::Gis(gis, position) = format {
                Some(Self::Gis(gis, position))
            } else {
                None
            };
        };
        let attributes = &features.found.attributes;
        Some(match (format, &features.found.source) {
            (Format::GraphMl, _) if features.has_areas => Self::Graph(features),
            (Format::GraphMl | Format::Npy, _) => return None,
            (Format::Parquet | Format::Gis(Gis::GeoParquet, _), Source::Arrow(_)) => {
                Self::Attributes(attributes, Format::Parquet)
            }
            (Format::Parquet, _) => Self::Gis(Gis::GeoParquet, None),
            (Format::Gis(gis, _), _) => Self::Gis(gis, None),
            (_, Source::Text(_)) => Self::Attributes(attributes, format),
            _ => Self::Rows(features, format),
        })
    }

    pub fn check(self, table: &Table) -> Result<()> {
        let (gis, position) = match self {
            Self::Attributes(attributes, format) => return attributes.check_format(format),
            Self::Rows(features, format) => return features.plain(format)?.check_format(format),
            Self::Graph(features) => return features.graph(table)?.check_format(Format::GraphMl),
            Self::Gis(gis, position) => (gis, position),
        };
        let rows = Extended::new(table, &Export::default());
        let layer = Layer::new(&rows, position, gis.name())?;
        match (gis, original(&rows)) {
            (Gis::GeoJson, Some(Source::GeoJson(_)))
            | (Gis::Shapefile | Gis::ZippedShapefile, Some(Source::Shapefile(_)))
            | (Gis::GeoPackage, Some(Source::GeoPackage(_))) => Ok(()),
            (Gis::GeoJson, _) => layer.types().map(drop),
            (Gis::Shapefile | Gis::ZippedShapefile, _) => shapefile::check(&layer),
            (Gis::GeoPackage, _) => geopackage::check(&layer),
            (Gis::Kml | Gis::Kmz, _) => kml::check(&layer),
            (Gis::GeoParquet, _) => geoparquet::check(&layer),
        }
    }

    pub fn write(
        self,
        table: &Table,
        export: Export,
        out: &mut (dyn Write + Send),
    ) -> Result<Written, Failure> {
        let (gis, position) = match self {
            Self::Attributes(attributes, format) => return Ok(attributes.write(export, format, out)?),
            Self::Rows(features, format) => {
                let mut written = features.plain(format)?.write(export, format, out)?;
                written.notes.extend(features.loss_as_rows(format));
                return Ok(written);
            }
            Self::Graph(features) => {
                return Ok(features.graph(table)?.write(export, Format::GraphMl, out)?);
            }
            Self::Gis(gis, position) => (gis, position),
        };
        let (rows, mut notes) = (&Extended::new(table, &export), Vec::new());
        let mut layer = || {
            let layer = Layer::new(rows, position, gis.name())?;
            notes.extend(losses(&layer, gis));
            Ok::<_, Failure>(layer)
        };
        match (gis, table.features().map(|features| &features.found.source), original(rows)) {
            (Gis::GeoJson, Some(Source::GeoJson(text)), _) => geojson::extend(text, rows, out)?,
            (Gis::GeoJson, ..) => geojson::write(&layer()?, out)?,
            (Gis::GeoPackage, _, Some(Source::GeoPackage(original))) => original.extend(rows, out)?,
            (Gis::GeoPackage, ..) => geopackage::write(&layer()?, out)?,
            (Gis::GeoParquet, ..) => geoparquet::write(&layer()?, &export, out)?,
            (Gis::Shapefile | Gis::ZippedShapefile, ..) => {
                let is_plain = |c: char| c.is_alphanumeric() || " -_.()".contains(c);
                let name = super::layer_name(table).replace(|c| !is_plain(c), "_");
                let parts = shapefile_parts(rows, position, &mut notes)?;
                let named: Vec<_> =
                    parts.into_iter().map(|(end, bytes)| (format!("{name}.{end}"), bytes)).collect();
                out.write_all(&archive::pack(&named, None)?)?;
            }
            (Gis::Kml | Gis::Kmz, _, source) => {
                let original = if let Some(Source::Kml(original)) = source { Some(original) } else { None };
                let mut document = Vec::new();
                match original {
                    Some(original) => original.extend(rows, &mut document)?,
                    None => kml::write(&layer()?, &mut document)?,
                }
                if gis == Gis::Kmz {
                    let packed = original.and_then(|original| original.archive.as_ref());
                    let (bytes, name) =
                        packed.map_or((None, "doc.kml"), |(bytes, name)| (Some(&bytes[..]), name));
                    document = archive::pack(&[(name.to_owned(), document)], bytes)?;
                }
                out.write_all(&document)?;
            }
        }
        Ok(Written { notes, ..Written::default() })
    }
}

/// The file that the table came from, if all its rows are written and so it can be copied.
fn original<'a>(rows: &Extended<'a>) -> Option<&'a Source> {
    rows.table.features().filter(|_| rows.subset.is_none()).map(|features| &features.found.source)
}

pub(super) fn shapefile_parts(
    rows: &Extended,
    position: Option<[usize; 2]>,
    notes: &mut Vec<String>,
) -> Result<shapefile::Parts, Failure> {
    if let Some(Source::Shapefile(original)) = original(rows)
        && let Some(parts) = original.extend(rows, notes)?
    {
        return Ok(parts);
    }
    let layer = Layer::new(rows, position, Gis::Shapefile.name())?;
    notes.extend(losses(&layer, Gis::Shapefile));
    shapefile::write(&layer, notes)
}

/// What the shapes lose in a format that is not their own.
fn losses(layer: &Layer, gis: Gis) -> impl Iterator<Item = String> + use<> {
    let has_no_measures = matches!(gis, Gis::GeoJson | Gis::Kml | Gis::Kmz | Gis::GeoParquet);
    let measures = (has_no_measures && layer.shapes().any(Shape::has_measures))
        .then(|| format!("{} has no place for the shapes' measures (M), so they are left out", gis.name()));
    let partial = layer.shapes().filter(|shape| shape.is_partial).count();
    let partial = (partial > 0).then(|| {
        format!("only the polygons are written of areas that also have points or lines ({partial})")
    });
    measures.into_iter().chain(partial)
}
