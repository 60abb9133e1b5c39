//! The report and the regions of a model and some rows.

use std::path::PathBuf;

use kleave::{Data, Error, Fit, Rule};
use kleave_report::{Outcome, Preparation};
use kleave_table::Regions;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::attributes::Attributes;
use crate::errors::{raise, raise_table};
use crate::files::{saved, written};
use crate::model::Model;
use crate::rows::Rows;

/// What a fit was given beside its rows, and what it gave beside its model.
#[derive(FromPyObject)]
pub(crate) struct Fitted<'py> {
    labels: PyReadonlyArray1<'py, i32>,
    off_boundary: u64,
    attributes: Attributes<'py>,
}

/// Returns the page, and writes it if there is a path.
#[pyfunction]
pub(crate) fn report<'py>(
    model: &Bound<'py, Model>,
    rows: Rows<'py>,
    fitted: Option<Fitted<'py>>,
    path: Option<PathBuf>,
    row_names: Option<Vec<String>>,
) -> PyResult<String> {
    let expected = rows.data()?.rows();
    if let Some(found) = row_names.as_ref().map(Vec::len).filter(|&found| found != expected) {
        return Err(raise(Error::Length { what: "row_names", found, expected }));
    }
    let name =
        |row: usize| row_names.as_ref().map_or_else(|| format!("Row {row}"), |names| names[row].clone());
    written(draw(model, &rows, fitted, |outcome| Ok(outcome.to_html(&name)))?, path)
}

/// Returns the GeoJSON text, and writes it if there is a path.
#[pyfunction]
pub(crate) fn regions<'py>(
    model: &Bound<'py, Model>,
    rows: Rows<'py>,
    fitted: Option<Fitted<'py>>,
    path: Option<PathBuf>,
) -> PyResult<String> {
    let render = |outcome: Outcome| saved(Regions::of_model(&outcome)?, path.as_deref());
    draw(model, &rows, fitted, |outcome| render(outcome).map_err(raise_table))
}

/// Renders the fit if these are its rows, and otherwise the rows as `predict` places them.
fn draw(
    model: &Bound<'_, Model>,
    rows: &Rows,
    fitted: Option<Fitted>,
    render: impl Fn(Outcome) -> PyResult<String> + Sync,
) -> PyResult<String> {
    let (py, model, data) = (model.py(), &model.get().0, rows.data()?);
    let mut text = None;
    if let Some(fitted) = fitted.filter(|fitted| fitted.labels.as_array().len() == data.rows()) {
        let labels = fitted.labels.as_array().iter().map(|label| label.cast_unsigned()).collect();
        let fit = Fit { model: model.clone(), labels, off_boundary: fitted.off_boundary };
        text = rows.with(Some(&fitted.attributes), |data| {
            let of_fit = || render(Outcome::of_fit(&fit, *data, Preparation::default()).map_err(raise)?);
            py.detach(|| is_fit_to(&fit, data).then(of_fit)).transpose()
        })?;
    }
    let of_newcomers = || {
        let labels = model.predict(&data, Rule::Boundary).map_err(raise)?;
        render(Outcome::of_assignment(model, data, &labels, Preparation::default()).map_err(raise)?)
    };
    text.map_or_else(|| py.detach(of_newcomers), Ok)
}

/// Other rows, or the same in another order, would not have the fit's error under its labels.
fn is_fit_to(fit: &Fit, data: &Data) -> bool {
    let error = fit.model.sse();
    fit.model.measure(data, &fit.labels).is_ok_and(|(_, sse)| (sse - error).abs() <= 1e-9 * error)
}
