//! Loads, a radius, pins and the other rules, from their flags to the groups and to the messages.

use serde_json::{Value, json};

use crate::{Desk, of_groups};

const STOPS: &str = "\
stop,x,kg,day,van,pair
Alba,0,5,Mon,,p
Brixen,1,5,Tue,,
Como,2,,Mon,,
Dro,10,1,Tue,,
Enna,11,1,Mon,Red,
Fano,12,1,Tue,,p
";

fn totals(summary: &Value, load: &str) -> Vec<f64> {
    of_groups(summary, "totals")
        .as_array()
        .unwrap()
        .iter()
        .map(|totals| totals[load].as_f64().unwrap())
        .collect()
}

#[test]
fn loads_are_limited_and_are_no_features() {
    let desk = Desk::with(STOPS);
    let summary = desk.json("balance t.csv --max KG=9 --max 3=8");
    assert_eq!((&summary["columns"], totals(&summary, "kg")), (&json!(["x"]), vec![5.0, 8.0]));
    assert_eq!(summary["filled"], json!([{"column": "kg", "cells": 1, "value": 0.0}]));
    let even = totals(&desk.json("balance t.csv -k 2 --even kg=10% --min rows=2"), "kg");
    assert!(even.iter().all(|kg| (6.0..=7.0).contains(kg)), "{even:?}");
    assert_eq!(desk.labels("balance t.csv --max kg=8 --missing skip")[2], "");
    assert_eq!(of_groups(&desk.json("balance t.csv --columns x --max-size 50%"), "size"), json!([3, 3]));
    desk.fails("balance t.csv --max kg=4", 1, &["line 2 (\"Alba\")", "kg", "4"]);
    desk.fails("balance t.csv --max kgs=4", 1, &["did you mean \"kg\""]);
    desk.fails("balance t.csv --max 4", 2, &["kg=1200"]);
    desk.fails("balance t.csv -k 2 --even kg=5", 2, &["write 5%"]);
    Desk::with("x,kg\n1,2\n3,-4\n").fails("balance t.csv --max kg=4", 1, &["line 3, column kg", "negative"]);
}

#[test]
fn rows_are_pinned_kept_together_apart_or_within() {
    let desk = Desk::with(STOPS);
    let labels = |flags: &str| desk.labels(&format!("balance t.csv --columns x {flags}"));
    assert_eq!(labels("-k 2 --pin van"), ["1", "1", "1", "Red", "Red", "Red"]);
    assert_eq!(labels("-k 2 --within day"), ["1", "2", "1", "2", "1", "2"]);
    let together = labels("-k 2 --together pair");
    assert_eq!(together[0], together[5]);
    let apart = labels("-k 3 --apart day");
    assert!(apart[0] != apart[2] && apart[3] != apart[5], "{apart:?}");
    assert_eq!(labels("--max-radius 1 --scale none"), ["1", "1", "1", "2", "2", "2"]);
}

#[test]
fn a_clash_names_its_rows_and_rules() {
    let desk = Desk::with(STOPS);
    let fails =
        |flags: &str, parts: &[&str]| desk.fails(&format!("balance t.csv --columns x {flags}"), 1, parts);
    fails(
        "-k 2 --together pair --pin day",
        &["line 2 (\"Alba\"), line 7 (\"Fano\")", "--together pair, --pin day"],
    );
    fails("-k 2 --apart day", &["3 rows", "--apart day"]);
    fails("-k 1 --within day", &["2 different values", "--within day"]);
    fails("-k 1 --pin day", &["column day pins rows to 2 groups"]);
    fails("--previous day --pin van", &["column van must name groups", "Red"]);
    desk.put("vans.csv", "name,x\nWest,1\nEast,30\n");
    fails("--groups vans.csv --pin van", &["line 6, column van", "West, East"]);
    fails("--groups vans.csv --fixed --scale none --max-radius 10.5", &["line 7 (\"Fano\")", "--leave-out"]);
}

#[test]
fn a_groups_file_limits_loads_and_offers_groups_to_choose_from() {
    let desk = Desk::with(STOPS);
    desk.put("vans.csv", "name,Max kg,min_rows,max_speed\nSmall,3,,80\nLarge,10,2,90\nTiny,1,,70\n");
    let summary = desk.json("balance t.csv --groups vans.csv -k fewest");
    assert_eq!(
        (of_groups(&summary, "cluster"), totals(&summary, "kg")),
        (json!(["Small", "Large"]), vec![3.0, 10.0])
    );
    assert!(summary["notes"].to_string().contains("not used: max_speed"));
    desk.put("shares.csv", "name,max_size\nA,50%\nB,100%\n");
    assert_eq!(
        of_groups(&desk.json("balance t.csv --columns x --groups shares.csv --max-size 4"), "max_size"),
        json!([3.0, 4.0])
    );

    desk.put("sites.csv", "name,x\nMon,100\nTue,1\nRed,11\n");
    let line = "balance t.csv --columns x --groups sites.csv --fixed -k 2";
    assert_eq!(desk.labels(line), ["Tue", "Tue", "Tue", "Red", "Red", "Red"]);
    let moves = desk.json(&format!("{line} --previous day --pin van"))["moves"].to_string();
    assert!(moves.contains(r#""from":"Mon""#) && !moves.contains(r#""to":"Mon""#), "{moves}");
}

#[test]
fn rows_that_do_not_fit_are_left_out() {
    let labels = Desk::with("x\n0\n1\n2\n90\n").labels("balance t.csv -k 1 --max-size 3 --leave-out");
    assert_eq!(labels, ["1", "1", "1", ""]);
}

#[test]
fn a_limit_on_moves_may_be_one_on_a_load() {
    let desk = Desk::with("x,rep,revenue\n0,A,10\n1,A,10\n5,A,1\n6,A,70\n10,B,5\n11,B,4\n");
    assert_eq!(
        desk.labels("balance t.csv --previous rep --max-moves revenue=8%"),
        ["A", "A", "B", "A", "B", "B"]
    );
}

#[test]
fn new_rows_keep_the_saved_rules() {
    let desk = Desk::with(STOPS);
    desk.ok("balance t.csv -k 2 --within day --max kg=9 --save m.json");
    desk.put("new.csv", "x,Day,KG\n0,Tue,2\n12,Mon,3\n");
    assert_eq!(desk.labels("assign m.json new.csv"), ["2", "1"]);
    assert_eq!(desk.labels("assign m.json new.csv --rule room --save m.json"), ["2", "1"]);
    desk.fails("assign m.json new.csv --rule room", 1, &["kg"]);
    desk.put("new.csv", "x,day\n0,Sun\n");
    desk.fails("assign m.json new.csv", 1, &["line 2, column day", "no group"]);
    desk.fails("assign m.json new.csv --rule room", 1, &["totals of kg"]);
    desk.put("new.csv", "x\n0\n");
    desk.fails("assign m.json new.csv", 1, &["within the values of day"]);
}

#[test]
fn places_without_links_are_connected_by_their_neighbours() {
    let desk = Desk::new();
    assert_eq!(of_groups(&desk.json("balance routers.csv -k 4 --connected"), "pieces"), json!([1, 1, 1, 1]));
    desk.fails("balance customers.csv -k 4 --connected", 2, &["--links"]);
}
