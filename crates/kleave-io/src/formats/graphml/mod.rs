//! GraphML: a table of nodes, and their links. The document is kept, so that writing it back adds
//! attributes and changes nothing else.

pub(crate) mod document;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
