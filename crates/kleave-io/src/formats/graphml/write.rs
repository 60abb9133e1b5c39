//! From a table with links, and its new columns, to GraphML.

use std::io::{BufWriter, Write};

use super::document::Document;
use crate::extended::{Appended, Extended, Failure, Kind};
use crate::formats::typed::Typed;
use crate::formats::xml::escaped;
use crate::table::{Body, Network};
use crate::{Cell, Table};

pub(crate) fn write(rows: &Extended, network: &Network, out: &mut dyn Write) -> Result<(), Failure> {
    let mut out = BufWriter::new(out);
    out.write_all(br#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    match &rows.table.body {
        Body::Graph(document) if rows.subset.is_none() => extend(document, &rows.added, &mut out)?,
        _ => compose(rows, network, &mut out)?,
    }
    Ok(out.flush()?)
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Integer => "long",
        Kind::Float => "double",
        Kind::Text => "string",
    }
}

/// Copies a document, with the new keys and each node's values put in.
fn extend(document: &Document, added: &[Appended], out: &mut impl Write) -> Result<(), Failure> {
    let Document { text, prefix, keys_end, .. } = document;
    let ids = (document.key_ids.len()..).map(|number| format!("d{number}"));
    let keys: Vec<String> = ids.filter(|id| !document.key_ids.contains(id)).take(added.len()).collect();
    out.write_all(&text.as_bytes()[document.start..*keys_end])?;
    for (key, column) in keys.iter().zip(added) {
        let (name, kind) = (
            escaped(column.name)?,
            type_name(if document.has_only_strings { Kind::Text } else { column.kind }),
        );
        write!(out, r#"<{prefix}key id="{key}" for="node" attr.name="{name}" attr.type="{kind}"/>"#)?;
        out.write_all(indentation(&text[..*keys_end]).as_bytes())?;
    }

    let mut copied = *keys_end;
    let nodes = document.nodes.iter().enumerate();
    let mut insertions: Vec<_> = nodes.filter_map(|(row, node)| Some((node.data_end?, row))).collect();
    insertions.sort_unstable();
    for (at, row) in insertions {
        out.write_all(&text.as_bytes()[copied..at])?;
        let is_bare = text[at..].starts_with("/>");
        let after = if is_bare { "" } else { indentation(&text[..at]) };
        let before = if after.is_empty() { "" } else { "  " };
        let mut data = String::new();
        for (key, cell) in keys.iter().zip(added.iter().map(|column| column.cell(row))) {
            if cell != Cell::Empty {
                let value = escaped(&cell.utf8())?;
                data += &format!(r#"{before}<{prefix}data key="{key}">{value}</{prefix}data>{after}"#);
            }
        }
        copied = at;
        if is_bare && !data.is_empty() {
            data = format!(">{data}</{prefix}node>");
            copied += "/>".len();
        }
        out.write_all(data.as_bytes())?;
    }
    Ok(out.write_all(&text.as_bytes()[copied..])?)
}

/// The white space that `text` ends in.
fn indentation(text: &str) -> &str {
    &text[text.trim_ascii_end().len()..]
}

/// Writes a new graph, with every column but the ids as an attribute.
fn compose(rows: &Extended, network: &Network, out: &mut impl Write) -> Result<(), Failure> {
    let table = rows.table;
    let typed = Typed::new(table);
    let kinds = kinds_of(table, &typed)?;
    let list = network.list.as_deref().map(|list| (list, Typed::new(list)));
    writeln!(out, "\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">")?;
    let mut declare = |key: usize, name: &str, kind: &str| {
        writeln!(out, r#"  <key id="d{key}" for="node" attr.name="{name}" attr.type="{kind}"/>"#)
    };
    for (column, name) in table.names().iter().enumerate().filter(|(column, _)| *column != network.id) {
        declare(column, &escaped(name)?, kinds[column].unwrap_or("string"))?;
    }
    for (index, column) in rows.added.iter().enumerate() {
        declare(table.width() + index, &escaped(column.name)?, type_name(column.kind))?;
    }

    if let Some((list, typed)) = &list {
        let kinds = kinds_of(list, typed)?;
        for (column, name) in
            list.names().iter().enumerate().filter(|(column, _)| !network.ends.contains(column))
        {
            let (name, kind) = (escaped(name)?, kinds[column].unwrap_or("string"));
            writeln!(out, r#"  <key id="e{column}" for="edge" attr.name="{name}" attr.type="{kind}"/>"#)?;
        }
    }

    writeln!(out, r#"  <graph edgedefault="undirected">"#)?;
    let ids: Vec<String> = table.texts(network.id)?.iter().map(|id| escaped(id)).collect::<Result<_, _>>()?;
    for row in rows.rows() {
        writeln!(out, r#"    <node id="{}">"#, ids[row])?;
        let cells = typed.row(row)?.into_iter().chain(rows.added.iter().map(|column| column.cell(row)));
        for (key, cell) in cells.enumerate().filter(|(key, cell)| *key != network.id && *cell != Cell::Empty)
        {
            writeln!(out, r#"      <data key="d{key}">{}</data>"#, escaped(&cell.utf8())?)?;
        }
        writeln!(out, "    </node>")?;
    }
    let links = network.links.iter().enumerate();
    for (index, link) in links.filter(|(_, link)| link.iter().all(|&row| rows.has_row(row as usize))) {
        let [source, target] = link.map(|row| &ids[row as usize]);
        let cells = list.as_ref().map(|(_, typed)| typed.row(index)).transpose()?.unwrap_or_default();
        let mut data = String::new();
        for (key, cell) in cells.iter().enumerate() {
            if !network.ends.contains(&key) && *cell != Cell::Empty {
                data += &format!(r#"<data key="e{key}">{}</data>"#, escaped(&cell.utf8())?);
            }
        }
        let end = if data.is_empty() { "/>".to_owned() } else { format!(">{data}</edge>") };
        writeln!(out, r#"    <edge source="{source}" target="{target}"{end}"#)?;
    }
    Ok(writeln!(out, "  </graph>\n</graphml>")?)
}

/// The type that holds all the cells of each column, if it has any.
fn kinds_of(table: &Table, typed: &Typed) -> Result<Vec<Option<&'static str>>, Failure> {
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
    Ok(kinds)
}

fn kind_of(cell: &Cell) -> Option<&'static str> {
    match cell {
        Cell::Empty => None,
        Cell::Integer(_) => Some("long"),
        Cell::Number(_) | Cell::Single(_) => Some("double"),
        Cell::Digits(digits) if digits.contains(['.', 'e', 'E']) => Some("double"),
        Cell::Bool(_) => Some("boolean"),
        Cell::Digits(_) | Cell::Text(_) | Cell::Date(_) | Cell::Duration(_) => Some("string"),
    }
}
