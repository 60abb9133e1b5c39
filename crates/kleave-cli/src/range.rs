//! `-k 2..20`: fits for a range of k, side by side.

use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Result, bail};
use kleave::Levels;
use kleave_report::Survey;

use crate::args::Writing;
use crate::failure::Usage;
use crate::features::Features;

/// The reasons that are given for values of k without a fit.
const MOST_REASONS: usize = 3;

/// The value of `-k`.
#[derive(Clone)]
pub enum Count {
    One(usize),
    Range(RangeInclusive<usize>),
}

impl FromStr for Count {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number =
            |text: &str| text.trim().parse().map_err(|_| "give a whole number, or a range such as 2..20");
        match text.split_once("..") {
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

impl Count {
    pub fn largest(&self) -> usize {
        match self {
            Self::One(k) => *k,
            Self::Range(range) => *range.end(),
        }
    }
}

/// Refuses the flags that need one set of groups.
pub fn check(writing: &Writing, has_groups: bool) -> Result<()> {
    let flags = [
        (writing.output.is_some(), "-o"),
        (writing.save.is_some(), "--save"),
        (writing.pictures.regions.is_some(), "--regions"),
        (has_groups, "--groups or --previous"),
    ];
    if let Some((_, flag)) = flags.iter().find(|(is_given, _)| *is_given) {
        bail!(Usage(format!("a range of k only compares fits: choose one k for {flag}")));
    }
    Ok(())
}

pub fn survey(method: &'static str, rows: usize, features: &Features, levels: Levels) -> Survey {
    let mut preparation = features.preparation.clone();
    let (told, untold) = levels.refused.split_at(levels.refused.len().min(MOST_REASONS));
    preparation.notes.extend(told.iter().map(|(k, error)| format!("k = {k} has no fit: {error}")));
    if !untold.is_empty() {
        let values: Vec<_> = untold.iter().map(|(k, _)| k.to_string()).collect();
        preparation.notes.push(format!("nor is there one for k = {}", values.join(", ")));
    }
    Survey {
        method,
        rows: rows as u64,
        columns: features.columns.iter().map(|column| column.name.clone()).collect(),
        metric: features.metric,
        preparation,
        levels: levels.found,
    }
}
