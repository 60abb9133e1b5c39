use std::fs;

use serde_json::json;

use crate::{Desk, of_groups, project};

#[test]
fn the_rows_of_a_fit_get_their_groups_back() {
    let desk = Desk::new();
    for fit in ["bisect", "bisect --refine", "balance", "balance --tolerance 10%", "kmeans --scale log"] {
        let file = if fit.starts_with("balance") { "stores.csv" } else { "customers.csv" };
        let fitted = desk.ok(&format!("{fit} {file} -k 7 --save m.json")).out;
        assert_eq!(desk.ok(&format!("assign m.json {file}")).out, fitted, "{fit}");
    }
}

#[test]
fn columns_are_matched_by_name_and_treated_as_in_the_fit() {
    let desk = Desk::with("age,net_income\n20,10\n21,12\n22,11\n60,90\n61,95\n");
    desk.ok("kmeans t.csv -k 2 --save m.json");
    desk.put("new.csv", " NET INCOME;note;Age\n80;a;55\n;b;25\n");
    assert_eq!(desk.labels("assign m.json new.csv"), ["2", "1"]);
    assert_eq!(desk.labels("assign m.json new.csv --missing skip"), ["2", ""]);

    desk.put("new.csv", "years,net_incom\n55,80\n");
    desk.fails("assign m.json new.csv", 1, &["needs the columns age, net_income", "is it net_incom?"]);
    assert_eq!(desk.labels("assign m.json new.csv --columns years,net_incom"), ["2"]);
    desk.fails("assign m.json new.csv --columns years", 1, &["needs 2 columns"]);
}

#[test]
fn coordinates_are_found_under_any_of_their_names() {
    let desk = Desk::with("LAT,LON\n0,0\n50,9\n");
    desk.ok("kmeans t.csv -k 2 --save m.json");
    desk.put("new.csv", "longitude,latitude\n1,49\n40,1\n");
    assert_eq!(desk.labels("assign m.json new.csv"), ["2", "1"]);
    desk.put("new.csv", "lat,lon\n,\n5,\n");
    assert_eq!(desk.json("assign m.json new.csv")["unplaced"], 1);
}

#[test]
fn a_tree_can_be_cut() {
    let desk = Desk::new();
    desk.ok("bisect routers.csv -k 9 --save m.json");
    let coarse = desk.labels("bisect routers.csv -k 4");
    assert_eq!(desk.labels("assign m.json routers.csv -k 4 --save cut.json"), coarse);
    assert_eq!(desk.labels("assign cut.json routers.csv"), coarse);
    desk.fails("assign m.json routers.csv -k 10", 1, &["9 groups"]);
    desk.fails("assign m.json routers.csv -k 4 --save m.json", 2, &["lose"]);
    desk.ok("kmeans routers.csv -k 9 --save m.json");
    desk.fails("assign m.json routers.csv -k 4", 1, &["no tree"]);
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let desk = Desk::new();
    desk.ok("bisect routers.csv -k 3 --save m.json");
    let model = desk.get("m.json");
    let cases = [
        (model[..model.len() / 2].to_owned(), "not a usable Kleave model"),
        (desk.get("routers.csv"), "not a usable Kleave model"),
        (model.replacen("\"scale\": 1.0", "\"scale\": 0.0", 1), "scale"),
        (model.replacen("\"version\": ", "\"version\": 9", 1), "upgrade"),
        ("[".repeat(1_000_000), "100 levels"),
    ];
    for (text, problem) in cases {
        desk.put("bad.json", text);
        desk.fails("assign bad.json routers.csv -o out.csv", 1, &["bad.json", problem]);
    }
}

/// Every later release must open these files and give the same groups. They are never regenerated.
#[test]
fn saved_models_of_each_kind_still_open() {
    let desk = Desk::with("x,y,lat,lon,spend\n1,1,48,2,5\n9,8,35,139,900\n2,30,41,-74,\n");
    let kinds = [
        ("balance", [1, 3, 2]),
        ("balance-geographic", [3, 1, 2]),
        ("balance-textbook", [1, 3, 2]),
        ("bisect", [1, 3, 2]),
        ("bisect-refined", [1, 3, 2]),
        ("bisect-textbook", [1, 3, 2]),
        ("kmeans-scaled", [1, 3, 2]),
    ];
    for (kind, labels) in kinds {
        desk.put(
            "m.json",
            fs::read(project("crates/kleave-cli/tests/models").join(kind).with_extension("json")).unwrap(),
        );
        assert_eq!(desk.labels("assign m.json t.csv"), labels.map(|label| label.to_string()), "{kind}");
        assert_eq!(of_groups(&desk.json("assign m.json t.csv"), "size"), json!([1, 1, 1]));
    }
}

/// The same for models of format 1 that have limits, names or links, with their answers by room.
#[test]
fn saved_plans_still_keep_their_limits() {
    let desk = Desk::with("x,y,lat,lon,spend\n1,1,48,2,5\n9,8,35,139,900\n2,30,41,-74,\n");
    let open = |kind: &str| {
        desk.put(
            "m.json",
            fs::read(project("crates/kleave-cli/tests/models").join(kind).with_extension("json")).unwrap(),
        );
    };
    let kinds = [
        ("balance-depots", ["West", "East", "North"], Some(["West", "East", "East"])),
        ("balance-previous", ["north", "south", "east"], Some(["north", "south", "east"])),
        ("balance-weighted", ["1", "1", "2"], Some(["2", "1", ""])),
        ("bisect-limits", ["1", "3", "2"], Some(["1", "3", "2"])),
        ("balance-connected", ["1", "3", "2"], None),
    ];
    for (kind, by_boundary, by_room) in kinds {
        open(kind);
        assert_eq!(desk.labels("assign m.json t.csv"), by_boundary, "{kind}");
        if let Some(labels) = by_room {
            assert_eq!(desk.labels("assign m.json t.csv --rule room --missing skip"), labels, "{kind}");
        }
    }
    // Format 1 wrote its squared error as `null`.
    open("bisect-overflowed");
    assert_eq!(kleave::Model::from_json(desk.get("m.json").as_bytes()).unwrap().sse(), f64::INFINITY);
}
