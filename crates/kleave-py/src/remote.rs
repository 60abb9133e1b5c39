//! The two ends of a distributed fit. Python only carries their messages.

use std::sync::{Arc, Mutex, PoisonError};

use kleave::Error;
use kleave::remote::{self, Transport};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::attributes::Attributes;
use crate::errors::raise;
use crate::params::Param;
use crate::rows::{Labels, Rows, labels};
use crate::watch::Watch;

/// Hands each request to a Python function, on the thread that called `fit`.
pub(crate) struct Courier<'a> {
    pub watch: &'a Watch<'a>,
    pub exchange: Arc<Py<PyAny>>,
}

impl Transport for Courier<'_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
        let (exchange, request) = (Arc::clone(&self.exchange), request.to_vec());
        self.watch.in_python(move |py| exchange.call1(py, (request,))?.extract(py))
    }
}

/// A copy of one partition's rows, which answers the driver's requests.
#[pyclass(frozen, module = "kleave._engine")]
pub(crate) struct Worker(Mutex<remote::Worker>);

#[pymethods]
impl Worker {
    #[new]
    fn new<'py>(
        rows: Rows<'py>,
        attributes: Attributes<'py>,
        metric: Bound<'py, PyAny>,
        index: usize,
    ) -> PyResult<Self> {
        let py = metric.py();
        let metric = Param { name: "metric", value: metric }.metric()?;
        let worker = rows.with(Some(&attributes), |data| {
            py.detach(|| remote::Worker::new(data, metric, index)).map_err(raise)
        })?;
        Ok(Self(Mutex::new(worker)))
    }

    fn answer(&self, py: Python<'_>, request: &[u8]) -> PyResult<Vec<u8>> {
        self.work(py, |worker| worker.answer(request))
    }

    fn labels<'py>(&self, py: Python<'py>, labelling: &[u8]) -> PyResult<Labels<'py>> {
        Ok(labels(py, self.work(py, |worker| worker.labels(labelling))?))
    }
}

impl Worker {
    fn work<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&mut remote::Worker) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(|| job(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))).map_err(raise)
    }
}

/// Merges the replies of consecutive workers.
#[pyfunction]
pub(crate) fn merge(py: Python<'_>, replies: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| remote::merge(&replies)).map_err(raise)
}
