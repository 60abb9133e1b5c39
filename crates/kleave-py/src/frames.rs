//! Data frames as tables.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use kleave_io::arrow_array::builder::LargeStringBuilder;
use kleave_io::arrow_array::{
    ArrayRef, BooleanArray, FixedSizeListArray, Float32Array, Float64Array, Int64Array, LargeBinaryArray,
    RecordBatch,
};
use kleave_io::arrow_schema::{Field, SchemaRef};
use numpy::{PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3_arrow::{PyArray, PyTable};

use crate::errors::{DataError, raise_table};
use crate::rows::Rows;

/// One column of a pandas frame, which has Arrow's interface only where pyarrow is installed.
#[derive(FromPyObject)]
pub(crate) enum Column<'py> {
    Doubles(PyReadonlyArray1<'py, f64>),
    Singles(PyReadonlyArray1<'py, f32>),
    Integers(PyReadonlyArray1<'py, i64>),
    Flags(PyReadonlyArray1<'py, bool>),
    /// Anything, taken as text. `None` is an empty cell.
    Objects(PyReadonlyArray1<'py, Py<PyAny>>),
    Vectors(Rows<'py>),
    Arrow(PyArray),
    /// Such as geometry in well-known binary.
    Bytes(Vec<Option<PyBackedBytes>>),
}

impl Column<'_> {
    fn into_array(self) -> PyResult<ArrayRef> {
        Ok(match self {
            Self::Doubles(values) => Arc::new(Float64Array::from(values.as_array().to_vec())),
            Self::Singles(values) => Arc::new(Float32Array::from(values.as_array().to_vec())),
            Self::Integers(values) => Arc::new(Int64Array::from(values.as_array().to_vec())),
            Self::Flags(values) => Arc::new(BooleanArray::from(values.as_array().to_vec())),
            Self::Objects(cells) => {
                let mut texts = LargeStringBuilder::new();
                for cell in cells.as_array().iter().map(|cell| cell.bind(cells.py())) {
                    match cell.is_none() {
                        true => texts.append_null(),
                        false => texts.append_value(cell.str()?.to_string_lossy()),
                    }
                }
                Arc::new(texts.finish())
            }
            Self::Vectors(rows) => {
                let (values, width): (ArrayRef, _) = match rows {
                    Rows::F32(rows) => {
                        (Arc::new(Float32Array::from(rows.as_slice()?.to_vec())), rows.shape()[1])
                    }
                    Rows::F64(rows) => {
                        (Arc::new(Float64Array::from(rows.as_slice()?.to_vec())), rows.shape()[1])
                    }
                };
                let element = Arc::new(Field::new_list_field(values.data_type().clone(), true));
                Arc::new(
                    FixedSizeListArray::try_new(element, width.try_into()?, values, None).map_err(refuse)?,
                )
            }
            Self::Bytes(cells) => Arc::new(LargeBinaryArray::from_iter(cells)),
            Self::Arrow(array) => array.into_inner().0,
        })
    }
}

fn refuse(cause: impl ToString) -> PyErr {
    DataError::new_err(cause.to_string())
}

/// A frame's columns, until a fit takes them.
#[pyclass(frozen, module = "kleave._engine")]
pub(crate) struct Table(Mutex<Option<kleave_io::Table>>);

#[pymethods]
impl Table {
    /// Shares the columns of anything that has Arrow's PyCapsule interface. `name` stands for it in messages.
    #[staticmethod]
    fn from_arrow(name: &str, frame: PyTable) -> PyResult<Self> {
        let (batches, schema) = frame.into_inner();
        Self::new(name, schema, batches)
    }

    /// `metadata` is what a Parquet file of the frame would say of its index and its geometry.
    #[staticmethod]
    fn from_columns(
        name: &str,
        columns: Vec<(String, Column<'_>)>,
        metadata: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let arrays = columns.into_iter().map(|(header, column)| Ok((header, column.into_array()?, true)));
        let batch = RecordBatch::try_from_iter_with_nullable(arrays.collect::<PyResult<Vec<_>>>()?)
            .map_err(refuse)?;
        let schema =
            batch.schema().as_ref().clone().with_metadata(metadata.into_iter().collect::<HashMap<_, _>>());
        Self::new(name, Arc::new(schema), vec![batch])
    }
}

impl Table {
    fn new(name: &str, schema: SchemaRef, batches: Vec<RecordBatch>) -> PyResult<Self> {
        let table =
            kleave_io::Table::from_arrow(name, schema, batches).map_err(|error| raise_table(error.into()))?;
        Ok(Self(Mutex::new(Some(table))))
    }

    pub(crate) fn take(&self) -> PyResult<kleave_io::Table> {
        let table = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        table.ok_or_else(|| refuse("a table serves only one fit"))
    }
}
