//! The columns that are used, with their values, and the reasons for leaving out the others.

use kleave::Column;
use kleave_io::{Table, Vectors};

use super::{coordinates, names, pair};
use crate::error::Result;

/// Why a column is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Excluded,
    NotAsked,
    NotCoordinate,
    NotVector,
    Taken,
    Unnamed,
    Label,
    Identifier,
    Empty,
    Text,
    Sparse,
    Constant,
    Dates,
}

impl Reason {
    pub fn words(self) -> &'static str {
        match self {
            Self::Excluded => "excluded",
            Self::NotAsked => "not asked for",
            Self::NotCoordinate => "not a coordinate",
            Self::NotVector => "not the vector",
            Self::Taken => "used by another option",
            Self::Unnamed => "unnamed",
            Self::Label => "earlier groups",
            Self::Identifier => "identifier",
            Self::Empty => "empty",
            Self::Text => "not numeric",
            Self::Sparse => "over 20% empty",
            Self::Constant => "constant",
            Self::Dates => "dates",
        }
    }
}

/// What the columns in use describe.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Space {
    /// Any amounts.
    #[default]
    Attributes,
    /// A position on a projected map.
    Plane,
    /// Latitude and longitude, in that order.
    Sphere,
}

/// The name of the column of [`Choice::nowhere`].
pub const NOWHERE: &str = "(no position)";

/// One feature.
pub struct Used {
    /// The table's column that it comes from.
    pub source: usize,
    /// Its name, and later its scaling.
    pub column: Column,
    /// In the input's units, with NaN for an empty cell. Empty if the choice has a block.
    pub values: Vec<f64>,
}

/// The features of a table.
#[derive(Default)]
pub struct Choice {
    pub used: Vec<Used>,
    /// The values of all features, where the table holds them row after row. They are never scaled.
    pub block: Option<Vectors>,
    pub space: Space,
    pub skipped: Vec<(usize, Reason)>,
    pub notes: Vec<String>,
}

impl Used {
    /// A column under its own name.
    pub fn whole(table: &Table, source: usize, values: Vec<f64>) -> Self {
        let column =
            Column { named: table.header(source).is_some(), ..Column::unscaled(&table.names()[source]) };
        Self { source, column, values }
    }

    /// One of several features that a column gives.
    pub fn part(source: usize, name: String, values: Vec<f64>) -> Self {
        Self { source, column: Column::unscaled(name), values }
    }
}

impl Choice {
    /// Exactly these columns.
    pub fn exactly(table: &Table, columns: &[usize]) -> Result<Self> {
        let read = columns.iter().zip(table.numbers(columns));
        let used = read.map(|(&column, numbers)| Ok(Used::whole(table, column, numbers.into_values()?)));
        Ok(Self { used: used.collect::<Result<_>>()?, ..Self::default() })
    }

    /// Latitude and longitude, checked. They may share a column.
    pub fn position(table: &Table, columns: [usize; 2]) -> Result<Self> {
        let used: Vec<_> = if columns[0] == columns[1] {
            let angles = ["latitude", "longitude"].into_iter().zip(pair::read(table, columns[0])?);
            angles.map(|(name, values)| Used::part(columns[0], name.into(), values)).collect()
        } else {
            let read = columns.into_iter().zip(table.degrees(&columns));
            read.map(|(column, numbers)| Ok(Used::whole(table, column, numbers.into_values()?)))
                .collect::<Result<_>>()?
        };
        let notes =
            coordinates::check(table, columns, [&used[0].values, &used[1].values])?.into_iter().collect();
        Ok(Self { used, space: Space::Sphere, notes, ..Self::default() })
    }

    /// A column whose cells are lists of numbers, as the features `name[0]`, `name[1]` and so on.
    pub fn vectors(table: &Table, source: usize) -> Result<Option<Self>> {
        Ok(table.vectors(source).transpose()?.map(|block| {
            let element = |at| Used::part(source, format!("{}[{at}]", table.names()[source]), Vec::new());
            Self { used: (0..block.width).map(element).collect(), block: Some(block), ..Self::default() }
        }))
    }

    /// These columns in single precision, if that is how they are stored and no cell is empty.
    pub fn singles(table: &Table, columns: &[usize]) -> Result<Option<Self>> {
        let block = table.singles(columns).transpose()?.filter(|block| block.incomplete.is_empty());
        let used = || columns.iter().map(|&column| Used::whole(table, column, Vec::new())).collect();
        Ok(block.map(|block| Self { used: used(), block: Some(block), ..Self::default() }))
    }

    /// Rows that have no position are all at 0 in one column, which is in no table.
    pub fn nowhere(table: &Table) -> Self {
        Self { used: vec![Used::part(0, NOWHERE.into(), vec![0.0; table.len()])], ..Self::default() }
    }

    pub fn is_nowhere(&self) -> bool {
        matches!(&self.used[..], [used] if used.column.name == NOWHERE)
    }

    /// The table's columns that are used, each once.
    pub fn sources(&self) -> Vec<usize> {
        let mut sources: Vec<_> = self.used.iter().map(|used| used.source).collect();
        sources.dedup();
        sources
    }

    /// Whether the columns share one unit, so that scaling would only distort them.
    pub fn shares_a_unit(&self, table: &Table) -> bool {
        let is_matrix = !table.has_names() && !self.skipped.iter().any(|(_, reason)| *reason == Reason::Text);
        is_matrix || self.block.is_some() || self.is_position(table)
    }

    /// Whether the columns say where a row is: coordinates, or exactly x, y and perhaps z.
    pub fn is_position(&self, table: &Table) -> bool {
        // Points on a line are still x and y.
        let constant = self.skipped.iter().filter(|(_, reason)| *reason == Reason::Constant);
        let constant =
            constant.filter_map(|&(column, _)| table.header(column)).filter(|name| names::is_xyz(name));
        let used = self.used.iter().map(|used| used.column.name.as_str());
        let mut axes: Vec<String> = used.chain(constant).map(str::to_lowercase).collect();
        axes.sort_unstable();
        self.space != Space::Attributes
            || (self.block.is_none() && (axes == ["x", "y"] || axes == ["x", "y", "z"]))
    }
}
