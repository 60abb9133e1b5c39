//! Graphs as node-link JSON, which NetworkX and D3 use: a list of nodes and a list of links.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, from_str};

use super::graph::{self, Attributes, ENDS};
use crate::{Cell, Error, Place, Result, Table, limits};

#[derive(Deserialize)]
pub(crate) struct Graph<'a> {
    #[serde(borrow)]
    nodes: Vec<&'a RawValue>,
    #[serde(borrow, alias = "edges")]
    links: Vec<&'a RawValue>,
    #[serde(default)]
    graph: Value,
}

impl<'a> Graph<'a> {
    /// The graph, if this JSON is one.
    pub fn parse(text: &'a str) -> Option<Self> {
        text.contains("\"nodes\"").then(|| from_str(text).ok())?
    }

    pub fn into_table(self, file: &str, bytes: usize) -> Result<Table> {
        let gather = |list: &[&RawValue], mut attributes: Attributes, place: fn(usize) -> Place| {
            for raw in list {
                let row = attributes.add_row();
                let members: IndexMap<String, &RawValue> = from_str(raw.get())
                    .map_err(|_| Error::row(file, place(row + 1), "it is not a JSON object"))?;
                for (name, value) in members {
                    limits::check_cell(file, || place(row + 1), value.get().len())?;
                    match (name == "pos").then(|| from_str::<[&RawValue; 2]>(value.get())) {
                        Some(Ok([x, y])) => {
                            attributes.set(row, "x", Cell::json(x));
                            attributes.set(row, "y", Cell::json(y));
                        }
                        _ => attributes.set(row, &name, Cell::json(value)),
                    }
                }
                attributes.check_shape(file, bytes)?;
            }
            Ok(attributes)
        };
        let mut nodes = gather(&self.nodes, Attributes::with_columns(&["id"]), Place::Node)?;
        let edges = gather(&self.links, Attributes::with_columns(&ENDS), Place::Link)?;
        // D3 knows nodes without ids by their positions in the list.
        for row in 0..nodes.len() {
            if nodes.get(row, "id").is_none() {
                nodes.set(row, "id", Cell::Integer(row as i64));
            }
        }
        graph::link(nodes.into_table(file, Place::Node)?, edges, self.graph["crs"].as_str())
    }
}
