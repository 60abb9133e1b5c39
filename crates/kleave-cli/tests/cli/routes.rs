//! Distance along links and by costs, and centres that are rows.

use serde_json::json;

use crate::{Desk, assert_near, of_groups};

const STOPS: &str = "stop,kg\na,1\nb,1\nc,1\nd,1\n";

fn depots() -> Desk {
    let desk = Desk::with(STOPS);
    desk.put("depots.csv", "name\nN\nS\n");
    desk
}

#[test]
fn costs_to_depots_come_in_any_shape_and_direction() {
    let desk = depots();
    let files = [
        "from,to,minutes\na,N,1\na,S,9\nb,S,4\nc,N,2\nc,S,3\nd,N,5\nd,S,5.5\n",
        "N,a,1\nS,a,9\nS,b,4\nN,c,2\nS,c,3\nN,d,5\nS,d,5.5\n",
        "stop,S,N\nd,5.5,5\na,9,1\nb,4,\nc,3,2\n",
        ",a,b,c,d\nN,1,,2,5\nS,9,4,3,5.5\n",
    ];
    for file in files {
        desk.put("costs.csv", file);
        let line = "balance t.csv --id stop --groups depots.csv --costs costs.csv";
        assert_eq!(desk.labels(&format!("{line} --fixed --save m.json")), ["N", "S", "N", "S"], "{file}");
        assert_eq!(desk.json(line)["cost"], 12.5);
    }
    desk.put("new.csv", "stop\ne\nf\n");
    desk.put("costs.csv", "stop,N,S\ne,50,1\nf,1,\n");
    assert_eq!(desk.labels("assign m.json new.csv --id stop --costs costs.csv"), ["S", "N"]);
    desk.fails("assign m.json new.csv --id stop", 2, &["--costs"]);
}

#[test]
fn costs_between_rows_make_rows_the_centres() {
    let desk = Desk::with(STOPS);
    desk.put("costs.csv", "from,to,cost\na,b,2\nb,c,3\na,c,9\nd,a,50\n");
    let summary = desk.json("kmeans t.csv -k 2 --id stop --costs costs.csv -o out.csv --save m.json");
    let mut centres: Vec<String> = serde_json::from_value(of_groups(&summary, "center_id")).unwrap();
    centres.sort();
    assert_eq!((&summary["cost"], json!(centres)), (&json!(5.0), json!(["b", "d"])));
    assert_eq!(
        desk.json("evaluate out.csv --labels cluster --model m.json --id stop --costs costs.csv")["cost"],
        5.0
    );
}

#[test]
fn a_bad_cost_is_named() {
    let desk = depots();
    let cases: [(&str, &[&str]); 6] = [
        ("b,S,-4", &["costs.csv, line 5", "negative", "from \"b\" to \"S\""]),
        ("b,S,soon", &["costs.csv, line 5", "not a number"]),
        ("b,S,NaN", &["costs.csv, line 5", "not a number", "from \"b\""]),
        ("b,West,4", &["costs.csv, line 5", "\"West\"", "nor a group"]),
        ("a,N,7", &["costs.csv, line 5", "the 1 given before", "from \"a\" to \"N\""]),
        ("c,S,2", &["t.csv, line 3 (\"b\")"]),
    ];
    for (line, parts) in cases {
        desk.put("costs.csv", format!("from,to,cost\na,N,1\nc,N,2\nd,S,3\n{line}\n"));
        desk.fails("balance t.csv --id stop --groups depots.csv --fixed --costs costs.csv", 1, parts);
    }
    desk.fails("balance t.csv --groups depots.csv --fixed --costs costs.csv", 1, &["--id"]);
    desk.fails("balance t.csv -k 2 --costs costs.csv -o costs.csv", 2, &["same file as the costs"]);
}

#[test]
fn distance_follows_the_links() {
    let desk = Desk::with("id\na\nb\nc\nd\ne\n");
    desk.put("links.csv", "source,target,ms\na,b,1\nb,c,1\nc,d,30\nd,e,4\n");
    let line = "kmeans t.csv -k 2 --links links.csv --metric links";
    assert_eq!(desk.json(line)["cost"], 3.0);
    let labels = desk.labels(&format!("{line} --link-length ms --save m.json"));
    assert_eq!(desk.json(&format!("{line} --link-length ms"))["cost"], 6.0);
    desk.put("grown.csv", "id\nf\na\nb\nc\nd\ne\n");
    desk.put("more.csv", desk.get("links.csv") + "e,f,1\n");
    assert_eq!(desk.labels("assign m.json grown.csv --links more.csv"), [&labels[4..], &labels].concat());
    desk.put("heads.csv", "name\ne\na\n");
    let fixed = "balance t.csv --groups heads.csv --fixed --max-size 3 --links links.csv --metric links --link-length ms";
    assert_eq!(desk.labels(fixed), ["a", "a", "a", "e", "e"]);
    desk.fails("kmeans t.csv -k 2 --metric links", 2, &["needs links"]);
    desk.fails("kmeans t.csv -k 2 --links links.csv --link-length ms", 2, &["needs --metric links"]);
}

#[test]
fn the_objective_chooses_among_rows() {
    let desk = Desk::with("x,y\n0,0\n1,0\n2,0\n3,0\n50,0\n");
    let centre = |flags: &str| of_groups(&desk.json(&format!("kmeans t.csv -k 1 {flags}")), "center_id");
    assert!(centre("--objective distance").to_string().contains('3'));
    assert!(centre("--centers rows").to_string().contains('4'));
    desk.put("depot.csv", "name,x,y\nHome,0,0\n");
    let cost =
        |flags: &str| desk.json(&format!("balance t.csv --groups depot.csv --fixed {flags}"))["cost"].clone();
    assert_near(&cost(""), 56.0);
    assert_near(&cost("--objective squared"), 2514.0);
}

#[test]
fn a_table_of_distances_is_pointed_out() {
    let desk = Desk::with("town,a,b,c,d\na,0,5,9,7\nb,5,0,4,6\nc,9,4,0,8\nd,7,6,8,0\n");
    assert!(desk.json("kmeans t.csv -k 2")["notes"].to_string().contains("--costs"));
}
