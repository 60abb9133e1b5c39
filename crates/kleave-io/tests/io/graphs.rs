use kleave_io::{Decimal, Format, ReadOptions, Table};
use proptest::prelude::*;

use crate::{as_text, assert_mentions, column, open, open_with, refusal, seeded, written};

fn graphml(keys: &[(&str, &str, &str)], body: &str) -> String {
    let key = |(name, domain, kind): &(&str, &str, &str)| {
        format!("<key id='{name}' for='{domain}' attr.name='{name}' attr.type='{kind}'/>")
    };
    format!("<graphml>{}<graph>{body}</graph></graphml>", keys.iter().map(key).collect::<String>())
}

#[test]
fn every_format_gives_the_same_nodes_and_links() {
    let gml =
        "# by hand\nCreator \"x\"\ngraph [ node [ id 7 name \"Z&#252;rich\" graphics [ x 1.5 y 2 w 9 ] ]
        node [ id 8 name \"b\" pos 3 pos 4 ] edge [ source 8 target 7 km 2.5 ] ]";
    let json = r#"{"nodes": [{"name": "Zürich", "pos": [1.5, 2], "id": 7}, {"id": 8, "name": "b", "x": 3, "y": 4}],
        "edges": [{"km": 2.5, "source": 8, "target": 7}]}"#;
    let xml = "<?xml version='1.0' encoding='iso-8859-1'?><graphml><key id='n' for='node' attr.name='name'/>
        <key id='g' for='node' yfiles.type='nodegraphics'/>
        <key id='k' for='edge' attr.name='km' attr.type='double'><default>2.5</default></key><graph>
        <node id='7'><data key='n'>Zürich</data><data key='g'><y:Geometry x='1' y='0' width='1' height='4'/></data></node>
        <node id='8'><data key='n'>b</data><data key='g'><y:Geometry x='3' y='4'/></data></node>
        <edge source='8' target='7'/></graph></graphml>";
    let latin1: Vec<u8> = xml.chars().map(|c| c as u8).collect();
    for table in [open(gml), open(json), open(latin1)] {
        assert_eq!(as_text(&table), "id,name,x,y,g\n7,Zürich,1.5,2,1\n8,b,3,4,2\n");
        for table in [&open(written(&table, Format::GraphMl)), &table] {
            assert_eq!(
                (table.links().unwrap(), table.plane_position()),
                (&[[1, 0]][..], Some(["x", "y"].map(|name| table.column(name).unwrap())))
            );
            assert_eq!(table.link_lengths("KM").unwrap(), [2.5]);
        }
    }
    assert_eq!(
        open(r#"{"nodes":[{"a":1},{"a":2}],"links":[{"source":1,"target":0}]}"#).links().unwrap(),
        [[1, 0]]
    );
}

#[test]
fn a_stated_system_makes_x_and_y_places_and_keeps_all_values_strings() {
    let keys = [("x", "node", "string"), ("y", "node", "string"), ("crs", "graph", "string")];
    let graph = |crs: &str| {
        let node = "<node id='a'><data key='x'>10.7</data><data key='y'>59.9</data></node>";
        open(graphml(&keys, &format!("{node}<data key='crs'>{crs}</data>")))
    };
    let positions = |table: Table| (table.position(), table.plane_position());
    assert_eq!(positions(graph("epsg:4326")), (Some([2, 1]), None));
    assert_eq!(positions(graph("EPSG:32632")), (None, Some([1, 2])));
    let output = String::from_utf8(written(&graph("epsg:4326"), Format::GraphMl)).unwrap();
    assert_mentions(output, &[r#"attr.name="g" attr.type="string""#]);
}

#[test]
fn a_list_of_links_has_lengths_too() {
    let linked = |list: &str| {
        let mut table = open("name,x\na,1\nb,2\n");
        let options = ReadOptions { header: Some(false), ..ReadOptions::default() };
        table.set_links(open_with(list, &options).unwrap(), 0).unwrap();
        table
    };
    let table = linked("km;target;source\n1,5;a;b\n2;b;b\n");
    assert_eq!(
        (table.links().unwrap(), table.link_lengths("km").unwrap()),
        (&[[1, 0], [1, 1]][..], vec![1.5, 2.0])
    );
    assert_eq!(column(linked("a,b,4\n").link_table().unwrap(), "3").unwrap(), [4.0]);
    assert_mentions(
        linked("from,to,km\na,b,1\nb,a,\n").link_lengths("km").unwrap_err(),
        &["line 3", "empty"],
    );
    assert_mentions(linked("from,to,km\na,b,-1\n").link_lengths("km").unwrap_err(), &["line 2", "negative"]);
    assert_eq!(linked("source,target\n").links().unwrap().len(), 0);
}

#[test]
fn a_list_of_links_keeps_its_decimal_mark_below_a_header() {
    for (decimal, length) in [(Decimal::Comma, 1.25), (Decimal::Point, 1250.0)] {
        let mut table = open("name,x\na,1\nb,2\n");
        let options = ReadOptions {
            header: Some(false),
            decimal: Some(decimal),
            delimiter: Some(b';'),
            ..ReadOptions::default()
        };
        table.set_links(open_with("source;target;km\na;b;1,250\n", &options).unwrap(), 0).unwrap();
        assert_eq!(table.link_lengths("km").unwrap(), [length]);
    }
}

#[test]
fn broken_graphs_are_refused() {
    assert_mentions(refusal("graph [\nnode [ id 1 ]\nnode [ id"), &["line 3", "\"id\" has no value"]);
    assert_mentions(refusal("graph [ node [ id 1 ]"), &["ends before"]);
    assert_mentions(
        refusal("graph [ node [ id 1 ] node [ id 1 ] ]"),
        &["node 2", "already the id of node 1"],
    );
    assert_mentions(refusal("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]"), &["link 1", "\"2\""]);
    assert_mentions(refusal("graph [ ".repeat(200)), &["100 levels"]);
    assert_mentions(refusal(r#"{"nodes":[1],"links":[]}"#), &["node 1", "not a JSON object"]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_gml_is_refused_or_has_links_between_its_rows(
        body in r#"(node \[ id [0-2] (pos 1 |graphics \[ x 1 \] ){0,4}\] |edge \[ source [01] target [01] \] ){0,4}(node |edge |\[ |\] |"|é |#|\n){0,4}"#,
    ) {
        if let Ok(table) = open_with(format!("graph [ {body} ]"), &ReadOptions::default()) {
            prop_assert!(table.links().unwrap().iter().flatten().all(|&row| (row as usize) < table.len()));
            let again = open(written(&table, Format::GraphMl));
            prop_assert_eq!(again.links(), table.links());
        }
    }
}
