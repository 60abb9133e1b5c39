//! Checked parameters, and the fits that they start.

use std::sync::Arc;

use kleave::{Bound as Size, Data, Error, Init, Method};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::attributes::Attributes;
use crate::errors::{DataError, raise};
use crate::model::Model;
use crate::params::to_options;
use crate::remote::Courier;
use crate::rows::{Labels, Rows, labels};
use crate::watch::watched;

/// Up to this many values × groups × tries, a fit ends too soon for Ctrl-C to matter, and a thread to
/// watch it would be a large share of its cost.
const BRIEF: usize = 1 << 18;

/// An estimator's parameters, checked by the engine.
#[pyclass(frozen, module = "kleave._engine")]
pub(crate) struct Plan {
    plan: kleave::Plan,
    /// The width of the given centres, which the engine's flat list does not keep.
    init_columns: Option<usize>,
}

#[pymethods]
impl Plan {
    #[new]
    fn new(verb: &str, params: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (options, init_columns) = to_options(verb, params)?;
        Ok(Self { plan: options.check().map_err(raise)?, init_columns })
    }

    /// The number of groups that are listed or asked for, unless a limit decides it.
    #[getter]
    fn k(&self) -> Option<usize> {
        let options = self.plan.options();
        let listed =
            |size: &Option<Size>| if let Some(Size::Each(sizes)) = size { Some(sizes.len()) } else { None };
        let listed = match (&options.init, &options.method) {
            (Init::Centres(centres), _) => centres.len().checked_div(self.init_columns?),
            (_, Method::Balance(balance)) => listed(&balance.min_size).or(listed(&balance.max_size)),
            _ => None,
        };
        listed.or(options.k)
    }

    /// The ends of the links that `connected` takes if none are given: those between natural neighbours.
    fn natural_links<'py>(&self, py: Python<'py>, rows: Rows<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let data = rows.data()?;
        let links = py.detach(|| kleave::natural_links(&data, self.plan.options().metric)).map_err(raise)?;
        Ok(PyArray1::from_iter(py, links.into_iter().flatten().map(i64::from)))
    }

    /// Returns the model, the labels and the number of rows across a boundary.
    fn fit<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'py>,
        attributes: Attributes<'py>,
        show: Option<Py<PyAny>>,
    ) -> PyResult<(Model, Labels<'py>, u64)> {
        let fit = rows.with(Some(&attributes), |data| {
            self.expect_init_columns(data.dims())?;
            if show.is_none() && attributes.is_empty() && self.is_brief(data) {
                py.detach(|| self.plan.fit(data)).map_err(raise)
            } else {
                watched(py, show.as_ref(), |watch| self.plan.fit_watched(data, watch))
            }
        })?;
        Ok((Model(fit.model), labels(py, fit.labels), fit.off_boundary))
    }

    /// Fits rows that `exchange` reaches. In place of the labels comes what a worker needs to make them.
    fn fit_remote(
        &self,
        py: Python<'_>,
        columns: usize,
        exchange: Py<PyAny>,
        show: Option<Py<PyAny>>,
    ) -> PyResult<(Model, Vec<u8>, u64)> {
        self.expect_init_columns(columns)?;
        let exchange = Arc::new(exchange);
        let fit = watched(py, show.as_ref(), |watch| {
            self.plan.fit_remote(&mut Courier { watch, exchange: Arc::clone(&exchange) }, watch)
        })?;
        Ok((Model(fit.model), fit.labelling, fit.off_boundary))
    }
}

impl Plan {
    fn is_brief(&self, data: &Data) -> bool {
        let options = self.plan.options();
        let factors = [data.dims(), options.k.unwrap_or(data.rows()), options.tries.unwrap_or(1)];
        let plain = options.method.max_radius().is_none()
            && !options.method.is_connected()
            && !options.has_row_centres();
        plain && factors.into_iter().fold(data.rows(), usize::saturating_mul) <= BRIEF
    }

    fn expect_init_columns(&self, expected: usize) -> PyResult<()> {
        match self.init_columns {
            Some(found) if found != expected => Err(DataError::new_err(
                Error::Length { what: "each row of init", found, expected }.to_string(),
            )),
            _ => Ok(()),
        }
    }
}
