//! Weights, existing groups, newcomers and ranges of k.

use serde_json::json;

use crate::{Desk, assert_near, of_groups};

const LINE: &str = "x,y\n0,0\n1,0\n2,0\n3,0\n10,0\n11,0\n";

#[test]
fn the_row_that_breaks_a_limit_is_named() {
    let desk = Desk::with("code,town,x,y,pop\n1,Alba,0,0,\n2,Brixen,1,0,5\n3,Como,2,0,90\n4,Dro,3,0,5\n");
    desk.fails("balance t.csv -k 2 --weight pop --tolerance 5%", 1, &["line 4", "Como", "k = 1 or less"]);
    desk.fails("balance t.csv --weight pop --max-size 50", 1, &["Como", "at most 50"]);
    assert_eq!(of_groups(&desk.json("balance t.csv -k 2 --weight pop"), "size"), json!([3, 1]));
}

#[test]
fn depots_take_what_their_capacities_allow() {
    let desk = Desk::with(LINE);
    desk.put("g.csv", "Name;Y;X;Capacity;phone\nEast;0;10;9;a\nWest;0;0;;b\n");
    let summary = desk.json("balance t.csv --groups g.csv --fixed");
    assert_eq!(of_groups(&summary, "cluster"), json!(["East", "West"]));
    assert_eq!(
        (of_groups(&summary, "size"), of_groups(&summary, "center")),
        (json!([2, 4]), json!([[10.0], [0.0]]))
    );
    assert!(summary["notes"].to_string().contains("phone"));
    assert_eq!(
        desk.labels("balance t.csv --groups g.csv --fixed --max-size 3"),
        ["West", "West", "West", "East", "East", "East"]
    );
    assert_near(&desk.json("balance t.csv --groups g.csv")["sse"], 5.5);
    desk.put("g.csv", "name,x,y\nnear,0,1\nfar,10,99\n");
    desk.fails("balance t.csv --groups g.csv --fixed", 1, &["differ in y", "--columns"]);
}

#[test]
fn centres_are_scaled_like_the_data_and_coordinates_have_many_names() {
    let desk = Desk::with("age,pay\n20,1000\n22,1100\n60,5000\n61,5200\n");
    desk.put("g.csv", "name,pay,age\nold,5000,60\nyoung,1000,20\n");
    assert_eq!(desk.labels("balance t.csv --groups g.csv --fixed"), ["young", "young", "old", "old"]);
    desk.put("g.csv", "name,Longitude,Latitude\nwest,-120,40\neast,-80,35\n");
    let summary = desk.json("balance stores.csv --groups g.csv --fixed");
    assert_eq!(of_groups(&summary, "size"), json!([300, 300]));
    assert_near(&summary["groups"][1]["center"][0], 35.0);
}

#[test]
fn a_faulty_groups_file_is_explained() {
    let desk = Desk::with(LINE);
    for (file, flags, part) in [
        ("depot,capacity\na,3\n", "", "called name"),
        ("name\na\na\n", "", "line 3"),
        ("name,capacity,max_size\na,3,3\n", "", "mean the same"),
        ("name,capacity\na,-1\nb,9\n", "", "negative"),
        ("name,capacity\na,2\nb,3\n", "", "1 more would do"),
        ("name,x\na,1\nb,2\n", "--columns x,y", "lacks y"),
        ("name,x,y\na,1,1\nb,2,\n", "--columns x,y", "every group needs its centre"),
        ("name\na\nb\n", "--fixed --columns x,y", "x, y"),
        ("name\na\nb\n", "-k 3", "lists 2 groups"),
    ] {
        desk.put("g.csv", file);
        desk.fails(&format!("balance t.csv --groups g.csv {flags}"), 1, &[part]);
    }
    desk.fails("balance t.csv --groups g.csv -o g.csv", 2, &["the groups"]);
    desk.fails("balance t.csv -k 2 --fixed", 2, &["--groups"]);
}

#[test]
fn earlier_groups_keep_their_names() {
    let desk = Desk::with("x,y,area\n0,0,NA\n1,0,NA\n2,0,NA\n3,0,NA\n10,0,EU\n11,0,\n");
    assert_eq!(desk.labels("balance t.csv --previous area"), ["NA", "NA", "NA", "EU", "EU", "EU"]);
    let summary = desk.json("balance t.csv --previous area");
    assert_eq!(
        (&summary["moved"], &summary["moves"]),
        (&json!(1), &json!([{"from": "NA", "to": "EU", "rows": 1}]))
    );
    desk.fails("balance t.csv --previous area --max-moves 10%", 1, &["at most 0", "1 would do"]);
    assert_eq!(
        of_groups(&desk.json("balance t.csv --previous area -k 3"), "cluster"),
        json!(["EU", "NA", "1"])
    );
    assert_eq!(
        of_groups(&desk.json("balance t.csv --previous area --max-size 2"), "cluster"),
        json!(["EU", "NA", "1"])
    );
    assert_eq!(
        desk.json("balance t.csv --previous area -k 1")["moves"],
        json!([{"from": "EU", "to": "NA", "rows": 1}])
    );
    desk.put("g.csv", "name\nNA\nAsia\n");
    assert_eq!(desk.json("balance t.csv --previous area --groups g.csv")["moved"], 2);
    desk.fails("balance t.csv -k 2 --max-moves 1", 2, &["--previous"]);
}

#[test]
fn a_row_without_a_position_takes_no_part() {
    let desk = Desk::with("lat,lon,area\n,,gone\n0,0,a\n1,1,b\n");
    assert_eq!(desk.labels("balance t.csv --previous area"), ["", "a", "b"]);
}

#[test]
fn numbered_groups_stay_numbers_even_from_a_data_frame() {
    let desk = Desk::with("x,y,old\n0,0,2.0\n1,0,NaN\n10,0,1.0\n11,0,\n");
    assert_eq!(desk.labels("balance t.csv --previous old"), ["2", "2", "1", "1"]);
    let summary = desk.json("balance t.csv --previous old");
    assert_eq!((of_groups(&summary, "cluster"), &summary["columns"]), (json!([1, 2]), &json!(["x"])));
}

#[test]
fn newcomers_use_up_the_room_of_a_saved_plan() {
    let desk = Desk::with(LINE);
    desk.put("new.csv", "x,y\n0,0\n");
    desk.ok("balance t.csv -k 2 --max-size 4 --save plan.json");
    for _ in 0..2 {
        assert_eq!(desk.labels("assign plan.json new.csv --rule room --save plan.json"), ["2"]);
    }
    desk.fails("assign plan.json new.csv --rule room --save plan.json", 1, &["1 more would do"]);
}

#[test]
fn a_weighted_plan_remembers_its_weight_column() {
    let desk = Desk::with("lat,lon\n40,-90\n");
    desk.ok("balance stores.csv -k 4 --weight revenue --save plan.json");
    assert_eq!(desk.json("assign plan.json new-stores.csv --rule room")["weight_column"], "revenue");
    desk.fails("assign plan.json t.csv --rule room", 1, &["--weight", "revenue"]);
}

#[test]
fn a_range_of_k_prints_a_table_and_no_rows() {
    let desk = Desk::with(LINE);
    let out = desk.ok("bisect t.csv -k 2..3").out;
    assert!(out.contains("silhouette") && !out.contains("cluster"), "{out}");
    let survey = desk.json("balance t.csv -k 1..3 --max-size 3 --report k.html");
    assert_eq!((&survey["levels"][0]["k"], &survey["levels"][1]["largest"]), (&json!(2), &json!(2.0)));
    assert!(
        survey["notes"].to_string().contains("k = 1 has no fit") && desk.get("k.html").contains("ilhouette")
    );
    desk.fails("kmeans t.csv -k 2..3 -o out.csv", 2, &["choose one k"]);
    desk.fails("kmeans t.csv -k 3..2", 2, &["rises"]);
}

#[test]
fn a_group_that_is_spelt_twice_is_one() {
    let desk = Desk::with("x,rep\n0,Dallas\n1,dallas \n2,Dallas\n7,El  Paso\n8,El Paso\n9,El Paso\n");
    let summary = desk.json("balance t.csv --previous rep");
    assert_eq!(
        (of_groups(&summary, "cluster"), &summary["moved"]),
        (json!(["Dallas", "El Paso"]), &json!(0))
    );
    assert!(summary["notes"].to_string().contains("dallas as Dallas"), "{summary}");
    desk.put("groups.csv", "name\nDALLAS\nEl Paso\n");
    let summary = desk.json("balance t.csv --previous rep --groups groups.csv");
    assert_eq!(
        (of_groups(&summary, "cluster"), &summary["moved"]),
        (json!(["DALLAS", "El Paso"]), &json!(0))
    );
}
