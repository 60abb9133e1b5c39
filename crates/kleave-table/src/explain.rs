//! The engine's errors in the table's terms: lines for rows, and names for columns and groups.

use kleave::{Clash, Error as Cause, ErrorKind, Nearest};
use kleave_io::{Table, listed, quoted};

use crate::error::Error;
use crate::features::Features;
use crate::shown::name_column;

/// What the engine's numbers stand for.
pub struct Explainer<'a> {
    pub table: &'a Table,
    pub features: &'a Features,
    /// For each of the engine's columns, its place among the features.
    pub order: Option<&'a [usize]>,
    /// The names of the first groups.
    pub names: &'a [String],
}

impl Explainer<'_> {
    pub fn explain(&self, cause: Cause) -> Error {
        let Self { table, features, .. } = *self;
        let at = |row, column: usize, problem: &str| {
            let source = features.sources[self.order.map_or(column, |order| order[column])];
            table.cell_error(features.table_row(row), source, problem).into()
        };
        let is_heavy = |cause: &Cause| {
            matches!(cause, Cause::HeavyRow { .. } | Cause::HeavyShare { .. } | Cause::Starved { .. })
        };
        Error::Data(match &cause {
            &Cause::BadValue { row, column, .. } => {
                return at(row, column, "is too large: values must lie within ±1e140");
            }
            &Cause::NotWhole { row, column, .. } => {
                return at(
                    row,
                    column,
                    "is not a whole number within ±2^63, which the textbook balance needs",
                );
            }
            Cause::BadCost { row, column, value } => format!(
                "{}, column {}: the cost for {} is {value}, but must be a number from 0, or infinity for a missing pair",
                features.routes.costs.as_ref().map_or("the costs", |costs| &costs.file),
                column + 1,
                self.rows(&[*row])
            ),
            Cause::NoDirection { row } => {
                format!(
                    "{}: all its values are 0, so it has no direction for --metric cosine",
                    self.rows(&[*row])
                )
            }
            Cause::Clash { cause, rows, group } => {
                let group = group.map(|group| format!(", group {}", self.group(group))).unwrap_or_default();
                format!("{}{group}: {cause}{}", self.rows(rows), self.rules_behind(cause))
            }
            Cause::GaveUp(nearest) | Cause::Impossible(nearest) => {
                format!("{cause}{}", self.shortcomings(nearest))
            }
            Cause::InLoad { name, error } if is_heavy(error) => {
                format!("{}: {cause}", self.heaviest(features.rules.load(name)))
            }
            _ if is_heavy(&cause) && features.weights.is_some() => {
                format!("{}: {cause}", self.heaviest(features.weights.as_deref()))
            }
            _ if features.placed.others() > 0
                && ![ErrorKind::Usage, ErrorKind::Cancelled].contains(&cause.kind()) =>
            {
                format!(
                    "{cause} ({} of the {} rows have empty cells and are not counted)",
                    features.placed.others(),
                    table.len()
                )
            }
            _ => return cause.into(),
        })
    }

    /// `cities.csv, line 2 ("New York"), line 9 ("Troy")`.
    fn rows(&self, rows: &[usize]) -> String {
        let names = name_column(self.table, self.features)
            .filter(|_| !rows.is_empty())
            .and_then(|column| self.table.texts(column).ok());
        let describe =
            |row: usize| match names.as_ref().map(|names| &names[row]).filter(|name| !name.is_empty()) {
                Some(name) => format!(", {} ({})", self.table.place(row), quoted(name)),
                None => format!(", {}", self.table.place(row)),
            };
        let places: String = rows.iter().map(|&row| describe(self.features.table_row(row))).collect();
        self.table.file().to_owned() + &places
    }

    fn heaviest(&self, amounts: Option<&[f64]>) -> String {
        let amounts = amounts.unwrap_or_default();
        self.rows((0..amounts.len()).rev().max_by(|&a, &b| amounts[a].total_cmp(&amounts[b])).as_slice())
    }

    fn group(&self, group: usize) -> String {
        self.names.get(group).map_or_else(|| (group + 1).to_string(), |name| listed([name]))
    }

    /// Where the nearest plan's worst fault is, if its group or rows have names that the user knows.
    fn shortcomings(&self, nearest: &Nearest) -> String {
        let Some(worst) = nearest.violations.first() else { return String::new() };
        let group = worst
            .group
            .filter(|&group| group < self.names.len())
            .map(|group| format!(". That group is {}", self.group(group)));
        let rows = (!worst.rows.is_empty())
            .then(|| format!(". See {}", self.rows(&worst.rows[..worst.rows.len().min(3)])));
        group.into_iter().chain(rows).collect()
    }

    /// The flags and columns of the rules that clash, and what would help.
    fn rules_behind(&self, clash: &Clash) -> String {
        let columns = &self.features.rules.columns;
        let [pin, together, apart, within] = [
            ("--pin", &columns.pin),
            ("--together", &columns.together),
            ("--apart", &columns.apart),
            ("--within", &columns.within),
        ];
        let rules = match clash {
            Clash::TogetherPins | Clash::TooFewUnits { .. } | Clash::Overload { .. } => vec![together, pin],
            Clash::TogetherWithin => vec![together, within],
            Clash::TogetherApart => vec![together, apart],
            Clash::TogetherRadius { .. } => vec![together],
            Clash::ApartPins => vec![apart, pin],
            Clash::ApartGroups { .. } => vec![apart],
            Clash::WithinPins => vec![within, pin],
            Clash::WithinGroups { .. } => vec![within],
            Clash::OutOfReach { .. } => return "; widen --max-radius, or fit with --leave-out".into(),
            _ => Vec::new(),
        };
        match listed(
            rules.into_iter().filter_map(|(flag, column)| Some(format!("{flag} {}", column.as_ref()?))),
        ) {
            flags if flags.is_empty() => flags,
            flags => format!(" ({flags})"),
        }
    }
}
