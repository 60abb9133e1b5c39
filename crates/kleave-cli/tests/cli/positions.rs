//! Which columns are a position, and which positions are mistakes.

use serde_json::{Value, json};

use crate::{Desk, of_groups};

fn space(summary: &Value) -> Value {
    json!([summary["columns"], summary["metric"], summary["scaling"]])
}

#[test]
fn the_names_of_map_tools_are_a_position() {
    let summary = |header: &str, flags: &str| {
        let desk = Desk::with(format!("area,{header}\n900,+41.5,-093.2\n15,+42.5,-091.7\n70,+40.1,-095.0\n"));
        desk.json(&format!("kmeans t.csv -k 2 {flags}"))
    };
    assert_eq!(
        space(&summary("INTPTLAT,INTPTLON", "")),
        json!([["INTPTLAT", "INTPTLON"], "geographic", null])
    );
    for [x, y] in [["easting", "northing"], ["POINT_X", "POINT_Y"], ["X_COORD", "Y_COORD"], ["utmX", "utmY"]]
    {
        assert_eq!(space(&summary(&format!("{y},{x}"), "")), json!([[x, y], "euclidean", null]));
    }
    assert_eq!(summary("easting,northing", "--columns easting,northing")["scaling"], Value::Null);
    assert_eq!(
        summary("easting,northing", "--scale standard")["columns"],
        json!(["area", "easting", "northing"])
    );
    assert_eq!(summary("price_x,price_y", "")["columns"], json!(["area", "price_x", "price_y"]));
    let desk = Desk::with("easting,northing,POINT_X,POINT_Y\n1,2,3,4\n5,6,7,8\n");
    desk.fails("kmeans t.csv -k 1", 1, &["easting, northing, POINT_X, POINT_Y", "--columns"]);
}

#[test]
fn a_network_is_grouped_by_its_layout_alone() {
    let desk = Desk::with("id,red,x,y\na,0,0,0\nb,255,1,0\nc,0,50,1\nd,255,51,2\n");
    desk.put("links.csv", "source,target\na,b\nb,c\nc,d\n");
    assert_eq!(
        space(&desk.json("kmeans t.csv -k 2 --links links.csv")),
        json!([["x", "y"], "euclidean", null])
    );
}

#[test]
fn the_advice_for_projected_coordinates_works() {
    let desk = Desk::with("latitude,longitude\n191775,530000\n191000,531000\n250000,400000\n");
    desk.fails("kmeans t.csv -k 2", 1, &["--columns \"longitude,latitude\" --scale none"]);
    for columns in ["longitude,latitude", "latitude,longitude"] {
        let labels =
            desk.labels(&format!("kmeans t.csv -k 2 --columns {columns} --scale none --save m.json"));
        assert!(labels[0] == labels[1] && labels[1] != labels[2]);
        assert_eq!(desk.labels("assign m.json t.csv"), labels);
    }
}

#[test]
fn a_failed_geocode_is_no_position() {
    let desk = Desk::with("lat,lon\n40,-74\n0,0\n41,-73\n34,-118\n0.0,-0\n35,-117\n");
    let labels = ["2", "", "2", "1", "", "1"];
    assert_eq!(desk.labels("balance t.csv -k 2 --save m.json"), labels);
    assert_eq!(desk.labels("assign m.json t.csv"), labels);
    let summary = desk.json("balance t.csv -k 2");
    assert!(summary["notes"][0].as_str().unwrap().ends_with("line 3, line 6"), "{summary}");
    desk.fails("balance t.csv -k 2 --missing error", 1, &["line 3", "failed geocode"]);
    desk.put("depots.csv", "name,lat,lon\nEast,40,-74\nLost,0,0\n");
    desk.fails("balance t.csv --groups depots.csv", 1, &["depots.csv, line 3", "failed geocode"]);
}

#[test]
fn the_origin_is_a_place_on_a_grid_that_covers_it() {
    let cells: String = (0..25).map(|cell| format!("{},{}\n", cell / 5 * 10, cell % 5 * 10)).collect();
    let desk = Desk::with(format!("lat,lon\n{cells}"));
    assert_eq!(of_groups(&desk.json("kmeans t.csv -k 1 --save m.json"), "size"), json!([25]));
    assert_eq!(desk.json("assign m.json t.csv")["unplaced"], 0);
}

#[test]
fn a_row_far_from_all_others_is_pointed_out() {
    let desk = Desk::new();
    assert_eq!(desk.json("kmeans stores.csv -k 3")["notes"], json!([]));
    for header in ["lat,lon", "x,y"] {
        let rows: String = (0..60).map(|row| format!("{},{}\n", 35 + row % 7, -80 - row % 11)).collect();
        desk.put("t.csv", format!("{header}\n40,83\n{rows}40,83\n"));
        let notes = desk.json("kmeans t.csv -k 3")["notes"].clone();
        assert_eq!(notes, json!(["far from all other rows, so check the position: line 2, line 63"]));
    }
}

#[test]
fn a_position_may_be_typed_in_one_column() {
    let plain = Desk::with("lat,lon\n40.5,-74.25\n,\n-33.75,151.5\n").json("kmeans t.csv -k 2");
    let files = [
        "\"lat, lon\",n\n\"40.5, -74.25\",7\n,8\n\"-33.75,151.5\",3\n",
        "LngLat,n\n(-74.25 40.5),7\nNA,8\n151.5;-33.75,3\n",
        "location\tn\n40°30'N 74°15'W\t7\n\t8\n33°45′0″S, 151°30′0″E\t3\n",
        "gps|n\n40,5; -74,25|7\n|8\n-33,75; 151,5|3\n",
    ];
    for (file, flags) in files.into_iter().zip(["", "--columns 1", "", "--delimiter bar --lat gps --lon gps"])
    {
        let desk = Desk::with(file);
        assert_eq!(
            desk.json(&format!("kmeans t.csv -k 2 --save m.json {flags}"))["groups"],
            plain["groups"],
            "{file}"
        );
        assert_eq!(of_groups(&desk.json(&format!("assign m.json t.csv {flags}")), "size"), json!([1, 1]));
    }
    Desk::with("latlon;n\n1.5 2.5;1\n3.5 4.5;7\n5.5;3\n").fails(
        "kmeans t.csv -k 1",
        1,
        &["line 4", "not a latitude and"],
    );
    assert_eq!(Desk::with("location,n\nOslo,5\nRome,9\n").json("kmeans t.csv -k 1")["columns"], json!(["n"]));
}

#[test]
fn the_metric_says_what_a_position_is() {
    let desk = Desk::with("x,y,n\n10,60,5\n20,61,9\n");
    assert_eq!(
        space(&desk.json("kmeans t.csv -k 1 --metric geographic")),
        json!([["y", "x"], "geographic", null])
    );
    desk.put("t.csv", "lat,lon,n\n10,60,5\n20,61,9\n");
    assert_eq!(
        space(&desk.json("kmeans t.csv -k 1 --metric euclidean")),
        json!([["lon", "lat"], "euclidean", null])
    );
    desk.fails("kmeans customers.csv -k 2 --metric geographic", 1, &["needs a position", "--lat"]);
}
