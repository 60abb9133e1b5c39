//! The figures of one group.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::numbers::{figure, span};
use crate::shown::{Cells, Shown, Tally};

/// The figures of one group.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GroupSummary {
    /// Its number or name.
    pub cluster: Cluster,
    /// Its rows.
    pub size: u64,
    /// The sum of their weights, or `size` without weights.
    pub weight: f64,
    /// Its centre in the input's units, in the order of the columns.
    pub center: Vec<f64>,
    /// The row that is its centre, if one is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub center_id: Option<serde_json::Value>,
    /// The distance to its farthest row: scaled units, or great-circle km.
    pub radius: f64,
    /// The mean distance from its rows to its centre, in the same units.
    pub mean_distance: f64,
    /// The least `weight` that it was allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_size: Option<f64>,
    /// The most `weight` that it was allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_size: Option<f64>,
    /// With links, the parts that it falls into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pieces: Option<u64>,
    /// With links, its nodes that have one to another group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub border_nodes: Option<u64>,
    /// Its total of each column that has a limit or is shown.
    #[serde(skip_serializing_if = "ByName::is_empty")]
    pub totals: ByName<f64>,
    /// Its mean of each numeric column that is shown, unless all its cells are blank.
    #[serde(skip_serializing_if = "ByName::is_empty")]
    pub means: ByName<Option<f64>>,
    /// For each text column that is shown, each value's share of its rows, the commonest first.
    #[serde(skip_serializing_if = "ByName::is_empty")]
    pub shares: ByName<ByName<f64>>,
    /// With earlier groups, what it was and how it changed.
    #[serde(flatten)]
    pub change: Option<Change>,
    /// The least and most that it may hold of each column that has a limit.
    #[serde(skip)]
    pub(crate) load_limits: Vec<Limits>,
    /// For each column, centre − average in the units of the fit. Places have none.
    #[serde(skip)]
    pub(crate) gaps: Vec<f64>,
}

/// How a group differs from the earlier one of its name.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// The earlier group, measured on today's rows.
    pub before: Before,
    /// The rows that joined it from other groups.
    pub came: u64,
    /// The rows that left it.
    pub went: u64,
    /// Its rows that had no group.
    pub new_rows: u64,
}

/// The figures of an earlier group, as in [`GroupSummary`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Before {
    pub size: u64,
    pub weight: f64,
    pub radius: f64,
    pub mean_distance: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pieces: Option<u64>,
    #[serde(skip_serializing_if = "ByName::is_empty")]
    pub totals: ByName<f64>,
}

/// What a group is called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Cluster {
    /// Its number, from 1.
    Number(usize),
    /// The name that it was given.
    Name(String),
}

/// Named values in a meaningful order. In JSON they are an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ByName<T>(pub Vec<(String, T)>);

/// The least and the most that a group may hold of something.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Limits {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl fmt::Display for Cluster {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Name(name) => name.fmt(out),
        }
    }
}

impl Cluster {
    /// "Group 3", or its name.
    pub(crate) fn title(&self) -> String {
        match self {
            Self::Number(number) => format!("Group {number}"),
            Self::Name(name) => name.clone(),
        }
    }
}

impl<T> ByName<T> {
    /// The value of this name.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(name, _)| name)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Serialize> Serialize for ByName<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl Limits {
    /// In words, if there is a limit.
    pub fn text(self) -> Option<String> {
        match (self.min.filter(|&min| min > 0.0), self.max) {
            (Some(min), Some(max)) => Some(span([min, max], figure)),
            (Some(min), None) => Some(format!("at least {}", figure(min))),
            (None, Some(max)) => Some(format!("at most {}", figure(max))),
            (None, None) => None,
        }
    }
}

impl GroupSummary {
    pub(crate) fn limits(&self) -> Limits {
        Limits { min: self.min_size, max: self.max_size }
    }

    pub(crate) fn show(&mut self, column: &Shown, tally: &Tally) {
        let name = || column.name.clone();
        if matches!(column.values, Cells::Texts(_)) {
            return self.shares.0.push((name(), tally.shares()));
        }
        // A column with a limit has its total already.
        if self.totals.get(&column.name).is_none() {
            self.totals.0.push((name(), tally.total()));
        }
        self.means.0.push((name(), tally.mean()));
    }
}

impl From<&GroupSummary> for Before {
    fn from(group: &GroupSummary) -> Self {
        let GroupSummary { size, weight, radius, mean_distance, pieces, .. } = *group;
        Self { size, weight, radius, mean_distance, pieces, totals: group.totals.clone() }
    }
}
