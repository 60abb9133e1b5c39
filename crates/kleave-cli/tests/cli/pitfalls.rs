//! Small inputs of the kinds that break other k-means tools.

use serde_json::json;

use crate::{Desk, assert_near, of_groups};

const FITS: [&str; 3] = ["bisect", "balance", "kmeans"];

/// One feature without a header, which is used unscaled.
fn list(values: impl IntoIterator<Item = impl Into<f64>>) -> Desk {
    Desk::with(values.into_iter().map(|value| format!("{:e}\n", value.into())).collect::<String>())
}

fn grid(side: u32) -> Desk {
    let point =
        |index: u32| format!("{},{}\n", f64::from(index / side) / 10.0, f64::from(index % side) / 10.0);
    Desk::with((0..side * side).map(point).collect::<String>())
}

#[test]
fn huge_and_tiny_costs_keep_their_groups() {
    for (unit, sse) in [(1e7, 4e14), (1e-6, 4e-12)] {
        let desk = list([0.0, 10.0, 1.0, 11.0, 2.0, 12.0].map(|value| value * unit));
        assert_eq!(desk.labels("balance t.csv -k 2"), ["1", "2", "1", "2", "1", "2"]);
        assert_near(&desk.json("balance t.csv -k 2")["sse"], sse);
    }
}

#[test]
fn distances_are_squared_under_limits() {
    assert_near(&Desk::with("6,0\n6,8\n0,9\n6,7\n").json("balance t.csv -k 2")["sse"], 43.0);
}

#[test]
fn an_offset_does_not_cancel_the_differences() {
    for (fit, offset) in FITS.into_iter().flat_map(|fit| [(fit, 1e6), (fit, 1e10)]) {
        let desk = list([0.0, 1.0, 4.0, 5.0].map(|value| value + offset));
        assert_near(&desk.json(&format!("{fit} t.csv -k 2 --save m.json"))["sse"], 1.0);
        assert_eq!(desk.labels("assign m.json t.csv"), ["1", "1", "2", "2"]);
    }
}

#[test]
fn repeated_rows_neither_stall_a_split_nor_repeat_a_start() {
    let summary = list([0, 0, 0, 0, 0, 10, 12]).json("bisect t.csv -k 3 --split-by size");
    assert_eq!((of_groups(&summary, "size"), &summary["sse"]), (json!([5, 1, 1]), &json!(0.0)));
    for fit in ["bisect", "kmeans"] {
        let summary = list([0, 0, 0, 5, 9]).json(&format!("{fit} t.csv -k 3"));
        assert_eq!((of_groups(&summary, "size"), &summary["sse"]), (json!([3, 1, 1]), &json!(0.0)));
    }
}

#[test]
fn more_groups_than_distinct_points() {
    let desk = list([7, 7, 7, 9, 9]);
    for fit in ["bisect", "kmeans"] {
        desk.fails(&format!("{fit} t.csv -k 3 -o out.csv"), 1, &["distinct", "only 2"]);
    }
    assert_eq!(desk.json("balance t.csv -k 3")["k"], 3);
    desk.fails("bisect t.csv --max-size 2", 1, &["identical", "balance"]);
}

#[test]
fn one_feature() {
    assert_near(&list([0, 1, 10, 11, 50, 51]).json("bisect t.csv -k 3")["sse"], 1.5);
}

#[test]
fn the_objective_covers_every_row() {
    for fit in FITS {
        assert_near(&list([0, 2].repeat(500)).json(&format!("{fit} t.csv -k 1"))["sse"], 1000.0);
    }
}

#[test]
fn threads_do_not_change_a_byte() {
    let desk = grid(600);
    for fit in FITS {
        let [one, two, eight] = [1, 2, 8].map(|threads| {
            let run = desk.ok(&format!("{fit} t.csv -k 4 --threads {threads} --save m.json"));
            (run.out, run.err, desk.get("m.json"))
        });
        assert!(one == two && one == eight, "{fit}");
    }
}

#[test]
fn an_early_stop_gives_the_sse_of_its_labels_and_centres() {
    let values: Vec<f64> = (0..20_000).map(|index| f64::from(index).powf(1.5)).collect();
    let desk = list(values.iter().copied());
    let line = "kmeans t.csv -k 30 --max-iter 1 --tries 1";
    let summary = desk.json(line);
    let centre =
        |label: &str| summary["groups"][label.parse::<usize>().unwrap() - 1]["center"][0].as_f64().unwrap();
    assert_eq!(summary["converged"], false);
    assert_near(
        &summary["sse"],
        values.iter().zip(desk.labels(line)).map(|(value, label)| (value - centre(&label)).powi(2)).sum(),
    );
}

#[test]
fn weights_count_as_rows() {
    let summary = Desk::with("0,3\n4,1\n").json("kmeans t.csv -k 1 --weight 2");
    assert_eq!((of_groups(&summary, "center"), &summary["sse"]), (json!([[1.0]]), &json!(12.0)));
    let summary = Desk::with("0,1\n4,1\n1000,0\n").json("kmeans t.csv -k 2 --weight 2");
    assert_eq!(of_groups(&summary, "center"), json!([[0.0], [4.0]]));
}

#[test]
fn new_rows_meet_the_boundaries_not_the_limits() {
    let desk = list([0, 1, 2, 3, 4, 100]);
    desk.ok("balance t.csv -k 2 --save m.json");
    desk.put("new.csv", "1\n1\n1\n1\n3\n");
    assert_eq!(desk.labels("assign m.json new.csv"), ["1", "1", "1", "1", "2"]);
    assert_eq!(desk.labels("assign m.json new.csv --rule nearest"), ["1"; 5]);
}

#[test]
fn impossible_limits_say_what_would_do() {
    list(0..7).fails(
        "balance t.csv -k 2 --max-size 3",
        1,
        &["7 rows do not fit in 2 groups of at most 3", "k = 3", "size 4"],
    );
}

#[test]
fn symmetry_settles() {
    let summary = grid(4).json("balance t.csv -k 4");
    assert_near(&summary["sse"], 0.08);
    assert_eq!(summary["converged"], true);
}

#[test]
fn longitude_wraps() {
    for fit in FITS {
        let summary = Desk::with("lat,lon\n0,179\n0,-179\n0,100\n0,102\n").json(&format!("{fit} t.csv -k 2"));
        let mut longitudes =
            [0, 1].map(|group| summary["groups"][group]["center"][1].as_f64().unwrap().abs().round());
        longitudes.sort_by(f64::total_cmp);
        assert_eq!(longitudes, [101.0, 180.0]);
        assert_eq!(summary["groups"][0]["radius"].as_f64().unwrap().round(), 111.0);
    }
}
