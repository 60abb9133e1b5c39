//! Fits for a range of k, side by side.

use std::ops::RangeInclusive;

use kleave::Monitor;
use kleave_report::Survey;

use crate::error::Result;
use crate::problem::Problem;

/// The reasons that are given for values of k without a fit.
const MOST_REASONS: usize = 3;

impl Problem {
    /// The figures of a fit for each k that has one.
    pub fn compare(&self, range: RangeInclusive<usize>, monitor: &dyn Monitor) -> Result<Survey> {
        let Self { table, features, plan, .. } = self;
        let levels = self.run(|data| plan.compare(data, range, monitor))?;
        let mut preparation = features.preparation.clone();
        let (told, untold) = levels.refused.split_at(levels.refused.len().min(MOST_REASONS));
        preparation.notes.extend(told.iter().map(|(k, error)| format!("k = {k} has no fit: {error}")));
        if !untold.is_empty() {
            let values: Vec<_> = untold.iter().map(|(k, _)| k.to_string()).collect();
            preparation.notes.push(format!("nor is there one for k = {}", values.join(", ")));
        }
        Ok(Survey {
            method: plan.options().method.name(),
            rows: table.len() as u64,
            columns: features.columns.iter().map(|column| column.name.clone()).collect(),
            metric: features.metric,
            preparation,
            levels: levels.found,
        })
    }
}
