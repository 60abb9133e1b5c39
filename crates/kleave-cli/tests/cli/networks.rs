//! GraphML, lists of links and connected groups.

use serde_json::json;

use crate::{Desk, project};

/// Near in space, but linked in the order a, c, b, d.
const NODES: &str = "name,x,y\na,0,0\nb,1,0\nc,10,0\nd,11,0\n";

fn graph(body: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<graphml xmlns='http://graphml.graphdrawing.org/xmlns'>\n\
         <key id='x' for='node' attr.name='x' attr.type='double'/>\n\
         <key id='y' attr.name='y' attr.type='int'><default>0</default></key>\n\
         <graph edgedefault='directed'>\n{body}</graph></graphml>"
    )
}

#[test]
fn a_topology_becomes_domains_that_hold_together() {
    let desk = Desk::new();
    desk.put("net.graphml", std::fs::read(project("examples/backbone.graphml")).unwrap());
    let pieces = |line: &str| {
        let summary = desk.json(line);
        assert_eq!((&summary["rows"], &summary["unplaced"]), (&json!(160), &json!(0)));
        assert!(summary["cut_links"].as_u64() > Some(6));
        summary["groups"]
            .as_array()
            .unwrap()
            .iter()
            .map(|group| group["pieces"].as_u64().unwrap())
            .sum::<u64>()
    };
    assert!(pieces("balance net.graphml -k 8") > 8);
    assert_eq!(pieces("balance net.graphml -k 8 --connected"), 8);
    assert_eq!(pieces("bisect net.graphml -k 8 --connected -o out.graphml"), 8);
    assert!(desk.ok("bisect out.graphml -k 2").out.starts_with("id,Latitude,Longitude,cluster,cluster_2\n"));
    assert!(desk.ok("kmeans net.graphml -k 2").err.contains("4 nodes"));
}

#[test]
fn lists_of_links_are_read_with_or_without_a_header() {
    let lists = [
        "a,c\nc,b\nb,d\n",
        "from,to\na,c\nc,b\nb,d\nd,b\na,a\n",
        "speed;Target;Source\n1;a;c\n10;c;b\n1;b;d\n",
        "a c 1\nc b 2\nb d 3\n",
    ];
    let desk = Desk::with(NODES);
    for list in lists {
        desk.put("links.txt", list);
        let summary = desk.json("balance t.csv -k 2 --links links.txt --id name");
        assert_eq!((&summary["links"], &summary["cut_links"]), (&json!(3), &json!(3)), "{list}");
        assert_eq!(
            desk.labels("balance t.csv -k 2 --links links.txt --id name --connected"),
            ["1", "2", "1", "2"]
        );
    }
}

#[test]
fn numeric_ids_are_no_feature_and_a_table_becomes_a_graph() {
    let desk = Desk::with("n,x,y,note\n10,0,0,<a & b>\n30,,,\n20,4,2,c\n40,5,2,d\n50,6,2,e\n");
    desk.put("links.csv", "10,30\n30,20\n20,40\n40,50\n");
    let summary = desk.json("balance t.csv -k 5 --links links.csv --id n -o out.graphml");
    assert_eq!(
        (&summary["columns"], &summary["groups"][1]["center"]),
        (&json!(["x", "y"]), &json!([2.0, 1.0]))
    );
    assert!(
        desk.ok("kmeans out.graphml -k 1")
            .out
            .starts_with("id,x,y,note,cluster,cluster_2\n10,0,0,<a & b>,1,1\n30,,,,2,1\n")
    );
    assert_eq!(desk.json("kmeans out.graphml -k 1")["links"], 4);
}

#[test]
fn a_graph_is_written_back_with_one_more_attribute() {
    let desk = Desk::new();
    let body = "<edge source='a&amp;b' target='c'/><!-- kept -->\n\
                <node id='a&amp;b'><data key='x'><![CDATA[3]]></data><graph><node id='c'/></graph></node>\n\
                <node id='far'><data key='x'> 9e0 </data></node>";
    desk.put("net.graphml", graph(body));
    desk.ok("bisect net.graphml -k 2 --columns x --missing skip --connected -o out.graphml");
    let expected = graph(body)
        .replace("'1.0'?>", "\"1.0\" encoding=\"UTF-8\"?>")
        .replace(
            "<graph edge",
            "<key id=\"d2\" for=\"node\" attr.name=\"cluster\" attr.type=\"long\"/>\n<graph edge",
        )
        .replace("</data><graph>", "</data><data key=\"d2\">1</data><graph>")
        .replace("9e0 </data>", "9e0 </data><data key=\"d2\">2</data>");
    assert_eq!(desk.get("out.graphml"), expected);
}

#[test]
fn faults_of_a_network_are_named() {
    let desk = Desk::with(NODES);
    desk.put("links.csv", "a,c\nc,zed\n");
    desk.fails(
        "bisect t.csv -k 2 --links links.csv --id name",
        1,
        &["links.csv, line 2", "\"zed\"", "not a node"],
    );
    desk.fails("bisect t.csv -k 2 --links links.csv --id y", 1, &["line 3", "already the id of line 2"]);
    desk.fails("bisect t.csv -k 2 --links links.csv", 2, &["--id"]);
    desk.fails("bisect t.csv -k 2 --links links.csv --id name -o links.csv", 2, &["same file as the links"]);
    desk.fails("bisect t.csv -k 2 -o out.graphml", 1, &["needs links"]);
    desk.put("links.csv", "a,c\n");
    desk.fails("balance t.csv -k 2 --links links.csv --id name --connected", 1, &["3 separate pieces"]);

    let faults = [
        ("<node id='a'/>\n<edge source='a' target='b'/>", "line 7: a link names the node \"b\""),
        ("<node id='a'/><node id='a'/>", "\"a\" is already the id of line 6"),
        ("<node/>", "a <node> has no id"),
        ("<node id='a'><data key='z'/></node>", "\"z\" is not declared"),
        ("<hyperedge/>", "hyperedge"),
        ("<node id='a'>", "not well-formed"),
        ("", "no rows"),
    ];
    for (body, message) in faults {
        desk.put("net.graphml", graph(body));
        desk.fails("kmeans net.graphml -k 1", 1, &[message]);
    }
}
