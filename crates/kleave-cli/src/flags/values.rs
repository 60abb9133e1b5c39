//! The kinds of value that flags take.

use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kleave::{Bound, LoadLimit, Moves};

/// The value of `-k`.
#[derive(Clone)]
pub enum Count {
    One(usize),
    Range(RangeInclusive<usize>),
    Fewest,
}

impl FromStr for Count {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| {
            text.trim().parse().map_err(|_| "give a whole number, fewest, or a range such as 2..20")
        };
        match text.split_once("..") {
            None if text == "fewest" => Ok(Self::Fewest),
            None => number(text).map(Self::One),
            Some((first, last)) => match number(first)?..=number(last.strip_prefix('=').unwrap_or(last))? {
                range if range.is_empty() || range.contains(&0) => {
                    Err("a range rises from 1 or more, such as 2..20")
                }
                range => Ok(Self::Range(range)),
            },
        }
    }
}

/// The value of `--method`.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum RuleSet {
    Auto,
    Textbook,
}

/// One of a few words, each of which stands for a value of another crate.
pub fn words<T: Copy + Send + Sync>(words: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words.iter().map(|(word, _)| word)).try_map(|given| {
        words.iter().find(|(word, _)| *word == given).map(|&(_, value)| value).ok_or("it is not known")
    })
}

/// A share written as `5%` or as `0.05`.
pub fn share(text: &str) -> Result<f64, String> {
    match (kleave_table::percentage(text), text.parse()) {
        (None, Ok(1.0..)) => Err(format!("write {text}% if that is a percentage")),
        (Some(share), _) | (None, Ok(share)) => Ok(share),
        (None, Err(_)) => Err("give a percentage such as 5%, or a fraction such as 0.05".to_owned()),
    }
}

/// An amount, or a share of the total written as `10%`.
pub fn bound(text: &str) -> Result<Bound, String> {
    match text.trim().parse() {
        Ok(amount) => Ok(Bound::All(amount)),
        Err(_) if text.contains('%') => share(text).map(Bound::Share),
        Err(_) => Err("give a number, or a percentage such as 10%".into()),
    }
}

/// `COLUMN=VALUE`, with the value read by `read`.
pub fn of_column<T>(
    read: fn(&str) -> Result<T, String>,
) -> impl Fn(&str) -> Result<(String, T), String> + Clone {
    move |text| match text.rsplit_once('=') {
        Some((column, value)) if !column.trim().is_empty() => Ok((column.to_owned(), read(value)?)),
        _ => Err("give a column and its limit, such as kg=1200 or revenue=5%".into()),
    }
}

/// A number of rows, a share of them, or the like of a column's total.
pub fn moves(text: &str) -> Result<Moves, String> {
    if text.contains('=') {
        return match of_column(|limit| Ok(limit.to_owned()))(text)? {
            (column, limit) if column == LoadLimit::ROWS => moves(&limit),
            // As for rows, a number below 1 is a share.
            (column, limit) => match bound(&limit)? {
                Bound::Share(share) | Bound::All(share @ 0.0..1.0) => Ok(Moves::LoadShare(column, share)),
                amount => Ok(Moves::Load(column, amount.of(0).unwrap_or_default())),
            },
        };
    }
    match text.trim().parse() {
        Ok(rows) => Ok(Moves::Rows(rows)),
        Err(_) if text.contains('%') => share(text).map(Moves::Share),
        Err(_) => share(text)
            .map(Moves::Share)
            .map_err(|_| "give a number of rows, or a percentage such as 10%".into()),
    }
}
