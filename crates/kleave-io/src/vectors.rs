//! Many numbers a row, such as embeddings, in one block and no wider than they are stored.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_buffer::ScalarBuffer;
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType};
use rayon::prelude::*;

use crate::cell::{BLOCK, Class, Records};
use crate::formats::arrow::Columns;
use crate::formats::matrix::Matrix;
use crate::table::Body;
use crate::{Error, Result, Table, listed};

/// Values row after row. Either kind dereferences to a slice, and clones without a copy.
#[derive(Clone, Debug)]
pub enum Floats {
    /// From `float16` or `float32`.
    Single(ScalarBuffer<f32>),
    /// From `float64` or integers.
    Double(ScalarBuffer<f64>),
}

/// The same number of values for each row of a table. They are finite, or NaN where there is none.
#[derive(Clone, Debug)]
pub struct Vectors {
    /// The values of one row.
    pub width: usize,
    /// All of them.
    pub values: Floats,
    /// The rows that have a NaN, ascending.
    pub incomplete: Vec<usize>,
}

impl Table {
    /// Whether a column is stored as `float16` or `float32`.
    pub fn is_single(&self, column: usize) -> bool {
        self.records().class(column) == Class::Singles
    }

    /// Some columns as one block of `f32`, if [`Table::is_single`] holds for all. A NumPy array of
    /// that type is shared, not copied.
    pub fn singles(&self, columns: &[usize]) -> Option<Result<Vectors>> {
        if columns.is_empty() || !columns.iter().all(|&column| self.is_single(column)) {
            return None;
        }
        let values = match &self.holder(columns).body {
            Body::Matrix(matrix) => {
                let all = floats::<Float32Type>(&matrix.values).ok()?;
                if matrix.is_by_row && columns.iter().copied().eq(0..matrix.width) {
                    Ok(all)
                } else {
                    let mut values = vec![0.0; self.len() * columns.len()];
                    values.par_chunks_mut(columns.len()).enumerate().for_each(|(row, slots)| {
                        slots
                            .iter_mut()
                            .zip(columns)
                            .for_each(|(slot, &at)| *slot = all[matrix.index(row, at)]);
                    });
                    Ok(values.into())
                }
            }
            Body::Arrow(stored) => self.interleave(stored, columns),
            _ => return None,
        };
        Some(values.and_then(|values| self.checked(Floats::Single(values), columns.len(), |at| columns[at])))
    }

    /// A NumPy array, or a lone column of vectors, as it is: unlike features, a value may be infinite.
    pub fn bare_matrix(&self) -> Option<Result<(Floats, usize)>> {
        fn by_row<T: Float>(matrix: &Matrix) -> Option<ScalarBuffer<T::Native>> {
            let all = floats::<T>(&matrix.values).ok()?;
            let value = |at: usize| all[matrix.index(at / matrix.width, at % matrix.width)];
            Some(if matrix.is_by_row { all.clone() } else { (0..all.len()).map(value).collect() })
        }
        match &self.body {
            Body::Matrix(matrix) if self.is_single(0) => {
                Some(Ok((Floats::Single(by_row::<Float32Type>(matrix)?), matrix.width)))
            }
            Body::Matrix(matrix) => Some(Ok((Floats::Double(by_row::<Float64Type>(matrix)?), matrix.width))),
            _ if self.width() == 1 => self.lists(0),
            _ => None,
        }
    }

    /// Decodes a few columns at a time, so that the table is never held twice.
    fn interleave(&self, stored: &Columns, columns: &[usize]) -> Result<ScalarBuffer<f32>> {
        const AT_ONCE: usize = 16;
        let mut values = vec![0.0; self.len() * columns.len()];
        for (index, some) in columns.chunks(AT_ONCE).enumerate() {
            let decode = |&column: &usize| {
                let mut all = Vec::with_capacity(self.len());
                let mut take = |chunk| {
                    all.extend_from_slice(&floats::<Float32Type>(&chunk).map_err(|cause| cause.to_string())?);
                    Ok(())
                };
                stored.stream(column, &mut take).map_err(|cause| self.undecoded(column, &cause))?;
                Ok(all)
            };
            let decoded: Vec<Vec<f32>> = some.par_iter().map(decode).collect::<Result<_>>()?;
            values.par_chunks_mut(columns.len()).with_min_len(BLOCK).enumerate().for_each(|(row, slots)| {
                slots[index * AT_ONCE..].iter_mut().zip(&decoded).for_each(|(slot, all)| *slot = all[row]);
            });
        }
        Ok(values.into())
    }

    /// How many numbers each cell of a column holds, if its first cells are lists of equal length.
    pub fn vector_width(&self, column: usize) -> Option<usize> {
        let (stored, _) = self.number_lists(column)?;
        let mut lengths = Vec::new();
        // An error is the way to stop the stream, at the first chunk that has a list.
        let _ = stored.stream(column, &mut |chunk| {
            lengths.extend(
                spans(&chunk).map_err(|cause| cause.to_string())?.1.iter().flatten().map(|span| span.len()),
            );
            if lengths.is_empty() { Ok(()) } else { Err(String::new()) }
        });
        lengths.first().copied().filter(|&first| first > 0 && lengths.iter().all(|&length| length == first))
    }

    /// A column of equal-length lists of numbers as one block. `None` if its cells are no such lists.
    pub fn vectors(&self, column: usize) -> Option<Result<Vectors>> {
        Some(self.lists(column)?.and_then(|(values, width)| self.checked(values, width, |_| column)))
    }

    fn lists(&self, column: usize) -> Option<Result<(Floats, usize)>> {
        let (stored, element) = self.number_lists(column)?;
        Some(match element {
            DataType::Float16 | DataType::Float32 => self
                .flatten::<Float32Type>(stored, column)
                .map(|(values, width)| (Floats::Single(values), width)),
            _ => self
                .flatten::<Float64Type>(stored, column)
                .map(|(values, width)| (Floats::Double(values), width)),
        })
    }

    fn number_lists(&self, column: usize) -> Option<(&Columns, &DataType)> {
        let Body::Arrow(stored) = &self.holder(&[column]).body else { return None };
        match stored.schema.field(column).data_type() {
            DataType::List(element) | DataType::LargeList(element) | DataType::FixedSizeList(element, _) => {
                Some((stored, element.data_type())).filter(|(_, kind)| kind.is_numeric())
            }
            _ => None,
        }
    }

    fn flatten<T: Float>(&self, stored: &Columns, column: usize) -> Result<(ScalarBuffer<T::Native>, usize)> {
        let (mut values, mut width, mut rows) = (Vec::new(), None, 0);
        let mut refusal = None;
        let streamed = stored.stream(column, &mut |chunk| {
            let (elements, spans) = spans(&chunk).map_err(|cause| cause.to_string())?;
            let elements = floats::<T>(&elements).map_err(|cause| cause.to_string())?;
            for span in spans {
                rows += 1;
                let Some(span) = span.filter(|span| !span.is_empty()) else { continue };
                let first = *width.get_or_insert(span.len());
                if values.is_empty() {
                    refusal = stored.check_cells(self.file(), first).err();
                    values.reserve_exact(if refusal.is_none() { stored.count() * first } else { 0 });
                } else if span.len() != first {
                    let name = listed([&self.names()[column]]);
                    let problem = format!("column {name} has {} numbers here, but {first} above", span.len());
                    refusal = Some(Error::row(self.file(), self.place(rows - 1), problem));
                }
                if refusal.is_some() {
                    return Err(String::new());
                }
                values.resize((rows - 1) * first, T::NAN);
                values.extend_from_slice(&elements[span]);
            }
            Ok(())
        });
        streamed.map_err(|cause| refusal.unwrap_or_else(|| self.undecoded(column, &cause)))?;
        let width =
            width.ok_or_else(|| self.cell_error(0, column, "has no numbers, nor has any cell below"))?;
        values.resize(rows * width, T::NAN);
        Ok((values.into(), width))
    }

    /// Finds the rows with gaps, and refuses infinities. `column` is that of a position in the row.
    fn checked(&self, values: Floats, width: usize, column: impl Fn(usize) -> usize) -> Result<Vectors> {
        fn find<T: Copy + Into<f64> + Sync>(values: &[T], width: usize) -> Vec<(usize, Option<usize>)> {
            let rows = values.par_chunks(width).enumerate();
            // Without an early exit the test is vectorised.
            rows.filter(|(_, row)| row.iter().fold(false, |any, &value| any | !value.into().is_finite()))
                .map(|(index, row)| (index, row.iter().position(|&value| value.into().is_infinite())))
                .collect()
        }
        let found = match &values {
            Floats::Single(values) => find(values, width),
            Floats::Double(values) => find(values, width),
        };
        if let Some((row, at)) = found.iter().find_map(|&(row, at)| Some((row, at?))) {
            return Err(self.cell_error(row, column(at), "is not a finite number"));
        }
        Ok(Vectors { width, values, incomplete: found.into_iter().map(|(row, _)| row).collect() })
    }
}

trait Float: ArrowPrimitiveType {
    const NAN: Self::Native;
}

impl Float for Float32Type {
    const NAN: f32 = f32::NAN;
}

impl Float for Float64Type {
    const NAN: f64 = f64::NAN;
}

/// An array's numbers, with NaN for a null.
fn floats<T: Float>(array: &ArrayRef) -> Result<ScalarBuffer<T::Native>, ArrowError> {
    let array = cast(array, &T::DATA_TYPE)?;
    let array = array.as_primitive::<T>();
    Ok(match array.null_count() {
        0 => array.values().clone(),
        _ => array.iter().map(|value| value.unwrap_or(T::NAN)).collect(),
    })
}

type Span = Option<std::ops::Range<usize>>;

/// The elements of a chunk of lists, and where each row's are among them.
fn spans(chunk: &ArrayRef) -> Result<(ArrayRef, Vec<Span>), ArrowError> {
    let (DataType::List(element) | DataType::LargeList(element) | DataType::FixedSizeList(element, _)) =
        chunk.data_type()
    else {
        return Err(ArrowError::CastError(format!("{} is not a list", chunk.data_type())));
    };
    let lists = cast(chunk, &DataType::LargeList(element.clone()))?;
    let lists = lists.as_list::<i64>();
    let ends = lists.value_offsets();
    let (first, last) = (ends[0] as usize, ends[lists.len()] as usize);
    let span =
        |row: usize| lists.is_valid(row).then(|| ends[row] as usize - first..ends[row + 1] as usize - first);
    Ok((lists.values().slice(first, last - first), (0..lists.len()).map(span).collect()))
}
