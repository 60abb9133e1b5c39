//! Fits of the same rows for a range of k, side by side.

use kleave::Level;
use serde::Serialize;

use crate::Preparation;
use crate::numbers::{counted, span};
use crate::summary::json;

/// How the groups change with k. `Display` gives a table for people.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Survey {
    /// The command that made the fits.
    pub method: &'static str,
    /// The input's rows, placed or not.
    pub rows: u64,
    /// The columns used.
    pub columns: Vec<String>,
    /// How distance was measured.
    pub metric: kleave::Metric,
    /// How the table was read.
    #[serde(flatten)]
    pub preparation: Preparation,
    /// One fit for each k, in rising order.
    pub levels: Vec<Level>,
}

impl Survey {
    /// One JSON object and a line end.
    pub fn to_json(&self) -> String {
        json(self)
    }

    pub(crate) fn is_geographic(&self) -> bool {
        self.metric == kleave::Metric::Geographic
    }

    pub(crate) fn headline(&self) -> String {
        let range = span(self.levels.iter().map(|level| level.k as f64), |k| k.to_string());
        format!("{} in {range} groups", counted(self.rows - self.preparation.unplaced, "row"))
    }

    /// The k with the highest silhouette, the smaller on a tie.
    pub(crate) fn clearest(&self) -> Option<usize> {
        let scored = self.levels.iter().filter_map(|level| Some((level.silhouette?, level.k)));
        scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, k)| k)
    }
}
