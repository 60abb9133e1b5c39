use std::io::Write;

use kleave_io::{Encoding, Format, ReadOptions};
use proptest::prelude::*;

use crate::{as_text, assert_mentions, column, open, open_with, refusal, seeded, written};

fn encoded(label: &str) -> ReadOptions {
    ReadOptions { encoding: Encoding::for_label(label.as_bytes()), ..ReadOptions::default() }
}

#[test]
fn the_separator_is_found_and_kept() {
    let cases = [
        ("1,5;2,5\n3,5;4,5\n", "1,5;2,5;1\n3,5;4,5;2\n"),
        ("a;b,1,2\nc;d,3,4\n", "a;b,1,2,1\nc;d,3,4,2\n"),
        ("n\tv\nStore 1\t3\nStore 2\t4\n", "n\tv\tg\nStore 1\t3\t1\nStore 2\t4\t2\n"),
        ("  10   20\n 300 \t40  \n", "  10   20 1\n 300 \t40   2\n"),
        ("x y\r100 200\r300 400\r", "x y g\r100 200 1\r300 400 2\r"),
        ("n|v\r\n\"a|\r\nb\"|00123\n", "n|v|g\r\n\"a|\r\nb\"|00123|1\n"),
        ("n, v\n5\" pipe, \"1\"", "n, v,g\n5\" pipe, \"1\",1"),
        ("price\n1,5\n2,25\n", "price;g\n1,5;1\n2,25;2\n"),
        ("\u{feff}sep=:\nn:v\na:1\n", "\u{feff}sep=:\nn:v:g\na:1:1\n"),
    ];
    for (input, output) in cases {
        assert_eq!(as_text(&open(input)), output);
    }
}

#[test]
fn another_separator_quotes_what_it_must() {
    assert_eq!(
        written(&open("n,v\r\n\"a,b\",1\r\nc\td,2\r\n"), Format::Tsv),
        b"n\tv\tg\r\na,b\t1\t1\r\n\"c\td\"\t2\t2\r\n"
    );
    assert_eq!(written(&open(" 1  2\n 3  4\n"), Format::Csv), b"1,2,1\n3,4,2\n");
}

#[test]
fn utf16_goes_back_as_utf16() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
        let table = open(utf16("\u{feff}纬度\tn\r\n1.5\tZoë 🙂\r\n"));
        assert_eq!(column(&table, "纬度").unwrap(), [1.5]);
        assert_eq!(written(&table, Format::Text), utf16("\u{feff}纬度\tn\tg\r\n1.5\tZoë 🙂\t1\r\n"));
    }
    assert_mentions(refusal(b"x\0,\0y\0\n\x001\0,\x002\0"), &["--encoding utf-16le"]);
}

#[test]
fn undecodable_bytes_pass_only_into_text() {
    let table = open(b"n,v\nCaf\xe9,1\n");
    assert_eq!(written(&table, Format::Text), b"n,v,g\nCaf\xe9,1,1\n");
    for format in [Format::Xlsx, Format::Parquet] {
        assert_mentions(table.check_format(format).unwrap_err(), &["line 2, column n", "--encoding"]);
    }
    assert_mentions(refusal(b"Caf\xe9,v\na,1\n"), &["line 1", "header", "--encoding"]);
}

#[test]
fn a_named_encoding_is_read_and_kept() {
    let table = open_with(b"Caf\xe9;v\na;5 \x80\n", &encoded("latin1")).unwrap();
    assert_eq!((table.column("café").unwrap(), column(&table, "v").unwrap()), (0, vec![5.0]));
    assert_eq!(written(&table, Format::Text), b"Caf\xe9;v;g\na;5 \x80;1\n");

    // The second byte of ポ is a bar.
    let table = open_with(b"n|v\n\x83\x7c|1\nb|2\n", &encoded("shift_jis")).unwrap();
    assert_eq!(table.texts(0).unwrap(), ["ポ", "b"]);
    assert_eq!(written(&table, Format::Text), b"n|v|g\n\x83\x7c|1|1\nb|2|2\n");
}

#[test]
fn gzip_is_undone_and_a_cut_file_refused() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"x,y\n1,2\n3,4\n").unwrap();
    let packed = encoder.finish().unwrap();
    assert_eq!(column(&open(&packed), "y").unwrap(), [2.0, 4.0]);
    assert_mentions(refusal(&packed[..packed.len() - 6]), &["gzip", "cut short"]);
}

#[test]
fn a_long_file_keeps_its_order_across_blocks() {
    let lines = |cell: &dyn Fn(usize) -> String| {
        (0..30_000).map(|row| format!("\"r\n{row}\",{row}{}\n", cell(row))).collect::<String>()
    };
    let table = open(format!("n,v\n{}", lines(&|_| String::new())));
    assert!(column(&table, "v").unwrap().into_iter().eq((0..30_000).map(f64::from)));
    assert_eq!(as_text(&table), format!("n,v,g\n{}", lines(&|row| format!(",{}", row % 2 + 1))));
    assert_eq!(table.place(29_999).to_string(), "line 60000");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_dialect_gives_its_cells_and_is_written_back(
        rows in prop::collection::vec(("[a-cé][a-c,;|\t\" \r\n]{0,6}[a-c]", -999..999i32, 0..99u8), 2..9),
        separator in prop::sample::select(&[",", ";", "\t", "|"][..]),
        end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        top in prop::sample::select(&["", "\u{feff}", "A title\n\n"][..]),
        quote_all in any::<bool>(),
    ) {
        let quoted = |cell: &str| match quote_all || cell.contains(separator) || cell.contains(['"', '\r', '\n']) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.to_owned(),
        };
        let mut lines = vec![["name", "x", "y"].map(quoted).join(separator)];
        lines.extend(rows.iter().map(|(name, x, y)| [quoted(name), quoted(&x.to_string()), quoted(&format!("{y}.5"))].join(separator)));
        let table = open(format!("{top}{}{end}", lines.join(end)));

        prop_assert_eq!(table.texts(0).unwrap(), rows.iter().map(|row| row.0.clone()).collect::<Vec<_>>());
        prop_assert_eq!(column(&table, "x").unwrap(), rows.iter().map(|row| f64::from(row.1)).collect::<Vec<_>>());
        let added = std::iter::once("g").chain(["1", "2"].into_iter().cycle());
        let expected: String = lines.iter().zip(added).map(|(line, cell)| format!("{line}{separator}{cell}{end}")).collect();
        prop_assert_eq!(as_text(&table), format!("{top}{expected}"));
    }

    #[test]
    fn well_formed_text_is_split_as_simd_csv_splits_it(
        rows in prop::collection::vec(["[ab]{0,3}", "\"([ab,\n]|\"\"|\r\n){0,5}\"", "[0-9]"], 1..9),
        end in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        let text = rows.iter().fold(format!("p,q,x{end}"), |text, row| text + &row.join(",") + end);
        let options = ReadOptions { delimiter: Some(b','), header: Some(true), ..ReadOptions::default() };
        let table = open_with(&text, &options).unwrap();
        let mut reader = simd_csv::Reader::from_reader(text.as_bytes());
        let records: Vec<_> = reader.byte_records().map(Result::unwrap).collect();
        for column in 0..3 {
            let cells = records.iter().map(|record| String::from_utf8_lossy(&record[column]).trim().to_owned());
            prop_assert_eq!(table.texts(column).unwrap(), cells.collect::<Vec<_>>());
        }
    }

    #[test]
    fn any_text_is_refused_or_loses_nothing(text in "([0-9a.,;\t \"\r\n]|Total|\n1,2){0,40}") {
        if let Ok(table) = open_with(&text, &ReadOptions::default()) {
            table.numbers(&Vec::from_iter(0..table.width()));
            let output = as_text(&table);
            let mut kept = output.chars();
            prop_assert!(text.chars().filter(char::is_ascii_alphanumeric).all(|c| kept.any(|other| other == c)));
        }
    }
}
