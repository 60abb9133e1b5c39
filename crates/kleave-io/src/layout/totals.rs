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

/// How many rows must stand above a last row before its sums alone give it away.
const LEAST_UNLABELLED: usize = 3;

fn is_label(word: &[u8], encoding: &'static Encoding) -> bool {
    match word.is_ascii() {
        true => LABELS.iter().any(|label| label.as_bytes().eq_ignore_ascii_case(word)),
        false => LABELS.contains(&&*encoding.decode_without_bom_handling(word).0.to_lowercase()),
    }
}

/// Whether the first filled cell starts or ends with a word such as `Total`.
#[inline]
pub(super) fn may_be_labelled(cells: &[Cell<'_>], encoding: &'static Encoding) -> bool {
    let Some(Cell::Text(text)) = cells.iter().find(|cell| !cell.is_blank()) else {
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
    fn add(&mut self, cell: &Cell<'_>, values: Option<[f64; 2]>) {
        self.filled += usize::from(!cell.is_blank());
        if let Some(values) = values {
            self.sums = [self.sums[0] + values[0], self.sums[1] + values[1]];
            self.largest = self.largest.max(values[0].abs());
            self.numbers += 1;
        }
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

/// The records among `rows` that sum up others. `labelled` are those that say so.
pub(super) fn find(records: &dyn Records, rows: &[u32], labelled: &[u32]) -> Vec<u32> {
    let encoding = records.encoding();
    let [.., previous, last] = *rows else {
        return Vec::new();
    };
    // Sums cost a pass over every cell, so only a label or a last row with gaps sets it off.
    let (above, below) = (records.cells(previous as usize), records.cells(last as usize));
    let last_has_gap = above
        .iter()
        .enumerate()
        .any(|(at, cell)| !cell.is_blank() && below.get(at).is_none_or(Cell::is_blank));
    if labelled.is_empty() && !last_has_gap {
        return Vec::new();
    }

    let (mut all, mut section) = (Vec::<Running>::new(), Vec::<Running>::new());
    let (mut totals, mut cells, mut row_values) = (Vec::new(), Vec::new(), Vec::new());
    for (row, &record) in rows.iter().enumerate() {
        records.read_all(record as usize, &mut cells);
        row_values.clear();
        row_values.extend(cells.iter().map(|cell| values(cell, encoding)));
        all.resize(all.len().max(cells.len()), Running::default());
        section.resize(all.len(), Running::default());
        let has_label = labelled.binary_search(&record).is_ok();
        if has_label || record == last {
            let counted = row - totals.len();
            let numbers = || row_values.iter().enumerate().filter_map(|(at, values)| Some((at, (*values)?)));
            let is_sum =
                |(at, values): (usize, [f64; 2])| all[at].gives(values, 1) || section[at].gives(values, 1);
            let is_mean = |(at, values): (usize, [f64; 2])| all[at].gives(values, all[at].numbers);
            let has_gap = all
                .iter()
                .enumerate()
                .any(|(at, column)| column.filled == counted && cells.get(at).is_none_or(Cell::is_blank));
            let (sums, count) = (numbers().filter(|&number| is_sum(number)).count(), numbers().count());
            let is_totals = if has_label {
                let is_outsized = numbers().any(|(at, values)| values[0].abs() > 2.0 * all[at].largest);
                let is_near_end = rows.len() - row <= 3 && counted > 0;
                let only_label = is_only_label(&cells, encoding);
                // A subtotal of one row repeats it.
                let repeats =
                    numbers().all(|(at, values)| section[at].numbers == 1 && section[at].sums == values);
                (sums > 0 && (sums * 2 >= count || has_gap))
                    || (count > 0 && repeats && (has_gap || !totals.is_empty() || !only_label))
                    || (is_near_end && count > 0 && numbers().all(is_mean))
                    || (is_near_end && only_label && (has_gap || is_outsized || count == 0))
            } else {
                counted >= LEAST_UNLABELLED && has_gap && sums > 0 && sums == count
            };
            if is_totals {
                totals.push(record);
                section.fill(Running::default());
                continue;
            }
        }
        for (at, (cell, &values)) in cells.iter().zip(&row_values).enumerate() {
            all[at].add(cell, values);
            section[at].add(cell, values);
        }
    }
    totals
}

/// Whether the label is `Total` or `Grand total:`, and not `Total Wine`.
fn is_only_label(cells: &[Cell<'_>], encoding: &'static Encoding) -> bool {
    let label = cells.iter().find(|cell| !cell.is_blank()).map(|cell| cell.lossy(encoding).to_lowercase());
    let mut words = label.iter().flat_map(|label| label.split(|c: char| !c.is_alphabetic()));
    words.all(|word| LABELS.contains(&word) || ["", "grand", "general", "général", "geral"].contains(&word))
}
