//! NumPy's `.npy`: a matrix, or one column, without a header.

use std::io::Write;

use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::matrix::Matrix;
use crate::error::damaged;
use crate::extended::{Extended, Failure, Kind};
use crate::layout::Layout;
use crate::table::Body;
use crate::{Cell, Error, Result, Table, limits};

const WANTED: &str =
    "only arrays of integers, float16, float32 or float64 in one or two dimensions can be read";

pub(crate) fn read(file: &str, mut bytes: Vec<u8>) -> Result<Table> {
    // The header is a Python literal, whose parser is slow on deep brackets. A plain array has two.
    let length = if bytes.get(6) == Some(&1) { 2 } else { 4 };
    let declared = bytes.iter().skip(8).take(length).rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let brackets = bytes.iter().skip(8 + length).take(declared).filter(|byte| b"([{".contains(byte)).count();
    if brackets > 2 || declared > 10_000 {
        return Err(Error::file(file, format!("it holds records, not a matrix; {WANTED}")));
    }
    let mut data = &bytes[..];
    let header = NpyHeader::from_reader(&mut data).map_err(damaged(file, "NumPy"))?;
    let start = bytes.len() - data.len();
    let [rows, width] = match *header.shape() {
        [rows] => [rows as usize, 1],
        [rows, width] => [rows as usize, width as usize],
        ref shape => {
            return Err(Error::file(file, format!("its array has {} dimensions; {WANTED}", shape.len())));
        }
    };
    if rows == 0 || width == 0 {
        return Err(Error::file(file, "it has no rows of data"));
    }
    let dtype = header.dtype();
    let Some((kind, size, order)) = element(&dtype) else {
        return Err(Error::file(file, format!("its array has the type {}; {WANTED}", dtype.descr())));
    };
    if rows.saturating_mul(width).saturating_mul(size) > data.len() {
        return Err(Error::file(
            file,
            format!("it is cut short of the {rows} × {width} values that it declares"),
        ));
    }
    limits::check_shape(file, bytes.len(), rows, width)?;

    if order != Endianness::of_machine() {
        bytes[start..].chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    // The file's own bytes serve as the array, unless they are not aligned.
    let values = ArrayData::builder(kind)
        .len(rows * width)
        .add_buffer(Buffer::from_vec(bytes).slice_with_length(start, rows * width * size))
        .align_buffers(true)
        .build()
        .map_err(damaged(file, "NumPy"))?;
    let matrix =
        Matrix { values: arrow_array::make_array(values), width, is_by_row: header.order() == Order::C };
    Table::new(file, Body::Matrix(matrix), Layout::plain(rows, width), None)
}

/// The type, size and byte order of a number.
fn element(dtype: &DType) -> Option<(DataType, usize, Endianness)> {
    let DType::Plain(plain) = dtype else { return None };
    let kind = match (plain.type_char(), plain.size_field()) {
        (TypeChar::Float, 8) => DataType::Float64,
        (TypeChar::Float, 4) => DataType::Float32,
        (TypeChar::Float, 2) => DataType::Float16,
        (TypeChar::Int, 8) => DataType::Int64,
        (TypeChar::Int, 4) => DataType::Int32,
        (TypeChar::Int, 2) => DataType::Int16,
        (TypeChar::Int, 1) => DataType::Int8,
        (TypeChar::Uint, 8) => DataType::UInt64,
        (TypeChar::Uint, 4) => DataType::UInt32,
        (TypeChar::Uint, 2) => DataType::UInt16,
        (TypeChar::Uint, 1) => DataType::UInt8,
        _ => return None,
    };
    Some((kind, plain.size_field() as usize, plain.endianness()))
}

/// Writes the first new column alone. An empty cell is −1 among integers, and NaN among floats.
pub(crate) fn write(rows: &Extended, out: &mut dyn Write) -> Result<(), Failure> {
    let column = rows.added.first().ok_or("a .npy file holds a new column alone, and there is none")?;
    let cells = rows.rows().map(|row| column.cell(row));
    match column.kind {
        Kind::Integer => {
            array("<i8", cells.map(|cell| if let Cell::Integer(value) = cell { value } else { -1 }), out)
        }
        Kind::Float => {
            array("<f8", cells.map(|cell| if let Cell::Number(value) = cell { value } else { f64::NAN }), out)
        }
        Kind::Text => {
            let longest = cells.clone().map(|cell| cell.utf8().chars().count()).fold(1, usize::max);
            array(&format!("<U{longest}"), cells.map(|cell| cell.utf8().into_owned()), out)
        }
    }
}

fn array<T: npyz::Serialize>(
    dtype: &str,
    values: impl ExactSizeIterator<Item = T>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let options = WriteOptions::new().dtype(DType::Plain(dtype.parse()?)).shape(&[values.len() as u64]);
    let mut writer = options.writer(out).begin_nd()?;
    writer.extend(values)?;
    Ok(writer.finish()?)
}
