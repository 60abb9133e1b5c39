//! Limits on sizes and loads, which flags and a groups file may both give.

use kleave::{Balance, Bound, LoadLimit, Method, Moves, Options};
use kleave_io::Table;

use crate::error::Result;

/// The end of a group's range that a limit sets.
#[derive(Clone, Copy)]
pub enum Side {
    Min,
    Max,
}

/// The options of balance, if that is the method.
pub fn balance_of(options: &mut Options) -> Option<&mut Balance> {
    if let Method::Balance(balance) = &mut options.method { Some(balance) } else { None }
}

/// What the engine and the summary call a column's load.
pub fn load_name(table: &Table, column: usize) -> String {
    match table.names()[column].as_str() {
        LoadLimit::ROWS => format!("column {}", column + 1),
        name => name.to_owned(),
    }
}

/// Gives each load that `options` limits its [`load_name`], and returns their columns.
pub fn name_loads(table: &Table, options: &mut Options) -> Result<Vec<usize>> {
    let Some(Balance { loads, max_moves, .. }) = balance_of(options) else { return Ok(Vec::new()) };
    let moved = match max_moves {
        Some(Moves::Load(name, _) | Moves::LoadShare(name, _)) => Some(name),
        _ => None,
    };
    let mut columns = Vec::new();
    for name in loads.iter_mut().map(|limit| &mut limit.name).chain(moved) {
        if name.trim().eq_ignore_ascii_case(LoadLimit::ROWS) {
            LoadLimit::ROWS.clone_into(name);
        } else {
            let column = table.column(name)?;
            *name = load_name(table, column);
            columns.push(column);
        }
    }
    Ok(columns)
}

/// Leaves one limit for each load, as tight as all that were given. `total` gives a load's total by its name.
pub fn merge(limits: &mut Vec<LoadLimit>, total: impl Fn(&str) -> f64) {
    for limit in std::mem::take(limits) {
        let Some(earlier) = limits.iter_mut().find(|earlier| earlier.name == limit.name) else {
            limits.push(limit);
            continue;
        };
        tighten(&mut earlier.min, limit.min, Side::Min, total(&limit.name));
        tighten(&mut earlier.max, limit.max, Side::Max, total(&limit.name));
        earlier.tolerance = earlier.tolerance.into_iter().chain(limit.tolerance).reduce(f64::min);
    }
}

/// Makes `bound` the tighter of itself and `other` for each group. A share is one of `total`.
pub fn tighten(bound: &mut Option<Bound>, other: Option<Bound>, side: Side, total: f64) {
    let both = match (bound.take(), other) {
        (Some(first), Some(second)) => [first, second],
        (first, second) => return *bound = first.or(second),
    };
    let of = |group| {
        let limit = |bound: &Bound| {
            if let Bound::Share(share) = bound { Some(part(*share, total)) } else { bound.of(group) }
        };
        both.iter().filter_map(limit).reduce(match side {
            Side::Min => f64::max,
            Side::Max => f64::min,
        })
    };
    *bound = match both
        .iter()
        .find_map(|bound| if let Bound::Each(sizes) = bound { Some(sizes.len()) } else { None })
    {
        Some(groups) => Some(Bound::Each((0..groups).map(of).collect())),
        None => of(0).map(Bound::All),
    };
}

/// A share of a total, without the rounding by which 7% of 100 rows would be more than 7.
pub fn part(share: f64, total: f64) -> f64 {
    let amount = share * total;
    if (amount - amount.round()).abs() <= 4.0 * f64::EPSILON * amount { amount.round() } else { amount }
}
