//! Columns that take no part in a fit, but are summed up for each group.

use std::collections::BTreeMap;

use kleave::ExactSum;

use crate::group::ByName;

/// A column to sum up, with a cell for each row of the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    /// Its name.
    pub name: String,
    /// Numbers get a total and a mean, and texts their shares.
    pub values: Cells,
}

/// The cells of a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// NaN is a blank.
    Numbers(Vec<f64>),
    /// An empty text is a blank.
    Texts(Vec<String>),
}

/// What one group holds of one column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally<'a> {
    sum: ExactSum,
    /// The cells in `sum`.
    numbers: u64,
    texts: BTreeMap<&'a str, u64>,
}

impl Cells {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(texts) => texts.len(),
        }
    }
}

impl Shown {
    /// A tally for each of `k` groups. Rows with any other label are in none.
    pub(crate) fn tally(&self, labels: &[u32], k: usize) -> Vec<Tally<'_>> {
        let mut tallies = vec![Tally::default(); k];
        for (row, &label) in labels.iter().enumerate() {
            match (&self.values, tallies.get_mut(label as usize)) {
                (Cells::Numbers(numbers), Some(tally)) if !numbers[row].is_nan() => {
                    tally.sum.add(numbers[row]);
                    tally.numbers += 1;
                }
                (Cells::Texts(texts), Some(tally)) => *tally.texts.entry(&texts[row]).or_default() += 1,
                _ => {}
            }
        }
        tallies
    }
}

impl Tally<'_> {
    /// The tally of two groups together.
    pub fn join(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.sum.merge(&other.sum);
        both.numbers += other.numbers;
        other.texts.iter().for_each(|(text, rows)| *both.texts.entry(text).or_default() += rows);
        both
    }

    pub fn total(&self) -> f64 {
        self.sum.value()
    }

    /// Blanks do not count.
    pub fn mean(&self) -> Option<f64> {
        (self.numbers > 0).then(|| self.total() / self.numbers as f64)
    }

    /// Each text's share of the rows, the commonest first.
    pub fn shares(&self) -> ByName<f64> {
        let rows = self.texts.values().sum::<u64>() as f64;
        let mut shares: Vec<_> =
            self.texts.iter().map(|(&text, &count)| (text.to_owned(), count as f64 / rows)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        ByName(shares)
    }
}
