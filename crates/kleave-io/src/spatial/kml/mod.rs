//! The OGC's KML, and KMZ, which is a zip archive of it. Placemarks are rows, and folders are layers.

mod read;
mod write;

pub(crate) use self::read::read;
pub(super) use self::read::read_zipped;
pub(super) use self::write::{check, write};

/// Whether the start of a text is that of a KML document.
pub(crate) fn is_kml(head: &str) -> bool {
    head.trim_start().starts_with('<') && ["<kml", ":kml ", "/kml/2."].iter().any(|mark| head.contains(mark))
}

/// A document, and where new values go in it.
pub(super) struct Original {
    text: String,
    /// Where the text starts after its declaration, whose encoding may no longer hold.
    start: usize,
    /// The namespace prefix of its elements, with the colon.
    prefix: String,
    /// Where new text goes, ascending.
    slots: Vec<(usize, Slot)>,
    /// The KMZ file that it came from, and its name there.
    pub archive: Option<(Vec<u8>, String)>,
}

#[derive(Clone, Copy)]
enum Slot {
    /// The end of a `Schema`, which declares typed fields.
    Schema,
    /// The end of a row's `SchemaData`.
    Typed(usize),
    /// The end of a row's `ExtendedData`.
    Untyped(usize),
    /// Where a row's `ExtendedData` would be. It replaces this many bytes, which are an empty one.
    Absent(usize, usize),
}
