//! Fits of the same rows for a range of k, side by side.

use serde::Serialize;

use crate::Preparation;
use crate::numbers::counted;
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

/// The figures of one k.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Level {
    /// The number of groups.
    pub k: usize,
    /// The weighted sum of squared distances to the centres.
    pub sse: f64,
    /// The mean silhouette of a sample, from −1 to 1. One group has none.
    pub silhouette: Option<f64>,
    /// The rows, or weight, of the smallest group.
    pub smallest: f64,
    /// The rows, or weight, of the largest group.
    pub largest: f64,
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
        let range = crate::summary::span(self.levels.iter().map(|level| level.k as f64), |k| k.to_string());
        format!("{} in {range} groups", counted(self.rows - self.preparation.unplaced, "row"))
    }

    /// The k with the highest silhouette, the smaller on a tie.
    pub(crate) fn clearest(&self) -> Option<usize> {
        let scored = self.levels.iter().filter_map(|level| Some((level.silhouette?, level.k)));
        scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, k)| k)
    }
}
