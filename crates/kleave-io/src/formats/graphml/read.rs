//! From a GraphML document to a table: the node's id, then one column for each attribute of nodes.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::document::{Document, Node};
use crate::error::excerpt;
use crate::layout::Layout;
use crate::table::{Body, Network};
use crate::{Cell, Error, Place, Result, Table, limits};

/// What is wrong at the place that the reader has reached.
type Fault = Box<dyn std::error::Error>;

/// An attribute of nodes: its column, and whether its values are text.
#[derive(Clone, Copy)]
struct Key {
    column: usize,
    is_text: bool,
}

/// An element that has been opened and not yet closed.
#[derive(Clone, Copy)]
enum Open {
    Key(Key),
    Node(usize),
    /// The value of a key for a node, or its default.
    Value(Key, Option<usize>),
    Other,
}

#[derive(Default)]
struct Parser {
    open: Vec<Open>,
    /// The text of the value that is open.
    value: String,
    keys: HashMap<String, Key>,
    key_ids: HashSet<String>,
    /// The names of attributes and their defaults. Keys of one name and different types share a column.
    columns: IndexMap<String, Cell<'static>>,
    keys_end: Option<usize>,
    prefix: Option<String>,
    nodes: Vec<Node>,
    rows: HashMap<String, u32>,
    /// The ends and line of each edge, which may come before its nodes.
    edges: Vec<([String; 2], usize)>,
    line: usize,
}

pub(crate) fn read(file: &str, text: String) -> Result<Table> {
    let mut parser = Parser { line: 1, ..Parser::default() };
    let mut reader = Reader::from_str(&text);
    let mut start = 0;
    loop {
        let at = reader.buffer_position() as usize;
        let event = reader.read_event();
        let end = reader.buffer_position() as usize;
        match event {
            Ok(Event::Eof) if parser.open.is_empty() => break,
            Ok(Event::Decl(_)) if parser.prefix.is_none() => {
                start = end;
                Ok(())
            }
            Ok(event) => parser.take(event, at, end),
            Err(cause) => Err(format!("it is not well-formed XML ({})", excerpt(&cause.to_string())).into()),
        }
        .map_err(|fault| Error::row(file, Place::Line(parser.line), fault))?;
        limits::check_shape(file, text.len(), parser.nodes.len(), parser.columns.len() + 1)?;
        parser.line += memchr::memchr_iter(b'\n', &text.as_bytes()[at..end]).count();
    }

    let Parser { columns, mut nodes, rows, edges, key_ids, keys_end, prefix, .. } = parser;
    let row = |id: &String, line: usize| {
        let problem = || format!("a link names the node {:?}, which the graph does not have", excerpt(id));
        rows.get(id).copied().ok_or_else(|| Error::row(file, Place::Line(line), problem()))
    };
    let links =
        edges.iter().map(|([a, b], line)| Ok([row(a, *line)?, row(b, *line)?])).collect::<Result<_>>()?;
    for node in &mut nodes {
        node.cells.resize(columns.len() + 1, Cell::Empty);
        for (cell, default) in
            node.cells[1..].iter_mut().zip(columns.values()).filter(|(cell, _)| **cell == Cell::Empty)
        {
            *cell = default.clone();
        }
    }
    let id = if columns.keys().any(|name| name.trim().eq_ignore_ascii_case("id")) { "node_id" } else { "id" };
    let headers: Vec<String> = std::iter::once(id.to_owned()).chain(columns.into_keys()).collect();
    let layout = Layout::plain(nodes.len(), headers.len());
    let document = Document {
        text,
        start,
        prefix: prefix.unwrap_or_default(),
        key_ids,
        keys_end: keys_end.unwrap_or(start),
        nodes,
    };
    let mut table = Table::new(file, Body::Graph(document), layout, Some(headers))?;
    table.network = Some(Network { id: 0, links });
    Ok(table)
}

impl Parser {
    /// Takes the event that spans `at..end`.
    fn take(&mut self, event: Event, at: usize, end: usize) -> Result<(), Fault> {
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
            Event::Eof => return Err("the file ends before its graph does".into()),
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, tag: &BytesStart, at: usize) -> Result<(), Fault> {
        let (name, prefix) = tag.name().decompose();
        let prefix = prefix.map_or_else(String::new, |prefix| format!("{}:", prefix.into_inner()));
        let name = name.into_inner();
        if self.prefix.is_none() && name != "graphml" {
            return Err("it is XML, but not GraphML".into());
        }
        // Elements of other namespaces, such as an editor's drawing, may have any name.
        let name = if *self.prefix.get_or_insert_with(|| prefix.clone()) == prefix { name } else { "" };
        let open = match (name, self.open.last().copied()) {
            ("key", _) => self.declare(tag)?,
            ("default", Some(Open::Key(key))) => Open::Value(key, None),
            ("data", Some(Open::Node(node))) => {
                let id = required(tag, "key")?;
                if !self.key_ids.contains(&id) {
                    return Err(format!("the key {:?} is not declared", excerpt(&id)).into());
                }
                self.keys.get(&id).map_or(Open::Other, |&key| Open::Value(key, Some(node)))
            }
            ("graph", parent) => {
                self.keys_end.get_or_insert(at);
                if let Some(Open::Node(node)) = parent {
                    self.nodes[node].data_end.get_or_insert(at);
                }
                Open::Other
            }
            ("node", _) => {
                let id = required(tag, "id")?;
                if let Some(first) = self.rows.insert(id.clone(), self.nodes.len() as u32) {
                    let line = self.nodes[first as usize].line;
                    return Err(format!("the node {:?} is already on line {line}", excerpt(&id)).into());
                }
                self.nodes.push(Node { cells: vec![Cell::text(id)], line: self.line, data_end: None });
                Open::Node(self.nodes.len() - 1)
            }
            ("edge", _) => {
                self.edges.push(([required(tag, "source")?, required(tag, "target")?], self.line));
                Open::Other
            }
            ("hyperedge", _) => return Err("a hyperedge cannot be read: links join two nodes".into()),
            _ => Open::Other,
        };
        self.open.push(open);
        Ok(())
    }

    fn declare(&mut self, tag: &BytesStart) -> Result<Open, Fault> {
        let id = required(tag, "id")?;
        self.key_ids.insert(id.clone());
        let for_nodes = matches!(attribute(tag, "for")?.as_deref(), None | Some("node" | "all"));
        if !for_nodes || attribute(tag, "yfiles.type")?.is_some() {
            return Ok(Open::Other);
        }
        let name = attribute(tag, "attr.name")?.unwrap_or_else(|| id.clone());
        let is_text = matches!(attribute(tag, "attr.type")?.as_deref(), None | Some("string"));
        let key = Key { column: 1 + self.columns.entry(name.clone()).index(), is_text };
        self.columns.entry(name).or_default();
        self.keys.insert(id, key);
        Ok(Open::Key(key))
    }

    /// Closes the innermost element, whose content ends at `at`.
    fn leave(&mut self, at: usize) {
        match self.open.pop() {
            Some(Open::Node(node)) => drop(self.nodes[node].data_end.get_or_insert(at)),
            Some(Open::Value(key, node)) => {
                let cell = typed(std::mem::take(&mut self.value), key.is_text);
                let Some(node) = node else { return self.columns[key.column - 1] = cell };
                let cells = &mut self.nodes[node].cells;
                cells.resize(cells.len().max(key.column + 1), Cell::Empty);
                cells[key.column] = cell;
            }
            _ => {}
        }
    }
}

fn typed(value: String, is_text: bool) -> Cell<'static> {
    match value.trim() {
        _ if is_text => Cell::text(value),
        word if word.eq_ignore_ascii_case("true") => Cell::Bool(true),
        word if word.eq_ignore_ascii_case("false") => Cell::Bool(false),
        word => match (word.parse(), word.parse::<f64>()) {
            (Ok(integer), _) => Cell::Integer(integer),
            (_, Ok(number)) if number.is_finite() => Cell::Number(number),
            _ => Cell::text(word),
        },
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Result<Option<String>, Fault> {
    let Some(attribute) = tag.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned()))
}

fn required(tag: &BytesStart, name: &str) -> Result<String, Fault> {
    attribute(tag, name)?.ok_or_else(|| format!("a <{}> has no {name}", tag.local_name().into_inner()).into())
}
