//! The formats that tables are written in, and the extensions that name them.

use std::path::Path;

use crate::Gis;

/// A format that tables are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Delimited text with the input's separator, or commas if it had none.
    Text,
    /// Like `Text`, but runs of spaces, and the tabs of a `.tsv` file, become commas.
    Csv,
    /// Text with tabs.
    Tsv,
    /// One sheet of values.
    Xlsx,
    /// Parquet, with the input's types if it had any.
    Parquet,
    /// The table's own points or areas, or else points at these latitude and longitude columns.
    Gis(Gis, Option<[usize; 2]>),
    /// The rows as nodes, with the table's links.
    GraphMl,
    /// The first new column alone, as a NumPy array.
    Npy,
}

/// A path's extension in lower case, looking past `.gz`, and whether it had that.
pub fn extension(path: &Path) -> (String, bool) {
    let of = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match of(path) {
        last if last == "gz" => (of(&path.with_extension("")), true),
        last => (last, false),
    }
}

impl Format {
    /// The extensions that name a format, for messages.
    pub const EXTENSIONS: &str =
        ".csv, .tsv, .txt, .xlsx, .parquet, .npy, .geojson, .gpkg, .shp, .zip, .kml, .kmz or .graphml";

    /// The format that a path's extension names. A path without one gets text.
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).0.as_str() {
            "" | "txt" | "dat" | "data" | "psv" | "out" => Some(Self::Text),
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "xlsx" => Some(Self::Xlsx),
            "parquet" | "pq" => Some(Self::Parquet),
            "graphml" => Some(Self::GraphMl),
            "npy" => Some(Self::Npy),
            other => Some(Self::Gis(Gis::of(other)?, None)),
        }
    }
}
