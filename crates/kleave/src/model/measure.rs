//! From a solution to a model and its figures.

use super::fitted::{Fit, Group, Model};
use super::predict::Rule;
use crate::fit::Solution;
use crate::numeric::ExactSum;
use crate::problem::{Data, Options};
use crate::runtime::Error;
use crate::space::squared;

impl Solution {
    pub fn into_model(self, options: &Options, mut groups: Vec<Group>, sse: f64, weighted: bool) -> Model {
        for (group, &[min, max]) in groups.iter_mut().zip(&self.limits) {
            (group.min, group.max) = (min, max);
        }
        let Self { cells, tree, iterations, converged, .. } = self;
        let options = options.clone();
        Model {
            options,
            columns: None,
            names: None,
            weighted,
            weight_column: None,
            sse,
            iterations,
            converged,
            groups,
            cells,
            tree,
        }
    }

    /// Completes the fit of a method that labels the rows itself.
    pub fn with_labels(self, options: &Options, data: &Data, labels: Vec<u32>) -> Result<Fit, Error> {
        let blank = vec![Group::default(); self.cells.k()];
        let mut model = self.into_model(options, blank, 0.0, data.weights.is_some());
        (model.groups, model.sse) = model.measure(data, &labels)?;
        let placed = model.predict(data, Rule::Boundary)?;
        let off_boundary = placed.iter().zip(&labels).filter(|(a, b)| a != b).count() as u64;
        Ok(Fit { model, labels, off_boundary })
    }
}

impl Model {
    /// The groups that `labels` make of `data`, and their squared error about this model's centres.
    pub fn measure(&self, data: &Data, labels: &[u32]) -> Result<(Vec<Group>, f64), Error> {
        data.expect_labels(labels, self.k())?;
        self.expect_columns(data)?;
        let points = self.metric().embed(data)?;
        let mut sse = ExactSum::default();
        let mut reaches = vec![0.0f64; self.k()];
        let mut weights = vec![Vec::new(); self.k()];
        for (row, (point, &label)) in points.chunks_exact(self.cells.dims).zip(labels).enumerate() {
            let (group, weight) = (label as usize, data.weights.map_or(1.0, |weights| weights[row]));
            let cost = squared(point, self.cells.centre(group));
            sse.add(weight * cost);
            reaches[group] = reaches[group].max(if weight > 0.0 { cost } else { 0.0 });
            weights[group].push(weight);
        }
        let groups = self.groups.iter().zip(weights).zip(reaches).map(|((limits, weights), reach)| Group {
            size: weights.len() as u64,
            weight: weights.into_iter().collect::<ExactSum>().value(),
            radius: Some(self.metric().distance(reach)),
            ..*limits
        });
        Ok((groups.collect(), sse.value()))
    }

    pub(crate) fn expect_columns(&self, data: &Data) -> Result<(), Error> {
        if data.dims == self.dims() {
            Ok(())
        } else {
            Err(Error::Columns { found: data.dims, expected: self.dims() })
        }
    }
}
