//! NumPy arrays as the engine's rows, and its results as arrays.

use kleave::Data;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors::raise;

/// One group a row, as scikit-learn stores them.
pub(crate) type Labels<'py> = Bound<'py, PyArray1<i32>>;

/// A borrowed matrix in C order.
pub(crate) enum Rows<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

// The derived version would build an exception for each width that does not match.
impl<'py> FromPyObject<'_, 'py> for Rows<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match array.cast::<PyArray2<f32>>() {
            Ok(single) => Ok(Self::F32(single.try_readonly()?)),
            Err(_) => Ok(Self::F64(array.cast::<PyArray2<f64>>()?.try_readonly()?)),
        }
    }
}

impl Rows<'_> {
    pub(crate) fn data(&self) -> PyResult<Data<'_>> {
        match self {
            Self::F32(array) => Data::new(array.as_slice()?, array.shape()[1]),
            Self::F64(array) => Data::new(array.as_slice()?, array.shape()[1]),
        }
        .map_err(raise)
    }
}

pub(crate) fn labels(py: Python<'_>, groups: Vec<u32>) -> Labels<'_> {
    // Collected in place: the labels are never copied. `NO_GROUP` becomes −1.
    groups.into_iter().map(u32::cast_signed).collect::<Vec<_>>().into_pyarray(py)
}

pub(crate) fn matrix(py: Python<'_>, values: Vec<f64>, width: usize) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let height = values.len() / width;
    values.into_pyarray(py).reshape([height, width])
}
