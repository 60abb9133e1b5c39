//! The figures of a set of groups, and their JSON form.

use std::fmt;

use kleave::Metric;
use serde::Serialize;

use crate::Preparation;
use crate::numbers::{count, counted, ends, figure, percent};
use crate::preparation::Fact;
use crate::traits::Traits;

/// What a fit or an assignment came to. `Display` gives a short text for people.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The command that made the groups.
    pub method: &'static str,
    /// The input's rows, placed or not.
    pub rows: u64,
    /// The rows whose group is not the one that the model's boundaries give.
    pub off_boundary: u64,
    /// The columns used.
    pub columns: Vec<String>,
    /// How distance was measured.
    pub metric: Metric,
    /// How the table was read.
    #[serde(flatten)]
    pub preparation: Preparation,
    /// The number of groups.
    pub k: usize,
    /// Whether the centres settled.
    pub converged: bool,
    /// The iterations of the fit.
    pub iterations: usize,
    /// The weighted sum of squared distances to the centres: scaled units, or chord km².
    pub sse: f64,
    /// With earlier groups, the rows that left theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<u64>,
    /// With earlier groups, the rows that had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_rows: Option<u64>,
    /// With earlier groups, the moves between each pair, most rows first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<Move>>,
    /// With links, how many there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<u64>,
    /// With links, those that join two groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_links: Option<u64>,
    /// The groups, in order.
    pub groups: Vec<GroupSummary>,
    #[serde(skip)]
    pub(crate) weighted: bool,
    /// What to call each column over its figures.
    #[serde(skip)]
    pub(crate) headings: Vec<String>,
    /// Places have none.
    #[serde(skip)]
    pub(crate) traits: Option<Traits>,
}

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
    /// The distance to its farthest row: scaled units, or great-circle km.
    pub radius: f64,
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

/// The rows that went from one group to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Move {
    /// Their earlier group.
    pub from: Cluster,
    /// Their present group.
    pub to: Cluster,
    /// How many they are.
    pub rows: u64,
}

impl fmt::Display for Cluster {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Name(name) => name.fmt(out),
        }
    }
}

impl Summary {
    /// One JSON object and a line end.
    pub fn to_json(&self) -> String {
        json(self)
    }

    pub(crate) fn is_geographic(&self) -> bool {
        self.metric == Metric::Geographic
    }

    pub(crate) fn placed(&self) -> u64 {
        self.rows - self.preparation.unplaced
    }

    /// "2,992 rows in 12 groups of 249 to 250".
    pub(crate) fn headline(&self) -> String {
        let sizes = span(self.groups.iter().map(|group| group.size as f64), |size| count(size as u64));
        let of = if self.k > 1 { format!(" of {sizes}") } else { String::new() };
        format!("{} in {}{of}", counted(self.placed(), "row"), counted(self.k as u64, "group"))
    }

    /// What there is to say about the result, beyond the table of groups.
    pub(crate) fn findings(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        if self.weighted {
            facts.push(("Weights", span(self.groups.iter().map(|group| group.weight), figure) + " a group"));
        }
        if let (Some(links), Some(cut)) = (self.links, self.cut_links) {
            let broken = self.groups.iter().filter(|group| group.pieces > Some(1)).count() as u64;
            let pieces = match broken {
                0 => "every group is in one piece".into(),
                _ => format!("{} in several pieces", counted(broken, "group")),
            };
            facts.push(("Links", format!("{} of {} cut; {pieces}", count(cut), count(links))));
        }
        facts.extend(self.upheaval().map(|text| ("Moved", text)));
        if self.off_boundary > 0 {
            let rows = counted(self.off_boundary, "row");
            facts.push(("Boundary", format!("{rows} placed across the model's boundaries")));
        }
        facts.push(("SSE", figure(self.sse) + if self.is_geographic() { " km²" } else { "" }));
        if !self.converged {
            facts.push(("Warning", "the centres had not settled when the iterations ran out".into()));
        }
        facts
    }

    /// "17 of 2,843 rows (0.6%); 149 new".
    pub(crate) fn upheaval(&self) -> Option<String> {
        let (moved, new) = (self.moved?, self.new_rows?);
        let earlier = self.placed() - new;
        let share = percent(moved as f64 / earlier.max(1) as f64);
        Some(format!("{} of {} ({share}); {} new", count(moved), counted(earlier, "row"), count(new)))
    }
}

impl GroupSummary {
    /// The sizes that it was allowed, if any were set.
    pub(crate) fn limits(&self) -> Option<String> {
        match (self.min_size.filter(|&min| min > 0.0), self.max_size) {
            (Some(min), Some(max)) => Some(span([min, max], figure)),
            (Some(min), None) => Some(format!("at least {}", figure(min))),
            (None, Some(max)) => Some(format!("at most {}", figure(max))),
            (None, None) => None,
        }
    }
}

/// "3 to 5", or "3" if that is both ends.
pub(crate) fn span(values: impl IntoIterator<Item = f64>, show: impl Fn(f64) -> String) -> String {
    let (low, high) = ends(values);
    let (low, high) = (show(low), show(high));
    if low == high { low } else { format!("{low} to {high}") }
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a summary has only string keys") + "\n"
}
