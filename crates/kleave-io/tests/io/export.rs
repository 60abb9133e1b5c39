use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use kleave_io::{Added, Cell, Export, Format, NewColumn, NewNumbers, Table};

use crate::{as_text, open, written};

fn bytes(table: &Table, export: Export, format: Format) -> Vec<u8> {
    let mut out = Vec::new();
    table.write(export, format, &mut out).unwrap();
    out
}

#[test]
fn some_rows_get_several_columns_in_every_format() {
    let text = open("Shops\n\nshop;x\na;1,5\nb;2\nc;3\nTotal;6,5\n");
    let labels =
        NewColumn { name: "rep".into(), values: vec!["Zoë".into()], rows: vec![Some(0), Some(0), None] };
    let numbers = NewNumbers { name: "km".into(), values: vec![0.25, 1.0, f64::NAN] };
    let columns = vec![Added::Labels(&labels), Added::Numbers(&numbers)];
    let export = Export { columns, rows: Some(&[0, 2]), ..Export::default() };
    assert_eq!(
        bytes(&text, export.clone(), Format::Text),
        "shop;x;rep;km\na;1,5;Zoë;0,25\nc;3;;\n".as_bytes()
    );
    for from in [Format::Text, Format::Xlsx, Format::Parquet] {
        let table = open(bytes(&text, Export::default(), from));
        for to in [Format::Xlsx, Format::Parquet] {
            let found = as_text(&open(bytes(&table, export.clone(), to)));
            assert_eq!(found, "shop,x,rep,km,g\na,1.5,Zoë,0.25,1\nc,3,,,2\n", "{from:?} to {to:?}");
        }
    }
}

#[test]
fn only_text_that_would_run_is_marked() {
    let running =
        ["=1+1", " =A1", "+SUM(A1:A9)", "-2+3", "@SUM (A1)", "-cmd|' /C calc'!A0", "+Sheet2!A1", "＝1+1"];
    let harmless =
        ["-5", "+1e+5", "+1 (555) 123-4567", "+49 30/1234", "-North", "@handle", "-", "=", "a=b", "-Wow!"];
    for (texts, mark) in [(&running[..], "'"), (&harmless[..], "")] {
        for &text in texts {
            let table = Table::from_rows("t", vec![text.into()], vec![vec![Cell::text(text)]]).unwrap();
            for (raw_text, mark) in [(false, mark), (true, "")] {
                let mut out = Vec::new();
                let written =
                    table.write(Export { raw_text, ..Export::default() }, Format::Csv, &mut out).unwrap();
                assert_eq!(
                    (out, written.marked_as_text),
                    (format!("{mark}{text}\n").repeat(2).into(), 2 * mark.len())
                );
            }
        }
    }
    assert_eq!(written(&open("a,x\n=1+1,2\n"), Format::Tsv), b"a\tx\tg\n=1+1\t2\t1\n");
}

#[test]
fn codes_that_look_like_exponents_stay_text() {
    let table = open("code,small,large\n12E1,1e-05,1e21\n13E2,1.5E3,2\n");
    assert_eq!(
        as_text(&open(written(&table, Format::Parquet))),
        "code,small,large,g,g\n12E1,0.00001,1e21,1,1\n13E2,1500,2,2,2\n"
    );
}

#[test]
fn a_long_workbook_has_all_its_rows_and_a_second_sheet() {
    let table = open((0..2001).map(|row| format!("{row},").repeat(100) + "a<b\n").collect::<String>());
    let groups = Table::from_rows("Groups", vec!["size".into()], vec![vec![Cell::Integer(3)]]).unwrap();
    let export = Export { second_sheet: Some(&groups), ..Export::default() };
    let mut book = Xlsx::new(Cursor::new(bytes(&table, export, Format::Xlsx))).unwrap();
    let rows = book.worksheet_range("Sheet1").unwrap();
    assert_eq!(rows.rows().nth(2000).unwrap()[99..], [Data::Float(2000.0), Data::String("a<b".into())]);
    assert_eq!(book.worksheet_range("Groups").unwrap().get((1, 0)), Some(&Data::Float(3.0)));
}
