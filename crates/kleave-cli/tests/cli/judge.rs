use std::fs::{self, File};

use crate::{Desk, Run, project};

#[test]
fn every_conformance_case_matches() {
    let desk = Desk::new();
    for rule in ["bisect", "balance"] {
        let files = fs::read_dir(project("crates/kleave/tests/textbook").join(rule)).unwrap();
        let inputs: Vec<_> =
            files.map(|file| file.unwrap().path()).filter(|path| path.extension().unwrap() == "in").collect();
        assert!(inputs.len() > 20);
        for input in inputs {
            let run = Run::of(desk.command(&format!("judge {rule}")).stdin(File::open(&input).unwrap()));
            assert_eq!(
                (run.status, run.out),
                (0, fs::read_to_string(input.with_extension("out")).unwrap()),
                "{input:?}"
            );
        }
    }
}

#[test]
fn a_file_from_windows_is_read() {
    assert_eq!(
        Desk::with("\u{feff}2\r\n3\r\n0 0\r\n1 0\r\n9 9\r\n").ok("judge bisect t.csv").out,
        "3\n2 1\n"
    );
}

#[test]
fn a_cycle_is_mentioned_and_bad_input_named() {
    assert!(Desk::with("4 1 2\n0\n1\n1\n2\n0\n").ok("judge balance t.csv").err.contains("cycle"));
    Desk::with("2\n2\n0 0\n1 x\n").fails("judge bisect t.csv", 1, &["t.csv", "line 4", "x"]);
}

#[test]
fn the_textbook_method_takes_longitude_as_x_and_scales_nothing() {
    let summary = Desk::with("lat,lon\n0,179\n0,-179\n1,170\n").json("bisect t.csv -k 2 --method textbook");
    assert_eq!((&summary["columns"], &summary["sse"]), (&["lon", "lat"].into(), &41.0.into()));
    let desk = Desk::with("a,b\n10,5\n30,2.5\n");
    desk.fails("balance t.csv -k 2 --method textbook", 1, &["line 3, column b", "whole number"]);
    desk.fails("bisect t.csv -k 2 --method textbook --weight b", 2, &["textbook"]);
}
