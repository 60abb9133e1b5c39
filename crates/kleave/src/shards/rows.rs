//! A shard's rows, in working coordinates.

use std::borrow::Cow;

use fearless_simd::Level;

use crate::numeric::{Values, Weighing, hash_row, with_values};
use crate::problem::Data;
use crate::runtime::{Error, vectorised};
use crate::space::{Metric, unit_vectors};

enum Store<'a> {
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
}

enum Weights<'a> {
    Equal,
    Given(Cow<'a, [f64]>),
    Masses(Cow<'a, [i64]>),
}

pub(crate) struct Rows<'a> {
    pub dims: usize,
    store: Store<'a>,
    weights: Weights<'a>,
}

impl<'a> Rows<'a> {
    /// Borrows the values wherever the metric allows it.
    pub fn of_data(data: &Data<'a>, metric: Metric) -> Result<Self, Error> {
        let store = match (metric, data.values) {
            (Metric::Euclidean, Values::F32(values)) => Store::F32(values.into()),
            (Metric::Euclidean, Values::F64(values)) => Store::F64(values.into()),
            (Metric::Cosine, Values::F32(values)) => Store::F32(unit_vectors(values, data.dims)?),
            (Metric::Cosine, Values::F64(values)) => Store::F64(unit_vectors(values, data.dims)?),
            (Metric::Geographic, _) => Store::F64(metric.embed(data)?.into()),
        };
        let weights = data.weights.map_or(Weights::Equal, |weights| Weights::Given(weights.into()));
        Ok(Self { dims: metric.working_dims(data.dims)?, store, weights })
    }

    pub fn of_points(values: &'a [f64], dims: usize, masses: &'a [i64]) -> Self {
        let equal = masses.iter().all(|&mass| mass == 1);
        let weights = if equal { Weights::Equal } else { Weights::Masses(masses.into()) };
        Self { dims, store: Store::F64(values.into()), weights }
    }

    pub fn into_owned(self) -> Rows<'static> {
        let store = match self.store {
            Store::F32(values) => Store::F32(values.into_owned().into()),
            Store::F64(values) => Store::F64(values.into_owned().into()),
        };
        let weights = match self.weights {
            Weights::Equal => Weights::Equal,
            Weights::Given(weights) => Weights::Given(weights.into_owned().into()),
            Weights::Masses(masses) => Weights::Masses(masses.into_owned().into()),
        };
        Rows { dims: self.dims, store, weights }
    }

    #[inline(always)]
    pub fn values(&self) -> Values<'_> {
        match &self.store {
            Store::F32(values) => Values::F32(values),
            Store::F64(values) => Values::F64(values),
        }
    }

    pub fn len(&self) -> usize {
        self.values().len() / self.dims
    }

    /// The caller's weights.
    pub fn weights(&self) -> Option<&[f64]> {
        if let Weights::Given(weights) = &self.weights { Some(weights) } else { None }
    }

    /// Whether every row has a mass of 1.
    #[inline(always)]
    pub fn are_equal(&self) -> bool {
        matches!(self.weights, Weights::Equal)
    }

    #[inline(always)]
    pub fn mass(&self, weighing: &Weighing, row: usize) -> i64 {
        match &self.weights {
            Weights::Equal => 1,
            Weights::Given(weights) => weighing.mass(weights[row]),
            Weights::Masses(masses) => masses[row],
        }
    }

    /// What a row's squared distance is multiplied by.
    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        match &self.weights {
            Weights::Equal => 1.0,
            Weights::Given(weights) => weights[row],
            Weights::Masses(masses) => masses[row] as f64,
        }
    }

    #[inline(always)]
    pub fn read(&self, row: usize, point: &mut [f64]) {
        match self.values() {
            Values::F32(values) => {
                point.iter_mut().zip(&values[row * self.dims..]).for_each(|(x, &value)| *x = value.into())
            }
            Values::F64(values) => point.copy_from_slice(&values[row * self.dims..][..self.dims]),
        }
    }

    pub fn hashes(&self, level: Level) -> Vec<u64> {
        let mut hashes = vec![0; self.len()];
        with_values!(self.values(), values => vectorised!(level, {
            for (hash, row) in hashes.iter_mut().zip(values.chunks_exact(self.dims)) {
                *hash = hash_row(row);
            }
        }));
        hashes
    }
}
