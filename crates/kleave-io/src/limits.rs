//! The sizes past which a file is refused. They keep a small damaged file from taking the machine.

use crate::{Error, Place, Result};

/// The most columns in a table. Excel stops at 16,384.
pub const COLUMNS: usize = 100_000;
/// The most rows in a table.
pub const ROWS: usize = u32::MAX as usize;
/// The most bytes in a cell of text, enough for the outline of a country as WKT.
pub const CELL_BYTES: usize = 16 << 20;
/// How deep the brackets of JSON or GML, or the elements of KML, may nest.
pub const JSON_DEPTH: usize = 100;
/// How deep the folders of a Parquet data set may nest.
pub const FOLDER_DEPTH: usize = 16;
/// How many times its own size a compressed file may become.
pub const EXPANSION: usize = 200;
/// The bytes that a compressed file may become, however small it is.
pub const EXPANSION_FLOOR: usize = 256 << 20;
/// The cells, empty ones included, that a table may have for each byte of its file.
pub const CELLS_PER_BYTE: usize = 25;
/// The cells that a table may have, however small its file is.
pub const CELLS_FLOOR: usize = 20_000_000;

/// The most bytes that a compressed file of this size may become.
pub(crate) fn expanded(packed: usize) -> usize {
    packed.saturating_mul(EXPANSION).max(EXPANSION_FLOOR)
}

pub(crate) fn expansion_problem(packed: usize, unpacked: usize) -> Option<String> {
    (unpacked > expanded(packed)).then(|| {
        let floor = EXPANSION_FLOOR >> 20;
        format!("it expands past the limit of {EXPANSION} times its size or {floor} MiB, whichever is more")
    })
}

pub(crate) fn check_expansion(file: &str, packed: usize, unpacked: usize) -> Result<()> {
    expansion_problem(packed, unpacked).map_or(Ok(()), |problem| Err(Error::file(file, problem)))
}

pub(crate) fn check_cell(file: &str, place: impl Fn() -> Place, bytes: usize) -> Result<()> {
    if bytes <= CELL_BYTES {
        return Ok(());
    }
    Err(Error::row(file, place(), format!("a cell is longer than the limit of {} MiB", CELL_BYTES >> 20)))
}

/// Refuses a table too wide or too long, or one whose rectangle dwarfs the file that describes it.
pub(crate) fn check_shape(file: &str, bytes: usize, rows: usize, columns: usize) -> Result<()> {
    let most_cells = bytes.saturating_mul(CELLS_PER_BYTE).max(CELLS_FLOOR);
    let problem = if columns > COLUMNS {
        format!("it has more than the limit of {COLUMNS} columns")
    } else if rows > ROWS {
        format!("it has more than the limit of {ROWS} rows")
    } else if rows.saturating_mul(columns) > most_cells {
        format!(
            "{rows} rows of {columns} columns are past the limit of {most_cells} cells for a file of its size"
        )
    } else {
        return Ok(());
    };
    Err(Error::file(file, problem))
}

/// Refuses JSON nested deeper than [`JSON_DEPTH`].
pub fn check_nesting(file: &str, json: &[u8]) -> Result<()> {
    let (mut depth, mut quoted) = (0usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, quoted) {
            (b'"', _) => quoted = !quoted,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > JSON_DEPTH {
            return Err(Error::file(file, format!("its JSON nests past the limit of {JSON_DEPTH} levels")));
        }
    }
    Ok(())
}
