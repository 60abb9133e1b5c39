//! Formats, and output that is whole or absent.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use crate::{Desk, Run};

#[test]
fn one_table_gives_the_same_groups_from_every_format() {
    let desk = Desk::new();
    for (file, formats) in
        [("stores.csv", "tsv csv.gz xlsx parquet geojson geojson.gz"), ("customers.csv", "tsv xlsx parquet")]
    {
        let expected = desk.json(&format!("balance {file} -k 5"))["groups"].clone();
        for format in formats.split(' ') {
            desk.ok(&format!("bisect {file} -k 2 -o copy.{format}"));
            assert_eq!(
                desk.json(&format!("balance copy.{format} -k 5"))["groups"],
                expected,
                "{file} as {format}"
            );
        }
    }
}

#[test]
fn rows_go_to_standard_output_and_the_summary_to_standard_error() {
    let desk = Desk::with("no;x\r\n007;1,5\r\n\"a;b\";9\r\n");
    let run = Run::of(
        desk.command("kmeans - -k 2 --label-column area").stdin(File::open(desk.path("t.csv")).unwrap()),
    );
    assert_eq!(run.out, "no;x;area\r\n007;1,5;1\r\n\"a;b\";9;2\r\n");
    assert!(run.err.contains("2 groups"), "{}", run.err);
    let quiet = desk.ok("kmeans t.csv -k 2 --quiet -o out.csv");
    assert_eq!((quiet.out + &quiet.err).as_str(), "");
    assert_eq!(desk.json("kmeans t.csv -k 2 -o both.csv")["rows"], 2);
    assert_eq!(desk.get("both.csv"), desk.get("out.csv"));
}

#[test]
fn the_rows_may_replace_the_input_and_nothing_else_may() {
    let desk = Desk::with("x\n1\n9\n");
    desk.ok("kmeans t.csv -k 2 -o t.csv --save m.json");
    desk.fails("kmeans t.csv -k 2 --save ./t.csv", 2, &["same file as the table"]);
    desk.fails("kmeans t.csv -k 2 -o a.csv --save a.csv", 2, &["same file as -o"]);
    desk.fails("kmeans t.csv -k 2 -o - --json", 2, &["standard output"]);
    desk.fails("kmeans t.csv -k 3 -o t.csv", 1, &["3 groups"]);
    assert_eq!(desk.get("t.csv"), "x,cluster\n1,1\n9,2\n");
}

#[test]
fn outputs_are_checked_before_the_fit() {
    // Each of these fits would fail too, with another message.
    let desk = Desk::with(b"n,x\nCaf\xe9,1\n");
    desk.fails("kmeans t.csv -k 5 -o out.csv --save absent/m.json", 1, &["cannot write absent/m.json"]);
    desk.fails("kmeans t.csv -k 5 -o out.pdf", 2, &["out.pdf", ".xlsx"]);
    desk.fails("kmeans t.csv -k 5 -o out.xlsx", 1, &["line 2", "--encoding"]);
    desk.fails("kmeans t.csv -k 5 -o out.geojson", 1, &["latitude and longitude"]);
    desk.ok("kmeans t.csv -k 1 -o out.xlsx --encoding latin-1");
}

#[test]
fn a_closed_pipe_ends_quietly_and_files_are_still_written() {
    let desk = Desk::with((0..40_000).map(|row| format!("{row}\n")).collect::<String>());
    let mut child = desk
        .command("bisect t.csv -k 2 --save m.json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    assert!(desk.path("m.json").exists());
}

/// A limit on file size stops the write half way, with an error as a full disk does, or with a
/// signal as Ctrl-C does.
#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_cut_short_changes_nothing() {
    for (trap, status) in [("trap '' XFSZ", Some(1)), (":", None)] {
        let desk = Desk::new();
        let (before, files) = (desk.get("stores.csv"), fs::read_dir(&desk.0).unwrap().count());
        let script = format!(
            "{trap}; ulimit -c 0; ulimit -f 16; exec \"$0\" kmeans stores.csv -k 2 -o stores.csv --save m.json"
        );
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_kleave")])
            .current_dir(&desk.0)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), status);
        assert_eq!((desk.get("stores.csv"), fs::read_dir(&desk.0).unwrap().count()), (before, files));
    }
}
