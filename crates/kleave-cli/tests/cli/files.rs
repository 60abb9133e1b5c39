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

#[test]
fn text_that_a_spreadsheet_would_run_is_marked_and_comes_back_as_it_was() {
    let desk = Desk::with("x,rep\n1,=1+1\n2,=1+1\n8,-North\n9,-North\n");
    let run = desk.ok("balance t.csv --previous rep -o out.csv");
    assert_eq!(
        desk.get("out.csv"),
        "x,rep,cluster\n1,=1+1,'=1+1\n2,=1+1,'=1+1\n8,-North,-North\n9,-North,-North\n"
    );
    assert!(run.err.contains("2 cells are marked as text"), "{}", run.err);
    assert_eq!(
        desk.labels("balance out.csv --previous cluster --raw-text"),
        ["=1+1", "=1+1", "-North", "-North"]
    );
}

#[test]
fn each_group_can_have_a_file_under_a_safe_name() {
    let desk = Desk::with("Accounts\n\nx,rep\n1,../up\n8,NUL\n2,../up\n,NUL\n20,a/b\n30,a:b\n");
    desk.ok("balance t.csv --previous rep --missing skip -o by/rep/{cluster}.csv");
    let mut names: Vec<_> =
        fs::read_dir(desk.path("by/rep")).unwrap().map(|file| file.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["_._up.csv", "_NUL.csv", "a_b (2).csv", "a_b.csv", "no group.csv"]);
    assert_eq!(desk.get("by/rep/_._up.csv"), "x,rep,cluster\n1,../up,../up\n2,../up,../up\n");
    assert_eq!(desk.get("by/rep/no group.csv"), "x,rep,cluster\n,NUL,\n");

    desk.put("2.csv", "x\n1\n9\n");
    desk.fails("kmeans 2.csv -k 2 -o {cluster}.csv", 2, &["2.csv is the same file as the table"]);
    desk.fails("kmeans 2.csv -k 5 -o t.csv/{cluster}.csv", 1, &["cannot write"]);
}

#[cfg(unix)]
fn shell(desk: &Desk, script: &str) -> Run {
    Run::of(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_kleave")]).current_dir(&desk.0))
}

#[cfg(unix)]
#[test]
fn a_descriptor_is_added_to_and_a_link_to_no_file_is_followed() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let desk = Desk::with("x\n1\n9\n");
    for redirection in ["/dev/fd/1 >>", "/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/3 3>>"] {
        desk.put("all", "earlier\n");
        assert_eq!(shell(&desk, &format!("\"$0\" kmeans t.csv -k 2 -q -o {redirection} all")).status, 0);
        assert_eq!(desk.get("all"), "earlier\nx,cluster\n1,1\n9,2\n", "{redirection}");
    }

    symlink("later.csv", desk.path("link.csv")).unwrap();
    desk.ok("kmeans t.csv -k 2 -o link.csv");
    let mode = |name| fs::metadata(desk.path(name)).unwrap().permissions().mode();
    assert_eq!((desk.path("link.csv").is_symlink(), mode("later.csv")), (true, mode("t.csv")));
}

/// `interrupt.c` sends the process a signal at its nth call that writes, syncs, links or renames.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn an_interrupt_at_any_step_leaves_all_outputs_old_or_all_new() {
    use std::collections::BTreeMap;
    use std::os::unix::process::ExitStatusExt;
    use std::path::{Path, PathBuf};

    fn contents(folder: &Path, root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut found = BTreeMap::new();
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            found.insert(path.strip_prefix(root).unwrap().to_owned(), fs::read(&path).unwrap_or_default());
            found.extend(if path.is_dir() { contents(&path, root) } else { BTreeMap::new() });
        }
        found
    }

    let tools = Desk::new();
    tools.put("interrupt.c", include_str!("interrupt.c"));
    let built = shell(&tools, "cc -shared -fPIC -o interrupt.so interrupt.c -ldl");
    assert_eq!(built.status, 0, "{}", built.err);
    let attempt = |rows: &str, signal: i32, step: usize| {
        let desk = Desk(tempfile::tempdir().unwrap());
        desk.put("t.csv", "x,y\n1,1\n2,3\n8,5\n9,9\n");
        ["out.csv", "plan.json", "page.html"].iter().for_each(|name| desk.put(name, "old"));
        let before = contents(desk.0.path(), desk.0.path());
        let mut command =
            desk.command(&format!("balance t.csv -k 2 -q -o {rows} --save plan.json --report page.html"));
        command.env("LD_PRELOAD", tools.path("interrupt.so")).env("INTERRUPT", format!("{signal} {step}"));
        (command.status().unwrap(), before, contents(desk.0.path(), desk.0.path()))
    };
    for (rows, signal) in [("out.csv", 2), ("out.csv", 15), ("new/{cluster}.csv", 2), ("out.csv", 9)] {
        let (_, old, new) = attempt(rows, 0, 0);
        let mut outcomes = Vec::new();
        for step in 1.. {
            let (status, _, found) = attempt(rows, signal, step);
            if status.success() {
                break;
            }
            assert_eq!(status.signal(), Some(signal));
            let is_new = |name: &str| found[Path::new(name)] == new[Path::new(name)];
            match signal {
                9 => assert!(is_new("out.csv") || !is_new("plan.json"), "the plan came first at step {step}"),
                _ => assert!(
                    found == old || found == new,
                    "signal {signal} at step {step} left {:?}",
                    found.keys()
                ),
            }
            outcomes.push(is_new("plan.json"));
        }
        assert!(outcomes.len() > 12 && outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
    }
}
