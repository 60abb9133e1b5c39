//! What sets each group apart from the average row.

use kleave::{ExactSum, Metric, Route};

use crate::{GroupSummary, Outcome};

/// A gap below this share of the group's widest is not worth a mention.
const LEAST_SHARE: f64 = 0.25;

/// The average row, against which groups stand out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Traits {
    /// The centre of all rows, in the input's units.
    pub average: Vec<f64>,
    /// The same in the units that the fit measured distance in.
    mean: Vec<f64>,
    /// The squared error about it.
    spread: f64,
}

impl Traits {
    /// Only rows that are compared by their columns have any.
    pub fn of(outcome: &Outcome) -> Option<Self> {
        if outcome.model.metric() != Metric::Euclidean
            || outcome.areas.is_some()
            || outcome.route() != Route::Straight
        {
            return None;
        }
        let data = &outcome.data;
        let weight = |row: usize| {
            outcome.group(row).map_or(0.0, |_| data.weights().map_or(1.0, |weights| weights[row]))
        };
        let mut sums = vec![ExactSum::default(); data.dims()];
        for row in 0..data.rows() {
            sums.iter_mut()
                .enumerate()
                .for_each(|(column, sum)| sum.add(weight(row) * data.get(row, column)));
        }
        let total = (0..data.rows()).map(weight).collect::<ExactSum>().value();
        let mean: Vec<_> = sums.iter().map(|sum| sum.value() / total.max(f64::MIN_POSITIVE)).collect();
        let error = |row: usize| {
            let steps = mean.iter().enumerate().map(|(column, mean)| data.get(row, column) - mean);
            weight(row) * steps.map(|step| step * step).sum::<f64>()
        };
        let spread = (0..data.rows()).map(error).collect::<ExactSum>().value();
        let average = mean.iter().enumerate().map(|(column, &x)| outcome.unscale(column, x)).collect();
        Some(Self { average, mean, spread })
    }

    /// For each column, centre − average. A lone group is the average, but for rounding.
    pub fn gaps(&self, centre: &[f64], is_lone: bool) -> Vec<f64> {
        centre
            .iter()
            .zip(&self.mean)
            .map(|(centre, mean)| if is_lone { 0.0 } else { centre - mean })
            .collect()
    }

    /// The share of the squared error about the average that groups with this error remove.
    pub fn explained(&self, sse: f64) -> f64 {
        let share = if self.spread > 0.0 { 1.0 - sse / self.spread } else { 0.0 };
        // One group explains nothing, but for rounding.
        if share > 1e-6 { share } else { 0.0 }
    }
}

impl GroupSummary {
    /// Up to `most` columns in which it stands out, the clearest first.
    pub(crate) fn leading(&self, most: usize) -> Vec<usize> {
        let gaps = &self.gaps;
        let mut columns: Vec<_> = (0..gaps.len()).collect();
        columns.sort_by(|&a, &b| gaps[b].abs().total_cmp(&gaps[a].abs()));
        let least = columns.first().map_or(0.0, |&first| LEAST_SHARE * gaps[first].abs());
        columns.into_iter().take(most).filter(|&column| gaps[column].abs() > least).collect()
    }
}
