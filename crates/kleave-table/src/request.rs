//! What a user asks for, in the names of columns and files.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use kleave::{Metric, Options, Route};
use kleave_io::{ReadOptions, Table};

use crate::error::{Result, bail_usage};

/// The stem of the new column's name.
pub(crate) const LABEL: &str = "cluster";

/// A fit of a table. Columns go by their header in any case, or by their position from 1.
pub struct Request {
    /// The method and its limits. The table supplies the metric, and may supply `k` and the centres.
    pub options: Options,
    /// The values of k to compare, in place of one fit.
    pub range: Option<RangeInclusive<usize>>,
    /// Whether to make as few groups as the limits allow, even of those that `groups` lists.
    pub fewest: bool,
    /// The columns to use.
    pub selection: Selection,
    /// Further features, as in [`Selection::columns`], whose values are kinds and not amounts.
    pub categories: Vec<String>,
    /// How distance is measured, if not as the columns suggest.
    pub metric: Option<Metric>,
    /// How columns are made comparable.
    pub scale: Scale,
    /// Pairs of ids that link the rows.
    pub links: Option<Source>,
    /// The column of the links that gives their lengths, where the options' route follows them.
    pub link_length: Option<String>,
    /// Costs from rows to centres, where the options' route goes by them.
    pub costs: Option<Source>,
    /// Whether groups of areas may be in several pieces.
    pub no_connected: bool,
    /// Whether each separate piece of the links is linked to the nearest other, as islands always are.
    pub join_pieces: bool,
    /// One row a group: its name, and optionally its limits and centre.
    pub groups: Option<Source>,
    /// Whether the centres of `groups` stay where they are.
    pub fixed: bool,
    /// The column of earlier groups.
    pub previous: Option<String>,
    /// The columns that tie rows to groups or to each other. Limits on loads name theirs in `options`.
    pub ties: Ties,
    /// The column of groups that exist already, for [`Problem::evaluate`](crate::Problem::evaluate).
    pub labels: Option<String>,
    /// How the table was read. Its encoding and decimal mark hold for the other files too.
    pub reading: ReadOptions,
}

/// Which columns are used, and for what. It serves a fit and new rows alike.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The features, as names or lists with commas. With none, they are chosen.
    pub columns: Vec<String>,
    /// The columns that are not to be chosen, in the same form.
    pub exclude: Vec<String>,
    /// The latitude and longitude columns.
    pub position: Option<[String; 2]>,
    /// The column of weights.
    pub weight: Option<String>,
    /// The column that names the rows.
    pub id: Option<String>,
    /// The columns to sum up for each group, in the same form as the features.
    pub show: Vec<String>,
    /// The name of the new column, if not `cluster`. One left by an earlier run is no feature.
    pub label_column: Option<String>,
    /// What an empty cell does.
    pub missing: Missing,
}

/// The columns of the rules on single rows. An empty cell leaves its row free.
#[derive(Clone, Debug, Default)]
pub struct Ties {
    /// It names the group that a row must be in.
    pub pin: Option<String>,
    /// Rows with the same value share a group.
    pub together: Option<String>,
    /// Rows with the same value never share one.
    pub apart: Option<String>,
    /// No group holds two values.
    pub within: Option<String>,
}

/// What an empty cell does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    /// It takes its column's median.
    #[default]
    Fill,
    /// Its row gets no group.
    Skip,
    /// It is an error.
    Error,
}

/// How columns are made comparable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// Standard scores, unless the columns share a unit.
    #[default]
    Auto,
    /// The values as they are.
    None,
    /// Standard scores.
    Standard,
    /// Standard scores of sign(x)·ln(1 + |x|).
    Log,
}

/// A second table that a request needs.
pub enum Source {
    /// A file in any format that is read.
    File(PathBuf),
    /// A table in memory.
    Table(Box<Table>),
}

impl Source {
    /// The file, if it is one.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Table(_) => None,
        }
    }

    /// Of the main table's `reading`, only the encoding and the decimal mark carry over.
    pub(crate) fn read(self, reading: &ReadOptions, header: bool) -> Result<Table> {
        let (encoding, decimal) = (reading.encoding, reading.decimal);
        let options = ReadOptions { encoding, decimal, header: Some(header), ..ReadOptions::default() };
        match self {
            Self::File(path) => Ok(Table::read(&path, &options)?),
            Self::Table(table) => Ok(*table),
        }
    }
}

impl Scale {
    /// Whether the user asked for the values to be changed.
    pub(crate) fn is_stated(self) -> bool {
        matches!(self, Self::Standard | Self::Log)
    }
}

impl Request {
    /// A fit with these options, on columns that are chosen and scaled by default.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            range: None,
            fewest: false,
            selection: Selection::default(),
            categories: Vec::new(),
            metric: None,
            scale: Scale::default(),
            links: None,
            link_length: None,
            costs: None,
            no_connected: false,
            join_pieces: false,
            groups: None,
            fixed: false,
            previous: None,
            ties: Ties::default(),
            labels: None,
            reading: ReadOptions::default(),
        }
    }

    /// Refuses all that can be refused without the table, which may take long to read.
    pub fn check(&self) -> Result<()> {
        let tables_give_k = self.groups.is_some() || self.previous.is_some() || self.labels.is_some();
        let k = self.largest_k().or(tables_give_k.then_some(1));
        Options { k, ..self.options.clone() }.check()?;
        if self.costs.is_some() && self.options.route == Route::Links {
            bail_usage!("--costs cannot be combined with --metric links");
        } else if self.link_length.is_some() && self.options.route != Route::Links {
            bail_usage!("--link-length needs --metric links");
        }
        if self.range.is_some() && tables_give_k {
            bail_usage!("a range of k only compares fits: choose one k for --groups or --previous");
        }
        if self.options.method.is_textbook() && (self.selection.weight.is_some() || self.scale.is_stated()) {
            bail_usage!("the textbook method takes neither --weight nor a scaling");
        }
        Ok(())
    }

    pub(crate) fn largest_k(&self) -> Option<usize> {
        self.range.as_ref().map(|range| *range.end()).or(self.options.k)
    }
}

/// The column that an optional wish names.
pub(crate) fn column_of(table: &Table, name: &Option<String>) -> Result<Option<usize>> {
    Ok(name.as_deref().map(|name| table.column(name)).transpose()?)
}

/// The columns that some lists name. A header may itself hold a comma.
pub(crate) fn columns_of(table: &Table, lists: &[String]) -> Result<Vec<usize>> {
    let mut columns = Vec::new();
    for list in lists {
        let names = if table.named(list).is_some() { vec![list.as_str()] } else { list.split(',').collect() };
        for name in names {
            columns.push(table.column(name)?);
        }
    }
    Ok(columns)
}

/// The columns in their order, each once.
pub(crate) fn without_repeats(table: &Table, mut columns: Vec<usize>) -> Vec<usize> {
    let mut is_new = vec![true; table.width()];
    columns.retain(|&column| std::mem::take(&mut is_new[column]));
    columns
}

/// The share that a text such as `7%` stands for.
pub fn percentage(text: &str) -> Option<f64> {
    // Moving the exponent rounds once, so that 7% is exactly 0.07.
    format!("{}e-2", text.trim().strip_suffix('%')?.trim()).parse().ok()
}
