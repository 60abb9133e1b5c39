//! What happened to a table before its numbers reached the engine.

use serde::Serialize;

use crate::numbers::{amount, count, counted};

/// The choices made in reading a table. The default suits numbers that were used as they came.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Preparation {
    /// The input's name, without its folder.
    #[serde(skip)]
    pub source: Option<String>,
    /// The rows that got no group, for want of a value.
    pub unplaced: u64,
    /// The columns that were not used.
    pub skipped: Vec<Skipped>,
    /// How the columns were scaled, in a few words; `None` if they were not.
    pub scaling: Option<String>,
    /// The columns whose empty cells were filled.
    pub filled: Vec<Filled>,
    /// The column that gave the weights.
    #[serde(rename = "weight_column", skip_serializing_if = "Option::is_none")]
    pub weight: Option<String>,
    /// The nodes that took a position from their linked neighbours.
    #[serde(skip_serializing_if = "is_zero")]
    pub positioned: u64,
    /// The links only join natural neighbours, and would clutter a map.
    #[serde(skip)]
    pub has_natural_links: bool,
    /// The names of earlier groups that no longer exist, which are numbered from k on.
    #[serde(skip)]
    pub dissolved: Vec<String>,
    /// A column that could name the rows of a report, if they have no names.
    #[serde(skip)]
    pub name_column: Option<String>,
    /// Anything else that the reader should know, a sentence each.
    pub notes: Vec<String>,
}

/// A column that was not used.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Skipped {
    /// Its name.
    pub column: String,
    /// Why, in a word or two. Columns with the same reason are listed together.
    pub reason: String,
}

/// A column whose empty cells were filled.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Filled {
    /// Its name.
    pub column: String,
    /// How many cells were empty.
    pub cells: u64,
    /// What they were given, in the input's units.
    pub value: f64,
}

/// A heading and what there is to say under it.
pub(crate) type Fact = (&'static str, String);

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Preparation {
    /// What was done, for people. No list runs to more than `most` names.
    pub(crate) fn facts(&self, columns: &[String], geographic: bool, most: usize) -> Vec<Fact> {
        let on_sphere = if geographic { " (on the sphere, distances in km)" } else { "" };
        let mut facts = vec![("Columns", list(columns.iter().cloned(), most) + on_sphere)];
        facts.extend(self.weight.clone().map(|column| ("Weight", column)));
        if !self.skipped.is_empty() {
            facts.push(("Skipped", self.skipped_by_reason(most)));
        }
        if !geographic {
            facts.push(("Scaling", self.scaling.clone().unwrap_or_else(|| "none".into())));
        }
        if !self.filled.is_empty() {
            let describe = |filled: &Filled| {
                format!(
                    "{} of {} with {}",
                    counted(filled.cells, "cell"),
                    filled.column,
                    amount(filled.value)
                )
            };
            facts.push(("Filled", list(self.filled.iter().map(describe), most)));
        }
        if self.positioned > 0 {
            let nodes = counted(self.positioned, "node");
            facts.push(("Filled", format!("the position of {nodes}, from linked neighbours")));
        }
        if self.unplaced > 0 {
            facts.push(("Unplaced", format!("{} with a missing value", counted(self.unplaced, "row"))));
        }
        facts.extend(self.notes.iter().map(|note| ("Note", note.clone())));
        facts
    }

    pub(crate) fn naming_advice(&self) -> Option<String> {
        let column = self.name_column.as_ref()?;
        let quote = if column.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) { "" } else { "'" };
        Some(format!(
            "--row-name {quote}{}{quote} puts their names in the report",
            column.replace('\'', r"'\''")
        ))
    }

    fn skipped_by_reason(&self, most: usize) -> String {
        let mut reasons: Vec<(&str, Vec<String>)> = Vec::new();
        for Skipped { column, reason } in &self.skipped {
            match reasons.iter_mut().find(|(known, _)| known == reason) {
                Some((_, columns)) => columns.push(column.clone()),
                None => reasons.push((reason, vec![column.clone()])),
            }
        }
        let parts =
            reasons.into_iter().map(|(reason, columns)| format!("{} ({reason})", list(columns, most)));
        parts.collect::<Vec<_>>().join("; ")
    }
}

/// Joins the first `most` items, and counts the rest.
pub(crate) fn list(
    items: impl IntoIterator<Item = String, IntoIter: ExactSizeIterator>,
    most: usize,
) -> String {
    let items = items.into_iter();
    let rest = items.len().saturating_sub(most);
    // One more name is as short as its count.
    let named = items.take(if rest > 1 { most } else { usize::MAX }).collect::<Vec<_>>().join(", ");
    if rest > 1 { format!("{named} and {} more", count(rest as u64)) } else { named }
}
