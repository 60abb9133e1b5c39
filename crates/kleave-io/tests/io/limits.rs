use std::io::Write;

use kleave_io::{Format, limits};

use crate::{assert_mentions, open, refusal};

#[test]
fn columns() {
    let row = |columns| "1,".repeat(columns - 1) + "1\n";
    assert_eq!(open(row(limits::COLUMNS)).width(), limits::COLUMNS);
    assert_mentions(refusal(row(limits::COLUMNS + 1)), &["limit of 100000 columns"]);
    assert_mentions(open(row(16_384)).check_format(Format::Xlsx).unwrap_err(), &["16384 columns", ".csv"]);
}

#[test]
fn cell_length() {
    let file = |length| format!("n,v\n{},1\n", "a".repeat(length));
    assert_mentions(refusal(file(limits::CELL_BYTES + 1)), &["line 2", "16 MiB"]);
    assert_mentions(
        open(file(40_000)).check_format(Format::Xlsx).unwrap_err(),
        &["line 2, column n", "32767"],
    );
}

#[test]
fn json_nesting() {
    let file = |depth| {
        format!(r#"{{"geometry":null,"properties":{{"a":{}{}}}}}"#, "[".repeat(depth), "]".repeat(depth))
    };
    assert_eq!(open(file(limits::JSON_DEPTH - 2)).len(), 1);
    assert_mentions(refusal(file(limits::JSON_DEPTH - 1)), &["100 levels"]);
}

#[test]
fn expansion() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&[b'1'; 1 << 20]).unwrap();
    let member = encoder.finish().unwrap();
    assert_mentions(
        refusal(member.repeat((limits::EXPANSION_FLOOR >> 20) + 1)),
        &["expands past", "256 MiB"],
    );
}

#[test]
fn a_rectangle_that_dwarfs_its_file() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, 1).unwrap().write(1_000_000, 16_000, 1).unwrap();
    assert_mentions(refusal(book.save_to_buffer().unwrap()), &["1000001 rows of 16001 columns", "limit"]);
    assert_mentions(
        refusal(format!("x{}\n{}", ",".repeat(9_999), "1\n".repeat(3_000))),
        &["3000 rows of 10000 columns"],
    );
}
