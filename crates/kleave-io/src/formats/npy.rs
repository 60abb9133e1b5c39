//! NumPy's `.npy`: a matrix, or one column, without a header.

use std::io;
use std::sync::Arc;

use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type,
    UInt64Type,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray, RecordBatch};
use npyz::{DType, NpyFile, Order, TypeChar};

use super::arrow::Batches;
use crate::error::damaged;
use crate::layout::Layout;
use crate::table::Body;
use crate::{Error, Result, Table, limits};

const WANTED: &str = "only arrays of integers, float32 or float64 in one or two dimensions can be read";

pub(crate) fn read(file: &str, bytes: &[u8]) -> Result<Table> {
    // The header is a Python literal, whose parser is slow on deep brackets. A plain array has two.
    let length = if bytes.get(6) == Some(&1) { 2 } else { 4 };
    let declared = bytes.iter().skip(8).take(length).rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let brackets = bytes.iter().skip(8 + length).take(declared).filter(|byte| b"([{".contains(byte)).count();
    if brackets > 2 || declared > 10_000 {
        return Err(Error::file(file, format!("it holds records, not a matrix; {WANTED}")));
    }
    let array = NpyFile::new(bytes).map_err(damaged(file, "NumPy"))?;
    let [rows, width] = match *array.shape() {
        [rows] => [rows as usize, 1],
        [rows, width] => [rows as usize, width as usize],
        ref shape => {
            return Err(Error::file(file, format!("its array has {} dimensions; {WANTED}", shape.len())));
        }
    };
    if rows == 0 || width == 0 {
        return Err(Error::file(file, "it has no rows of data"));
    }
    if rows.saturating_mul(width) > bytes.len() {
        return Err(Error::file(
            file,
            format!("it is cut short of the {rows} × {width} values that it declares"),
        ));
    }
    limits::check_shape(file, bytes.len(), rows, width)?;

    let dtype = array.dtype();
    let kind =
        if let DType::Plain(kind) = &dtype { Some((kind.type_char(), kind.size_field())) } else { None };
    let columns = match kind {
        Some((TypeChar::Float, 8)) => columns::<Float64Type>,
        Some((TypeChar::Float, 4)) => columns::<Float32Type>,
        Some((TypeChar::Int, 8)) => columns::<Int64Type>,
        Some((TypeChar::Int, 4)) => columns::<Int32Type>,
        Some((TypeChar::Int, 2)) => columns::<Int16Type>,
        Some((TypeChar::Int, 1)) => columns::<Int8Type>,
        Some((TypeChar::Uint, 8)) => columns::<UInt64Type>,
        Some((TypeChar::Uint, 4)) => columns::<UInt32Type>,
        Some((TypeChar::Uint, 2)) => columns::<UInt16Type>,
        Some((TypeChar::Uint, 1)) => columns::<UInt8Type>,
        _ => return Err(Error::file(file, format!("its array has the type {}; {WANTED}", dtype.descr()))),
    };
    let columns = columns(array, rows, width).map_err(damaged(file, "NumPy"))?;
    let named = columns.into_iter().enumerate().map(|(index, column)| ((index + 1).to_string(), column));
    let batch = RecordBatch::try_from_iter(named).map_err(damaged(file, "NumPy"))?;
    Table::new(file, Body::Arrow(Batches::new(batch.schema(), vec![batch])), Layout::plain(rows, width), None)
}

fn columns<T: ArrowPrimitiveType<Native: npyz::Deserialize>>(
    array: NpyFile<&[u8]>,
    rows: usize,
    width: usize,
) -> io::Result<Vec<ArrayRef>> {
    let by_row = array.order() == Order::C;
    let mut columns: Vec<Vec<T::Native>> = (0..width).map(|_| Vec::with_capacity(rows)).collect();
    for (index, value) in array.data().map_err(io::Error::other)?.enumerate() {
        columns[if by_row { index % width } else { index / rows }].push(value?);
    }
    Ok(columns
        .into_iter()
        .map(|values| Arc::new(PrimitiveArray::<T>::new(values.into(), None)) as ArrayRef)
        .collect())
}
