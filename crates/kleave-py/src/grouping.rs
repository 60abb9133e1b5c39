//! The command line's verbs on a data frame.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use kleave_io::NewColumn;
use kleave_report::{Cells, Tiles};
use kleave_table::{Page, Problem, Source, evaluate_with_model, on_threads};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::errors::{OptionError, raise_table};
use crate::files::{saved, written};
use crate::frames::Table;
use crate::model::Model;
use crate::rows::Labels;
use crate::watch::watched;

/// Runs the fit that a command line asks for, on `table`. `others` stand in for the files of some flags.
#[pyfunction]
pub(crate) fn fit_table(
    py: Python<'_>,
    args: Vec<OsString>,
    table: &Table,
    others: HashMap<String, PyRef<'_, Table>>,
    model: Option<PyRef<'_, Model>>,
) -> PyResult<Py<PyAny>> {
    let mut request = kleave_cli::request(args).map_err(raise_table)?;
    for (flag, source) in
        [("groups", &mut request.groups), ("links", &mut request.links), ("costs", &mut request.costs)]
    {
        if let Some(other) = others.get(flag) {
            *source = Some(Source::Table(Box::new(other.take()?)));
        }
    }
    let (table, threads, range) = (table.take()?, request.options.threads, request.range.clone());
    if request.labels.is_some() {
        let model = model.map(|model| model.0.clone());
        let evaluate = || match model {
            Some(model) => evaluate_with_model(table, request, model),
            None => Problem::new(table, request)?.evaluate(),
        };
        return Grouping(py.detach(|| on_threads(threads, evaluate).flatten()).map_err(raise_table)?)
            .into_py_any(py);
    }
    let problem = || Problem::new(table, request);
    match range {
        None => {
            let fit = watched(py, None, |watch| Ok(on_threads(threads, || problem()?.fit(watch)).flatten()))?;
            Grouping(fit.map_err(raise_table)?).into_py_any(py)
        }
        Some(range) => {
            let fits = watched(py, None, |watch| {
                Ok(on_threads(threads, || problem()?.compare(range, watch)).flatten())
            })?;
            Survey(fits.map_err(raise_table)?).into_py_any(py)
        }
    }
}

/// A table whose rows have their groups.
#[pyclass(frozen, module = "kleave._engine")]
pub(crate) struct Grouping(kleave_table::Grouping);

/// A column's header, its distinct values, and each row's index among those or −1.
type Coded<'py> = (String, Vec<String>, Labels<'py>);

/// A summary as text, as JSON, and as the columns of a table of the groups.
type Figures = (String, String, Vec<(String, Py<PyAny>)>);

#[pymethods]
impl Grouping {
    #[getter]
    fn model(&self) -> Model {
        Model(self.0.model().clone())
    }

    fn labels<'py>(&self, py: Python<'py>) -> Coded<'py> {
        coded(py, self.0.label_column())
    }

    /// Each row's distance from its centre, and its nearest group.
    fn details<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyArray1<f64>>, Coded<'py>)> {
        let (distances, nearest) = self.work(py, kleave_table::Grouping::details)?;
        Ok((PyArray1::from_vec(py, distances.values), coded(py, nearest)))
    }

    fn figures(&self, py: Python<'_>) -> PyResult<Figures> {
        let summary = self.work(py, |grouping| Ok(grouping.outcome(None)?.summary()))?;
        let columns = summary.group_columns().into_iter().map(|column| match column.values {
            Cells::Numbers(values) => Ok((column.name, PyArray1::from_vec(py, values).into_py_any(py)?)),
            Cells::Texts(values) => Ok((column.name, values.into_py_any(py)?)),
        });
        Ok((summary.to_string(), summary.to_json(), columns.collect::<PyResult<_>>()?))
    }

    fn report(
        &self,
        py: Python<'_>,
        path: Option<PathBuf>,
        row_name: Option<String>,
        tiles: Option<&str>,
        credit: Option<String>,
    ) -> PyResult<String> {
        let tiles = tiles
            .map(str::parse::<Tiles>)
            .transpose()
            .map_err(|why| OptionError::new_err(format!("tiles: {why}")))?;
        let page =
            Page { row_name, tiles: tiles.map(|tiles| credit.into_iter().fold(tiles, Tiles::with_credit)) };
        written(self.work(py, |grouping| grouping.html(&grouping.outcome(Some(&page))?, &page))?, path)
    }

    fn regions(&self, py: Python<'_>, path: Option<PathBuf>) -> PyResult<String> {
        self.work(py, |grouping| saved(grouping.regions(&grouping.outcome(None)?)?, path.as_deref()))
    }
}

impl Grouping {
    fn work<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&kleave_table::Grouping) -> kleave_table::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| on_threads(self.0.model().options().threads, || job(&self.0)).flatten())
            .map_err(raise_table)
    }
}

/// Fits for a range of k.
#[pyclass(frozen, module = "kleave._engine")]
pub(crate) struct Survey(kleave_report::Survey);

#[pymethods]
impl Survey {
    /// As text and as JSON.
    fn figures(&self) -> (String, String) {
        (self.0.to_string(), self.0.to_json())
    }

    fn report(&self, path: Option<PathBuf>) -> PyResult<String> {
        written(self.0.to_html(), path)
    }
}

fn coded(py: Python<'_>, column: NewColumn) -> Coded<'_> {
    let rows = column.rows.into_iter().map(|row| row.map_or(-1, u32::cast_signed));
    (column.name, column.values, PyArray1::from_iter(py, rows))
}
