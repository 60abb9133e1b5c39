//! A table with its new columns and chosen rows, as every writer sees it.

use std::ops::Range;

use crate::cell::exact_integer;
use crate::layout::Role;
use crate::{Added, Cell, Export, Table};

/// Whatever an encoder or the system may raise while a table is written.
pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The type that a typed format gives a new column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Integer,
    Float,
    Text,
}

pub(crate) struct Appended<'a> {
    pub name: &'a str,
    pub kind: Kind,
    source: Added<'a>,
    /// The labels' values, if `kind` is `Integer`.
    integers: Vec<i64>,
}

impl<'a> Appended<'a> {
    pub fn new(source: Added<'a>) -> Self {
        let (name, kind, integers) = match source {
            Added::Numbers(column) => (&column.name, Kind::Float, Vec::new()),
            Added::Labels(column) => match column.values.iter().map(|value| exact_integer(value)).collect() {
                Some(integers) => (&column.name, Kind::Integer, integers),
                None => (&column.name, Kind::Text, Vec::new()),
            },
        };
        Self { name, kind, source, integers }
    }

    /// The cell in a row of the table: empty, or of the column's kind. Text is UTF-8.
    pub fn cell(&self, row: usize) -> Cell<'a> {
        match self.source {
            Added::Numbers(column) if column.values[row].is_finite() => Cell::Number(column.values[row]),
            Added::Numbers(_) => Cell::Empty,
            Added::Labels(column) => match column.rows[row] {
                None => Cell::Empty,
                Some(index) if self.kind == Kind::Integer => Cell::Integer(self.integers[index as usize]),
                Some(index) => Cell::Text(column.values[index as usize].as_bytes().into()),
            },
        }
    }
}

pub(crate) struct Extended<'a> {
    pub table: &'a Table,
    pub added: Vec<Appended<'a>>,
    /// The rows to write, ascending, if not all.
    pub subset: Option<&'a [usize]>,
}

impl<'a> Extended<'a> {
    pub fn new(table: &'a Table, export: &Export<'a>) -> Self {
        let is_valid = |rows: &[usize]| rows.is_sorted_by(|a, b| a < b) && rows.last() < Some(&table.len());
        assert!(export.rows.is_none_or(is_valid), "the rows to write must ascend within the table");
        Self {
            table,
            added: export.columns.iter().copied().map(Appended::new).collect(),
            subset: export.rows,
        }
    }

    /// How many rows of data are written.
    pub fn len(&self) -> usize {
        self.subset.map_or(self.table.len(), <[usize]>::len)
    }

    /// The table's row that is written in this position.
    pub fn row(&self, position: usize) -> usize {
        self.subset.map_or(position, |rows| rows[position])
    }

    /// The table's rows that are written, ascending.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = usize> + Clone + '_ {
        (0..self.len()).map(|position| self.row(position))
    }

    /// Whether a row of the table is written.
    pub fn has_row(&self, row: usize) -> bool {
        self.subset.is_none_or(|rows| rows.binary_search(&row).is_ok())
    }

    /// How many records are written by a format that keeps the lines around the table.
    pub fn line_count(&self) -> usize {
        let header = usize::from(self.table.layout.header.is_some());
        self.subset.map_or(self.table.records().count(), |rows| header + rows.len())
    }

    /// The record and role of some of those lines.
    pub fn lines(&self, lines: Range<usize>) -> Box<dyn Iterator<Item = (usize, Role)> + '_> {
        let layout = &self.table.layout;
        let Some(rows) = self.subset else { return Box::new(layout.roles(lines)) };
        Box::new(lines.map(move |line| match layout.header {
            Some(header) if line == 0 => (header, Role::Header),
            header => {
                let row = rows[line - usize::from(header.is_some())];
                (self.table.record(row), Role::Row(row))
            }
        }))
    }
}
