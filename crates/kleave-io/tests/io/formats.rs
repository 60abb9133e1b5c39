use std::assert_matches;
use std::io::Cursor;
use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, Float32Array, RecordBatch, TimestampSecondArray, UInt8Array};
use arrow_schema::DataType;
use calamine::{Data, Reader, Xlsx};
use kleave_io::{Format, Gis, ReadOptions};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rust_xlsxwriter::{ExcelDateTime, Workbook};

use crate::{as_text, assert_mentions, column, open, open_with, refusal, written};

const SHOPS: &str =
    "zip;account;note;lat;lon\n00123;1234567890123456789;=1+1;48,5;2,25\n04500;7;Zoë;NA;190\n";

fn batch(parquet: Vec<u8>) -> RecordBatch {
    let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(parquet)).unwrap();
    builder.build().unwrap().next().unwrap().unwrap()
}

pub fn npy(description: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {description}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_format_gives_the_cells_back() {
    let expected =
        "zip,account,note,lat,lon,g,g\n00123,1234567890123456789,'=1+1,48.5,2.25,1,1\n04500,7,Zoë,,190,2,2\n";
    for format in [Format::Xlsx, Format::Parquet] {
        assert_eq!(as_text(&open(written(&open(SHOPS), format))), expected, "{format:?}");
    }
}

#[test]
fn a_workbook_keeps_text_as_text() {
    let bytes = written(&open(SHOPS), Format::Xlsx);
    assert_eq!(bytes, written(&open(SHOPS), Format::Xlsx));
    let mut book = Xlsx::new(Cursor::new(bytes)).unwrap();
    let texts = ["00123", "1234567890123456789", "=1+1"].map(|text| Data::String(text.into()));
    let expected = [&texts[..], &[48.5, 2.25, 1.0].map(Data::Float)].concat();
    assert_eq!(book.worksheet_range("Sheet1").unwrap().rows().nth(1).unwrap(), expected);
    assert!(book.worksheet_formula("Sheet1").unwrap().is_empty());
}

#[test]
fn the_sheet_with_data_is_read() {
    let mut book = Workbook::new();
    book.add_worksheet()
        .set_name("Read me")
        .unwrap()
        .write(0, 0, "The figures are on the next sheet")
        .unwrap();
    let sheet = book.add_worksheet().set_name("Shops").unwrap();
    sheet.write(0, 1, "Shops in May").unwrap().write_row(2, 1, ["opened", "sales"]).unwrap();
    let day = rust_xlsxwriter::Format::new().set_num_format("d mmm yy");
    for row in 3..6 {
        sheet.write_with_format(row, 1, ExcelDateTime::from_ymd(2024, 1, row as u8).unwrap(), &day).unwrap();
    }
    sheet
        .write(3, 2, 1.5)
        .unwrap()
        .write(4, 2, "2")
        .unwrap()
        .write(5, 2, 3)
        .unwrap()
        .write(4, 4, "a note")
        .unwrap();
    let bytes = book.save_to_buffer().unwrap();

    let table = open(&bytes);
    assert!(!table.is_whole_file() && !table.numbers(&[1])[0].is_numeric());
    assert_eq!(column(&table, "sales").unwrap(), [1.5, 2.0, 3.0]);
    let expected = ",Shops in May\n\n,opened,sales,,,g\n,2024-01-03,1.5,,,1\n,2024-01-04,2,,a note,2\n,2024-01-05,3,,,1\n";
    assert_eq!(as_text(&table), expected);
    let mut again = Xlsx::new(Cursor::new(written(&table, Format::Xlsx))).unwrap();
    assert_matches!(again.worksheet_range("Shops").unwrap().get_value((3, 1)), Some(Data::DateTime(_)));

    let sheet =
        |name: &str| open_with(&bytes, &ReadOptions { sheet: Some(name.into()), ..ReadOptions::default() });
    assert_eq!([sheet("shops").unwrap().len(), sheet("2").unwrap().len()], [3, 3]);
    assert_mentions(sheet("May").err().unwrap(), &["\"May\"", "Read me, Shops"]);
}

#[test]
fn parquet_keeps_its_types() {
    let columns: [(&str, ArrayRef); 4] = [
        ("small", Arc::new(UInt8Array::from(vec![Some(1), None]))),
        ("single", Arc::new(Float32Array::from(vec![0.1, 2.0]))),
        ("price", Arc::new(Decimal128Array::from(vec![1234, 5]).with_precision_and_scale(9, 3).unwrap())),
        ("seen", Arc::new(TimestampSecondArray::from(vec![0, 60]).with_timezone("Europe/Paris"))),
    ];
    let original = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), original.schema(), None).unwrap();
    writer.write(&original).unwrap();
    let table = open(writer.into_inner().unwrap());

    assert_eq!(column(&table, "price").unwrap(), [1.234, 0.005]);
    assert_eq!(as_text(&table).lines().nth(1), Some("1,0.1,1.234,1970-01-01T01:00:00+01:00,1"));
    let output = batch(written(&table, Format::Parquet));
    assert_eq!(
        (&output.columns()[..4], output.column(4).data_type()),
        (original.columns(), &DataType::Int64)
    );
}

#[test]
fn text_gets_the_types_that_lose_nothing() {
    let output = batch(written(&open(SHOPS), Format::Parquet));
    let types: Vec<_> = output.columns().iter().map(|column| column.data_type().to_string()).collect();
    assert_eq!(types, ["Utf8", "Int64", "Utf8", "Float64", "Float64", "Int64"]);
}

#[test]
fn numpy_arrays_are_bare_matrices() {
    let floats: Vec<u8> = [1.0f32, 2.0, 3.0, 4.5].into_iter().flat_map(f32::to_le_bytes).collect();
    assert_eq!(as_text(&open(npy("'<f4'", "False", "(2, 2)", &floats))), "1,2,1\n3,4.5,2\n");
    assert_eq!(as_text(&open(npy("'<f4'", "True", "(2, 2)", &floats))), "1,3,1\n2,4.5,2\n");
    assert_eq!(as_text(&open(npy("'>i2'", "False", "(2,)", &[1, 0, 255, 255]))), "256,1\n-1,2\n");
    assert_mentions(refusal(npy("'|O'", "False", "(2,)", &floats)), &["type", "float64"]);
    assert_mentions(refusal(npy("'<f4'", "False", "(1, 2, 2)", &floats)), &["3 dimensions"]);
    assert_mentions(refusal(npy("'<f4'", "False", "(9999999999, 2)", &floats)), &["cut short"]);
}

#[test]
fn geojson_keeps_all_that_its_features_say() {
    let first = r#"{"id":"a","type":"Feature","properties":{"n":12345678901234567890123,"tags":[1, 2]},"geometry":{"type":"Point","coordinates":[2.250,48.5,30]}}"#;
    let second = r#"{"type":"Feature","properties":null,"geometry":null}"#;
    let table =
        open(format!(r#"{{"type":"FeatureCollection","name":"shops","features":[{first},{second}]}}"#));
    assert_eq!(table.position(), Some([3, 4]));
    assert_eq!(
        as_text(&table),
        "n,tags,id,latitude,longitude,elevation,g\n12345678901234567890123,\"[1, 2]\",a,48.5,2.25,30,1\n,,,,,,2\n"
    );
    let features =
        [first.replace("[1, 2]", "[1, 2],\"g\":1"), second.replacen("null", "{\"g\":2}", 1)].join(",\n");
    let expected =
        format!("{{\"type\":\"FeatureCollection\",\"name\":\"shops\",\"features\":[\n{features}\n]}}\n");
    assert_eq!(String::from_utf8(written(&table, Format::Gis(Gis::GeoJson, None))).unwrap(), expected);
}

#[test]
fn rows_become_points_with_longitude_first() {
    let table = open("zip,lat,lon\n007,48.5,190\n008,,2\n");
    let bytes = written(&table, Format::Gis(Gis::GeoJson, Some([1, 2])));
    let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(json["features"][0]["geometry"]["coordinates"], serde_json::json!([-170.0, 48.5]));
    assert_eq!(
        json["features"][0]["properties"],
        serde_json::json!({"zip": "007", "lat": 48.5, "lon": 190, "g": 1})
    );
    assert!(json["features"][1]["geometry"].is_null());
    assert_mentions(table.check_format(Format::Gis(Gis::GeoJson, None)).unwrap_err(), &["--lat"]);

    let again = open(written(&open("lat,lon\n48.5,2\n"), Format::Gis(Gis::GeoJson, Some([0, 1]))));
    assert_eq!(again.names(), ["lat", "lon", "g"]);
}

#[test]
fn other_files_are_refused_by_name() {
    let road = r#"{"features":[{"geometry":{"type":"LineString","coordinates":[[0,0],[1,1]]}}]}"#;
    assert_mentions(refusal(road), &["feature 1", "a line"]);
    assert_mentions(refusal(r#"[{"x": 1}]"#), &["not a GeoJSON FeatureCollection"]);
    assert_mentions(refusal("<html><table>"), &["web page"]);
    for (format, name) in [(Format::Xlsx, "workbook"), (Format::Parquet, "Parquet")] {
        let bytes = written(&open(SHOPS), format);
        assert_mentions(refusal(&bytes[..bytes.len() / 2]), &["not a readable", name]);
    }
}

/// The files were written by xlwt and odfpy.
#[test]
fn xls_and_ods_are_read_alike() {
    let expected =
        "Shops in May\n\nshop,opened,sales,note,g\n007,2024-01-31,1200.5,'=1+1,1\n008,2024-02-01,80,Zoë,2\n";
    assert_eq!(as_text(&open(include_bytes!("workbooks/shops.xls"))), expected);
    assert_eq!(as_text(&open(include_bytes!("workbooks/shops.ods"))), expected);
}
