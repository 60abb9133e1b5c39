use kleave_io::{Decimal, ReadOptions, Result};
use proptest::prelude::*;

use crate::{assert_mentions, column, open, open_with, seeded};

fn file(separator: char, cells: &[impl AsRef<str>]) -> String {
    let rows = cells.iter().map(|cell| format!("a{separator}\"{}\"\n", cell.as_ref()));
    format!("name{separator}v\n{}", rows.collect::<String>())
}

fn read(separator: char, cells: &[impl AsRef<str>]) -> Result<Vec<f64>> {
    column(&open(file(separator, cells)), "v")
}

#[test]
fn ordinary_spellings_have_their_values() {
    let cases: &[(&[&str], &[f64])] = &[
        (&["1,234.5", "2,000"], &[1234.5, 2000.0]),
        (&["1.234,5", "2.000"], &[1234.5, 2000.0]),
        (&["0,5", "1,234"], &[0.5, 1.234]),
        (&["1 234,5", "12\u{a0}000", "1\u{202f}000\u{202f}000"], &[1234.5, 12000.0, 1e6]),
        (&["1'234.50", "12,34,567.0"], &[1234.5, 1234567.0]),
        (&["$1,200", "-$3", "$-4", "($5)", "$ (6)", "7"], &[1200.0, -3.0, -4.0, -5.0, -6.0, 7.0]),
        (&["12,50 €", "€3", "4,00- €"], &[12.5, 3.0, -4.0]),
        (&["R$ 1.200,00", "R$ 5"], &[1200.0, 5.0]),
        (&["7%", "12.5 %", "0"], &[0.07, 0.125, 0.0]),
        (&["−3", "4-", "+5", ".5", "1e3", "１２"], &[-3.0, -4.0, 5.0, 0.5, 1000.0, 12.0]),
        (&["1,5E+03", "2"], &[1500.0, 2.0]),
        (&["12 kg", "3.5 kg"], &[12.0, 3.5]),
        (&["1.234", "2.5"], &[1.234, 2.5]),
        (&["1.234", "5.678", "3"], &[1.234, 5.678, 3.0]),
    ];
    for (cells, values) in cases {
        assert_eq!(read(',', cells).unwrap(), *values, "{cells:?}");
    }
}

#[test]
fn marks_of_absence_are_empty() {
    let values = read(',', &["1", "", " ", "NA", "n/a", "NaN", "NULL", "\\N", "#N/A"]).unwrap();
    assert_eq!(values.iter().filter(|value| value.is_nan()).count(), 8);
}

#[test]
fn a_doubtful_cell_is_named() {
    let cases: &[(&[&str], &str)] = &[
        (&["1", "two", "3"], "\"two\" is not a number"),
        (&["1", "-inf", "3"], "not a finite number"),
        (&["1", "1e999", "3"], "not a finite number"),
        (&["1.5", "2,5", "3.5"], "decimal comma"),
        (&["$1", "€2", "$3"], "another currency"),
        (&["1%", "2", "3%"], "no percent sign"),
        (&["100", "2k", "300"], "not a number"),
        (&["1", "1,23,4", "3"], "not a number"),
        (&["1", "--2", "3"], "not a number"),
        (&["5", "1,234", "7"], "--decimal"),
    ];
    for (cells, problem) in cases {
        assert_mentions(read(',', cells).unwrap_err(), &["t.csv, line 3, column v", problem]);
    }
}

#[test]
fn an_ambiguous_mark_is_settled_by_the_flag_or_by_other_columns() {
    for (decimal, value) in [(Decimal::Point, 1234.0), (Decimal::Comma, 1.234)] {
        let options = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        assert_eq!(column(&open_with(file(',', &["1,234"]), &options).unwrap(), "v").unwrap(), [value]);
    }
    assert_mentions(read(';', &["1.234", "5"]).unwrap_err(), &["ambiguous"]);
    assert_eq!(column(&open("a;v\n0,5;1.234\n2;5\n"), "v").unwrap(), [1234.0, 5.0]);
    assert_eq!(column(&open("a;v\n0.5;1.234\n2;5\n"), "v").unwrap(), [1.234, 5.0]);
}

#[test]
fn many_groups_of_three_beside_bare_numbers_are_thousands() {
    let mut cells: Vec<String> = (1..=12).map(|index| format!("{index},{}", 500 + index)).collect();
    cells.push("214".into());
    assert_eq!(read(',', &cells).unwrap()[9..], [10510.0, 11511.0, 12512.0, 214.0]);
}

#[test]
fn points_that_may_separate_thousands_are_never_taken_on_trust() {
    let wines =
        [635, 11, 426, 11, 173, 520, 235, 76, 14, 28].map(|wines| format!("58.138\t{wines}\n")).concat();
    assert_eq!(column(&open(format!("income\twines\n{wines}")), "income").unwrap()[0], 58.138);
    let table = open(format!("income\twines\n{wines}46.340\t1.012\n"));
    for name in ["income", "wines"] {
        assert_mentions(column(&table, name).unwrap_err(), &["ambiguous"]);
    }
}

#[test]
fn the_style_is_decided_over_the_whole_of_a_long_column() {
    let mut cells = vec!["1.234"; 20_000];
    cells.push("0,5");
    assert_eq!(read('\t', &cells).unwrap()[..2], [1234.0, 1234.0]);
}

#[test]
fn addresses_and_dates_are_not_numbers() {
    for cells in
        [["12 Main", "3 Oak"], ["31.01.2024", "01.02.2024"], ["2024-01-31", "2024-02-01"], ["C1001", "C1002"]]
    {
        assert!(!open(file(',', &cells)).numbers(&[1])[0].is_numeric(), "{cells:?}");
    }
}

#[test]
fn angles_keep_their_hemisphere() {
    let table = open(file(';', &["73.5° W", "40.125N", "S 12.5", "10 deg"]));
    assert_eq!(table.degrees(&[1]).remove(0).into_values().unwrap(), [-73.5, 40.125, -12.5, 10.0]);
    assert_eq!(open(file(';', &["40,125"])).degrees(&[1]).remove(0).into_values().unwrap(), [40.125]);
}

#[test]
fn a_currency_sign_in_another_encoding_asks_for_it() {
    let numbers = open(b"n;v\na;5 \x80\nb;6 \x80\n").numbers(&[1]).remove(0);
    assert!(numbers.is_numeric());
    assert_mentions(numbers.into_values().unwrap_err(), &["line 2", "--encoding"]);
}

fn spell(cents: i64, (group, mark): (&str, char), (before, after): (&str, &str), minus: usize) -> String {
    let whole = (cents.abs() / 100).to_string();
    let groups: Vec<&str> =
        whole.as_bytes().rchunks(3).rev().map(|digits| str::from_utf8(digits).unwrap()).collect();
    let digits = format!("{}{mark}{:02}", groups.join(group), cents.abs() % 100);
    match minus {
        _ if cents >= 0 => format!("{before}{digits}{after}"),
        0 => format!("-{before}{digits}{after}"),
        1 => format!("({before}{digits}{after})"),
        _ => format!("{before}{digits}-{after}"),
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_style_gives_the_plain_values(
        cents in prop::collection::vec(prop_oneof![-2000i64..2000, -1_000_000_000_000i64..1_000_000_000_000], 1..12),
        marks in prop::sample::select(&[("", '.'), (",", '.'), ("'", '.'), ("", ','), (".", ','), ("\u{a0}", ',')][..]),
        unit in prop::sample::select(&[("", ""), ("$", ""), ("", " €"), ("CHF ", "")][..]),
        minus in 0..3usize,
    ) {
        let cells: Vec<String> = cents.iter().map(|&cents| spell(cents, marks, unit, minus)).collect();
        let plain: Vec<f64> = cents.iter().map(|cents| format!("{cents}e-2").parse().unwrap()).collect();
        prop_assert_eq!(read(';', &cells).unwrap(), plain);
    }

    #[test]
    fn any_float_reads_back_to_the_bit(values in prop::collection::vec(prop::num::f64::NORMAL, 1..8)) {
        let cells: Vec<String> = values.iter().map(|value| format!("{value:?}")).collect();
        prop_assert_eq!(read(',', &cells).unwrap(), values);
    }

    #[test]
    fn any_cell_is_finite_or_empty_or_an_error(cells in prop::collection::vec("[-0-9.,' eE%$€()kr−]{0,9}", 1..5)) {
        prop_assert!(read('\t', &cells).iter().flatten().all(|value| !value.is_infinite()));
    }
}
