//! The habits of particular programs.

use std::io::{Cursor, Write};

use kleave_io::{Format, degrees, quoted};

use crate::{as_text, assert_mentions, column, open, refusal, written};

#[test]
fn the_headers_of_numpy_pandas_and_r() {
    for (file, names, output) in [
        ("0,1\n.5,1.0\n2.0,3.5\n4.0,5.0\n", &["0", "1"][..], "0,1,g\n.5,1.0,1"),
        ("# x,y\n.5,1\n2,3\n4,5\n", &["x", "y"], "# x,y,g\n.5,1,1"),
        ("# Made by hand\n# x y\n.5 1\n2 3\n4 5\n", &["x", "y"], "# Made by hand\n# x y g\n.5 1 1"),
        ("# of visits,y\n.5,1\n2,3\n4,5\n", &["# of visits", "y"], "# of visits,y,g\n"),
        (
            "\"x\" \"y\"\n\"1\" .5 1\n\"2\" 2 NA\n\"7\" 4 5\n",
            &["1", "x", "y"],
            "\"x\" \"y\" g\n\"1\" .5 1 1\n",
        ),
        ("\"x\"\n\"a\"\t.5\n\"b\"\t2\n\"c\"\t4\n", &["1", "x"], "\"x\"\tg\n\"a\"\t.5\t1\n"),
    ] {
        let table = open(file);
        assert_eq!(
            (table.names(), table.is_index(0)),
            (&Vec::from_iter(names.iter().map(|name| name.to_string()))[..], names[0] == "1"),
            "{file:?}"
        );
        assert_eq!(column(&table, names[usize::from(names[0] == "1")]).unwrap(), [0.5, 2.0, 4.0], "{file:?}");
        assert!(as_text(&table).starts_with(output), "{:?}", as_text(&table));
    }
    assert_eq!(open("# x,y\n1,2\n").column("# x").unwrap(), 0);
    assert_eq!(written(&open("\"x\" \"y\"\n\"a\" 1 2\n"), Format::Csv), b",x,y,g\na,1,2,1\n");
    assert_eq!(written(&open("# x y\n1 2\n"), Format::Csv), b"x,y,g\n1,2,1\n");
    assert_eq!(open("0,1\n2,3\n4,5\n6,7\n").len(), 4);
    assert_mentions(refusal("name,x\na,1,5\nb,2,5\n"), &["3 cells"]);
}

#[test]
fn a_row_of_units_is_not_data() {
    for units in [",kg,m/s", "UTC,degrees_north,°C", "(text),[Stück],(%)", ",$,", ",-,$", ",-,-"] {
        let table = open(format!("name,x,y\n{units}\na,1,2\nb,3,4\n"));
        assert_eq!(
            (column(&table, "x").unwrap(), table.notes()),
            (vec![1.0, 3.0], &["line 2 gives units and is not data".to_owned()][..])
        );
        assert_eq!(as_text(&table), format!("name,x,y,g\n{units},\na,1,2,1\nb,3,4,2\n"));
    }
    for row in ["c,unknown,unknown", "c,n.d.,n.d.", "c,NA,N/A", "c,kg,5", "c,?,?", "c,-,-"] {
        assert_eq!(open(format!("name,x,y\n{row}\na,1,2\nb,3,4\n")).len(), 3, "{row}");
    }
}

#[test]
fn an_accountants_dash_is_zero() {
    for (zero, other) in [(" $-   ", "$5"), ("$ -", "$5"), ("$-??", "$5"), ("-   €", "5 €"), (" -   ", "5")]
    {
        assert_eq!(
            column(&open(format!("name;x\na;{zero}\nb;{other}\n")), "x").unwrap(),
            [0.0, 5.0],
            "{zero}"
        );
    }
    assert_mentions(column(&open("name,x\na,5\nb,-\n"), "x").unwrap_err(), &["not a number"]);
}

#[test]
fn degrees_minutes_and_seconds() {
    let north = [
        "40°26'15\"N",
        "40° 26′ 15″ n",
        "N 40° 26.25'",
        "40:26:15",
        "40d26m15s",
        "40 26 15 N",
        "40-26-15,0N",
        "40°26’15’’",
    ];
    for text in north {
        assert_eq!(degrees(text), Some(40.4375), "{text}");
    }
    for text in ["-0°30'", "0°30'S", "W0 30 0", "0d30m0s W", "0.5° W"] {
        assert_eq!(degrees(text), Some(-0.5), "{text}");
    }
    for text in ["40°61'", "40.5°30'", "-40°30'S", "2024-01-31", "40°26'15\"X", "1 2 3 4", "N", "°"] {
        assert_eq!(degrees(text), None, "{text}");
    }
    let table = open("name,lat\na,40°26'15\"N\nb,1°30'0\"S\n");
    assert_eq!(table.degrees(&[1]).remove(0).into_values().unwrap(), [40.4375, -1.5]);
}

#[test]
fn an_ods_sheet_is_read_as_it_shows() {
    let cell = |kind: &str, value: &str| format!("<table:table-cell office:value-type='{kind}' {value}/>");
    let text = |text: &str, more: &str| cell("string", &format!("office:string-value='{text}' {more}"));
    let rest = cell("float", "office:value='1.5'") + &cell("time", "office:time-value='PT08H30M00S'");
    let content = format!(
        "<office:document-content><table:table table:name='S'><table:table-row>{}</table:table-row>\
         <table:table-row>{}{rest}</table:table-row>\
         <table:table-row table:visibility='filter'><table:covered-table-cell/>{rest}</table:table-row>\
         </table:table></office:document-content>",
        ["area", "x", "opens"].map(|name| text(name, "")).concat(),
        text("North", "table:number-rows-spanned='2'"),
    );
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let kind = "application/vnd.oasis.opendocument.spreadsheet";
    for (name, part) in
        [("mimetype", kind), ("META-INF/manifest.xml", "<manifest/>"), ("content.xml", &content)]
    {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(part.as_bytes()).unwrap();
    }
    let table = open(archive.finish().unwrap().into_inner());
    assert_mentions(table.notes().join("\n"), &["row 3 is hidden", "row 3 takes the value of a merged cell"]);
    for format in [Format::Text, Format::Xlsx, Format::Parquet] {
        let expected = "area,x,opens,g,g\nNorth,1.5,08:30:00,1,1\nNorth,1.5,08:30:00,2,2\n";
        assert_eq!(as_text(&open(written(&table, format))), expected, "{format:?}");
    }
}

#[test]
fn a_format_that_is_not_read_is_named() {
    for (start, name) in [
        (&b"BZh91AY&SY\"\x01"[..], "bzip2"),
        (b"\xfd7zXZ\0\0", "xz"),
        (b"ARROW1\0\0", "Feather"),
        (b"\x80\x05\x95\x01", "pickle"),
        (b"{\"x\":1}\n{\"x\":2}\n", "JSON Lines"),
        (b"// exported\n{\"features\": []}", "a comment"),
        (b"```json\n{\"features\": []}", "a code fence"),
        (b"{\"features\": [\n-Infinity, NaN]}", "Infinity on line 2"),
    ] {
        assert_mentions(refusal(start), &[name, "cannot be read"]);
    }
}

#[test]
fn messages_show_text_as_it_was_typed() {
    assert_mentions(column(&open("n,x\na,1\nb,दिल्ली\nc,2\n"), "x").unwrap_err(), &["\"दिल्ली\""]);
    assert_mentions(open("n,x\na,1\n").column("मुंबई").unwrap_err(), &["\"मुंबई\""]);
    assert_eq!(quoted("a\x1b[2J\n"), r#""a\u{1b}[2J\n""#);
}

#[test]
fn codes_follow_the_first_rows_across_blocks() {
    let table = open((0..20_000).fold("rep,x\n".to_owned(), |text, row| {
        text + ["b", " a ", "", "c"][row * row / 7 % 3 + row / 19_999] + ",1\n"
    }));
    let (names, codes) = table.codes(0).unwrap();
    let decoded: Vec<&str> = codes.iter().map(|code| code.map_or("", |code| &names[code as usize])).collect();
    assert_eq!(
        (decoded, &names[..2]),
        (table.texts(0).unwrap().iter().map(String::as_str).collect(), &["b".to_owned(), "a".to_owned()][..])
    );
}

#[test]
fn one_column_of_names_is_not_split_at_its_spaces() {
    for header in ["name", "group name"] {
        let table = open(format!("{header}\nSales area 1\nSales area 2\n"));
        assert_eq!(table.texts(table.column(header).unwrap()).unwrap(), ["Sales area 1", "Sales area 2"]);
    }
    assert_eq!([open("Shops\na 1 2\nb 3 4\n").width(), open("name x\na 1\nb 2\n").width()], [3, 2]);
}
