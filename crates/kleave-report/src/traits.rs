//! What sets each group apart from the average row.

use kleave::ExactSum;

use crate::Outcome;

/// A gap below this share of the group's widest is not worth a mention.
const LEAST_SHARE: f64 = 0.25;

/// How far each centre lies from the average, column by column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Traits {
    /// The centre of all rows, in the input's units.
    pub average: Vec<f64>,
    /// For each group and column, centre − average in the units that the fit measured distance in.
    pub gaps: Vec<Vec<f64>>,
    /// The share of the squared error about the average that the groups' centres remove.
    pub explained: f64,
}

impl Traits {
    pub fn of(outcome: &Outcome) -> Self {
        let data = &outcome.data;
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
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
        let centres = outcome.model.working_centres().chunks_exact(data.dims());
        Self {
            average: mean.iter().enumerate().map(|(column, &x)| outcome.unscale(column, x)).collect(),
            gaps: centres.map(|centre| centre.iter().zip(&mean).map(|(c, m)| c - m).collect()).collect(),
            explained: if spread > 0.0 { (1.0 - outcome.sse / spread).max(0.0) } else { 0.0 },
        }
    }

    /// Up to `most` columns in which a group stands out, the clearest first.
    pub fn leading(&self, group: usize, most: usize) -> Vec<usize> {
        let gaps = &self.gaps[group];
        let mut columns: Vec<_> = (0..gaps.len()).collect();
        columns.sort_by(|&a, &b| gaps[b].abs().total_cmp(&gaps[a].abs()));
        // A lone group is the average, but for rounding.
        let least = if self.gaps.len() > 1 { LEAST_SHARE * gaps[columns[0]].abs() } else { f64::INFINITY };
        columns.into_iter().take(most).filter(|&column| gaps[column].abs() > least).collect()
    }
}
