//! A GraphML document as records.

use std::collections::HashSet;

use crate::cell::Records;
use crate::{Cell, Place};

/// A GraphML document, with the places where a new attribute goes.
pub(crate) struct Document {
    pub(super) text: String,
    /// Where the text starts after its XML declaration, which may name another encoding.
    pub(super) start: usize,
    /// The namespace prefix of its elements, with the colon.
    pub(super) prefix: String,
    pub(super) key_ids: HashSet<String>,
    /// Where its keys end.
    pub(super) keys_end: usize,
    /// Whether every value must be declared a string, as OSMnx expects of its own files.
    pub(super) has_only_strings: bool,
    pub(super) nodes: Vec<Node>,
}

pub(super) struct Node {
    pub(super) cells: Vec<Cell<'static>>,
    pub(super) line: usize,
    /// Where its data ends, or the `/>` of a node without content.
    pub(super) data_end: Option<usize>,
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
