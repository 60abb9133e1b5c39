//! The defaults for tables: which columns, how scaled, and what an empty cell does.

use serde_json::json;

use crate::{Desk, assert_near, of_groups};

const MIXED: &str = "\
,CustomerID,n,Kidhome,unique,flat,blank,gappy,name,cluster,join date,spend
9,501,2,0,17,3,,1,a,1,45001,10
8,502,0,1,99,3,,,b,2,45300,30
6,507,1,0,23,3,,,c,1,44900,NA
5,511,4,2,42,3,,2,d,2,45111,70
1,512,3,1,55,3,,3,e,1,45002,90
";

#[test]
fn only_columns_that_measure_something_are_used() {
    let desk = Desk::with(MIXED);
    let summary = desk.json("kmeans t.csv -k 2");
    assert_eq!(summary["columns"], json!(["Kidhome", "unique", "spend"]));
    let reasons: Vec<_> =
        summary["skipped"].as_array().unwrap().iter().map(|column| &column["reason"]).collect();
    let expected = [
        "unnamed",
        "identifier",
        "identifier",
        "constant",
        "empty",
        "over 20% empty",
        "not numeric",
        "earlier groups",
        "dates",
    ];
    assert_eq!(reasons, expected);
    assert_eq!(summary["filled"], json!([{"column": "spend", "cells": 1, "value": 50.0}]));
    assert!(desk.ok("kmeans t.csv -k 2").out.lines().next().unwrap().ends_with("spend,cluster_2"));
}

#[test]
fn flags_override_the_choice() {
    let desk = Desk::with(MIXED);
    let columns = |flags: &str| desk.json(&format!("kmeans t.csv -k 2 {flags}"))["columns"].clone();
    assert_eq!(columns("--columns SPEND,2"), json!(["spend", "CustomerID"]));
    assert_eq!(columns("--exclude unique --exclude 4"), json!(["spend"]));
    assert_eq!(columns("--weight unique"), json!(["Kidhome", "spend"]));
    desk.fails("kmeans t.csv -k 2 --columns gappy", 1, &["gappy", "2 of 5", "--missing skip"]);
    desk.fails("kmeans t.csv -k 2 --columns name", 1, &["t.csv, line 2, column name", "\"a\""]);
    desk.fails("kmeans t.csv -k 2 --columns spent", 1, &["did you mean \"spend\""]);
    desk.fails("kmeans t.csv -k 2 --exclude Kidhome,unique,spend,n,11,flat", 1, &["no column can be used"]);
}

#[test]
fn row_numbers_are_used_if_they_are_an_axis_or_all_there_is() {
    assert_eq!(Desk::with("x,y\n1,3\n2,1\n3,2\n").json("kmeans t.csv -k 1")["columns"], json!(["x", "y"]));
    assert_eq!(
        Desk::with("name,rank\na,1\nb,2\nc,3\n").json("kmeans t.csv -k 1")["columns"],
        json!(["rank"])
    );
    assert_eq!(Desk::with("1,7\n2,9\n3,8\n").json("kmeans t.csv -k 1")["columns"], json!(["1", "2"]));
}

#[test]
fn scaling_suits_the_columns() {
    let rows = "0,5\n30,5\n60,5\n70,9\n";
    let sse = |header: &str, flags: &str| {
        Desk::with(format!("{header}{rows}")).json(&format!("kmeans t.csv -k 1 {flags}"))["sse"].clone()
    };
    // Standard scores add 1 a row, and a flag that is 1 in a quarter of the rows adds 3/16.
    assert_near(&sse("a,b\n", ""), 4.75);
    assert_near(&sse("x,y\n", "--scale standard"), 4.75);
    for (header, flags) in [("X,Y\n", ""), ("", ""), ("a,b\n", "--scale none")] {
        assert_near(&sse(header, flags), 3012.0);
    }
}

#[test]
fn centres_are_in_the_units_of_the_input() {
    let desk = Desk::with("a\n0\n9\n99\n");
    assert_near(&of_groups(&desk.json("kmeans t.csv -k 1"), "center")[0][0], 36.0);
    assert_near(&of_groups(&desk.json("kmeans t.csv -k 1 --scale log"), "center")[0][0], 9.0);
    assert_near(&Desk::with("a\n1e-300\n2e-300\n6e-300\n").json("kmeans t.csv -k 1")["sse"], 3.0);
}

#[test]
fn row_order_changes_no_bit_of_the_model() {
    let desk = Desk::new();
    let text = desk.get("customers.csv");
    let mut lines: Vec<&str> = text.lines().collect();
    lines[1..].reverse();
    desk.put("reversed.csv", lines.join("\n"));
    desk.ok("balance customers.csv -k 4 --save a.json");
    desk.ok("balance reversed.csv -k 4 --save b.json");
    assert_eq!(desk.get("a.json"), desk.get("b.json"));
}

#[test]
fn empty_cells_are_filled_or_skipped_or_refused() {
    let desk = Desk::with("a,b\n10,1\n11,2\n,2\n50,9\n51,8\n12,1\n");
    assert_eq!(desk.labels("kmeans t.csv -k 2"), ["1", "1", "1", "2", "2", "1"]);
    assert_eq!(desk.labels("kmeans t.csv -k 2 --missing skip"), ["1", "1", "", "2", "2", "1"]);
    desk.fails("kmeans t.csv -k 2 --missing error", 1, &["line 4, column a", "empty"]);
}

#[test]
fn a_row_without_a_position_has_no_group_and_one_without_a_weight_weighs_nothing() {
    let desk = Desk::with("lat,lon,w\n1,1,1\n,5,1\n2,2,\n50,50,2\n");
    assert_eq!(desk.labels("kmeans t.csv -k 2 --weight w"), ["1", "", "1", "2"]);
    assert_eq!(desk.labels("kmeans t.csv -k 2 --weight w --missing skip"), ["1", "", "", "2"]);
    let weighted = desk.json("kmeans t.csv -k 2 --weight w");
    assert_eq!(weighted["filled"], json!([{"column": "w", "cells": 1, "value": 0.0}]));
    assert_eq!(of_groups(&weighted, "weight"), json!([1.0, 2.0]));
    let summary = desk.json("kmeans t.csv -k 2");
    assert_eq!([&summary["rows"], &summary["unplaced"]], [4, 1]);
    desk.fails("balance t.csv -k 4", 1, &["there are 3", "1 of the 4 rows"]);
    Desk::with("x,w\n1,1\n2,-3\n").fails(
        "kmeans t.csv -k 1 --weight w",
        1,
        &["line 3, column w", "negative"],
    );
}

#[test]
fn one_pair_of_coordinates_is_used_alone() {
    let summary =
        Desk::with("storeLng,pop,long_term_debt,storeLat\n2,7,1,48\n3,9,5,49\n").json("kmeans t.csv -k 1");
    assert_eq!(
        (&summary["columns"], &summary["metric"]),
        (&json!(["storeLat", "storeLng"]), &json!("geographic"))
    );

    let desk = Desk::with("from_lat,from_lon,to_lat,to_lon\n1,2,3,4\n5,6,7,8\n");
    desk.fails("kmeans t.csv -k 1", 1, &["from_lat, to_lat", "from_lon, to_lon", "--lat"]);
    for flags in ["--lat to_lat --lon 4", "--columns to_lon,to_lat", "--exclude from_lat,from_lon"] {
        assert_eq!(desk.json(&format!("kmeans t.csv -k 1 {flags}"))["columns"], json!(["to_lat", "to_lon"]));
    }
}

#[test]
fn swapped_coordinates_are_pointed_out() {
    Desk::with("lat,lon\n-73,40\n-118,34\n").fails(
        "kmeans t.csv -k 1",
        1,
        &["line 3, column lat", "swapped"],
    );
    assert!(Desk::with("lat,lon\n-73,40\n-80,34\n").ok("kmeans t.csv -k 1").err.contains("swapped"));
    Desk::with("lat,lon\n5400000,435000\n").fails("kmeans t.csv -k 1", 1, &["projected"]);
}

#[test]
fn category_codes_are_pointed_out() {
    let rows: String = (0..30).map(|row| format!("{},{}\n", row % 3 + 1, row * row)).collect();
    let notes = Desk::with(format!("tier,spend\n{rows}")).json("kmeans t.csv -k 2")["notes"].to_string();
    assert!(
        notes.contains("category codes") && notes.contains("tier") && !notes.contains("spend"),
        "{notes}"
    );
}

#[test]
fn a_bad_cell_is_named() {
    Desk::with("x,y\n1,2\n3,a\n4,b\n").fails("kmeans t.csv -k 1", 1, &["line 3, column y"]);
    for (cell, problem) in [("abc", "not a number"), ("inf", "not a finite"), ("1e200", "too large")] {
        let desk = Desk::with(format!("x,y\n1,2\n\n3,{cell}\n5,6\n"));
        desk.fails(
            "balance t.csv -k 2 -o out.csv --save m.json",
            1,
            &["t.csv, line 4, column y", cell, problem],
        );
    }
}

#[test]
fn categories_weigh_as_one_column_and_reach_new_rows() {
    let desk = Desk::with("spend,channel\n10,web\n20,shop\n30,phone\n11,web\n21,shop\n31,phone\n");
    let summary = desk.json("kmeans t.csv -k 1 --categories channel");
    assert_eq!(summary["columns"], json!(["spend", "channel=phone", "channel=shop", "channel=web"]));
    assert_near(&summary["sse"], 12.0);
    assert_near(&summary["groups"][0]["center"][1], 1.0 / 3.0);
    let labels = desk.labels("kmeans t.csv -k 3 --exclude spend --categories channel --save m.json");
    assert_eq!(labels, ["1", "2", "3", "1", "2", "3"]);
    desk.put("new.csv", "n,Channel\n1,phone\n2,web\n3,\n4,post\n");
    assert_eq!(desk.labels("assign m.json new.csv")[..2], ["3", "1"]);
    assert_eq!(desk.json("assign m.json new.csv")["unplaced"], 0);
    desk.fails("kmeans customers.csv -k 2 --categories customer_id", 1, &["400 different values"]);
    desk.put("t.csv", "lat,lon,kind\n1,2,a\n3,4,b\n");
    desk.fails("kmeans t.csv -k 2 --categories kind", 2, &["used alone"]);
}

#[test]
fn cosine_compares_directions() {
    let desk = Desk::with("a,b,c\n1,0,1\n0,9,1\n90,1,1\n1,70,1\n");
    let summary = desk.json("kmeans t.csv -k 2 --metric cosine");
    assert_eq!(json!([summary["columns"], summary["scaling"]]), json!([["a", "b", "c"], null]));
    assert_eq!(desk.labels("kmeans t.csv -k 2 --metric cosine"), ["2", "1", "2", "1"]);
    Desk::with("a,b\n1,2\n0,0\n").fails("kmeans t.csv -k 1 --metric cosine", 1, &["line 3", "no direction"]);
}

#[test]
fn shown_columns_are_summed_up_and_an_id_is_no_feature() {
    let desk =
        Desk::with("serial,x,sales,tier\n17,0,5,gold\n4,1,,gold\n9,,99,gold\n2,8,2,gold\n30,9,4,basic\n");
    let summary = desk.json("kmeans t.csv -k 2 --id serial --exclude sales --missing skip --show sales,tier");
    assert_eq!(summary["columns"], json!(["x"]));
    assert_eq!(of_groups(&summary, "totals"), json!([{"sales": 5.0}, {"sales": 6.0}]));
    assert_eq!(summary["groups"][1]["shares"], json!({"tier": {"basic": 0.5, "gold": 0.5}}));
    desk.fails("kmeans t.csv -k 2 --show sale", 1, &["did you mean \"sales\""]);
}

#[test]
fn a_page_names_rows_only_when_asked() {
    let desk = Desk::with("shop,x,y\nAlba,0,0\nBrixen,1,0\nComo,9,1\n");
    assert!(desk.ok("kmeans t.csv -k 2 --report r.html").err.contains("shop"));
    assert!(!desk.get("r.html").contains("Brixen"));
    desk.ok("kmeans t.csv -k 2 --report r.html --id shop");
    assert!(desk.get("r.html").contains("Brixen"));
    desk.fails(
        "kmeans t.csv -k 2 --report s.html --tiles https://tiles.example.org/{z}/{x}/{y}.png",
        2,
        &["latitude"],
    );
}

#[test]
fn column_order_changes_no_group() {
    let desk = Desk::new();
    let reverse = |line: &str| line.split(',').rev().collect::<Vec<_>>().join(",") + "\n";
    desk.put("t.csv", desk.get("customers.csv").lines().map(reverse).collect::<String>());
    for verb in ["bisect", "balance", "kmeans"] {
        let [given, reversed] = ["customers.csv", "t.csv"].map(|file| {
            let line = format!("{verb} {file} -k 12 --tries 1");
            let (labels, summary) = (desk.labels(&format!("{line} --save m.json")), desk.json(&line));
            let centres: Vec<Vec<f64>> = serde_json::from_value(of_groups(&summary, "center")).unwrap();
            assert!(centres.is_sorted());
            let differing = desk
                .labels(&format!("assign m.json {file}"))
                .into_iter()
                .zip(&labels)
                .filter(|(a, b)| a != *b);
            assert_eq!(summary["off_boundary"], differing.count());
            let first_rows: Vec<_> =
                labels.iter().map(|label| labels.iter().position(|other| other == label)).collect();
            (first_rows, serde_json::from_value::<Vec<String>>(summary["columns"].clone()).unwrap())
        });
        assert_eq!(given.0, reversed.0, "{verb}");
        assert!(given.1.iter().eq(reversed.1.iter().rev()));
    }
}
