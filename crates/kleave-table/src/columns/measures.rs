//! Telling the columns that measure something from identifiers, dates and text.

use kleave_io::Table;

use super::choice::{Choice, Reason, Used};
use super::names;
use crate::error::{Error, Result};
use crate::request::LABEL;

/// What a choice of numeric columns depends on.
#[derive(Clone, Copy, Default)]
pub struct Sieve<'a> {
    /// The name that an earlier run gave its new column, if not `cluster`.
    pub label: Option<&'a str>,
    /// Whether the values will be used as they are.
    pub is_unscaled: bool,
    /// Whether a constant column has a say, as it has in a direction.
    pub keeps_constants: bool,
}

pub fn is_sparse(empty: usize, rows: usize) -> bool {
    empty * 5 > rows
}

impl Sieve<'_> {
    /// The columns among `open` that measure something.
    pub fn choose(self, table: &Table, open: &[usize]) -> Result<Choice> {
        let skipped: Vec<_> =
            open.iter().filter_map(|&column| Some((column, self.by_name(table, column)?))).collect();
        let candidates: Vec<_> =
            open.iter().copied().filter(|&column| self.by_name(table, column).is_none()).collect();
        // Up to three columns may be x, y and z, whose gaps and outliers get more care than a block's.
        if self.is_unscaled
            && candidates.len() > 3
            && let Some(block) = Choice::singles(table, &candidates)?
        {
            return Ok(Choice { skipped, ..block });
        }

        let mut choice = Choice { skipped, ..Choice::default() };
        for (column, numbers) in candidates.iter().copied().zip(table.numbers(&candidates)) {
            let is_axis = table.header(column).is_some_and(names::is_xyz) && numbers.has_numbers();
            match numbers.empty_cells() {
                empty if empty == table.len() => choice.skipped.push((column, Reason::Empty)),
                _ if !numbers.is_numeric() && !is_axis => choice.skipped.push((column, Reason::Text)),
                empty if is_sparse(empty, table.len()) => choice.skipped.push((column, Reason::Sparse)),
                _ => {
                    let remedy =
                        |error| Error::Data(format!("{error}; or leave the column out with --exclude"));
                    choice.used.push(Used::whole(table, column, numbers.into_values().map_err(remedy)?));
                }
            }
        }
        skip_unless_all(&mut choice, Reason::Constant, |used| {
            let mut known = used.values.iter().filter(|value| !value.is_nan());
            !self.keeps_constants && known.next().is_none_or(|first| known.all(|value| value == first))
        });
        // A spreadsheet that has lost a column's format shows its dates as days since 1900.
        skip_unless_all(&mut choice, Reason::Dates, |used| {
            table.header(used.source).is_some_and(names::is_date)
                && used.values.iter().all(|day| day.is_nan() || (10_000.0..60_000.0).contains(day))
        });
        skip_unless_all(&mut choice, Reason::Identifier, |used| {
            table.header(used.source).is_some_and(|header| !names::is_xyz(header))
                && numbers_the_rows(&used.values)
        });
        Ok(choice)
    }

    /// The reason that a column's header gives to leave it out.
    fn by_name(self, table: &Table, column: usize) -> Option<Reason> {
        let is = |column: usize, stem: &str| {
            column < table.width() && table.header(column).is_some_and(|header| names::is_label(header, stem))
        };
        // A distance of the user's own has no column of nearest groups beside it.
        let starts_details = |column: usize| is(column, names::DISTANCE) && is(column + 1, names::NEAREST);
        match table.header(column) {
            None if table.has_header() => Some(Reason::Unnamed),
            None => None,
            Some(_) if is(column, LABEL) || self.label.is_some_and(|stem| is(column, stem)) => {
                Some(Reason::Label)
            }
            Some(_) if starts_details(column) || column.checked_sub(1).is_some_and(starts_details) => {
                Some(Reason::Label)
            }
            Some(header) => {
                (table.is_index(column) || names::is_identifier(header)).then_some(Reason::Identifier)
            }
        }
    }
}

/// Leaves out the columns that fail a test, unless none would remain.
fn skip_unless_all(choice: &mut Choice, reason: Reason, fails: impl Fn(&Used) -> bool) {
    let (failed, passed): (Vec<_>, Vec<_>) = choice.used.drain(..).partition(fails);
    if passed.is_empty() {
        choice.used = failed;
    } else {
        choice.used = passed;
        choice.skipped.extend(failed.into_iter().map(|used| (used.source, reason)));
    }
}

/// Whether the values are exactly 0…n − 1 or 1…n, in any order.
fn numbers_the_rows(values: &[f64]) -> bool {
    let mut seen = vec![false; values.len() + 1];
    let mut is_new = |value: f64| {
        value >= 0.0
            && value.fract() == 0.0
            && seen.get_mut(value as usize).is_some_and(|seen| !std::mem::replace(seen, true))
    };
    values.iter().all(|&value| is_new(value)) && !(seen[0] && seen[values.len()])
}

/// Whether a column holds a few whole numbers that may stand for kinds, not amounts.
pub fn looks_like_codes(header: &str, values: &[f64]) -> bool {
    let named_so = names::is_category(header);
    let most = if named_so { 60 } else { 12 };
    let mut distinct: Vec<f64> = Vec::new();
    for &value in values.iter().filter(|value| !value.is_nan()) {
        if value.fract() != 0.0 || distinct.len() > most {
            return false;
        }
        if !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    let counts_from_one = distinct.iter().all(|value| (1.0..=distinct.len() as f64).contains(value));
    values.len() >= 5 * distinct.len() && (named_so || (distinct.len() > 2 && counts_from_one))
}
