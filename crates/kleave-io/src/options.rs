//! The choices that a caller can make about reading.

use encoding_rs::Encoding;

use crate::Decimal;

/// What a file cannot always say about itself. `None` leaves the matter to the reader.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The separator of delimited text. A space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// The encoding of text without a byte-order mark, if not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// The sheet of a workbook, by name or position from 1, if not the first that has data.
    pub sheet: Option<String>,
    /// The layer of a GeoPackage, a zip archive of Shapefiles or a KML file, if it has several.
    pub layer: Option<String>,
    /// Whether the table's first row is a header.
    pub header: Option<bool>,
    /// The decimal mark of every column.
    pub decimal: Option<Decimal>,
}
