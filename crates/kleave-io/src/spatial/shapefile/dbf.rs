//! A Shapefile's attributes: a dBASE III table of fixed-width text.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use crate::cell::Records;
use crate::error::undecodable;
use crate::extended::{Extended, Failure};
use crate::formats::types::Type;
use crate::layout::Layout;
use crate::spatial::layer::{self, Layer};
use crate::table::Body;
use crate::{Cell, Error, Place, Result, Table, listed};

/// The length of the file's header, and of each field's description after it.
const BLOCK: usize = 32;
const END_OF_FIELDS: u8 = 0x0d;
const END_OF_FILE: u8 = 0x1a;
const DELETED: u8 = b'*';
const LANGUAGE_DRIVER: usize = 29;
const MOST_NAME_BYTES: usize = 10;
const MOST_VALUE_BYTES: usize = 254;
/// Readers take a wider field of whole numbers for real ones.
const MOST_DIGITS: usize = 18;

#[derive(Clone)]
struct Field {
    kind: u8,
    decimals: u8,
    /// Its place in a record.
    span: Range<usize>,
}

#[derive(Clone)]
pub(super) struct Dbf {
    bytes: Arc<Vec<u8>>,
    encoding: &'static Encoding,
    names: Vec<String>,
    fields: Vec<Field>,
    count: usize,
    start: usize,
    record_length: usize,
}

impl Dbf {
    /// The error continues a sentence about the file.
    pub fn parse(bytes: Vec<u8>, encoding: &'static Encoding) -> Result<Self, String> {
        let damaged = || "is damaged or cut short".to_owned();
        let header: &[u8; BLOCK] = bytes.first_chunk().ok_or_else(damaged)?;
        let number =
            |span: Range<usize>| header[span].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let (count, start, record_length) = (number(4..8), number(8..10), number(10..12));
        let (mut names, mut fields, mut end) = (Vec::new(), Vec::new(), 1);
        let descriptions = bytes.get(BLOCK..start).ok_or_else(damaged)?.as_chunks::<BLOCK>().0.iter();
        for block in descriptions.take_while(|block| block[0] != END_OF_FIELDS) {
            let name = block[..11].split(|&byte| byte == 0).next().unwrap_or_default();
            // Programs cut a long name at ten bytes, even within a letter.
            let decode = |cut: usize| {
                encoding.decode_without_bom_handling_and_without_replacement(&name[..name.len() - cut])
            };
            let name = (0..if name.len() < MOST_NAME_BYTES { 1 } else { 3 }).find_map(decode);
            names.push(
                name.ok_or_else(|| format!("has a column whose name {}", undecodable(encoding)))?
                    .into_owned(),
            );
            let span = end..end + usize::from(block[16]);
            end = span.end;
            fields.push(Field { kind: block[11].to_ascii_uppercase(), decimals: block[17], span });
        }
        if end > record_length || count.saturating_mul(record_length) > bytes.len() - start {
            return Err(damaged());
        }
        Ok(Self { bytes: Arc::new(bytes), encoding, names, fields, count, start, record_length })
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// Whether the header has the old byte that other programs read in place of a `.cpg` file.
    pub fn names_code_page(&self) -> bool {
        self.bytes[LANGUAGE_DRIVER] != 0
    }

    fn record(&self, record: usize) -> &[u8] {
        &self.bytes[self.start + record * self.record_length..][..self.record_length]
    }

    /// The records that are not marked as deleted.
    pub fn table(&self, file: &str) -> Result<Table> {
        let mut layout = Layout::plain(self.count, self.width());
        layout.rows.retain(|&record| self.record(record as usize)[0] != DELETED);
        Table::new(file, Body::Other(Box::new(self.clone())), layout, Some(self.names.clone()))
    }

    /// The file with the new columns after its own, unless its encoding cannot spell them.
    pub fn extend(&self, rows: &Extended, notes: &mut Vec<String>) -> Result<Option<Vec<u8>>, Failure> {
        let names: Vec<&str> = rows.added.iter().map(|column| column.name).collect();
        let cells = |row| Ok(rows.added.iter().map(|column| column.cell(row)).collect());
        // A file that is plain ASCII may be read in any encoding, so it must stay so.
        let is_unsure = self.encoding == UTF_8 && self.names_code_page();
        let can_spell = |text: &str| text.is_ascii() || !(is_unsure || self.encoding.encode(text).2);
        let texts = rows
            .rows()
            .flat_map(|row| rows.added.iter().map(move |column| column.cell(row).utf8().into_owned()));
        if !names.iter().all(|name| can_spell(name)) || !{ texts }.all(|text| can_spell(&text)) {
            return Ok(None);
        }
        let types = rows.added.iter().map(Type::of_added).collect();
        let mut columns = Columns::measure(rows, &names, types, self.encoding, &cells)?;
        columns.shorten_names(&self.names, notes);

        let end = self.fields.last().map_or(1, |field| field.span.end);
        let mut bytes = columns.header(&self.bytes[..BLOCK * (1 + self.width())], self.count, end)?;
        let mut row = 0;
        for record in (0..self.count).map(|record| self.record(record)) {
            bytes.extend(&record[..end]);
            let is_row = record[0] != DELETED;
            columns.append(&if is_row { cells(row)? } else { vec![Cell::Empty; names.len()] }, &mut bytes);
            row += usize::from(is_row);
        }
        bytes.push(END_OF_FILE);
        Ok(Some(bytes))
    }
}

impl Records for Dbf {
    fn count(&self) -> usize {
        self.count
    }

    fn read<'a>(
        &'a self,
        record: usize,
        most: usize,
        wanted: &dyn Fn(usize) -> bool,
        cells: &mut Vec<Cell<'a>>,
    ) {
        let record = self.record(record);
        let cell =
            |(column, field): (usize, &Field)| if wanted(column) { field.cell(record) } else { Cell::Empty };
        cells.clear();
        cells.extend(self.fields.iter().take(most).enumerate().map(cell));
    }

    fn place(&self, record: usize) -> Place {
        Place::Feature(record + 1)
    }

    fn encoding(&self) -> &'static Encoding {
        self.encoding
    }
}

impl Field {
    fn cell<'a>(&self, record: &'a [u8]) -> Cell<'a> {
        let bytes =
            record[self.span.clone()].split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii_end();
        let text = str::from_utf8(bytes.trim_ascii()).unwrap_or_default();
        let typed = match (self.kind, bytes.trim_ascii()) {
            (_, []) | (b'N' | b'F', [b'*', ..]) | (b'L', b"?") | (b'D', b"00000000" | b"0") => {
                Some(Cell::Empty)
            }
            (b'N' | b'F', _) => {
                let whole = text.parse().ok().filter(|_| self.decimals == 0);
                whole.map(Cell::Integer).or_else(|| text.parse().ok().map(Cell::Number))
            }
            (b'L', [letter]) => Some(Cell::Bool(b"TtYy".contains(letter))),
            (b'D', digits) if digits.len() == 8 && digits.iter().all(u8::is_ascii_digit) => {
                Some(Cell::Date(format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]).into()))
            }
            _ => None,
        };
        typed.unwrap_or(Cell::Text(bytes.into()))
    }
}

/// Fields to be written, each as wide as its longest value.
struct Columns {
    encoding: &'static Encoding,
    list: Vec<Column>,
}

struct Column {
    name: String,
    kind: Type,
    width: usize,
    decimals: usize,
}

impl Column {
    fn spelt(&self, cell: &Cell<'_>, encoding: &'static Encoding) -> Vec<u8> {
        let text = match (self.kind, cell) {
            (Type::Boolean, Cell::Bool(value)) => if *value { "T" } else { "F" }.into(),
            (Type::Date, _) => cell.utf8().replace('-', ""),
            // The shortest digits that give the number back, where a fixed count of decimals would round.
            (Type::Real, _) => {
                layer::real(cell).filter(|x| x.is_finite()).map_or_else(String::new, |x| format!("{x:?}"))
            }
            _ => cell.utf8().into_owned(),
        };
        encoding.encode(&text).0.into_owned()
    }
}

impl Columns {
    fn measure<'a>(
        rows: &Extended,
        names: &[&str],
        types: Vec<Type>,
        encoding: &'static Encoding,
        cells: &dyn Fn(usize) -> Result<Vec<Cell<'a>>>,
    ) -> Result<Self> {
        let column = |(name, kind): (&&str, Type)| {
            let (width, decimals) = if kind == Type::Real { (3, 1) } else { (1, 0) };
            Column { name: (*name).to_owned(), kind, width, decimals }
        };
        let mut list: Vec<Column> = names.iter().zip(types).map(column).collect();
        for row in rows.rows() {
            for (column, cell) in list.iter_mut().zip(cells(row)?) {
                let value = column.spelt(&cell, encoding);
                if value.len() > MOST_VALUE_BYTES {
                    let name = listed([&column.name]);
                    let problem = format!(
                        "its {name} is longer than the {MOST_VALUE_BYTES} bytes that a Shapefile holds; write .gpkg"
                    );
                    return Err(Error::row(rows.table.file(), rows.table.place(row), problem));
                }
                column.width = column.width.max(value.len());
                if let (Type::Real, Some(point)) = (column.kind, value.iter().position(|&byte| byte == b'.'))
                {
                    column.decimals = column.decimals.max(value.len() - point - 1).min(15);
                }
            }
        }
        for column in &mut list {
            match column.kind {
                Type::Integer if column.width > MOST_DIGITS => column.kind = Type::Text,
                // Room to edit: a district's number may be changed to a longer one.
                Type::Integer => column.width = column.width.max(9),
                Type::Real => column.width = column.width.max(column.decimals + 10),
                Type::Date => column.width = 8,
                _ => {}
            }
        }
        Ok(Self { encoding, list })
    }

    /// Cuts each name that is too long to one that no other column has, and says so.
    fn shorten_names(&mut self, others: &[String], notes: &mut Vec<String>) {
        let fits = |name: &str| self.encoding.encode(name).0.len() <= MOST_NAME_BYTES;
        let short = self.list.iter().map(|column| &column.name).filter(|name| fits(name));
        let mut taken: HashSet<String> = others.iter().chain(short).map(|name| name.to_lowercase()).collect();
        let mut changes = Vec::new();
        for column in self.list.iter_mut().filter(|column| !fits(&column.name)) {
            let numbered = (1..).map(|number| {
                let suffix = if number == 1 { String::new() } else { format!("_{number}") };
                let cut = |letters| column.name.chars().take(letters).collect::<String>() + &suffix;
                (0..=MOST_NAME_BYTES).rev().map(cut).find(|name| fits(name)).unwrap_or_default()
            });
            let name = { numbered }.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
            changes.push(format!("{} is {name}", column.name));
            column.name = name;
        }
        if !changes.is_empty() {
            notes.push(format!(
                "a Shapefile's names have at most {MOST_NAME_BYTES} bytes, so {}",
                listed(changes)
            ));
        }
    }

    /// A header that describes these fields after those of `opening`, whose records end at `end`.
    fn header(&self, opening: &[u8], count: usize, end: usize) -> Result<Vec<u8>, &'static str> {
        let mut bytes = opening.to_vec();
        for Column { name, kind, width, decimals } in &self.list {
            let mut block = self.encoding.encode(name).0.into_owned();
            block.resize(BLOCK, 0);
            block[11] = match kind {
                Type::Integer | Type::Real => b'N',
                Type::Boolean => b'L',
                Type::Date => b'D',
                Type::DateTime | Type::Time | Type::Text => b'C',
            };
            (block[16], block[17]) = (*width as u8, *decimals as u8);
            bytes.extend(block);
        }
        bytes.push(END_OF_FIELDS);
        let record_length = end + self.list.iter().map(|column| column.width).sum::<usize>();
        let [Ok(start), Ok(length)] = [bytes.len(), record_length].map(u16::try_from) else {
            return Err("a Shapefile holds at most 2,046 columns and 65,535 bytes a row; write .gpkg");
        };
        bytes[4..8].copy_from_slice(&(count as u32).to_le_bytes());
        bytes[8..12].copy_from_slice([start, length].map(u16::to_le_bytes).as_flattened());
        Ok(bytes)
    }

    fn append(&self, cells: &[Cell<'_>], bytes: &mut Vec<u8>) {
        for (column, cell) in self.list.iter().zip(cells) {
            let value = column.spelt(cell, self.encoding);
            let padding = std::iter::repeat_n(b' ', column.width - value.len());
            match column.kind {
                Type::Integer | Type::Real => bytes.extend(padding.chain(value)),
                _ => bytes.extend(value.into_iter().chain(padding)),
            }
        }
    }
}

/// The fields of a new file, and its header.
fn plan(layer: &Layer, notes: &mut Vec<String>) -> Result<(Columns, Vec<u8>)> {
    let mut columns =
        Columns::measure(layer.rows, &layer.names(), layer.types()?, UTF_8, &|row| layer.cells(row))?;
    columns.shorten_names(&[], notes);
    // dBASE III, last changed on a fixed date so that the same rows give the same bytes.
    let mut opening = vec![3, 100, 1, 1];
    opening.resize(BLOCK, 0);
    let header = columns.header(&opening, layer.rows.len(), 1);
    Ok((columns, header.map_err(|problem| Error::file(layer.rows.table.file(), problem))?))
}

pub(super) fn check(layer: &Layer) -> Result<()> {
    plan(layer, &mut Vec::new()).map(drop)
}

pub(super) fn write(layer: &Layer, notes: &mut Vec<String>) -> Result<Vec<u8>> {
    let (columns, mut bytes) = plan(layer, notes)?;
    for row in layer.rows.rows() {
        bytes.push(b' ');
        columns.append(&layer.cells(row)?, &mut bytes);
    }
    bytes.push(END_OF_FILE);
    Ok(bytes)
}
