//! What the readers and writers of GraphML and KML have in common.

use quick_xml::Reader;
use quick_xml::events::Event;

use crate::error::excerpt;
use crate::extended::Failure;
use crate::{Error, Place, Result, quoted};

/// Gives `take` each event of a document, up to and with its end, and the bytes and the line that it is at.
/// Returns where the text starts after its declaration.
///
/// What `take` refuses is reported with that line, unless it is an [`Error`] already.
pub(crate) fn walk(
    file: &str,
    text: &str,
    mut take: impl FnMut(Event, [usize; 2], usize) -> Result<(), Failure>,
) -> Result<usize> {
    let (mut reader, mut start, mut line) = (Reader::from_str(text), None, 1);
    loop {
        let at = reader.buffer_position() as usize;
        let event = reader.read_event();
        let end = reader.buffer_position() as usize;
        let is_last = matches!(event, Ok(Event::Eof));
        match event {
            Ok(Event::Decl(_)) => start = start.or(Some(end)),
            Ok(Event::Start(_) | Event::Empty(_)) => start = start.or(Some(0)),
            _ => {}
        }
        event
            .map_err(|cause| format!("it is not well-formed XML ({})", excerpt(&cause.to_string())).into())
            .and_then(|event| take(event, [at, end], line))
            .map_err(|fault| {
                fault
                    .downcast()
                    .map_or_else(|fault| Error::row(file, Place::Line(line), fault), |error| *error)
            })?;
        if is_last {
            return Ok(start.unwrap_or(0));
        }
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[at..end]).count();
    }
}

/// Text that reads back the same from an element or an attribute.
pub(crate) fn escaped(text: &str) -> Result<String, Failure> {
    if text.contains(
        |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'),
    ) {
        return Err(format!("{} holds a control character, which XML cannot", quoted(excerpt(text))).into());
    }
    Ok(quick_xml::escape::escape(text).replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;"))
}
