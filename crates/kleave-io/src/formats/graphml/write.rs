//! From a table with links, and one new column, to GraphML.

use std::io::{BufWriter, Write};

use super::Document;
use crate::formats::typed::Typed;
use crate::network::Network;
use crate::table::Body;
use crate::write::Failure;
use crate::{Cell, NewColumn, Table};

pub(crate) fn write(
    table: &Table,
    network: &Network,
    column: &NewColumn,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut out = BufWriter::new(out);
    out.write_all(br#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let values: Vec<String> = column.values.iter().map(|value| escaped(value)).collect::<Result<_, _>>()?;
    let added = Added {
        name: escaped(&column.name)?,
        kind: if column.integers().is_some() { "long" } else { "string" },
        values,
        rows: &column.rows,
    };
    match &table.body {
        Body::Graph(document) => extend(document, &added, &mut out)?,
        _ => compose(table, network, &added, &mut out)?,
    }
    Ok(out.flush()?)
}

/// The new attribute, with its text escaped.
struct Added<'a> {
    name: String,
    kind: &'static str,
    values: Vec<String>,
    rows: &'a [Option<u32>],
}

impl Added<'_> {
    fn value(&self, row: usize) -> Option<&str> {
        self.rows[row].map(|index| &self.values[index as usize][..])
    }
}

/// Copies a document, with the new key and each node's value put in.
fn extend(document: &Document, added: &Added, out: &mut impl Write) -> Result<(), Failure> {
    let Document { text, prefix, keys_end, .. } = document;
    let mut ids = (document.key_ids.len()..).map(|number| format!("d{number}"));
    let key = ids.find(|id| !document.key_ids.contains(id)).unwrap_or_default();
    let Added { name, kind, .. } = added;
    out.write_all(&text.as_bytes()[document.start..*keys_end])?;
    write!(out, r#"<{prefix}key id="{key}" for="node" attr.name="{name}" attr.type="{kind}"/>"#)?;
    out.write_all(indentation(&text[..*keys_end]).as_bytes())?;

    let mut copied = *keys_end;
    let nodes = document.nodes.iter().enumerate();
    let mut insertions: Vec<_> =
        nodes.filter_map(|(row, node)| node.data_end.zip(added.value(row))).collect();
    insertions.sort_unstable();
    for (at, value) in insertions {
        out.write_all(&text.as_bytes()[copied..at])?;
        let data = format_args!(r#"<{prefix}data key="{key}">{value}</{prefix}data>"#);
        if text[at..].starts_with("/>") {
            write!(out, ">{data}</{prefix}node>")?;
            copied = at + "/>".len();
        } else {
            let indentation = indentation(&text[..at]);
            write!(out, "{}{data}{indentation}", if indentation.is_empty() { "" } else { "  " })?;
            copied = at;
        }
    }
    Ok(out.write_all(&text.as_bytes()[copied..])?)
}

/// The white space that `text` ends in.
fn indentation(text: &str) -> &str {
    &text[text.trim_ascii_end().len()..]
}

/// Writes a new graph, with every column but the ids as an attribute.
fn compose(table: &Table, network: &Network, added: &Added, out: &mut impl Write) -> Result<(), Failure> {
    let typed = Typed::new(table);
    let mut kinds = vec![None; table.width()];
    for row in 0..table.len() {
        for (kind, cell) in kinds.iter_mut().zip(typed.row(row)?) {
            *kind = match (*kind, kind_of(&cell)) {
                (known, None) | (None, known) => known,
                (Some(a), Some(b)) if a == b => Some(a),
                (Some("long" | "double"), Some("long" | "double")) => Some("double"),
                _ => Some("string"),
            };
        }
    }
    writeln!(out, "\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">")?;
    let mut declare = |key: usize, name: &str, kind: &str| {
        writeln!(out, r#"  <key id="d{key}" for="node" attr.name="{name}" attr.type="{kind}"/>"#)
    };
    for (column, name) in table.names().iter().enumerate().filter(|(column, _)| *column != network.id) {
        declare(column, &escaped(name)?, kinds[column].unwrap_or("string"))?;
    }
    declare(table.width(), &added.name, added.kind)?;

    writeln!(out, r#"  <graph edgedefault="undirected">"#)?;
    let ids: Vec<String> = table.texts(network.id)?.iter().map(|id| escaped(id)).collect::<Result<_, _>>()?;
    for (row, id) in ids.iter().enumerate() {
        writeln!(out, r#"    <node id="{id}">"#)?;
        let mut data = |key: usize, value: &str| writeln!(out, r#"      <data key="d{key}">{value}</data>"#);
        for (column, cell) in typed
            .row(row)?
            .iter()
            .enumerate()
            .filter(|(column, cell)| *column != network.id && **cell != Cell::Empty)
        {
            data(column, &escaped(&String::from_utf8_lossy(&cell.bytes()))?)?;
        }
        added.value(row).map_or(Ok(()), |value| data(table.width(), value))?;
        writeln!(out, "    </node>")?;
    }
    for link in &network.links {
        let [source, target] = link.map(|row| &ids[row as usize]);
        writeln!(out, r#"    <edge source="{source}" target="{target}"/>"#)?;
    }
    Ok(writeln!(out, "  </graph>\n</graphml>")?)
}

fn kind_of(cell: &Cell) -> Option<&'static str> {
    match cell {
        Cell::Empty => None,
        Cell::Integer(_) => Some("long"),
        Cell::Number(_) | Cell::Single(_) => Some("double"),
        Cell::Digits(digits) if digits.contains(['.', 'e', 'E']) => Some("double"),
        Cell::Bool(_) => Some("boolean"),
        Cell::Digits(_) | Cell::Text(_) | Cell::Date(_) => Some("string"),
    }
}

/// Text that reads back the same from an element or an attribute.
fn escaped(text: &str) -> Result<String, Failure> {
    if text.contains(
        |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'),
    ) {
        return Err(
            format!("{:?} holds a control character, which XML cannot", crate::error::excerpt(text)).into()
        );
    }
    Ok(quick_xml::escape::escape(text).replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;"))
}
