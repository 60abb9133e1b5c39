//! The flags that several verbs share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum, ValueHint};
use kleave::{Method, Options};
use kleave_io::{Decimal, Encoding, ReadOptions, Table};

use crate::network::Network;

/// How a file's bytes become a table.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The sheet of a workbook, by name or position [default: the first with data]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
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

/// Which columns are used.
#[derive(Args, Clone)]
#[command(next_help_heading = "Columns (by header in any case, or by position from 1)")]
pub struct Selection {
    /// Use these columns [default: the coordinates, or else every numeric column but identifiers]
    #[arg(long, value_name = "A,B")]
    pub columns: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B")]
    pub exclude: Vec<String>,
    /// The column of latitudes; distances are then in km on the sphere
    #[arg(long, value_name = "COLUMN", requires = "lon", conflicts_with = "columns")]
    pub lat: Option<String>,
    /// The column of longitudes
    #[arg(long, value_name = "COLUMN", requires = "lat")]
    pub lon: Option<String>,
    /// Count each row as this many in centres, squared error and size limits
    #[arg(long, value_name = "COLUMN")]
    pub weight: Option<String>,
    /// What an empty cell does: take its column's median, leave its row without a group, or fail
    #[arg(long, value_name = "RULE", default_value = "fill")]
    pub missing: Missing,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Missing {
    Fill,
    Skip,
    Error,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scale {
    Auto,
    None,
    Standard,
    Log,
}

/// The value of `--method`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Rules {
    Auto,
    Textbook,
}

#[derive(Args)]
pub struct Threads {
    /// Threads to use, which never changes the result [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    pub fn count(&self) -> Option<usize> {
        self.threads.map(NonZeroUsize::get)
    }

    /// Runs `work` in a pool of its own, since the global one does not survive a fork in Python.
    pub fn install(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.count().unwrap_or(cores).min(cores));
        pool.build()?.install(work)
    }
}

/// What bisect, balance and kmeans have in common.
#[derive(Args)]
pub struct Fitting {
    /// The table: delimited text, xlsx, xls, ods, Parquet, .npy, GeoJSON or GraphML; - is standard input
    #[arg(value_hint = ValueHint::FilePath, help_heading = None::<&str>)]
    pub file: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
    /// How columns are made comparable. auto is standard scores, but none for coordinates, for x
    /// and y, and for a bare matrix; log suits amounts with a long tail
    #[arg(long, value_name = "HOW", default_value = "auto")]
    pub scale: Scale,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub search: Search,
    #[command(flatten)]
    pub writing: Writing,
}

#[derive(Args)]
#[command(next_help_heading = "Fitting")]
pub struct Search {
    /// Starts to try [default: suited to the data]
    #[arg(long, value_name = "N")]
    tries: Option<usize>,
    /// Selects the random choices; the same seed gives the same groups [default: fixed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most iterations of one descent
    #[arg(long, value_name = "N", default_value_t = Options::new(Method::KMeans).max_iter)]
    max_iter: usize,
    #[command(flatten)]
    pub threads: Threads,
}

impl Search {
    pub fn options(&self, method: impl Into<Method>, k: Option<usize>) -> Options {
        let defaults = Options::new(method);
        Options {
            k,
            tries: self.tries,
            seed: self.seed.unwrap_or(defaults.seed),
            max_iter: self.max_iter,
            threads: self.threads.count(),
            ..defaults
        }
    }
}

/// Where the results go.
#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub struct Writing {
    /// Write the rows and their groups here, in the format of the extension [default: standard
    /// output, unless that is a terminal]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// The name of the new column [default: cluster, or cluster_2 if that is taken]
    #[arg(long, value_name = "NAME", value_parser = label)]
    pub label_column: Option<String>,
    /// Save the model, with which `kleave assign` places new rows
    #[arg(long, value_name = "MODEL.json", value_hint = ValueHint::FilePath)]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub pictures: crate::pictures::Drawing,
    /// Print the summary as JSON on standard output, in place of the rows
    #[arg(long)]
    pub json: bool,
    /// Show no summary and no progress
    #[arg(short, long)]
    pub quiet: bool,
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

fn label(name: &str) -> Result<String, &'static str> {
    if name.trim().is_empty() { Err("a column needs a name") } else { Ok(name.to_owned()) }
}

/// A share written as `5%` or as `0.05`.
pub fn share(text: &str) -> Result<f64, String> {
    let unreadable = |_| "give a percentage such as 5%, or a fraction such as 0.05".to_owned();
    match text.trim().strip_suffix('%') {
        // Moving the exponent rounds once, so that 7% is exactly 0.07.
        Some(percent) => format!("{}e-2", percent.trim()).parse().map_err(unreadable),
        None => match text.parse().map_err(unreadable)? {
            1.0.. => Err(format!("write {text}% if that is a percentage")),
            fraction => Ok(fraction),
        },
    }
}
