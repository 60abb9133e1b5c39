//! The flags for reading a file.

use std::path::Path;

use anyhow::Result;
use clap::{Args, ValueEnum};
use kleave_io::{Decimal, Encoding, ReadOptions, Table};

/// How a file's bytes become a table.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The sheet of a workbook, by name or position [default: the first with data]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The layer of a GeoPackage, of a zip archive of Shapefiles or of a KML file that has several
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The separator: one character, or comma, semicolon, tab, bar or space [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The encoding of text, such as windows-1252 or shift_jis [default: UTF-8, or UTF-16 with a mark]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// The decimal mark, which settles a number such as 1,234 [default: decided for each column]
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The first row is a header, even if it is all numbers
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum DecimalMark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            sheet: self.sheet.clone(),
            layer: self.layer.clone(),
            delimiter: self.delimiter,
            encoding: self.encoding,
            header: (self.header || self.no_header).then_some(self.header),
            decimal: self.decimal.map(|mark| match mark {
                DecimalMark::Point => Decimal::Point,
                DecimalMark::Comma => Decimal::Comma,
            }),
        }
    }

    pub fn table(&self, path: &Path) -> Result<Table> {
        Ok(Table::read(path, &self.options())?)
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match (text, text.as_bytes()) {
        ("comma", _) => Ok(b','),
        ("semicolon", _) => Ok(b';'),
        ("tab" | "\\t", _) => Ok(b'\t'),
        ("bar" | "pipe", _) => Ok(b'|'),
        ("space" | "spaces", _) => Ok(b' '),
        (_, &[byte]) if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or comma, semicolon, tab, bar or space"),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    // Python's spellings, such as latin-1 and utf_8, differ from the web's in their punctuation.
    let spellings = [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")];
    (spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))).ok_or(
        "known encodings include utf-8, utf-16le, windows-1252, latin1, macintosh, shift_jis, gbk and euc-kr",
    )
}
