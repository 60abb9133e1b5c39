//! Which columns a fit uses, and why the others are left out.

use kleave_io::{Table, listed};

use super::{coordinates, names};
use crate::error::{Error, Result, bail, bail_usage};
use crate::request::{LABEL, Missing, Request, Scale};

/// Why a column is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Excluded,
    NotAsked,
    NotCoordinate,
    Taken,
    Unnamed,
    Label,
    Identifier,
    Empty,
    Text,
    Sparse,
    Constant,
    Dates,
}

impl Reason {
    pub fn words(self) -> &'static str {
        match self {
            Self::Excluded => "excluded",
            Self::NotAsked => "not asked for",
            Self::NotCoordinate => "not a coordinate",
            Self::Taken => "used by another option",
            Self::Unnamed => "unnamed",
            Self::Label => "earlier groups",
            Self::Identifier => "identifier",
            Self::Empty => "empty",
            Self::Text => "not numeric",
            Self::Sparse => "over 20% empty",
            Self::Constant => "constant",
            Self::Dates => "dates",
        }
    }
}

/// What the columns in use describe.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Space {
    /// Any amounts.
    #[default]
    Attributes,
    /// A position on a projected map.
    Plane,
    /// Latitude and longitude, in that order.
    Sphere,
}

/// Columns with their values in the input's units, and NaN for an empty cell.
#[derive(Default)]
pub struct Choice {
    pub used: Vec<(usize, Vec<f64>)>,
    pub space: Space,
    pub skipped: Vec<(usize, Reason)>,
    pub notes: Vec<String>,
}

/// The columns of `--columns` or `--exclude`. A header may itself hold a comma.
pub fn resolve(table: &Table, lists: &[String]) -> Result<Vec<usize>> {
    let mut columns = Vec::new();
    for list in lists {
        let names = if table.named(list).is_some() { vec![list.as_str()] } else { list.split(',').collect() };
        for name in names {
            columns.push(table.column(name)?);
        }
    }
    Ok(columns)
}

fn is_sparse(empty: usize, rows: usize) -> bool {
    empty * 5 > rows
}

impl Choice {
    /// `taken` are the columns that other options use, such as the weights.
    pub fn new(table: &Table, request: &Request, taken: &[usize]) -> Result<Self> {
        let selection = &request.selection;
        let asked = resolve(table, &selection.columns)?;
        let mut reasons = vec![(!asked.is_empty()).then_some(Reason::NotAsked); table.width()];
        taken.iter().for_each(|&column| reasons[column] = Some(Reason::Taken));
        for &column in &asked {
            if reasons[column].take().is_none() {
                bail_usage!("--columns names {} twice", table.names()[column]);
            }
        }
        resolve(table, &selection.exclude)?
            .into_iter()
            .for_each(|column| reasons[column] = Some(Reason::Excluded));
        let mut open = if asked.is_empty() { (0..table.width()).collect() } else { asked.clone() };
        open.retain(|&column| reasons[column].is_none());

        let mut choice = match Self::position_among(table, request, &open)? {
            Some(position) => {
                open.iter().for_each(|&column| reasons[column] = Some(Reason::NotCoordinate));
                position.used.iter().for_each(|&(column, _)| reasons[column] = None);
                position
            }
            None if asked.is_empty() => {
                if !request.scale.is_stated() {
                    for column in beside_layout(table, &mut open) {
                        reasons[column] = Some(Reason::NotCoordinate);
                    }
                }
                Self::numeric(table, &open, selection.label_column.as_deref())?
            }
            None => Self::asked(table, &open, selection.missing)?,
        };
        choice
            .skipped
            .extend(reasons.into_iter().enumerate().filter_map(|(column, reason)| Some((column, reason?))));
        choice.skipped.sort_unstable_by_key(|&(column, _)| column);
        if choice.used.is_empty() {
            let explained = |&(column, reason): &(usize, Reason)| {
                format!("{} ({})", table.names()[column], reason.words())
            };
            bail!(
                "{}: no column can be used: {}; name the columns with --columns, or the separator with --delimiter",
                table.file(),
                listed(choice.skipped.iter().map(explained))
            );
        }
        Ok(choice)
    }

    /// The position that the request names, or else that the `open` columns hold.
    fn position_among(table: &Table, request: &Request, open: &[usize]) -> Result<Option<Self>> {
        let (is_asked, rescales) = (!request.selection.columns.is_empty(), request.scale.is_stated());
        let angles = match coordinates::given(table, &request.selection)? {
            None if is_asked && (open.len() != 2 || rescales) => return Ok(None),
            None => coordinates::named(table, open)?,
            given => given,
        };
        let plane = |pair: &[usize]| Ok(Self { space: Space::Plane, ..Self::exactly(table, pair)? });
        match angles {
            Some(_) if rescales => bail_usage!(
                "coordinates are never scaled; to treat them as plain numbers, name them with --columns"
            ),
            Some(pair)
                if is_asked && request.scale == Scale::None && coordinates::exceed_angles(table, pair) =>
            {
                plane(open).map(Some)
            }
            Some(pair) => Self::position(table, pair).map(Some),
            None if rescales => Ok(None),
            None => coordinates::projected(table, open)?
                .map(|pair| plane(if is_asked { open } else { &pair }))
                .transpose(),
        }
    }

    /// Latitude and longitude, checked.
    pub fn position(table: &Table, pair: [usize; 2]) -> Result<Self> {
        let read = table.degrees(&pair).into_iter().map(|numbers| numbers.into_values());
        let values = read.collect::<Result<Vec<_>, _>>()?;
        let notes = coordinates::check(table, pair, [&values[0], &values[1]])?.into_iter().collect();
        Ok(Self {
            used: pair.into_iter().zip(values).collect(),
            space: Space::Sphere,
            notes,
            ..Self::default()
        })
    }

    /// Exactly these columns.
    pub fn exactly(table: &Table, columns: &[usize]) -> Result<Self> {
        let read = columns.iter().zip(table.numbers(columns));
        let used = read.map(|(&column, numbers)| Ok((column, numbers.into_values()?)));
        Ok(Self { used: used.collect::<Result<_>>()?, ..Self::default() })
    }

    fn asked(table: &Table, columns: &[usize], missing: Missing) -> Result<Self> {
        let choice = Self::exactly(table, columns)?;
        for (column, values) in &choice.used {
            let empty = values.iter().filter(|value| value.is_nan()).count();
            if missing == Missing::Fill && is_sparse(empty, table.len()) {
                bail!(
                    "{}: column {} is empty in {empty} of {} rows, too many to fill in (over 20%); \
                     leave it out, or give --missing skip to group only the complete rows",
                    table.file(),
                    table.names()[*column],
                    table.len()
                );
            }
        }
        Ok(choice)
    }

    /// The columns among `open` that measure something.
    pub fn numeric(table: &Table, open: &[usize], label: Option<&str>) -> Result<Self> {
        let mut choice = Self::default();
        let mut candidates = Vec::new();
        for &column in open {
            match table.header(column) {
                None if table.has_header() => choice.skipped.push((column, Reason::Unnamed)),
                Some(header)
                    if [LABEL, label.unwrap_or(LABEL)].iter().any(|stem| names::is_label(header, stem)) =>
                {
                    choice.skipped.push((column, Reason::Label));
                }
                Some(header) if names::is_identifier(header) => {
                    choice.skipped.push((column, Reason::Identifier))
                }
                _ => candidates.push(column),
            }
        }
        for (column, numbers) in candidates.iter().copied().zip(table.numbers(&candidates)) {
            let is_axis = table.header(column).is_some_and(names::is_xyz) && numbers.has_numbers();
            match numbers.empty_cells() {
                empty if empty == table.len() => choice.skipped.push((column, Reason::Empty)),
                _ if !numbers.is_numeric() && !is_axis => choice.skipped.push((column, Reason::Text)),
                empty if is_sparse(empty, table.len()) => choice.skipped.push((column, Reason::Sparse)),
                _ => {
                    let remedy =
                        |error| Error::Data(format!("{error}; or leave the column out with --exclude"));
                    choice.used.push((column, numbers.into_values().map_err(remedy)?));
                }
            }
        }
        choice.skip_unless_all(Reason::Constant, |_, values| {
            let mut known = values.iter().filter(|value| !value.is_nan());
            known.next().is_none_or(|first| known.all(|value| value == first))
        });
        // A spreadsheet that has lost a column's format shows its dates as days since 1900.
        choice.skip_unless_all(Reason::Dates, |column, values| {
            table.header(column).is_some_and(names::is_date)
                && values.iter().all(|day| day.is_nan() || (10_000.0..60_000.0).contains(day))
        });
        choice.skip_unless_all(Reason::Identifier, |column, values| {
            table.header(column).is_some_and(|header| !names::is_xyz(header)) && numbers_the_rows(values)
        });
        Ok(choice)
    }

    /// Leaves out the columns that fail a test, unless none would remain.
    fn skip_unless_all(&mut self, reason: Reason, fails: impl Fn(usize, &[f64]) -> bool) {
        let (failed, passed): (Vec<_>, Vec<_>) =
            self.used.drain(..).partition(|(column, values)| fails(*column, values));
        if passed.is_empty() {
            self.used = failed;
        } else {
            self.used = passed;
            self.skipped.extend(failed.into_iter().map(|(column, _)| (column, reason)));
        }
    }

    /// Whether the columns share one unit, so that scaling would only distort them.
    pub fn is_plain_space(&self, table: &Table) -> bool {
        let is_matrix =
            !table.has_header() && !self.skipped.iter().any(|(_, reason)| *reason == Reason::Text);
        is_matrix || self.is_position(table)
    }

    /// Whether the columns say where a row is: coordinates, or exactly x, y and perhaps z.
    pub fn is_position(&self, table: &Table) -> bool {
        // Points on a line are still x and y.
        let constant =
            self.skipped.iter().filter(|(_, reason)| *reason == Reason::Constant).map(|(column, _)| *column);
        let header = |column| table.header(column).unwrap_or_default();
        let used = self.used.iter().map(|(column, _)| header(*column));
        let mut axes: Vec<String> = used
            .chain(constant.map(header).filter(|header| names::is_xyz(header)))
            .map(str::to_lowercase)
            .collect();
        axes.sort_unstable();
        self.space != Space::Attributes || axes == ["x", "y"] || axes == ["x", "y", "z"]
    }
}

/// A network's `x` and `y` are where its nodes are, whatever colours or counts they also have.
/// Takes those other columns out of `open`.
fn beside_layout(table: &Table, open: &mut Vec<usize>) -> Vec<usize> {
    let has = |axis| table.named(axis).is_some_and(|column| open.contains(&column));
    if table.links().is_none() || !has("x") || !has("y") {
        return Vec::new();
    }
    open.extract_if(.., |column| !table.header(*column).is_some_and(names::is_xyz)).collect()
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
