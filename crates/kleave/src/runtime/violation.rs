//! The rules that a plan can break, and the ways in which rules can contradict each other.

use std::fmt;

/// One hard rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Constraint {
    /// The least rows, or weight, in a group.
    MinSize,
    /// The most rows, or weight, in a group.
    MaxSize,
    /// The least total of the named load.
    MinLoad(String),
    /// The greatest total of the named load.
    MaxLoad(String),
    /// No row lies farther from its centre.
    Radius,
    /// Every row has a path or a cost to its centre.
    Reachable,
    /// A pinned row is in its group.
    Pin,
    /// Rows with the same code share a group.
    Together,
    /// Rows with the same code never share a group.
    Apart,
    /// No group holds two codes.
    Within,
    /// Every group is in one piece.
    Connected,
    /// The limit on what leaves its earlier group.
    Moves,
    /// Every group of a fit has a row.
    NonEmpty,
}

/// A rule that one group, or the whole plan, breaks.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// The rule.
    pub rule: Constraint,
    /// The group, from 0. The limit on moves belongs to none.
    pub group: Option<usize>,
    /// What was measured: a total, a distance, or a count of rows, codes or pieces.
    pub value: f64,
    /// What the rule allows.
    pub limit: f64,
    /// Up to [`Violation::MAX_ROWS`] of the rows at fault, from 0, where single rows are.
    pub rows: Vec<usize>,
}

impl Violation {
    /// The most rows that are listed.
    pub const MAX_ROWS: usize = 20;
}

/// The plan that came nearest to the rules, when none was found within them.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    /// Each row's group. It is empty if the rows are on remote workers.
    pub labels: Vec<u32>,
    /// The size of each group, in rows or weight.
    pub sizes: Vec<f64>,
    /// What it breaks, worst first. There is at least one.
    pub violations: Vec<Violation>,
}

/// Why no plan can exist. [`Error::Clash`](crate::Error::Clash) adds the rows and the group.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Clash {
    #[error("rows that must stay together are pinned to different groups")]
    TogetherPins,
    #[error("rows that must stay together have different values to stay within")]
    TogetherWithin,
    #[error("rows that must stay together must also be apart")]
    TogetherApart,
    #[error("rows that must stay together lie more than twice the radius of {max} from each other")]
    TogetherRadius { max: f64 },
    #[error("rows that must be apart are pinned to the same group")]
    ApartPins,
    #[error("{rows} rows must all be apart, but there are only {k} groups")]
    ApartGroups { rows: usize, k: usize },
    #[error("rows with different values to stay within are pinned to the same group")]
    WithinPins,
    #[error("groups must stay within {values} different values, but there are only {k} groups")]
    WithinGroups { values: usize, k: usize },
    #[error("pins take so many groups that some value to stay within is left without one")]
    WithinPinnedGroups,
    #[error("a row is pinned to a group that does not exist: there are {k}")]
    UnknownPin { k: usize },
    #[error("the rows that stay together or are pinned can fill only {possible} groups, not {k}")]
    TooFewUnits { possible: usize, k: usize },
    #[error("a row lies {distance} from the nearest centre that it may join, beyond the radius of {max}")]
    OutOfReach { distance: f64, max: f64 },
    #[error("a row has no path or cost to any centre that it may join")]
    Unreachable,
    #[error("rows that must share a group have {total} of {load}, and it may hold at most {max}")]
    Overload { load: String, total: f64, max: f64 },
    #[error("every group needs a row, but none is as light as this group's limit of {max}")]
    NoRowFits { max: f64 },
    #[error("every group needs a row, but the least sizes of the others leave none for some")]
    NoRowToSpare,
}

impl fmt::Display for Constraint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::MinSize => write!(out, "least size"),
            Self::MaxSize => write!(out, "greatest size"),
            Self::MinLoad(name) => write!(out, "least {name}"),
            Self::MaxLoad(name) => write!(out, "most {name}"),
            Self::Radius => write!(out, "radius"),
            Self::Reachable => write!(out, "every centre within reach"),
            Self::Pin => write!(out, "pins"),
            Self::Together => write!(out, "together"),
            Self::Apart => write!(out, "apart"),
            Self::Within => write!(out, "within"),
            Self::Connected => write!(out, "connected"),
            Self::Moves => write!(out, "limit on moves"),
            Self::NonEmpty => write!(out, "no empty group"),
        }
    }
}

/// What is wrong, in words that follow the name of the group, or "the plan".
impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (value, limit) = (significant(self.value, 9), significant(self.limit, 9));
        match &self.rule {
            Constraint::MinSize => write!(out, "has size {value}, below its least of {limit}"),
            Constraint::MaxSize => write!(out, "has size {value}, above its limit of {limit}"),
            Constraint::MinLoad(name) => write!(out, "has {value} of {name}, below its least of {limit}"),
            Constraint::MaxLoad(name) => write!(out, "has {value} of {name}, above its limit of {limit}"),
            Constraint::Radius => {
                write!(out, "has a row {value} from its centre, beyond the radius of {limit}")
            }
            Constraint::Reachable => {
                write!(out, "holds {value} rows that have no path or cost to its centre")
            }
            Constraint::Pin => write!(out, "lacks {value} of the rows pinned to it"),
            Constraint::Together => {
                write!(out, "holds {value} of the rows that are parted from their fellows")
            }
            Constraint::Apart => write!(out, "holds {value} rows that must be apart"),
            Constraint::Within => write!(out, "spans {value} of the values that it must stay within"),
            Constraint::Connected => write!(out, "is in {value} pieces"),
            Constraint::Moves => write!(out, "moves {value}, above the limit of {limit}"),
            Constraint::NonEmpty => write!(out, "has no rows"),
        }
    }
}

impl fmt::Display for Nearest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(worst) = self.violations.first() else { return Ok(()) };
        let subject = if worst.group.is_some() { "a group of the nearest plan" } else { "the nearest plan" };
        write!(out, "{subject} {worst}")?;
        if self.violations.len() > 1 {
            write!(out, " (and {} more)", self.violations.len() - 1)?;
        }
        if matches!(worst.rule, Constraint::MinSize | Constraint::MaxSize) {
            let smallest = self.sizes.iter().copied().fold(f64::INFINITY, f64::min);
            let largest = self.sizes.iter().copied().fold(0.0, f64::max);
            let mean = self.sizes.iter().sum::<f64>() / self.sizes.len() as f64;
            let percent = ((largest - mean).max(mean - smallest) / mean * 1e4).ceil() / 100.0;
            let (smallest, largest) = (significant(smallest, 9), significant(largest, 9));
            write!(out, ", with sizes from {smallest} to {largest}, within {percent}% of their mean")?;
        }
        Ok(())
    }
}

/// Drops the last digits, which rounding leaves in sums.
pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
