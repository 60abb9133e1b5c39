//! GraphML: a table of nodes, and their links. The document is kept, so that writing it back adds
//! one attribute and changes nothing else.

mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

use std::collections::HashSet;

use crate::cell::Records;
use crate::{Cell, Place};

/// A GraphML document, with the places where a new attribute goes.
pub(crate) struct Document {
    text: String,
    /// Where the text starts after its XML declaration, which may name another encoding.
    start: usize,
    /// The namespace prefix of its elements, with the colon.
    prefix: String,
    key_ids: HashSet<String>,
    /// Where its keys end.
    keys_end: usize,
    nodes: Vec<Node>,
}

struct Node {
    cells: Vec<Cell<'static>>,
    line: usize,
    /// Where its data ends, or the `/>` of a node without content.
    data_end: Option<usize>,
}

impl Records for Document {
    fn count(&self) -> usize {
        self.nodes.len()
    }

    fn read<'a>(&'a self, record: usize, most: usize, _: &dyn Fn(usize) -> bool, cells: &mut Vec<Cell<'a>>) {
        cells.clear();
        cells.extend(self.nodes[record].cells.iter().take(most).map(Cell::borrowed));
    }

    fn place(&self, record: usize) -> Place {
        Place::Line(self.nodes[record].line)
    }
}
