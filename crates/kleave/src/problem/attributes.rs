//! What the rules know about each row beyond its position and weight.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::data::{Code, Data};
use crate::numeric::Weighing;

/// The loads and codes of some rows. A column of codes that was not given is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attributes<'a> {
    pub loads: Vec<(String, Cow<'a, [f64]>)>,
    codes: [Cow<'a, [Option<u32>]>; Code::ALL.len()],
}

/// Where a row's amount of something comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Source {
    Weight,
    /// Every row has 1.
    Rows,
    /// The load at this place in [`Attributes::loads`].
    Load(usize),
}

/// Something that rows have an amount of, as whole masses so that sums are exact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quantity {
    pub source: Source,
    pub weighing: Weighing,
}

impl<'a> Attributes<'a> {
    pub fn of_data(data: &Data<'a>, rows: Range<usize>) -> Self {
        let loads = data.loads.iter().map(|load| (load.name.to_owned(), load.values[rows.clone()].into()));
        let codes = data.codes.map(|codes| codes.map_or(&[][..], |codes| &codes[rows.clone()]).into());
        Self { loads: loads.collect(), codes }
    }

    pub fn into_owned(self) -> Attributes<'static> {
        Attributes {
            loads: self.loads.into_iter().map(|(name, values)| (name, values.into_owned().into())).collect(),
            codes: self.codes.map(|codes| codes.into_owned().into()),
        }
    }

    pub fn codes(&self, code: Code) -> &[Option<u32>] {
        &self.codes[code as usize]
    }

    #[inline(always)]
    pub fn code(&self, code: Code, row: usize) -> Option<u32> {
        self.codes[code as usize].get(row).copied().flatten()
    }

    /// The mass of a row that has this `weight`.
    #[inline(always)]
    pub fn mass(&self, quantity: &Quantity, row: usize, weight: f64) -> i64 {
        match quantity.source {
            Source::Weight => quantity.weighing.mass(weight),
            Source::Rows => 1,
            Source::Load(load) => quantity.weighing.mass(self.loads[load].1[row]),
        }
    }

    pub fn select(&self, rows: &[u32]) -> Attributes<'static> {
        fn select<T: Copy>(values: &[T], rows: &[u32]) -> Cow<'static, [T]> {
            let rows = if values.is_empty() { &[] } else { rows };
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        Attributes {
            loads: self.loads.iter().map(|(name, values)| (name.clone(), select(values, rows))).collect(),
            codes: std::array::from_fn(|code| select(&self.codes[code], rows)),
        }
    }
}

/// Copies of some rows in working coordinates, as they travel to the driver.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RowTable {
    pub dims: usize,
    pub positions: Vec<f64>,
    pub weights: Vec<f64>,
    pub attributes: Attributes<'static>,
    /// In a sample, a row stands for two to this power of rows. Empty otherwise.
    pub doublings: Vec<u8>,
    /// Each row's number among all rows.
    pub numbers: Vec<u64>,
}

impl RowTable {
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn position(&self, row: usize) -> &[f64] {
        &self.positions[row * self.dims..][..self.dims]
    }

    pub fn copies(&self, row: usize) -> i64 {
        self.doublings.get(row).map_or(1, |doublings| 1 << doublings)
    }

    pub fn mass(&self, quantity: &Quantity, row: usize) -> i64 {
        self.attributes.mass(quantity, row, self.weights[row])
    }

    /// Adds rows that were numbered after `earlier` others.
    pub fn append(&mut self, next: Self, earlier: u64) {
        self.positions.extend(next.positions);
        self.weights.extend(next.weights);
        self.doublings.extend(next.doublings);
        self.numbers.extend(next.numbers.iter().map(|number| earlier + number));
        let (mine, more) = (&mut self.attributes, next.attributes);
        mine.loads.iter_mut().zip(more.loads).for_each(|(load, more)| load.1.to_mut().extend(&*more.1));
        mine.codes.iter_mut().zip(more.codes).for_each(|(codes, more)| codes.to_mut().extend(&*more));
    }
}
