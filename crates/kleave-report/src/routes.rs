//! What the summary says where centres are rows, or where distance does not run straight.

use kleave::{Metric, Route};
use serde_json::Value;

use crate::Outcome;
use crate::measure::has_fixed_centres;
use crate::outcome::Origin;

impl Outcome<'_> {
    pub(crate) fn route(&self) -> Route {
        self.model.options().route
    }

    /// What follows a distance. Given lengths and costs are in units that only the user knows.
    pub(crate) fn unit(&self) -> &'static str {
        let is_measured = match self.route() {
            Route::Straight => true,
            Route::Links => self.data.link_lengths().is_none() && !self.has_no_positions(),
            Route::Costs => false,
        };
        if self.model.metric() == Metric::Geographic && is_measured { " km" } else { "" }
    }

    /// Whether the rows have distances from links or costs alone, and nothing says where they lie.
    pub(crate) fn has_no_positions(&self) -> bool {
        let data = &self.data;
        let is_constant =
            |column: usize| (1..data.rows()).all(|row| data.get(row, column) == data.get(0, column));
        (data.links().is_some() || self.route() != Route::Straight) && (0..data.dims()).all(is_constant)
    }

    /// The row at each group's centre, if the centres are among these rows.
    pub(crate) fn centre_rows(&self) -> Option<&[usize]> {
        let is_fixed = has_fixed_centres(self.model);
        // Fixed centres are columns of the costs.
        let rows = self.model.centre_rows().filter(|_| !(is_fixed && self.route() == Route::Costs))?;
        let is_member = |(group, &row): (u32, &usize)| self.labels.get(row) == Some(&group);
        match self.origin {
            Origin::Fit => Some(rows),
            // The model may have been fitted to another file.
            Origin::Evaluation => (0..).zip(rows).all(is_member).then_some(rows),
            Origin::Assignment | Origin::Insertion => None,
        }
    }

    /// Their identifiers: numbers if all are plain whole numbers, and otherwise texts.
    pub(crate) fn centre_ids(&self) -> Vec<Value> {
        let ids: Vec<_> = self.centre_rows().unwrap_or_default().iter().map(|&row| self.id(row)).collect();
        let number =
            |id: &String| id.parse::<u32>().ok().filter(|number| number.to_string() == *id).map(Value::from);
        ids.iter()
            .map(number)
            .collect::<Option<_>>()
            .unwrap_or_else(|| ids.into_iter().map(Value::from).collect())
    }
}
