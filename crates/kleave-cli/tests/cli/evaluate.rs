//! Judging groups that exist already.

use serde_json::{Value, json};

use crate::{Desk, assert_near, of_groups};

const PLAN: &str =
    "shop,x,y,sales,rep\nAlba,0,0,10,Ann\nBrixen,2,0,10,Ann\nComo,7,0,10,ann\nDro,10,0,5,Bo\nEnna,50,0,9,\n";

fn violations(desk: &Desk, line: &str) -> Vec<Value> {
    let run = desk.run(&format!("{line} --json"));
    assert_eq!(run.status, 3, "{}", run.err);
    serde_json::from_str::<Value>(&run.out).unwrap()["violations"].as_array().unwrap().clone()
}

#[test]
fn only_stated_rules_count() {
    let desk = Desk::with(PLAN);
    let summary = desk.json("evaluate t.csv --labels rep --exclude sales");
    assert_eq!(
        json!(["cluster", "size"].map(|key| of_groups(&summary, key))),
        json!([["Ann", "Bo"], [3, 1]])
    );
    assert_eq!((&summary["violations"], &summary["sse"]), (&json!([]), &json!(26.0)));
    assert_eq!(violations(&desk, "evaluate t.csv --labels rep --max sales=20").len(), 1);
    assert_eq!(violations(&desk, "evaluate t.csv --labels rep --even sales=5%").len(), 2);
    let run = desk.run("evaluate t.csv --labels rep --max-size 2 --report r.html");
    assert!(run.status == 3 && run.out.contains("Ann") && !run.out.contains("Brixen,2"), "{}", run.out);
    assert!(desk.get("r.html").contains("Ann"));
}

#[test]
fn a_fit_passes_by_its_own_model_until_it_is_edited() {
    let desk = Desk::new();
    for flags in
        ["-k 5 --even revenue=5% --max rows=130", "-k 4 --weight revenue --tolerance 5%", "--max-radius 900"]
    {
        let fit = desk.json(&format!("balance stores.csv {flags} -o out.csv --save m.json"));
        let judged = desk.json("evaluate out.csv --labels cluster --model m.json");
        assert_near(&judged["sse"], fit["sse"].as_f64().unwrap());
        for key in ["size", "center", "totals"] {
            assert_eq!(of_groups(&judged, key), of_groups(&fit, key), "{flags}");
        }
    }
    assert!(!violations(&desk, "evaluate out.csv --labels cluster --model m.json --max-size 3").is_empty());
    desk.put("edited.csv", desk.get("out.csv").replace(",2\n", ",1\n"));
    assert_eq!(violations(&desk, "evaluate edited.csv --labels cluster --model m.json").len(), 1);
    desk.put("edited.csv", desk.get("out.csv").replace(",2\n", ",99\n"));
    desk.fails(
        "evaluate edited.csv --labels cluster --model m.json",
        1,
        &["column cluster", "99", "the model"],
    );
}

#[test]
fn fixed_centres_come_from_a_groups_file() {
    let desk = Desk::with(PLAN);
    desk.put("reps.csv", "name,x,y\nBo,10,0\nAnn,0,0\nCy,99,0\n");
    let line = "evaluate t.csv --labels rep --groups reps.csv --fixed --columns x,y";
    assert_eq!(of_groups(&desk.json(line), "radius"), json!([0.0, 7.0, 0.0]));
    desk.ok(&format!("{line} --details -o out.csv"));
    let written = desk.get("out.csv");
    let lines: Vec<_> = written.lines().collect();
    assert_eq!(
        [lines[0], lines[3], lines[5]],
        ["shop,x,y,sales,rep,distance,nearest", "Como,7,0,10,ann,7,Bo", "Enna,50,0,9,,,Bo"]
    );
}

#[test]
fn details_are_no_features_of_a_second_run() {
    let desk = Desk::with("a,distance\n1,5\n2,7\n9,3\n11,4\n");
    desk.ok("kmeans t.csv -k 2 --details -o out.csv");
    assert!(desk.get("out.csv").starts_with("a,distance,cluster,distance_2,nearest\n"));
    assert_eq!(desk.json("kmeans out.csv -k 2")["columns"], json!(["a", "distance"]));
}

#[test]
fn a_row_without_a_group_is_in_no_region() {
    let desk = Desk::with(PLAN);
    desk.ok("evaluate t.csv --labels rep --columns x,y --regions r.geojson");
    let regions: Value = serde_json::from_str(&desk.get("r.geojson")).unwrap();
    assert_eq!(regions["features"].as_array().unwrap().len(), 2);
}

#[test]
fn what_a_format_loses_is_told_although_a_rule_is_broken() {
    let desk = Desk::with("lat,lon,representative\n1,1,Ann\n2,1,Ann\n9,9,Bo\n");
    let run = desk.run("evaluate t.csv --labels representative --max-size 1 -o out.shp --quiet");
    assert!(run.status == 3 && run.err.contains("at most 10 bytes"), "{}", run.err);
}
