use std::sync::Arc;

use arrow_array::types::{Float32Type, Int64Type};
use arrow_array::{ArrayRef, FixedSizeListArray, Float32Array, Int64Array, ListArray, RecordBatch};
use arrow_schema::DataType;
use kleave_io::{Export, Floats, Format, Table, Vectors};

use crate::formats::npy;
use crate::{assert_mentions, open};

/// The columns as a table in memory, cut into two batches, and as read from Parquet.
fn tables(columns: Vec<ArrayRef>) -> [Table; 2] {
    let named = columns.into_iter().enumerate().map(|(index, column)| (format!("c{index}"), column));
    let batch = RecordBatch::try_from_iter(named).unwrap();
    let batches = vec![batch.slice(0, 1), batch.slice(1, batch.num_rows() - 1)];
    let table = Table::from_arrow("t.csv", batch.schema(), batches).unwrap();
    let mut bytes = Vec::new();
    table.write(Export::default(), Format::Parquet, &mut bytes).unwrap();
    [table, open(bytes)]
}

fn shown(vectors: Option<kleave_io::Result<Vectors>>) -> String {
    let Vectors { width, values, incomplete } = vectors.unwrap().unwrap();
    match values {
        Floats::Single(values) => format!("{width} f32 {:?} {incomplete:?}", &values[..]),
        Floats::Double(values) => format!("{width} f64 {:?} {incomplete:?}", &values[..]),
    }
}

#[test]
fn lists_of_equal_length_are_a_block_of_their_own_width() {
    let rows = || [None, Some(vec![Some(1.0), Some(2.0)]), Some(vec![None, Some(4.0)]), None];
    let integers = [[1, 2], [3, 4], [5, 6], [7, 8]].map(|row| Some(row.map(Some)));
    for table in tables(vec![
        Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(rows())),
        Arc::new(FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(rows(), 2)),
        Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(integers)),
        Arc::new(Int64Array::from(vec![1, 2, 3, 4])),
    ]) {
        assert_eq!([0, 1, 2, 3].map(|column| table.vector_width(column)), [Some(2), Some(2), Some(2), None]);
        for column in [0, 1] {
            assert_eq!(
                shown(table.vectors(column)),
                "2 f32 [NaN, NaN, 1.0, 2.0, NaN, 4.0, NaN, NaN] [0, 2, 3]"
            );
        }
        assert_eq!(shown(table.vectors(2)), "2 f64 [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0] []");
        assert!(table.vectors(3).is_none() && !table.numbers(&[0])[0].is_numeric());
    }
}

#[test]
fn uneven_or_infinite_lists_are_refused_by_row() {
    let lists = |last: &[f32]| {
        let rows = [&[1.0, 2.0][..], &[3.0, 4.0], last].map(|row| Some(row.iter().copied().map(Some)));
        Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(rows)) as ArrayRef
    };
    for table in tables(vec![lists(&[5.0]), lists(&[5.0, f32::INFINITY])]) {
        assert_mentions(table.vectors(0).unwrap().unwrap_err(), &["row 3", "c0 has 1 numbers here, but 2"]);
        assert_mentions(table.vectors(1).unwrap().unwrap_err(), &["row 3, column c1", "finite"]);
    }
}

#[test]
fn narrow_floats_are_never_widened_past_single_precision() {
    let singles: ArrayRef = Arc::new(Float32Array::from(vec![Some(0.5), None]));
    let halves = arrow_cast::cast(&Float32Array::from(vec![1.5, 2.0]), &DataType::Float16).unwrap();
    let mut columns = vec![singles; 17];
    columns.extend([halves, Arc::new(Int64Array::from(vec![1, 2]))]);
    for table in tables(columns) {
        assert_eq!(shown(table.singles(&[17, 0])), "2 f32 [1.5, 0.5, 2.0, NaN] [1]");
        assert_mentions(
            shown(table.singles(&Vec::from_iter(0..18))),
            &["18 f32 [0.5, ", "0.5, 1.5, NaN", "NaN, 2.0] [1]"],
        );
        assert!(table.singles(&[0, 18]).is_none());
    }
    let halves = [0x3c00u16, 0x4000, 0x4200, 0x4400].map(u16::to_le_bytes).concat();
    assert_eq!(
        shown(open(npy("'<f2'", "False", "(2, 2)", &halves)).singles(&[0, 1])),
        "2 f32 [1.0, 2.0, 3.0, 4.0] []"
    );
    assert_eq!(
        shown(open(npy("'<f2'", "True", "(2, 2)", &halves)).singles(&[0, 1])),
        "2 f32 [1.0, 3.0, 2.0, 4.0] []"
    );
}
