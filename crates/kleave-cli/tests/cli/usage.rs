//! Flags, help and exit statuses.

use serde_json::json;

use crate::{Desk, of_groups};

#[test]
fn a_wrong_command_line_has_status_2() {
    let desk = Desk::new();
    let cases = [
        ("balance absent.csv", "number of groups"),
        ("kmeans absent.csv -k 0", "-k must be"),
        ("kmeans absent.csv -k 2000000", "1000000"),
        ("bisect absent.csv --max-size -1", "--max-size must be"),
        ("balance absent.csv -k 2 --tolerance 5", "5%"),
        ("kmeans absent.csv -k 2 --lat a", "--lon"),
        ("kmeans absent.csv -k 2 --encoding klingon", "windows-1252"),
        ("kmeans absent.csv -k 2 --header --no-header", "--no-header"),
        ("kmeans stores.csv -k 2 --scale log", "coordinates"),
        ("", "Usage"),
    ];
    cases.into_iter().for_each(|(line, part)| desk.fails(line, 2, &[part]));
}

#[test]
fn wrong_data_has_status_1() {
    let desk = Desk::with("x,y\n");
    desk.fails("kmeans absent.csv -k 2", 1, &["cannot read absent.csv"]);
    desk.fails("kmeans t.csv -k 2", 1, &["t.csv", "no rows"]);
    desk.fails("balance routers.csv -k 121", 1, &["121", "120"]);
    desk.fails("kmeans routers.csv -k 2 --sheet May", 1, &["not a workbook"]);
}

#[test]
fn limits_reach_the_engine() {
    let desk = Desk::new();
    let figures = |line: &str, key: &str| -> Vec<f64> {
        serde_json::from_value(of_groups(&desk.json(line), key)).unwrap()
    };
    assert_eq!(figures("balance stores.csv --max-size 150", "size"), [150.0; 4]);
    assert_eq!(figures("balance stores.csv -k 6 --tolerance 7%", "max_size"), [107.0; 6]);
    assert!(figures("balance stores.csv -k 6 --min-size 90", "size").iter().all(|&size| size >= 90.0));
    assert!(figures("bisect stores.csv --max-size 70", "size").iter().all(|&size| size <= 70.0));
    assert!(
        figures("bisect stores.csv --max-radius 400 --refine", "radius")
            .iter()
            .all(|&radius| radius <= 400.0)
    );
}

#[test]
fn the_json_summary_has_its_promised_keys() {
    let summary = Desk::with("x,y\n0,0\n0,2\n10,1\n").json("kmeans t.csv -k 2");
    let keys = ["rows", "unplaced", "off_boundary", "columns", "k", "converged", "sse"];
    assert_eq!(json!(keys.map(|key| &summary[key])), json!([3, 0, 0, ["x", "y"], 2, true, 2.0]));
    let keys = ["cluster", "size", "weight", "center", "radius"];
    assert_eq!(json!(keys.map(|key| &summary["groups"][0][key])), json!([1, 2, 2.0, [0.0, 1.0], 1.0]));
}

#[test]
fn every_verb_has_examples_and_completions() {
    let desk = Desk::new();
    for verb in ["bisect", "balance", "kmeans", "assign", "evaluate", "judge", "completions"] {
        let help = desk.ok(&format!("{verb} --help")).out;
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("kleave {verb}")), "{verb}");
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(desk.ok(&format!("completions {shell}")).out.contains("max-radius"), "{shell}");
    }
}
