//! Whole columns as numbers: read in parallel, in one style a column.

use std::ops::Deref;

use rayon::prelude::*;

use crate::cell::{BLOCK, Class};
use crate::error::undecodable;
use crate::number::{self, Decimal, Reading, Unit, Value};
use crate::{Cell, Error, Result, Table, listed};

/// How many cells make a pattern more than chance.
const CONVINCING: usize = 10;

/// A column read as numbers.
#[derive(Debug)]
pub struct Numbers {
    values: Vec<f64>,
    tally: Tally,
    fault: Option<Error>,
}

impl Numbers {
    /// How many cells are empty, or hold a mark such as `NA`.
    pub fn empty_cells(&self) -> usize {
        self.values.len() - self.tally.numbers - self.tally.texts.count
    }

    /// Whether the column has finite numbers, and no fewer of them than texts. Databases also write
    /// `infinity` among dates.
    pub fn is_numeric(&self) -> bool {
        self.tally.numbers - self.tally.infinite.count >= self.tally.texts.count.max(1)
    }

    /// Whether any cell is a number.
    pub fn has_numbers(&self) -> bool {
        self.tally.numbers > 0
    }

    /// One finite value a row, with NaN for an empty cell, or the first cell that is neither.
    pub fn into_values(self) -> Result<Vec<f64>> {
        self.fault.map_or(Ok(self.values), Err)
    }
}

/// How often something was seen, and in which row first.
#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    count: usize,
    first: Option<usize>,
}

impl Seen {
    fn add(&mut self, row: usize) {
        self.count += 1;
        self.first.get_or_insert(row);
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.into_iter().chain(other.first).min();
    }
}

/// The first unit of some kind in a column, and the first row that has another.
#[derive(Clone, Debug, Default)]
struct Units {
    seen: Seen,
    unit: Option<Unit>,
    differing: Option<usize>,
}

impl Units {
    fn add(&mut self, row: usize, unit: Unit) {
        self.merge(Self { seen: Seen { count: 1, first: Some(row) }, unit: Some(unit), differing: None });
    }

    fn merge(&mut self, later: Self) {
        self.seen.merge(later.seen);
        let clash = later.seen.first.filter(|_| self.unit.is_some() && self.unit != later.unit);
        self.differing = self.differing.or(clash).or(later.differing);
        self.unit = self.unit.take().or(later.unit);
    }
}

/// What the cells of a column say about its style. Arrays are indexed by [`Decimal`].
#[derive(Clone, Debug, Default)]
struct Tally {
    numbers: usize,
    texts: Seen,
    undecodable: Seen,
    infinite: Seen,
    styled: [Seen; 2],
    ambiguous: [Seen; 2],
    /// Ambiguous cells such as `1,230`.
    zero_ended: usize,
    /// Numbers other than zero that have no mark, and the largest of them.
    unmarked: usize,
    largest_unmarked: f64,
    /// Numbers other than zero with nothing beside them.
    bare: Seen,
    percents: Seen,
    currencies: Units,
    words: Units,
}

impl Tally {
    /// Counts a cell, and stores its value. Texts leave `slot` alone, so that the untouched pages
    /// of a column of names cost no memory.
    #[inline]
    fn add(&mut self, row: usize, reading: Reading, style: Decimal, slot: &mut f64) {
        let (value, unit) = match reading {
            Reading::Number(value, unit) => (value, unit),
            Reading::Empty => return *slot = f64::NAN,
            Reading::Text => return self.texts.add(row),
            Reading::Undecodable => {
                self.numbers += 1;
                return self.undecodable.add(row);
            }
        };
        self.numbers += 1;
        *slot = value.in_style(style);
        match value {
            _ if slot.is_infinite() => self.infinite.add(row),
            Value::Certain(value) => {
                self.unmarked += usize::from(value != 0.0);
                self.largest_unmarked = self.largest_unmarked.max(value.abs());
            }
            Value::Styled(style, _) => self.styled[style as usize].add(row),
            Value::Ambiguous { mark, whole, .. } => {
                self.ambiguous[mark as usize].add(row);
                self.zero_ended += usize::from(whole as i64 % 10 == 0);
            }
        }
        match unit {
            Unit::None if *slot == 0.0 => {}
            Unit::None => self.bare.add(row),
            Unit::Percent => self.percents.add(row),
            Unit::Currency(_) => self.currencies.add(row, unit),
            Unit::Word(_) => self.words.add(row, unit),
        }
    }

    fn merge(&mut self, later: Self) {
        self.numbers += later.numbers;
        self.texts.merge(later.texts);
        self.undecodable.merge(later.undecodable);
        self.infinite.merge(later.infinite);
        for style in 0..2 {
            self.styled[style].merge(later.styled[style]);
            self.ambiguous[style].merge(later.ambiguous[style]);
        }
        self.zero_ended += later.zero_ended;
        self.unmarked += later.unmarked;
        self.largest_unmarked = self.largest_unmarked.max(later.largest_unmarked);
        self.bare.merge(later.bare);
        self.percents.merge(later.percents);
        self.currencies.merge(later.currencies);
        self.words.merge(later.words);
    }

    /// `12 kg` is a number among other kilograms, and text beside `3 lb` or a bare `5`.
    fn settle_words(&mut self) {
        let others = self.bare.count + self.percents.count + self.currencies.seen.count;
        if self.words.differing.is_some() || others > 0 || self.words.seen.count <= self.texts.count {
            self.numbers -= self.words.seen.count;
            self.texts.merge(self.words.seen);
        }
    }

    /// The style that most of the telling cells have.
    fn proven_style(&self) -> Option<Decimal> {
        match self.styled.map(|seen| seen.count) {
            [0, 0] => None,
            [point, comma] => Some(if point >= comma { Decimal::Point } else { Decimal::Comma }),
        }
    }

    /// Whether bare numbers run into the hundreds, and `mark` appears just where they would go on.
    fn hints_at_thousands(&self, mark: Decimal) -> bool {
        let marked = self.ambiguous[mark as usize].count;
        marked > 0 && marked + self.unmarked >= CONVINCING && (100.0..1000.0).contains(&self.largest_unmarked)
    }

    /// The first cell that spoils the column, and why.
    fn fault(&self, table: &Table, style: Option<Decimal>) -> Option<(usize, String)> {
        let because = |row: Option<usize>, problem: &str| row.map(|row| (row, problem.to_owned()));
        let styles = "--decimal point reads 1,234.5 and --decimal comma reads 1.234,5";
        let misstyled = || match style {
            Some(style) => because(
                self.styled[style.other() as usize].first,
                match (table.decimal, style) {
                    (Some(_), _) => "does not have the decimal mark that --decimal names",
                    (None, Decimal::Point) => "has a decimal comma, but the column has decimal points",
                    (None, Decimal::Comma) => "has a decimal point, but the column has decimal commas",
                },
            ),
            None => because(
                self.ambiguous.iter().filter_map(|seen| seen.first).min(),
                &format!("is ambiguous: its mark may be decimal or separate thousands ({styles})"),
            ),
        };
        let unlike_percents =
            self.bare.first.or(self.currencies.seen.first).filter(|_| self.percents.count > 0);
        let is_units =
            |row| row == 0 && table.layout.header.is_some() && table.width() > 1 && !table.has_number(row);
        because(self.texts.first.filter(|&row| is_units(row)), "is not a number, and neither is the rest of its row: if that gives units or continues the header, delete it")
            .or_else(|| because(self.texts.first, "is not a number"))
            .or_else(|| because(self.undecodable.first, &undecodable(table.records().encoding())))
            .or_else(|| because(self.infinite.first, "is not a finite number"))
            .or_else(misstyled)
            .or_else(|| because(self.currencies.differing, "is in another currency than the cells above it"))
            .or_else(|| because(unlike_percents, "has no percent sign, but other cells of the column do"))
    }
}

impl Table {
    /// Reads columns as numbers, in one pass over the rows.
    pub fn numbers(&self, columns: &[usize]) -> Vec<Numbers> {
        self.read_columns(columns, false)
    }

    /// Reads columns as angles in degrees, which may be written like `73.99° W` or `40°26'46"N`.
    pub fn degrees(&self, columns: &[usize]) -> Vec<Numbers> {
        self.read_columns(columns, true)
    }

    /// The decimal mark that most columns have in their first rows.
    pub(crate) fn usual_decimal(&self) -> Decimal {
        let mut all = Tally::default();
        self.survey().into_iter().for_each(|tally| all.merge(tally));
        self.decimal.or(all.proven_style()).unwrap_or(Decimal::Point)
    }

    fn has_number(&self, row: usize) -> bool {
        let cells = self.records().cells(self.record(row));
        cells.iter().any(|cell| number::read(cell, self.records().encoding(), false).value().is_some())
    }

    fn read_columns(&self, columns: &[usize], degrees: bool) -> Vec<Numbers> {
        let typed: Vec<Option<Numbers>> = columns.par_iter().map(|&column| self.read_typed(column)).collect();
        let others: Vec<usize> = columns
            .iter()
            .zip(&typed)
            .filter(|(_, typed)| typed.is_none())
            .map(|(&column, _)| column)
            .collect();
        let mut others = self.holder(&others).read_cells(&others, degrees).into_iter();
        typed.into_iter().filter_map(|typed| typed.or_else(|| others.next())).collect()
    }

    /// A column whose type makes it needless to look at each cell.
    fn read_typed(&self, column: usize) -> Option<Numbers> {
        let class = self.records().class(column);
        let fault = match class {
            Class::NoNumbers => {
                let problem =
                    format!("column {} does not hold one number a cell", listed([&self.names()[column]]));
                Some(Error::file(self.file(), problem))
            }
            _ => self.load(column).err(),
        };
        let mut tally = Tally::default();
        if fault.is_some() {
            // Damaged numbers count as numbers, so that they are reported and not passed over.
            match class {
                Class::Numbers | Class::Singles => tally.numbers = self.len(),
                Class::Any | Class::NoNumbers => tally.texts.count = self.len(),
            }
            return Some(Numbers { values: vec![0.0; self.len()], tally, fault });
        }
        let values = self.records().floats(column)?;
        tally.numbers = values.iter().filter(|value| !value.is_nan()).count();
        let infinite = values.iter().position(|value| value.is_infinite());
        let fault = infinite.map(|row| self.cell_error(row, column, "is not a finite number"));
        Some(Numbers { values, tally, fault })
    }

    fn read_cells(&self, columns: &[usize], degrees: bool) -> Vec<Numbers> {
        let assumed = self.decimal.unwrap_or(Decimal::Point);
        let mut read = self.scan(self.len(), columns, assumed, degrees);
        let survey = std::cell::LazyCell::new(|| self.survey());
        let mut again = Vec::new();
        for (index, numbers) in read.iter_mut().enumerate() {
            let tally = &mut numbers.tally;
            tally.settle_words();
            let is_ambiguous = tally.ambiguous.iter().any(|seen| seen.count > 0);
            let style = self.decimal.or(tally.proven_style()).or_else(|| match is_ambiguous {
                true => self.likely_style(tally, degrees, &survey),
                false => Some(assumed),
            });
            match tally.fault(self, style) {
                Some((row, problem)) => numbers.fault = Some(self.cell_error(row, columns[index], problem)),
                None if is_ambiguous && style != Some(assumed) => again.push(index),
                None => {}
            }
        }
        let columns: Vec<usize> = again.iter().map(|&index| columns[index]).collect();
        for (index, numbers) in
            again.into_iter().zip(self.scan(self.len(), &columns, assumed.other(), degrees))
        {
            read[index].values = numbers.values;
        }
        read
    }

    /// The style of a column in which every mark could be either, where something else settles it.
    fn likely_style(
        &self,
        tally: &Tally,
        degrees: bool,
        survey: &impl Deref<Target = Vec<Tally>>,
    ) -> Option<Decimal> {
        let mark = match tally.ambiguous.map(|seen| seen.count) {
            [_, 0] => Decimal::Point,
            [0, _] => Decimal::Comma,
            _ => return None,
        };
        if degrees {
            return Some(mark);
        }
        let mut proven = survey.iter().filter_map(Tally::proven_style);
        if let Some(first) = proven.next()
            && proven.all(|style| style == first)
        {
            return Some(first);
        }
        let columns = || survey.iter().chain([tally]);
        let is_hinted = columns().any(|column| column.hints_at_thousands(mark));
        if mark == Decimal::Point && self.separator() != Some(b';') {
            // Three decimals are ordinary, so they stand unless something speaks against them.
            (!is_hinted).then_some(mark)
        } else if matches!(tally.currencies.unit, Some(Unit::Currency("$" | "£"))) {
            Some(Decimal::Point)
        } else {
            // A writer of fractions would drop the zero from `1,230`, or else pad the bare numbers.
            let keeps_zeros =
                |column: &Tally| column.ambiguous[mark as usize].count >= CONVINCING && column.zero_ended > 0;
            (is_hinted && columns().any(keeps_zeros)).then_some(mark.other())
        }
    }

    /// The tallies of the first rows, for the columns that hold only numbers there.
    fn survey(&self) -> Vec<Tally> {
        let columns: Vec<usize> =
            (0..self.width()).filter(|&column| self.records().class(column) != Class::NoNumbers).collect();
        let sample = self.scan(self.len().min(1000), &columns, Decimal::Point, false);
        let tallies = sample.into_iter().map(|numbers| numbers.tally);
        tallies.filter(|tally| tally.texts.count + tally.words.seen.count == 0).collect()
    }

    fn scan(&self, rows: usize, columns: &[usize], style: Decimal, degrees: bool) -> Vec<Numbers> {
        let Some(&last) = columns.iter().max() else {
            return Vec::new();
        };
        let mut wanted = vec![false; last + 1];
        columns.iter().for_each(|&column| wanted[column] = true);
        let mut values: Vec<Vec<f64>> = columns.iter().map(|_| vec![0.0; rows]).collect();
        let mut blocks: Vec<Vec<&mut [f64]>> = (0..rows.div_ceil(BLOCK)).map(|_| Vec::new()).collect();
        for column in &mut values {
            blocks.iter_mut().zip(column.chunks_mut(BLOCK)).for_each(|(block, part)| block.push(part));
        }

        let (records, blank) = (self.records(), || vec![Tally::default(); columns.len()]);
        let encoding = records.encoding();
        let read_block = |(block, mut parts): (usize, Vec<&mut [f64]>)| {
            let (mut tallies, mut cells) = (blank(), Vec::new());
            for (offset, row) in (block * BLOCK..rows).take(BLOCK).enumerate() {
                records.read(self.record(row), last + 1, &|column| wanted[column], &mut cells);
                for ((&column, tally), part) in columns.iter().zip(&mut tallies).zip(&mut parts) {
                    let reading = number::read(cells.get(column).unwrap_or(&Cell::Empty), encoding, degrees);
                    tally.add(row, reading, style, &mut part[offset]);
                }
            }
            tallies
        };
        let tallies =
            blocks.into_par_iter().enumerate().map(read_block).reduce(blank, |mut earlier, later| {
                earlier.iter_mut().zip(later).for_each(|(tally, later)| tally.merge(later));
                earlier
            });
        values
            .into_iter()
            .zip(tallies)
            .map(|(values, tally)| Numbers { values, tally, fault: None })
            .collect()
    }
}
