//! A row of units right under the header.

use crate::cell::Records;
use crate::number::{self, Reading};

/// Words that units are made of, in lower case.
const WORDS: &str = "\
    mm cm m km in ft yd mi nm µm um ha acre acres sq meter meters metre metres feet mile miles \
    mg g kg t lb lbs oz ton tons tonne tonnes ml l hl gal litres liters cbm \
    ms s sec min h hr hrs d day days week weeks month months yr year years utc seconds minutes hours \
    deg degree degrees dd decimal rad grad north east n e c f k celsius \
    w kw mw kwh mwh v a hz pa hpa kpa bar db dbar psi ppm mol mph kph kn rpm mbps gbps mb gb \
    usd eur gbp chf jpy dollars euros pct percent count number pcs units persons people thousands millions per";

fn is_unit(text: &str) -> bool {
    let is_bracketed = matches!(text.as_bytes(), [b'(', .., b')'] | [b'[', .., b']']);
    let lower = text.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    let has_substance = words.peek().is_some() || text.contains(['%', '°', '$', '€', '£', '#']);
    // `n.d.` and `n.a.` say that there is no value.
    let is_gap = lower.starts_with("n.");
    is_bracketed || (has_substance && !is_gap && words.all(|word| WORDS.split(' ').any(|unit| unit == word)))
}

/// Whether a record has no number, and has units in most of the numeric columns that it fills. A
/// dash stands for no unit, so dashes alone will do in a row without a name.
pub(super) fn is_units_row(records: &dyn Records, record: usize, numeric: &[bool]) -> bool {
    let (mut units, mut dashes, mut others, mut is_named) = (0, 0, 0, false);
    for (cell, &is_numeric) in records.cells(record).iter().zip(numeric) {
        match (number::read(cell, records.encoding(), false), cell.lossy(records.encoding()).trim()) {
            (reading, _) if reading.value().is_some() => return false,
            (Reading::Empty, _) => {}
            _ if !is_numeric => is_named = true,
            (_, "-" | "–" | "—") => dashes += 1,
            (_, text) if is_unit(text) => units += 1,
            _ => others += 1,
        }
    }
    units >= others.max(1) || (others == 0 && dashes > 1 && !is_named)
}
