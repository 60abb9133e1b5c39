use kleave_io::ReadOptions;

use crate::{as_text, assert_mentions, column, open, open_with, refusal};

#[test]
fn what_surrounds_the_table_is_not_data() {
    let (header, body) = ("shop,sales,staff\n", "a,10,1\nb,25,2\nc,40,7\n");
    let files = [
        format!("Sales in May\n\n{header}{body}"),
        format!("Sales in May,,\n,,\n{header}{body}"),
        format!("Report:,Sales\nRows:,3\nBy:,Finance\n\n{header}{body}"),
        format!(",Figures,Figures\n{header}{body}"),
        format!("# exported today\n{header}\n{body},,\n \n"),
        format!("{header}{body}Total,75,10\n"),
        format!("{header}{body}\nGrand total:,999,\n"),
        format!("{header}{body},75,10\n"),
        format!("{header}{body}Sum,75,10\nAverage,25,3.3333\n"),
        format!("{header}{body}合计,75,10\n"),
        format!("{header}{body}Source: our own figures\n"),
        format!("{header}{body},,\nSource: our own figures,,\n"),
        format!("{header}a,10,1\nb,25,2\nNorth total,35,3\nc,40,7\nSouth total,40,7\nTotal,75,10\n"),
        format!("{header}a,10,1\n\u{feff}{header}b,25,2\nc,40,7\n"),
        format!("sep=,\n{header}{body}"),
        "shop,sales,staff\na,10,1,\nb,25,2,,\nc,40,7,\n".into(),
        ",shop,,SALES ,staff,\n,a,,10,1,\n,b,,25,2,\n,c,,40,7,\n".into(),
    ];
    for file in files {
        assert_eq!(column(&open(&file), "sales").unwrap(), [10.0, 25.0, 40.0], "{file:?}");
    }
}

#[test]
fn sums_below_a_table_of_numbers_are_totals() {
    let rows: String = (1..=12).map(|row| format!("{row},{}\n", row * row)).collect();
    assert_eq!(open(format!("a,b\n{rows}78,650\n")).len(), 12);
    assert_eq!(open(format!("a,b\n{rows}78,651\n")).len(), 13);
    assert_eq!(open("x,y\n0,0\n1,1\n2,2\n3,3\n").len(), 4);
}

#[test]
fn rows_that_only_resemble_totals_or_notes_are_data() {
    for last in ["Total,47.1,2.5", "Total Wine,470,25", "Sum Foods,,", "Rouen,,"] {
        let table = open(format!("name,lat,lon\nShell,48.5,2.2\nEsso,45.7,4.8\n{last}\n"));
        assert_eq!((table.len(), table.notes()), (3, &[][..]), "{last}");
    }
}

#[test]
fn a_sum_by_chance_does_not_make_a_totals_row() {
    assert_eq!(open("name,x,y\nShell,1,2\nEsso,4,2\nTotal,3,4\nBP,5,5\nAral,7,1\nJet,2,2\n").len(), 6);
    assert_eq!(open("name,x,y\na,1,1\nb,1,1\nTotal Wine,1,1\nd,3,3\n").len(), 4);
}

#[test]
fn one_word_among_the_numbers_of_the_last_row_is_not_a_note() {
    assert_mentions(column(&open("x,y\n1,2\n3,4\nabc,\n"), "x").unwrap_err(), &["line 4"]);
}

#[test]
fn the_first_row_is_a_header_unless_it_has_the_numbers() {
    let cases = [
        ("x,y\n1,2\n", true, 1),
        ("1,2\n3,4\n", false, 2),
        ("a,1,2\nb,3,4\n", false, 2),
        ("1,,2\n3,4,5\n6,7,8\n", false, 3),
        ("name,2020,total\na,1,2\n", true, 1),
        (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", true, 2),
        (",v\n0,1.5\n1,2.5\n", true, 2),
        ("source,target\na,b\n", true, 1),
        ("A title\n\n1,2\n3,4\n", false, 2),
        ("v\n1\n2\n", true, 2),
        ("# x y\n1 2\n3 4\n", true, 2),
    ];
    for (file, has_header, rows) in cases {
        let table = open(file);
        assert_eq!((table.has_header(), table.len()), (has_header, rows), "{file:?}");
    }
}

#[test]
fn a_header_of_years_is_pointed_out_and_can_be_forced() {
    let file = "shop,2023,2024\na,5,6\nb,7,9\n";
    assert_mentions(&open(file).notes()[0], &["line 1", "--header"]);
    let table = open_with(file, &ReadOptions { header: Some(true), ..ReadOptions::default() }).unwrap();
    assert_eq!(column(&table, "2024").unwrap(), [6.0, 9.0]);
}

#[test]
fn a_typo_in_the_first_row_does_not_make_it_the_header() {
    assert_mentions(column(&open(",x,y\n0,1O,2\n1,3,4\n2,5,6\n"), "x").unwrap_err(), &["line 2", "\"1O\""]);
}

#[test]
fn a_shifted_row_is_refused() {
    assert_mentions(refusal("n,x\na,1\nSmith, J,2\nb,3\n"), &["line 3", "3 cells", "header has 2"]);
    assert_mentions(refusal("1 2 3\n4 5\n6 7 8\n"), &["line 2", "2 cells"]);
    assert_mentions(refusal("n,x\n\"a,1\nb,2\n\"c\",3\n"), &["line 2", "quote"]);
    assert_mentions(refusal("n,x\r\n\"a\r\nb\",1\r\n\"c,2\r\n"), &["line 4", "quote"]);
}

#[test]
fn a_file_without_rows_is_refused() {
    assert_mentions(refusal(""), &["t.csv", "empty"]);
    assert_mentions(refusal(" \n,,\n"), &["empty"]);
    assert_mentions(refusal("x,y\n"), &["no rows"]);
}

#[test]
fn everything_around_the_table_is_written_back() {
    let table = open("Sales\n\nshop,v,w\na,1\n\nb,2,5,,\nTotal,3,5\nSource: us");
    assert_eq!(as_text(&table), "Sales\n\nshop,v,w,g\na,1,,1\n\nb,2,5,2\nTotal,3,5,\nSource: us");
}

#[test]
fn columns_are_found_by_name_or_position() {
    let table = open(" Net  Sales ,v,V,,7\n1,2,3,4,5\n");
    assert_eq!(table.names(), ["Net  Sales", "v", "V (2)", "4", "7"]);
    assert_eq!(["net sales", "2", "v (2)", "7"].map(|name| table.column(name).unwrap()), [0, 1, 2, 4]);
    assert_mentions(table.column("v").unwrap_err(), &["2, 3", "position"]);
    assert_mentions(table.column("net sails").unwrap_err(), &["did you mean \"Net  Sales\""]);
    assert_mentions(table.column("9").unwrap_err(), &["1 to 5"]);
    assert_eq!(open("cluster,CLUSTER_2\n1,2\n").unused_name("cluster"), "cluster_3");
}
