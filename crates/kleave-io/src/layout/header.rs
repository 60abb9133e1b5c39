//! Where the table starts below any titles, and whether it starts with a header.

use std::collections::HashSet;

use crate::Cell;
use crate::cell::{Records, exact_integer, filled_width};
use crate::number::{self, Decimal, Reading};

const SAMPLE_RECORDS: usize = 200;
const SAMPLE_CELLS: usize = 2_000_000;

/// How a header's cells stand to the columns.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum HeaderForm {
    #[default]
    Plain,
    /// It starts with `#`, as NumPy's `savetxt` writes it.
    Commented,
    /// It has no cell for a first column of row names, as R's `write.table` writes it.
    OneShort,
    /// It is `0,1,2`, as pandas writes it for columns without names.
    Numbered,
}

impl HeaderForm {
    /// The header's cells, each above its column.
    pub(super) fn names(self, mut cells: Vec<Cell<'_>>) -> Vec<Cell<'_>> {
        match self {
            Self::Plain | Self::Numbered => {}
            Self::OneShort => cells.insert(0, Cell::Empty),
            Self::Commented => {
                match cells[0].bytes().strip_prefix(b"#").map(|name| name.trim_ascii().to_vec()) {
                    Some(name) if name.is_empty() => _ = cells.remove(0),
                    Some(name) => cells[0] = Cell::Text(name.into()),
                    None => {}
                }
            }
        }
        cells
    }

    /// What the summary says of the header's line, if another reading is possible.
    pub(super) fn note(self) -> Option<&'static str> {
        match self {
            Self::Plain | Self::Commented => None,
            Self::OneShort => Some("is a header that is one cell short, so the first column holds row names"),
            Self::Numbered => Some("numbers the columns and is not data; give --no-header if it is a row"),
        }
    }

    /// Whether the header's line has as many cells as a row, or else is to be left as it is.
    pub fn is_aligned(self) -> bool {
        matches!(self, Self::Plain | Self::Numbered)
    }
}

pub(super) struct Top {
    /// The table's first record.
    pub record: usize,
    pub is_header: bool,
    pub form: HeaderForm,
    /// Whether it is taken for data although its numbers count up, as years do.
    pub may_be_header: bool,
    /// How many records above it are not blank.
    pub titles: usize,
    pub usual_width: usize,
    /// Which columns hold numbers in the first rows.
    pub numeric: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Blank,
    /// A mark such as `NA`.
    Missing,
    Number(f64),
    Text,
}

/// A record that is not blank.
struct Line<'a> {
    record: usize,
    cells: Vec<Cell<'a>>,
    kinds: Vec<Kind>,
}

impl Line<'_> {
    fn filled(&self) -> usize {
        self.kinds.iter().filter(|&&kind| kind != Kind::Blank).count()
    }

    fn has_number(&self) -> bool {
        self.kinds.iter().any(|kind| matches!(kind, Kind::Number(_)))
    }

    /// How many of the numeric columns hold a number here, and how many a text.
    fn in_numeric(&self, numeric: &[bool]) -> (usize, usize) {
        let kinds = self.kinds.iter().zip(numeric).filter(|(_, numeric)| **numeric).map(|(kind, _)| *kind);
        (
            kinds.clone().filter(|kind| matches!(kind, Kind::Number(_))).count(),
            kinds.filter(|&kind| kind == Kind::Text).count(),
        )
    }

    fn distinct(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_blank()).map(Cell::bytes).collect::<HashSet<_>>().len()
    }

    fn counts_up(&self) -> bool {
        let numbers: Vec<f64> = self
            .kinds
            .iter()
            .filter_map(|kind| if let Kind::Number(value) = kind { Some(*value) } else { None })
            .collect();
        let starts_well = matches!(numbers[..], [0.0, _, ..] | [1900.0..2100.0, _, ..]);
        starts_well && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }

    /// Whether this is `,0,1,2`, which pandas writes above an index and unnamed columns.
    fn numbers_the_columns(&self) -> bool {
        let mut rest = self.kinds.iter().skip(1).enumerate();
        self.kinds[0] == Kind::Blank && rest.all(|(index, &kind)| kind == Kind::Number(index as f64))
    }
}

/// Whether the first line is `0,1,2` above columns in which no other cell is a bare whole number.
fn is_numbered(lines: &[Line<'_>]) -> bool {
    let [first, below @ ..] = lines else { return false };
    let counts =
        first.cells.iter().enumerate().all(|(index, cell)| *cell.bytes() == *index.to_string().as_bytes());
    let is_bare = |cell: &Cell<'_>| exact_integer(cell.utf8().trim()).is_some();
    counts
        && first.cells.len() > 1
        && below.len() > 2
        && !below.iter().flat_map(|line| &line.cells).any(is_bare)
}

/// Whether every line below the first has one cell more, and all open with a quote as R's do.
fn is_one_short(records: &dyn Records, lines: &[Line<'_>]) -> bool {
    let [first, below @ ..] = lines else { return false };
    let is_named_row = |line: &Line<'_>| {
        line.cells.len() == first.cells.len() + 1 && filled_width(&line.cells) == line.cells.len()
    };
    let has_value = |line: &Line<'_>| line.kinds[1..].iter().any(|&kind| kind != Kind::Text);
    below.first().is_some_and(has_value)
        && below.iter().all(is_named_row)
        && lines.iter().all(|line| records.opens_with_quote(line.record))
}

/// Whether a line is `#` and then a name for each of the columns, which all hold numbers.
fn is_commented(line: &Line<'_>, numeric: &[bool]) -> bool {
    let first = line.cells[0].bytes();
    // `# of visits` is a name.
    first.starts_with(b"#")
        && !first.starts_with(b"# of ")
        && !line.has_number()
        && numeric.iter().all(|&numeric| numeric)
        && HeaderForm::Commented.names(line.cells.clone()).len() == numeric.len()
}

fn sample(records: &dyn Records) -> Vec<Line<'_>> {
    let kind = |cell: &Cell<'_>| match number::read(cell, records.encoding(), false) {
        _ if cell.is_blank() => Kind::Blank,
        Reading::Empty => Kind::Missing,
        Reading::Undecodable => Kind::Number(f64::NAN),
        reading => reading.value().map_or(Kind::Text, |value| Kind::Number(value.in_style(Decimal::Point))),
    };
    let (mut lines, mut total) = (Vec::new(), 0);
    for record in 0..records.count() {
        let cells = records.cells(record);
        if filled_width(&cells) > 0 {
            total += cells.len();
            lines.push(Line { record, kinds: cells.iter().map(kind).collect(), cells });
        }
        if lines.len() == SAMPLE_RECORDS || total > SAMPLE_CELLS {
            break;
        }
    }
    lines
}

fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

/// `None` if every record is blank. `forced` is the user's word on whether there is a header.
pub(super) fn find(records: &dyn Records, forced: Option<bool>) -> Option<Top> {
    let lines = sample(records);
    let body = &lines[lines.iter().position(Line::has_number).unwrap_or(0)..];
    let mut balance = vec![(0, 0); body.iter().map(|line| line.kinds.len()).max()?];
    for line in body {
        for (kind, (numbers, texts)) in line.kinds.iter().zip(&mut balance) {
            *numbers += usize::from(matches!(kind, Kind::Number(_)));
            *texts += usize::from(*kind == Kind::Text);
        }
    }
    let numeric: Vec<bool> = balance.iter().map(|&(numbers, texts)| numbers >= texts.max(1)).collect();
    let usual_filled = median(body.iter().map(Line::filled));
    let usual_numbers = median(body.iter().map(|line| line.in_numeric(&numeric).0));

    let body_width = median(body.iter().map(|line| line.cells.len()));

    let is_title = |line: &Line<'_>| {
        let is_index_header = line.kinds[0] == Kind::Blank && numeric[0];
        let is_comment = line.cells[0].bytes().starts_with(b"#") && line.cells.len() != body_width;
        is_comment || (usual_filled > 1 && line.filled() == 1 && !line.has_number() && !is_index_header)
    };
    let is_whole_row = |line: &Line<'_>| {
        let (numbers, texts) = line.in_numeric(&numeric);
        texts == 0 && numbers >= usual_numbers.max(1) && line.filled() * 2 > usual_filled
    };
    let first = lines.iter().position(|line| !is_title(line)).unwrap_or(0);
    let first_whole = lines.iter().position(is_whole_row).unwrap_or(first + 1);

    // The header names most numeric columns. Of equals, take the first after the last blank row:
    // details of an export stand apart above it, and units come right below.
    let mut best: Option<(usize, (usize, usize))> = None;
    let mut passed_numbers = false;
    for (index, line) in lines.iter().enumerate().take(first_whole).skip(first) {
        let (numbers, texts) = line.in_numeric(&numeric);
        let score = (texts, line.distinct());
        let follows_blank = index > 0 && lines[index - 1].record + 1 < line.record;
        let is_better = best.is_none_or(|(_, best)| score > best || (score == best && follows_blank));
        // Nothing with a number in it is dropped as a title on the word of one stray text.
        let is_credible = !passed_numbers || (numbers == 0 && texts >= usual_numbers);
        if (texts > 0 || usual_numbers == 0) && !is_title(line) && is_better && is_credible {
            best = Some((index, score));
        }
        passed_numbers |= numbers > 0;
    }
    let found =
        best.map(|(index, _)| index).or((numeric[0] && lines[first].numbers_the_columns()).then_some(first));
    let last_comment =
        lines.iter().take_while(|line| line.cells[0].bytes().starts_with(b"#")).count().checked_sub(1);
    let commented = last_comment
        .filter(|&at| found.is_none_or(|found| found == at) && is_commented(&lines[at], &numeric));
    let (found, form) = match commented {
        _ if forced == Some(false) => (found, HeaderForm::Plain),
        _ if is_one_short(records, &lines) => (Some(0), HeaderForm::OneShort),
        Some(at) => (Some(at), HeaderForm::Commented),
        None if forced.is_none() && is_numbered(&lines) => (Some(0), HeaderForm::Numbered),
        None => (found, HeaderForm::Plain),
    };
    let index = found.unwrap_or(first);
    let widths = lines[index..].iter();
    Some(Top {
        record: lines[index].record,
        is_header: forced.unwrap_or(found.is_some()),
        form,
        may_be_header: forced.is_none() && found.is_none() && lines[index].counts_up(),
        titles: index,
        usual_width: median(widths.map(|line| line.cells.len())),
        numeric,
    })
}
