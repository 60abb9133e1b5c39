//! The `kleave` binary, run as a user would run it.

mod areas;
mod assign;
mod columns;
mod evaluate;
mod files;
mod judge;
mod networks;
mod pitfalls;
mod positions;
mod routes;
mod rules;
mod territories;
mod usage;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// A fresh working folder.
struct Desk(tempfile::TempDir);

struct Run {
    status: i32,
    out: String,
    err: String,
}

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Desk {
    /// A folder that holds the example files.
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for name in ["stores.csv", "new-stores.csv", "customers.csv", "routers.csv"] {
            desk.put(name, fs::read(project("examples").join(name)).unwrap());
        }
        desk
    }

    /// A folder that also holds `contents` as `t.csv`.
    fn with(contents: impl AsRef<[u8]>) -> Self {
        let desk = Self::new();
        desk.put("t.csv", contents);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn get(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kleave"));
        command.args(line.split_whitespace()).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    #[track_caller]
    fn ok(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.status, 0, "kleave {line}: {}", run.err);
        run
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json")).out).unwrap()
    }

    /// The last cell of each line of the output, without the header's.
    #[track_caller]
    fn labels(&self, line: &str) -> Vec<String> {
        let out = self.ok(line).out;
        let last = out.lines().map(|line| line.rsplit([',', ';', '\t']).next().unwrap().to_owned());
        last.filter(|cell| !cell.starts_with("cluster")).collect()
    }

    /// Checks the status and the message, and that nothing was written.
    #[track_caller]
    fn fails(&self, line: &str, status: i32, parts: &[&str]) {
        let files = || fs::read_dir(&self.0).unwrap().count();
        let (before, run) = (files(), self.run(line));
        assert_eq!(
            (run.status, run.out.as_str(), files()),
            (status, "", before),
            "kleave {line}: {}",
            run.err
        );
        assert!(
            parts.iter().all(|part| run.err.contains(part)),
            "kleave {line}: {:?} should mention {parts:?}",
            run.err
        );
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code().expect("no signal ended it"), out, err }
    }
}

/// One figure of each group in a summary.
fn of_groups(summary: &Value, key: &str) -> Value {
    summary["groups"].as_array().unwrap().iter().map(|group| group[key].clone()).collect()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    let found = found.as_f64().unwrap();
    assert!((found - expected).abs() <= 1e-6 * expected.abs(), "{found} should be {expected}");
}
