//! A fitted model. It never changes: what would change it returns a new one.

use std::borrow::Cow;
use std::path::PathBuf;

use kleave::{Column, Error, Rule, RuleColumns};
use kleave_io::Input;
use numpy::{PyArray1, PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use crate::attributes::Attributes;
use crate::errors::{raise, raise_io, raise_table};
use crate::files::write_text;
use crate::frames::Table;
use crate::params::{Param, from_model, unscaled};
use crate::rows::{Labels, Rows, labels, matrix};
use crate::watch::watched;

/// Up to this many values × groups, a prediction ends too soon for Ctrl-C to matter.
const BRIEF: usize = 1 << 26;

/// Centres, boundaries and sizes.
#[pyclass(frozen, module = "kleave._engine")]
pub(crate) struct Model(pub kleave::Model);

#[pymethods]
impl Model {
    /// Reads the text of a model file.
    #[new]
    fn new(json: &[u8]) -> PyResult<Self> {
        kleave::Model::from_json(json).map(Self).map_err(raise)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Self::new(Input::open(&path).map_err(raise_io)?.text().as_bytes())
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        write_text(&path, &self.0.to_json())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Self>(), (self.0.to_json().into_bytes(),))
    }

    #[getter]
    fn verb(&self) -> &'static str {
        self.0.options().method.name()
    }

    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        from_model(py, &self.0)
    }

    #[getter]
    fn centers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        matrix(py, unscaled(&self.0, &self.0.centres()), self.0.dims())
    }

    #[getter]
    fn sizes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.groups().iter().map(|group| group.size.cast_signed()))
    }

    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.0.groups().iter().map(|group| group.weight))
    }

    #[getter]
    fn radii<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.0.groups().iter().map(|group| group.radius.unwrap_or(f64::NAN)))
    }

    #[getter]
    fn names(&self) -> Option<Vec<String>> {
        self.0.names().map(<[_]>::to_vec)
    }

    /// Each column's name, and whether that is a header and not a position.
    #[getter]
    fn columns(&self) -> Option<Vec<(&str, bool)>> {
        Some(self.0.columns()?.iter().map(|column| (column.name.as_str(), column.named)).collect())
    }

    #[getter]
    fn sse(&self) -> f64 {
        self.0.sse()
    }

    #[getter]
    fn iterations(&self) -> usize {
        self.0.iterations()
    }

    #[getter]
    fn converged(&self) -> bool {
        self.0.converged()
    }

    #[getter]
    fn shortfall(&self) -> Option<String> {
        self.0.shortfall().map(|error| error.to_string())
    }

    #[getter]
    fn linkage<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
        self.0.linkage().ok().map(|merges| matrix(py, merges.into_flattened(), 4)).transpose()
    }

    /// Each group's total of each load.
    #[getter]
    fn loads<'py>(&self, py: Python<'py>) -> Vec<(&str, Bound<'py, PyArray1<f64>>)> {
        self.0
            .loads()
            .iter()
            .map(|load| (load.name.as_str(), PyArray1::from_slice(py, &load.totals)))
            .collect()
    }

    /// Each group's place among those that it was chosen from.
    #[getter]
    fn listed(&self) -> Option<Vec<usize>> {
        self.0.listed().map(<[_]>::to_vec)
    }

    /// The row that is each group's centre, if centres are rows.
    #[getter]
    fn centre_rows(&self) -> Option<Vec<usize>> {
        self.0.centre_rows().map(<[_]>::to_vec)
    }

    /// Each group's label, if that is not its place.
    #[getter]
    fn numbers<'py>(&self, py: Python<'py>) -> Option<Labels<'py>> {
        Some(labels(py, self.0.numbers()?.to_vec()))
    }

    /// The column that groups stay within, and its value for each code.
    #[getter]
    fn within(&self) -> Option<(&str, Vec<String>)> {
        let columns = self.0.rule_columns();
        Some((columns.within.as_deref()?, columns.within_values.clone()))
    }

    /// The same model, with the caller's labels for its groups and values for its codes. The labels
    /// are the groups' names too, so that reports and `kleave assign` give them.
    fn with_terms(&self, numbers: Option<Vec<u32>>, within: Option<(String, Vec<String>)>) -> PyResult<Self> {
        let mut model = self.0.clone();
        if let Some(numbers) = numbers {
            model.set_names(numbers.iter().map(u32::to_string).collect()).map_err(raise)?;
            model.set_numbers(numbers).map_err(raise)?;
        }
        let (within, values) = within.unzip();
        model.set_rule_columns(RuleColumns {
            within,
            within_values: values.unwrap_or_default(),
            ..RuleColumns::default()
        });
        Ok(Self(model))
    }

    /// The same model, knowing its columns by these headers.
    fn with_columns(&self, names: Vec<String>) -> PyResult<Self> {
        let mut model = self.0.clone();
        model.set_columns(names.into_iter().map(Column::unscaled).collect()).map_err(raise)?;
        Ok(Self(model))
    }

    /// Where the model's columns are among these headers, which are empty for an array. `None` if
    /// it takes [`Model::read`] to make them.
    fn find_columns(&self, headers: Vec<String>) -> PyResult<Option<Vec<usize>>> {
        kleave_table::find_columns(&self.0, "X", headers).map_err(raise_table)
    }

    /// The model's features, made from a frame's cells as `kleave assign` makes them.
    fn read<'py>(&self, py: Python<'py>, table: &Table) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let table = table.take()?;
        let values = py.detach(|| {
            kleave_table::on_threads(None, || kleave_table::read_features(&self.0, &table)).flatten()
        });
        matrix(py, values.map_err(raise_table)?, self.0.dims())
    }

    /// The rows filled and scaled as the command line did for the fit.
    fn scale<'py>(&self, rows: PyReadonlyArray2<'py, f64>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (columns, found) = (self.0.columns().unwrap_or_default(), rows.shape()[1]);
        if found != columns.len() {
            return Err(raise(Error::Columns { found, expected: columns.len() }));
        }
        let scaled = rows.as_slice()?.iter().zip(columns.iter().cycle()).map(|(&x, column)| column.apply(x));
        matrix(rows.py(), scaled.collect(), found)
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'py>,
        rule: Bound<'py, PyAny>,
        n_jobs: Bound<'py, PyAny>,
        attributes: Option<Attributes<'py>>,
    ) -> PyResult<Labels<'py>> {
        let (rule, model) = (Param { name: "rule", value: rule }.rule()?, self.on_threads(n_jobs)?);
        let groups = rows.with(attributes.as_ref(), |data| {
            match (data.rows() * data.dims()).saturating_mul(model.k()) {
                ..=BRIEF => py.detach(|| model.predict(data, rule)).map_err(raise),
                _ => watched(py, None, |watch| model.predict_watched(data, rule, watch)),
            }
        })?;
        Ok(labels(py, groups))
    }

    /// The model that counts these rows too, and their groups.
    fn place<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'py>,
        attributes: Attributes<'py>,
        n_jobs: Bound<'py, PyAny>,
    ) -> PyResult<(Self, Labels<'py>)> {
        let mut model = self.on_threads(n_jobs)?.into_owned();
        let placed =
            rows.with(Some(&attributes), |data| watched(py, None, |watch| model.place_watched(data, watch)))?;
        Ok((Self(model), labels(py, placed)))
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'py>,
        n_jobs: Bound<'py, PyAny>,
        attributes: Attributes<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (data, model) = (rows.data()?, self.on_threads(n_jobs)?);
        // A failed allocation in the engine would abort the interpreter.
        let (height, width) = (data.rows(), model.k());
        if Vec::<f64>::new().try_reserve_exact(height.saturating_mul(width)).is_err() {
            return Err(PyMemoryError::new_err(format!("{height} × {width} distances do not fit in memory")));
        }
        matrix(
            py,
            rows.with(Some(&attributes), |data| py.detach(|| model.transform(data)).map_err(raise))?,
            width,
        )
    }

    /// The cost of the rows in the groups that `predict` gives them.
    fn error<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'py>,
        attributes: Attributes<'py>,
        n_jobs: Bound<'py, PyAny>,
    ) -> PyResult<f64> {
        let model = self.on_threads(n_jobs)?;
        rows.with(Some(&attributes), |data| {
            py.detach(|| Ok(model.evaluate(data, &model.predict(data, Rule::Boundary)?)?.cost)).map_err(raise)
        })
    }

    /// For each group, the one that holds it when the tree is cut at `k`.
    fn parents<'py>(&self, py: Python<'py>, k: Bound<'py, PyAny>) -> PyResult<Labels<'py>> {
        let k = Param { name: "k", value: k }.get("a positive integer")?;
        Ok(labels(py, self.0.cut(k).map_err(raise)?.1))
    }
}

impl Model {
    fn on_threads(&self, n_jobs: Bound<'_, PyAny>) -> PyResult<Cow<'_, kleave::Model>> {
        let threads = Param { name: "n_jobs", value: n_jobs }.threads()?;
        let mut model = Cow::Borrowed(&self.0);
        if threads != model.options().threads {
            model.to_mut().set_threads(threads);
        }
        Ok(model)
    }
}
