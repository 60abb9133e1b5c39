//! Rows of totals. A label alone proves nothing, since Total is also a chain of filling stations.

use encoding_rs::Encoding;

use crate::Cell;
use crate::cell::Records;
use crate::number::{self, Decimal, Reading};

const LABELS: [&str; 24] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "average",
    "mean",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "ergebnis",
    "totale",
    "totaal",
    "totalt",
    "totaux",
    "suma",
    "soma",
    "somme",
    "razem",
    "итого",
    "всего",
    "合计",
    "总计",
    "合計",
];

/// How many rows must stand above a last row before its sums alone give it away: with its first
/// cell empty, and with every cell filled.
const LEAST_ABOVE_NAMELESS: usize = 3;
const LEAST_ABOVE_FULL: usize = 10;

fn is_label(word: &[u8], encoding: &'static Encoding) -> bool {
    match word.is_ascii() {
        true => LABELS.iter().any(|label| label.as_bytes().eq_ignore_ascii_case(word)),
        false => LABELS.contains(&&*encoding.decode_without_bom_handling(word).0.to_lowercase()),
    }
}

/// The first of a row's opening cells that starts with a letter.
#[inline]
fn label<'a>(cells: &'a [Cell<'_>]) -> Option<&'a [u8]> {
    let is_worded = |text: &[u8]| {
        text.iter()
            .find(|byte| !b" *([".contains(byte))
            .is_some_and(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
    };
    cells.iter().filter(|cell| !cell.is_blank()).take(3).find_map(|cell| match cell {
        Cell::Text(text) if is_worded(text) => Some(&**text),
        _ => None,
    })
}

/// Whether a row's label starts or ends with a word such as `Total`.
#[inline]
pub(super) fn may_be_labelled(cells: &[Cell<'_>], encoding: &'static Encoding) -> bool {
    let Some(text) = label(cells) else {
        return false;
    };
    let mut words =
        text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.next().into_iter().chain(words.next_back()).any(|word| word.len() >= 3 && is_label(word, encoding))
}

/// Running figures of one column. The sums are kept in both styles, which is not yet decided.
#[derive(Clone, Copy, Default)]
struct Running {
    sums: [f64; 2],
    largest: f64,
    numbers: usize,
    filled: usize,
}

impl Running {
    fn add(&mut self, values: [f64; 2]) {
        self.sums = [self.sums[0] + values[0], self.sums[1] + values[1]];
        self.largest = self.largest.max(values[0].abs());
        self.numbers += 1;
    }

    /// Whether `values` is the column's sum divided by `divisor`, allowing for rounded cells.
    fn gives(&self, values: [f64; 2], divisor: usize) -> bool {
        let is_close = |(sum, value): (f64, f64)| {
            let slack = if value.fract() == 0.0 && value.abs() < 1e3 { 1e-9 } else { 1e-4 };
            value != 0.0 && (sum / divisor as f64 - value).abs() <= slack * value.abs()
        };
        self.numbers >= 2 && self.sums.into_iter().zip(values).any(is_close)
    }
}

fn values(cell: &Cell<'_>, encoding: &'static Encoding) -> Option<[f64; 2]> {
    match number::read(cell, encoding, false) {
        Reading::Number(value, _) => {
            Some([Decimal::Point, Decimal::Comma].map(|style| value.in_style(style)))
        }
        _ => None,
    }
}

/// The figures of the rows so far, and of those since the last subtotal.
#[derive(Default)]
struct Above {
    rows: usize,
    all: Vec<Running>,
    section: Vec<Running>,
}

/// A row, and the column and values of each of its numbers.
struct Row<'a> {
    cells: Vec<Cell<'a>>,
    numbers: Vec<(usize, [f64; 2])>,
}

impl<'a> Row<'a> {
    fn read(records: &'a dyn Records, record: u32) -> Self {
        let cells = records.cells(record as usize);
        let numbers =
            cells.iter().enumerate().filter_map(|(at, cell)| Some((at, values(cell, records.encoding())?)));
        Self { numbers: numbers.collect(), cells }
    }

    fn is_blank_at(&self, column: usize) -> bool {
        self.cells.get(column).is_none_or(Cell::is_blank)
    }
}

impl Above {
    fn widen(&mut self, row: &Row<'_>) {
        self.all.resize(self.all.len().max(row.cells.len()), Running::default());
        self.section.resize(self.all.len(), Running::default());
    }

    fn add(&mut self, row: &Row<'_>) {
        self.widen(row);
        self.rows += 1;
        for columns in [&mut self.all, &mut self.section] {
            columns
                .iter_mut()
                .zip(&row.cells)
                .for_each(|(column, cell)| column.filled += usize::from(!cell.is_blank()));
            row.numbers.iter().for_each(|&(at, values)| columns[at].add(values));
        }
    }

    /// How many of a row's numbers are sums.
    fn sums(&self, row: &Row<'_>) -> usize {
        row.numbers
            .iter()
            .filter(|&&(at, values)| self.all[at].gives(values, 1) || self.section[at].gives(values, 1))
            .count()
    }

    /// Whether a row that speaks of a total is one. `is_bare` says that it has no other words.
    fn confirm(&self, row: &Row<'_>, is_bare: bool, is_near_end: bool) -> bool {
        let (count, sums) = (row.numbers.len(), self.sums(row));
        let has_gap =
            self.all.iter().enumerate().any(|(at, column)| column.filled == self.rows && row.is_blank_at(at));
        let each = |holds: &dyn Fn(usize, [f64; 2]) -> bool| {
            count > 0 && row.numbers.iter().all(|&(at, values)| holds(at, values))
        };
        let is_mean = |column: &Running, values| column.gives(values, column.numbers);
        // Far from the end, and with no gap, one sum among other values may well be chance.
        let adds_up = sums > 0
            && (has_gap
                || (is_near_end && is_bare && sums * 2 >= count)
                || each(&|at, values| {
                    values[0] == 0.0
                        || [&self.all[at], &self.section[at]]
                            .iter()
                            .any(|column| column.gives(values, 1) || is_mean(column, values))
                }));
        let repeats_one_row = (has_gap || self.rows > 1)
            && each(&|at, values| self.section[at].numbers == 1 && self.section[at].sums == values);
        let is_outsized = each(&|at, values| values[0].abs() >= self.all[at].largest)
            && row.numbers.iter().any(|&(at, values)| values[0].abs() > 2.0 * self.all[at].largest);
        let closes_table = has_gap
            || is_outsized
            || count == 0
            || each(&|at, values| is_mean(&self.all[at], values) || self.all[at].sums == values);
        adds_up || repeats_one_row || (is_near_end && is_bare && closes_table)
    }
}

/// Whether the last row is worth the pass over every cell that would show it to hold sums.
fn may_end_in_sums(records: &dyn Records, rows: &[u32]) -> bool {
    let tail: Vec<Row<'_>> =
        rows.iter().rev().take(LEAST_ABOVE_FULL + 1).map(|&record| Row::read(records, record)).collect();
    let Some((last, others)) = tail.split_first().filter(|(_, others)| others.len() >= LEAST_ABOVE_NAMELESS)
    else {
        return false;
    };
    let mut above = Above::default();
    above.widen(last);
    others.iter().for_each(|row| above.add(row));
    let is_nameless = above
        .all
        .iter()
        .position(|column| column.filled == above.rows)
        .is_some_and(|first| last.is_blank_at(first));
    let is_large = |&(at, values): &(usize, [f64; 2])| values[0].abs() >= 0.999 * above.all[at].sums[0].abs();
    is_nameless
        || (above.rows >= LEAST_ABOVE_FULL && last.numbers.len() >= 2 && last.numbers.iter().all(is_large))
}

/// The records among `rows` that sum up others. `labelled` are those that say so. Under a header,
/// so may a last row that does not.
pub(super) fn find(records: &dyn Records, rows: &[u32], labelled: &[u32], has_header: bool) -> Vec<u32> {
    let checks_last = has_header && may_end_in_sums(records, rows);
    let end = if checks_last { rows.last() } else { labelled.last() };
    let (mut above, mut totals) = (Above::default(), Vec::new());
    for (index, &record) in rows.iter().enumerate().take_while(|(_, record)| Some(*record) <= end) {
        let row = Row::read(records, record);
        above.widen(&row);
        let is_totals = if labelled.binary_search(&record).is_ok() {
            above.rows > 0
                && above.confirm(&row, is_bare_label(&row.cells, records.encoding()), rows.len() - index <= 3)
        } else {
            index + 1 == rows.len() && !row.numbers.is_empty() && above.sums(&row) == row.numbers.len()
        };
        if is_totals {
            totals.push(record);
            above.section.fill(Running::default());
        } else {
            above.add(&row);
        }
    }
    totals
}

/// Whether the label is `Total` or `Grand total:`, and not `Total Wine`.
fn is_bare_label(cells: &[Cell<'_>], encoding: &'static Encoding) -> bool {
    let label = encoding.decode_without_bom_handling(label(cells).unwrap_or_default()).0.to_lowercase();
    let mut words = label.split(|c: char| !c.is_alphabetic());
    words.all(|word| LABELS.contains(&word) || ["", "grand", "general", "général", "geral"].contains(&word))
}
