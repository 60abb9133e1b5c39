//! A column of kinds as features: one indicator for each value, named `column=value`.

use kleave_io::Table;

use super::choice::Used;
use crate::codes::Codes;
use crate::error::{Result, bail};

/// Each value costs a column of numbers.
const MOST_VALUES: usize = 200;
/// The variance of a flag that is set in half the rows. Dividing by less would let a rare value take a group.
const LEAST_VARIANCE: f64 = 0.25;

/// A column's indicators, not yet scaled.
pub fn indicators(table: &Table, source: usize) -> Result<Vec<Used>> {
    let (codes, header) = (Codes::read(table, source, 0..table.len())?, &table.names()[source]);
    if !(1..=MOST_VALUES).contains(&codes.values.len()) {
        bail!(
            "{}: column {header} has {} different values, but --categories takes 1 to {MOST_VALUES}",
            table.file(),
            codes.values.len()
        );
    }
    let indicator = |value: &String| Used::part(source, format!("{header}={value}"), flags(&codes, value));
    Ok(codes.values.iter().map(indicator).collect())
}

/// 1 where a row has the value, 0 where it has another, and NaN where it has none.
pub fn flags(codes: &Codes, value: &str) -> Vec<f64> {
    let wanted = codes.values.iter().position(|known| known == value);
    codes
        .rows
        .iter()
        .map(|code| code.map_or(f64::NAN, |code| f64::from(Some(code as usize) == wanted)))
        .collect()
}

/// The column and the value behind an indicator's name.
pub fn find<'a>(table: &Table, name: &'a str) -> Option<(usize, &'a str)> {
    name.match_indices('=').find_map(|(at, _)| Some((table.loosely_named(&name[..at])?, &name[at + 1..])))
}

/// Scales one column's indicators so that their variances add up to 1, as a column of standard scores has.
/// With `fills`, an empty cell takes each value's share.
pub fn scale(indicators: &mut [Used], fills: bool) {
    let share = |used: &Used| {
        let known = || used.values.iter().filter(|value| !value.is_nan());
        known().sum::<f64>() / known().count().max(1) as f64
    };
    let shares: Vec<f64> = indicators.iter().map(share).collect();
    let variance: f64 = shares.iter().map(|share| share * (1.0 - share)).sum();
    for (used, share) in indicators.iter_mut().zip(shares) {
        used.column.scale = variance.max(LEAST_VARIANCE).sqrt();
        used.column.fill = fills.then_some(share);
    }
}
