//! NumPy arrays as the engine's rows, and its results as arrays.

use kleave::{Data, Error};
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::errors::{DataError, raise};

/// One weight a row, if there are any.
pub(crate) type Weights<'py> = Option<PyReadonlyArray1<'py, f64>>;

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

    pub(crate) fn weighted<'a>(&'a self, weights: &'a Weights<'_>) -> PyResult<Data<'a>> {
        let data = self.data()?;
        weights.as_ref().map_or(Ok(data), |weights| data.with_weights(weights.as_slice()?).map_err(raise))
    }
}

/// What is known of the rows beside their values and weights.
pub(crate) struct Relations {
    previous: Option<Vec<Option<u32>>>,
    links: Option<Vec<[u32; 2]>>,
}

impl Relations {
    pub(crate) fn new(
        previous: Option<PyReadonlyArray1<'_, i64>>,
        links: Option<PyReadonlyArray2<'_, i64>>,
    ) -> PyResult<Self> {
        Ok(Self {
            previous: previous.map(|labels| earlier_groups(labels.as_slice()?)).transpose()?,
            links: links.map(|pairs| row_pairs(pairs.as_slice()?)).transpose()?,
        })
    }

    pub(crate) fn attach<'a>(&'a self, data: Data<'a>) -> Result<Data<'a>, Error> {
        let data = self.previous.as_ref().map_or(Ok(data), |previous| data.with_previous(previous))?;
        self.links.as_ref().map_or(Ok(data), |links| data.with_links(links))
    }
}

fn earlier_groups(labels: &[i64]) -> PyResult<Vec<Option<u32>>> {
    let group = |&label| (label != -1).then(|| index(label, "previous must hold groups from 0, or -1"));
    labels.iter().map(|label| group(label).transpose()).collect()
}

fn row_pairs(ends: &[i64]) -> PyResult<Vec<[u32; 2]>> {
    let row = |end| index(end, "links must hold row numbers from 0");
    ends.as_chunks().0.iter().map(|&[a, b]| Ok([row(a)?, row(b)?])).collect()
}

fn index(value: i64, rule: &str) -> PyResult<u32> {
    u32::try_from(value).map_err(|_| DataError::new_err(format!("{rule}, not {value}")))
}

pub(crate) fn labels(py: Python<'_>, groups: Vec<u32>) -> Labels<'_> {
    // Collected in place: the labels are never copied.
    groups.into_iter().map(u32::cast_signed).collect::<Vec<_>>().into_pyarray(py)
}

pub(crate) fn matrix(py: Python<'_>, values: Vec<f64>, width: usize) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let height = values.len() / width;
    values.into_pyarray(py).reshape([height, width])
}
