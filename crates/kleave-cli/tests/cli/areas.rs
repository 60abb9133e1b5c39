//! Polygons: their neighbours, their islands and their coordinate systems.

use serde_json::json;

use crate::{Desk, of_groups, project};

/// A hairpin of squares whose arms lie side by side without touching, and an island off one end.
fn hairpin() -> Desk {
    let arms = (0..8).flat_map(|x| [(x, 0), (x, 2)]);
    let squares = arms.chain([(7, 1), (-2, 0)]).map(|(x, y)| {
        let (east, north) = (x + 1, y + 1);
        format!("at {x} {y},\"POLYGON (({x} {y}, {east} {y}, {east} {north}, {x} {north}, {x} {y}))\"\n")
    });
    Desk::with(format!("name,outline\n{}", squares.collect::<String>()))
}

#[test]
fn groups_of_areas_are_connected_unless_that_is_turned_off() {
    let desk = hairpin();
    for verb in ["balance", "bisect", "kmeans"] {
        let summary = desk.json(&format!("{verb} t.csv -k 2"));
        assert_eq!((of_groups(&summary, "pieces"), &summary["links"]), (json!([1, 1]), &json!(17)), "{verb}");
        let free = desk.json(&format!("{verb} t.csv -k 2 --no-connected"));
        assert_eq!((of_groups(&free, "pieces"), &free["links"]), (json!([3, 1]), &json!(16)), "{verb}");
    }
    desk.fails("balance t.csv -k 2 --connected --no-connected", 2, &["cannot both"]);
}

#[test]
fn an_island_is_linked_to_the_nearest_land_unless_it_has_a_ferry() {
    let desk = hairpin();
    assert!(desk.ok("balance t.csv -k 2 --id name").err.contains("1 link is added"));
    assert!(desk.ok("balance t.csv -k 2 --id name").err.contains("at 0 0 – at -2 0"));
    desk.put("ferry.csv", "source,target\nat -2 0,at 0 2\n");
    let line = "balance t.csv -k 2 --id name --links ferry.csv";
    assert!(!desk.ok(line).err.contains("is added"));
    let labels = desk.labels(line);
    assert!(labels[17] == labels[1] && labels[17] != labels[0]);
}

#[test]
fn pieces_of_any_links_are_joined_on_request_and_named_otherwise() {
    let desk = Desk::with("id,x,y\na,0,0\nb,1,0\nc,2,0\nd,4,0\n");
    desk.put("links.csv", "source,target\na,b\nb,c\n");
    let line = "balance t.csv --links links.csv --connected";
    assert!(desk.ok(&format!("{line} -k 2 --max-size 3")).err.contains("--join-pieces"));
    desk.fails(&format!("{line} -k 1"), 1, &["2 separate pieces", "--join-pieces"]);
    desk.fails(&format!("{line} -k 2 --max-size 2"), 1, &["--join-pieces"]);
    assert_eq!(desk.labels(&format!("{line} -k 2 --join-pieces")), ["1", "1", "2", "2"]);
    desk.fails("balance t.csv -k 2 --join-pieces", 2, &["needs links"]);
}

#[test]
fn geometry_without_a_system_is_on_a_plane_until_told_otherwise() {
    let desk = hairpin();
    assert!(desk.ok("bisect t.csv -k 2").err.contains("--metric geographic"));
    desk.fails("bisect t.csv -k 2 --regions r.kml", 1, &["WGS 84", "--metric geographic"]);
    let summary = desk.json("bisect t.csv -k 2 --metric geographic --regions r.kml --save plan.json");
    assert_eq!(summary["metric"], "geographic");
    assert_eq!(desk.labels("assign plan.json t.csv").len(), 18);
}

#[test]
fn a_projected_point_comes_before_named_angles_and_one_in_text_after() {
    let point = |at| json!({"properties": {"lat": 51, "lon": at}, "geometry": {"type": "Point", "coordinates": [5e5, 200_000 + at]}});
    let file = json!({"crs": {"properties": {"name": "EPSG:27700"}}, "features": [point(1), point(2)]});
    let desk = Desk::with(file.to_string());
    assert_eq!(desk.json("kmeans t.csv -k 2 --regions r.geojson")["columns"], json!(["x", "y"]));
    assert!(desk.get("r.geojson").contains("EPSG::27700"));
    desk.ok("kmeans t.csv -k 2 --lat lat --lon lon --regions r.geojson");
    assert!(!desk.get("r.geojson").contains("crs"));

    let desk = Desk::with("lat,lon,at\n51,1,POINT (1 51)\n52,2,POINT (2 52)\n");
    assert_eq!(desk.json("kmeans t.csv -k 2")["metric"], "geographic");
}

#[test]
fn areas_grouped_by_their_attributes_stay_connected_and_have_outlines() {
    let desk = Desk::new();
    for name in ["wards.shp", "wards.dbf"] {
        desk.put(name, std::fs::read(project("examples").join(name)).unwrap());
    }
    let summary = desk.json("bisect wards.shp -k 4 --columns people --regions r.csv");
    assert_eq!(
        (&summary["columns"], of_groups(&summary, "pieces")),
        (&json!(["people"]), json!([1, 1, 1, 1]))
    );
    assert!(desk.get("r.csv").starts_with("cluster,size,weight,radius,WKT\n"));
}
