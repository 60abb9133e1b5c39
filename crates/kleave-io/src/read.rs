//! From a path to a table: the bytes, their compression and their format.

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::delimited::{Delimited, split::SPACES};
use crate::error::undecodable;
use crate::formats::{gml, graphml, node_link, npy, parquet, workbook};
use crate::layout::{Alignment, Layout};
use crate::spatial::read::Container;
use crate::spatial::{geojson, kml};
use crate::table::Body;
use crate::{Error, ReadOptions, Result, Table, foreign, limits, quoted};

/// A whole file in memory, with any gzip undone.
pub struct Input {
    /// The file's name, as messages give it.
    pub file: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl Input {
    /// Reads a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let (file, read) = match path.to_str() {
            Some("-") => ("standard input".to_owned(), std::io::stdin().read_to_end(&mut bytes)),
            _ => (
                path.display().to_string(),
                std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
            ),
        };
        match read {
            Ok(_) => Self::new(&file, bytes),
            Err(cause) => Err(Error::Read { file, cause }),
        }
    }

    /// Takes bytes that were read elsewhere.
    pub fn new(file: &str, mut bytes: Vec<u8>) -> Result<Self> {
        if bytes.starts_with(&[0x1f, 0x8b]) {
            let mut unpacked = Vec::new();
            flate2::bufread::MultiGzDecoder::new(&bytes[..])
                .take(limits::expanded(bytes.len()) as u64 + 1)
                .read_to_end(&mut unpacked)
                .map_err(|cause| {
                    Error::file(file, format!("its gzip data is damaged or cut short ({cause})"))
                })?;
            limits::check_expansion(file, bytes.len(), unpacked.len())?;
            bytes = unpacked;
        }
        Ok(Self { file: file.to_owned(), bytes })
    }

    /// The contents as text: UTF-8, or UTF-16 with a byte-order mark. Other bytes become U+FFFD.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }

    /// Reads the table, in the format that its first bytes show.
    pub fn into_table(self, options: &ReadOptions) -> Result<Table> {
        let Self { file, bytes } = self;
        let container = Container::of(&bytes);
        let is_workbook = container.is_none()
            && (bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0"));
        if !is_workbook {
            refuse_sheet(&file, options)?;
        }
        let mut table = if let Some(container) = container {
            contain(&file, || container.read(&file, bytes, options))
        } else if is_workbook {
            contain(&file, || workbook::read(&file, &bytes, options))
        } else if bytes.starts_with(b"PAR1") && (bytes.ends_with(b"PAR1") || bytes.get(4) == Some(&0x15)) {
            contain(&file, || parquet::read(&file, bytes))
        } else if bytes.starts_with(b"\x93NUMPY") {
            contain(&file, || npy::read(&file, bytes))
        } else if let Some(problem) = foreign::refusal(&bytes) {
            Err(Error::file(&file, problem))
        } else {
            text(&file, bytes, options)
        }?;
        table.check_layer(options)?;
        table.set_decimal(options.decimal);
        Ok(table)
    }
}

fn refuse_sheet(file: &str, options: &ReadOptions) -> Result<()> {
    options.sheet.as_ref().map_or(Ok(()), |sheet| {
        Err(Error::file(file, format!("it is not a workbook, so it has no sheet {}", quoted(sheet))))
    })
}

/// Decoders of binary formats may panic on a damaged file. That is the file's fault, not a crash.
fn contain(file: &str, decode: impl FnOnce() -> Result<Table>) -> Result<Table> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(Error::file(file, "it is damaged")))
}

/// The encoding that an XML declaration names. One that can be read as ASCII is not truly UTF-16.
fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let mut reader = quick_xml::Reader::from_reader(&bytes[..bytes.len().min(256)]);
    let Ok(quick_xml::events::Event::Decl(declaration)) = reader.read_event() else { return None };
    encoding_rs::Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())
        .map(|found| found.output_encoding())
}

/// An XML document's text, in the encoding that the options or else its declaration names.
pub(crate) fn xml_text(file: &str, bytes: &[u8], options: &ReadOptions) -> Result<String> {
    match options.encoding.or_else(|| declared_encoding(bytes)).unwrap_or(encoding_rs::UTF_8).decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(Error::file(file, format!("it {}", undecodable(encoding)))),
    }
}

fn json(file: &str, text: String) -> Result<Table> {
    limits::check_nesting(file, text.as_bytes())?;
    if let Some(graph) = node_link::Graph::parse(&text) {
        return graph.into_table(file, text.len());
    }
    if let Some(problem) = foreign::not_quite_json(&text) {
        return Err(Error::file(file, problem));
    }
    geojson::read(file, text)
}

fn text(file: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table> {
    let assumed = options.encoding.or_else(|| declared_encoding(&bytes)).unwrap_or(encoding_rs::UTF_8);
    if kml::is_kml(&assumed.decode(&bytes[..bytes.len().min(4096)]).0) {
        return kml::read(file, xml_text(file, &bytes, options)?, options);
    }
    let head: String = assumed.decode(&bytes[..bytes.len().min(256)]).0.split_whitespace().collect();
    let is_graph =
        head.starts_with('<') && assumed.decode(&bytes[..bytes.len().min(1 << 16)]).0.contains("graphml");
    let is_gml = gml::is_gml(&assumed.decode(&bytes[..bytes.len().min(4096)]).0);
    if is_graph || is_gml || ["{\"", "[{", "[["].iter().any(|opening| head.starts_with(opening)) {
        return match assumed.decode(&bytes) {
            (text, _, false) if is_graph => graphml::read(file, text.into_owned()),
            (text, _, false) if is_gml => gml::read(file, &text),
            (text, _, false) => json(file, text.into_owned()),
            (_, encoding, true) => Err(Error::file(file, format!("it {}", undecodable(encoding)))),
        };
    }
    if ["<?xml", "<html", "<!doctype", "<table"]
        .iter()
        .any(|opening| head.to_lowercase().starts_with(opening))
    {
        return Err(Error::file(file, "it is XML or a web page, not a table; save it as CSV or xlsx"));
    }
    let size = bytes.len();
    let text = Delimited::parse(file, bytes, options)?;
    let alignment = if text.separator == SPACES { Alignment::Spaces } else { Alignment::Separators };
    let layout = Layout::find(file, size, &text, options.header, alignment)?;
    Table::new(file, Body::Text(text), layout, None)
}

impl Table {
    /// Reads a table from a file, from a folder of Parquet files, or from standard input for `-`.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        if path.is_dir() {
            let folder = path.display().to_string();
            refuse_sheet(&folder, options)?;
            let mut table = contain(&folder, || parquet::read_folder(path))?;
            table.check_layer(options)?;
            table.set_decimal(options.decimal);
            return Ok(table);
        }
        Input::open(path)?.into_table(options)
    }
}
