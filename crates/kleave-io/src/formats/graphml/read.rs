//! From a GraphML document to a table: the node's id, then one column for each attribute of nodes.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::document::{Document, Node};
use crate::error::excerpt;
use crate::extended::Failure;
use crate::formats::graph::{self, Attributes, ENDS};
use crate::formats::xml;
use crate::layout::Layout;
use crate::table::Body;
use crate::{Cell, Result, Table, limits, quoted};

/// A declared attribute.
struct Key {
    name: String,
    is_text: bool,
    /// Its column among the nodes' own, unless it is for something else.
    column: Option<usize>,
    is_for_edges: bool,
    default: Option<Cell<'static>>,
}

/// An element that has been opened and not yet closed. Keys go by their index.
#[derive(Clone, Copy)]
enum Open {
    Key(usize),
    Graph,
    Node(usize),
    Edge(usize),
    /// The value of a key, for the element that holds this one.
    Value(usize),
    Other,
}

#[derive(Default)]
struct Parser {
    open: Vec<Open>,
    /// The nodes among them.
    open_nodes: Vec<usize>,
    /// The text of the value that is open.
    value: String,
    /// By id. An editor's own data, such as its drawing, is no attribute.
    keys: IndexMap<String, Option<Key>>,
    /// The names of the nodes' attributes. Keys of one name and different types share a column.
    columns: IndexSet<String>,
    keys_end: Option<usize>,
    prefix: Option<String>,
    nodes: Vec<Node>,
    /// The centre of each node that yEd has drawn.
    drawn: HashMap<usize, [f64; 2]>,
    edges: Attributes,
    crs: Option<String>,
    line: usize,
}

pub(crate) fn read(file: &str, text: String) -> Result<Table> {
    let mut parser = Parser { edges: Attributes::with_columns(&ENDS), ..Parser::default() };
    let start = xml::walk(file, &text, |event, [at, end], line| {
        parser.line = line;
        parser.take(event, at, end)?;
        limits::check_shape(file, text.len(), parser.nodes.len(), parser.columns.len() + 1)?;
        Ok(parser.edges.check_shape(file, text.len())?)
    })?;
    parser.fill_in();

    let Parser { columns, nodes, edges, keys, keys_end, prefix, crs, .. } = parser;
    let id = if columns.iter().any(|name| name.trim().eq_ignore_ascii_case("id")) { "node_id" } else { "id" };
    let headers: Vec<String> = std::iter::once(id.to_owned()).chain(columns).collect();
    let layout = Layout::plain(nodes.len(), headers.len());
    let document = Document {
        text,
        start,
        prefix: prefix.unwrap_or_default(),
        has_only_strings: crs.is_some() && keys.values().flatten().all(|key| key.is_text),
        key_ids: keys.into_keys().collect(),
        keys_end: keys_end.unwrap_or(start),
        nodes,
    };
    graph::link(Table::new(file, Body::Graph(document), layout, Some(headers))?, edges, crs.as_deref())
}

impl Parser {
    /// Takes the event that spans `at..end`.
    fn take(&mut self, event: Event, at: usize, end: usize) -> Result<(), Failure> {
        let in_value = matches!(self.open.last(), Some(Open::Value(..)));
        match event {
            Event::Start(tag) => self.enter(&tag, at)?,
            Event::Empty(tag) => {
                self.enter(&tag, at)?;
                self.leave(end - "/>".len());
            }
            Event::End(_) => self.leave(at),
            Event::Text(text) if in_value => self.value += &text.xml10_content(),
            Event::CData(text) if in_value => self.value += &text.xml10_content(),
            Event::GeneralRef(name) if in_value => {
                self.value += &quick_xml::escape::unescape(&format!("&{};", &*name))?
            }
            Event::Eof if !self.open.is_empty() => return Err("the file ends before its graph does".into()),
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, tag: &BytesStart, at: usize) -> Result<(), Failure> {
        let (name, prefix) = tag.name().decompose();
        let prefix = prefix.map_or_else(String::new, |prefix| format!("{}:", prefix.into_inner()));
        let name = name.into_inner();
        if self.prefix.is_none() && name != "graphml" {
            return Err("it is XML, but not GraphML".into());
        }
        if let ("Geometry", Some(&node)) = (name, self.open_nodes.last()) {
            let number = |name| attribute(tag, name).ok()??.parse::<f64>().ok();
            let middle = |corner, size| Some(number(corner)? + number(size).unwrap_or(0.0) / 2.0);
            if let Some(centre) = middle("x", "width").zip(middle("y", "height")) {
                self.drawn.entry(node).or_insert(centre.into());
            }
        }
        // Elements of other namespaces, such as an editor's drawing, may have any name.
        let name = if *self.prefix.get_or_insert_with(|| prefix.clone()) == prefix { name } else { "" };
        let open = match (name, self.open.last().copied()) {
            ("key", _) => self.declare(tag)?,
            ("default", Some(Open::Key(key))) => Open::Value(key),
            ("data", Some(parent @ (Open::Node(_) | Open::Edge(_) | Open::Graph))) => {
                let id = required(tag, "key")?;
                match self.keys.get_full(&id) {
                    Some((key, _, Some(_))) => Open::Value(key),
                    None if matches!(parent, Open::Node(_)) => {
                        return Err(format!("the key {} is not declared", quoted(excerpt(&id))).into());
                    }
                    _ => Open::Other,
                }
            }
            ("graph", parent) => {
                self.keys_end.get_or_insert(at);
                if let Some(Open::Node(node)) = parent {
                    self.nodes[node].data_end.get_or_insert(at);
                }
                Open::Graph
            }
            ("node", _) => {
                let cells = vec![Cell::text(required(tag, "id")?)];
                self.nodes.push(Node { cells, line: self.line, data_end: None });
                self.open_nodes.push(self.nodes.len() - 1);
                Open::Node(self.nodes.len() - 1)
            }
            ("edge", _) => {
                let edge = self.edges.add_row();
                self.edges.lines.push(self.line);
                for end in ENDS {
                    self.edges.set(edge, end, Cell::text(required(tag, end)?));
                }
                Open::Edge(edge)
            }
            ("hyperedge", _) => return Err("a hyperedge cannot be read: links join two nodes".into()),
            _ => Open::Other,
        };
        self.open.push(open);
        Ok(())
    }

    fn declare(&mut self, tag: &BytesStart) -> Result<Open, Failure> {
        let id = required(tag, "id")?;
        if attribute(tag, "yfiles.type")?.is_some() {
            self.keys.insert(id, None);
            return Ok(Open::Other);
        }
        let domain = attribute(tag, "for")?;
        let is_for = |kind| domain.as_deref().is_none_or(|domain| domain == kind || domain == "all");
        let name = attribute(tag, "attr.name")?.unwrap_or_else(|| id.clone());
        let key = Key {
            is_text: matches!(attribute(tag, "attr.type")?.as_deref(), None | Some("string")),
            column: is_for("node").then(|| 1 + self.columns.insert_full(name.clone()).0),
            is_for_edges: is_for("edge") && !ENDS.contains(&name.as_str()),
            default: None,
            name,
        };
        if key.is_for_edges {
            self.edges.column(&key.name);
        }
        Ok(Open::Key(self.keys.insert_full(id, Some(key)).0))
    }

    /// Closes the innermost element, whose content ends at `at`.
    fn leave(&mut self, at: usize) {
        match self.open.pop() {
            Some(Open::Node(node)) => {
                self.open_nodes.pop();
                self.nodes[node].data_end.get_or_insert(at);
            }
            Some(Open::Value(key)) => {
                let value = std::mem::take(&mut self.value);
                let Some(key) = &mut self.keys[key] else { return };
                let cell = if key.is_text { Cell::text(value) } else { Cell::literal(value.trim()) };
                match (self.open.last(), key.column) {
                    (Some(Open::Key(_)), _) => key.default = Some(cell),
                    (Some(&Open::Node(node)), Some(column)) => {
                        let cells = &mut self.nodes[node].cells;
                        cells.resize(cells.len().max(column + 1), Cell::Empty);
                        cells[column] = cell;
                    }
                    (Some(&Open::Edge(edge)), _) if key.is_for_edges => self.edges.set(edge, &key.name, cell),
                    (Some(Open::Graph), _) if key.name == "crs" => self.crs = Some(cell.utf8().into_owned()),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Puts in the defaults, and the drawn positions where no attribute is called x or y.
    fn fill_in(&mut self) {
        let is_axis = |name: &String| ["x", "y"].contains(&&*name.trim().to_lowercase());
        let is_drawn = !self.drawn.is_empty() && !self.columns.iter().any(is_axis);
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.cells.resize(self.columns.len() + 1, Cell::Empty);
            if is_drawn {
                node.cells.extend(
                    self.drawn.get(&index).map(|centre| centre.map(Cell::Number)).unwrap_or_default(),
                );
            }
        }
        self.columns.extend(["x", "y"].into_iter().filter(|_| is_drawn).map(str::to_owned));
        for key in self.keys.values().flatten() {
            let Some(default) = &key.default else { continue };
            let cells = self.nodes.iter_mut().filter_map(|node| node.cells.get_mut(key.column?));
            cells.filter(|cell| **cell == Cell::Empty).for_each(|cell| *cell = default.clone());
            for edge in (0..self.edges.len()).filter(|_| key.is_for_edges) {
                if self.edges.get(edge, &key.name).is_none() {
                    self.edges.set(edge, &key.name, default.clone());
                }
            }
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>, Failure> {
    let Some(attribute) = tag.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned()))
}

fn required(tag: &BytesStart, name: &str) -> Result<String, Failure> {
    attribute(tag, name)?.ok_or_else(|| format!("a <{}> has no {name}", tag.local_name().into_inner()).into())
}
