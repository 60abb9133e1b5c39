//! Tables through the crate's public interface.

mod export;
mod formats;
mod graphs;
mod layout;
mod limits;
mod numbers;
mod output;
mod spatial;
mod text;
mod vectors;
mod writers;

use kleave_io::{Format, Input, NewColumn, ReadOptions, Result, Table};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

fn open_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table> {
    Input::new("t.csv", bytes.as_ref().to_vec())?.into_table(options)
}

fn open(bytes: impl AsRef<[u8]>) -> Table {
    open_with(bytes, &ReadOptions::default()).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    open_with(bytes, &ReadOptions::default()).err().expect("the file should be refused").to_string()
}

fn column(table: &Table, name: &str) -> Result<Vec<f64>> {
    table.numbers(&[table.column(name)?]).remove(0).into_values()
}

/// The table with a column `g` that is 1, 2, 1, 2…
fn written(table: &Table, format: Format) -> Vec<u8> {
    let rows = (0..table.len() as u32).map(|row| Some(row % 2)).collect();
    let mut out = Vec::new();
    table.check_format(format).unwrap();
    table
        .write(&NewColumn { name: "g".into(), values: vec!["1".into(), "2".into()], rows }, format, &mut out)
        .unwrap();
    out
}

fn as_text(table: &Table) -> String {
    String::from_utf8(written(table, Format::Text)).unwrap()
}

#[track_caller]
fn assert_mentions(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} should mention {parts:?}");
}
