//! What a sheet shows apart from its cells: merged ranges, hidden rows and formulas yet to be
//! calculated. The decoder of cells passes over most of this.

use std::collections::HashMap;
use std::io::{BufReader, Cursor};
use std::ops::Range;

use quick_xml::events::{BytesStart, Event};

pub(super) type Archive<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

#[derive(Default)]
pub(super) struct View {
    /// The first column of each merged range, and its rows.
    pub merged: Vec<(usize, Range<usize>)>,
    /// Ascending.
    pub hidden: Vec<Range<usize>>,
    /// Whether the writer left its formulas for a spreadsheet program to calculate.
    pub awaits_calculation: bool,
}

/// Calls `visit` with the local name and tag of each element of a part, as far as it is well formed.
fn elements(archive: &Archive, part: &str, mut visit: impl FnMut(&str, &BytesStart)) {
    let mut archive = archive.clone();
    let Ok(part) = archive.by_name(part) else { return };
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
    reader.config_mut().check_end_names = false;
    loop {
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag) | Event::Empty(tag)) => visit(tag.local_name().into_inner(), &tag),
            Ok(Event::Eof) | Err(_) => return,
            Ok(_) => {}
        }
        buffer.clear();
    }
}

fn attribute(tag: &BytesStart, local_name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|found| found.key.local_name().into_inner() == local_name)?;
    Some(found.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok()?.into_owned())
}

fn count(tag: &BytesStart, name: &str) -> Option<usize> {
    attribute(tag, name)?.parse::<u32>().ok().map(|count| count as usize)
}

fn is_true(tag: &BytesStart, name: &str) -> bool {
    tag.contains(name) && matches!(attribute(tag, name).as_deref(), Some("1" | "true"))
}

/// The row and column of a reference such as `AB12`, from 0.
fn position(reference: &str) -> Option<(usize, usize)> {
    let (letters, digits) =
        reference.split_at(reference.find(|c: char| !c.is_ascii_uppercase()).filter(|&at| at <= 3)?);
    let column = letters.bytes().fold(0usize, |sum, letter| sum * 26 + usize::from(letter - b'A') + 1);
    Some((digits.parse::<u32>().ok()?.checked_sub(1)? as usize, column.checked_sub(1)?))
}

impl View {
    pub fn of_xlsx(archive: &Archive, sheet: &str) -> Self {
        let (mut view, mut id, mut parts) = (Self::default(), None, HashMap::new());
        elements(archive, "xl/workbook.xml", |name, tag| match name {
            "sheet" if attribute(tag, "name").as_deref() == Some(sheet) => id = attribute(tag, "id"),
            "calcPr" => view.awaits_calculation = is_true(tag, "fullCalcOnLoad"),
            _ => {}
        });
        elements(archive, "xl/_rels/workbook.xml.rels", |_, tag| {
            parts.extend(attribute(tag, "Id").zip(attribute(tag, "Target")));
        });
        let Some(target) = id.and_then(|id| parts.remove(&id)) else { return view };
        let part = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned);
        let mut row = 0;
        elements(archive, &part, |name, tag| match name {
            "row" => {
                row = count(tag, "r").unwrap_or(row + 1).max(1);
                view.hidden.extend(is_true(tag, "hidden").then_some(row - 1..row));
            }
            "mergeCell" => {
                let reference = attribute(tag, "ref").unwrap_or_default();
                let corners =
                    reference.split_once(':').and_then(|(first, last)| position(first).zip(position(last)));
                view.merged.extend(corners.map(|((top, left), (bottom, _))| (left, top..bottom + 1)));
            }
            _ => {}
        });
        view
    }

    pub fn of_ods(archive: &Archive, sheet: &str) -> Self {
        let (mut view, mut is_wanted, mut rows, mut column) = (Self::default(), false, 0..0, 0);
        elements(archive, "content.xml", |name, tag| match name {
            "table" => (is_wanted, rows) = (attribute(tag, "name").as_deref() == Some(sheet), 0..0),
            "table-row" if is_wanted => {
                (rows, column) = (rows.end..rows.end + count(tag, "number-rows-repeated").unwrap_or(1), 0);
                let is_hidden = attribute(tag, "visibility").is_some_and(|how| how != "visible");
                view.hidden.extend(is_hidden.then(|| rows.clone()));
            }
            "table-cell" | "covered-table-cell" if is_wanted => {
                view.merged.extend(
                    count(tag, "number-rows-spanned").map(|span| (column, rows.start..rows.start + span)),
                );
                column += count(tag, "number-columns-repeated").unwrap_or(1);
            }
            _ => {}
        });
        view
    }

    /// For the binary formats, whose decoders tell of merged ranges alone.
    pub fn of_ranges(ranges: Vec<calamine::Dimensions>) -> Self {
        let merged = ranges
            .iter()
            .map(|range| (range.start.1 as usize, range.start.0 as usize..range.end.0 as usize + 1));
        Self { merged: merged.collect(), ..Self::default() }
    }

    pub fn is_hidden(&self, row: usize) -> bool {
        self.hidden
            .get(self.hidden.partition_point(|rows| rows.end <= row))
            .is_some_and(|rows| rows.contains(&row))
    }
}
