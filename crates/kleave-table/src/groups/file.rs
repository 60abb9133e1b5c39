//! The table of `--groups`: names, limits and starting centres.

use std::collections::HashSet;

use kleave::{Bound, Init, LoadLimit, Objective, Options, Route};
use kleave_io::{Table, listed};

use crate::codes::Codes;
use crate::columns::choice::Reason;
use crate::error::{Result, bail};
use crate::features::Features;
use crate::limits::{Side, balance_of, load_name, part, tighten};
use crate::request::Request;

/// A table with one row a group, and what its headers mean.
pub struct GroupsFile {
    table: Table,
    pub names: Vec<String>,
    name_column: usize,
    /// The columns of limits.
    limits: Vec<(usize, Side, Limited)>,
}

/// What a column of a groups file limits.
#[derive(Clone, Copy)]
enum Limited {
    Size,
    Rows,
    /// A column of the data.
    Load(usize),
}

impl GroupsFile {
    /// `data` is the table whose rows are to be grouped.
    pub fn read(table: Table, data: &Table) -> Result<Self> {
        let Some(name_column) = find(&table, &["name"])? else {
            bail!(
                "{}: a groups file needs a column called name, but it has {}",
                table.file(),
                listed(table.names())
            );
        };
        let (names, mut seen) = (Codes::read(&table, name_column, 0..table.len())?.texts(), HashSet::new());
        if let Some(row) = names.iter().position(|name| name.is_empty() || !seen.insert(name)) {
            bail!(table.cell_error(row, name_column, "cannot name a group: each needs a name of its own"));
        }
        let sizes =
            [(find(&table, &["minsize"])?, Side::Min), (find(&table, &["maxsize", "capacity"])?, Side::Max)];
        let mut limits: Vec<_> =
            sizes.into_iter().filter_map(|(column, side)| Some((column?, side, Limited::Size))).collect();
        for column in 0..table.width() {
            if limits.iter().all(|&(known, ..)| known != column) {
                limits.extend(
                    table
                        .header(column)
                        .and_then(|header| on_load(header, data))
                        .map(|(side, load)| (column, side, load)),
                );
            }
        }
        Ok(Self { table, names, name_column, limits })
    }

    /// The data's columns that it limits.
    pub fn loads(&self) -> impl Iterator<Item = usize> {
        self.limits.iter().filter_map(
            |(.., limited)| if let Limited::Load(column) = limited { Some(*column) } else { None },
        )
    }

    /// Gives `options` the number of groups, their centres and their limits. Where a flag and the file both
    /// give a limit, the tighter one holds.
    pub fn apply(
        &self,
        data: &Table,
        request: &Request,
        features: &mut Features,
        options: &mut Options,
    ) -> Result<()> {
        let (table, file, count) = (&self.table, self.table.file(), self.names.len());
        let mut used: Vec<_> =
            self.limits.iter().map(|&(column, ..)| column).chain([self.name_column]).collect();
        let (rows, is_fixed) = (features.data()?, request.fixed || features.routes.fixes_centres());
        let position = |row| (0..rows.dims()).map(move |column| rows.get(row, column));
        let stand_ins =
            || Some(features.routes.stand_ins(rows.rows())?.into_iter().flat_map(position).collect());
        let centres = self.centres(features, &mut used)?.or_else(stand_ins);
        if is_fixed && centres.is_none() && options.route == Route::Links {
            bail!("{file}: --fixed needs each group's position, or each group named by the id of its node");
        } else if is_fixed && centres.is_none() {
            let wanted = listed(features.columns.iter().map(|column| &column.name));
            bail!("{file}: --fixed needs each group's position, in the columns {wanted}");
        }
        let unused = listed(
            (0..table.width()).filter(|column| !used.contains(column)).map(|column| &table.names()[column]),
        );
        if !unused.is_empty() {
            features
                .preparation
                .notes
                .push(format!("these columns of the groups file are not used: {unused}"));
        }

        let chooses = request.fewest || options.k.is_some_and(|k| k < count);
        match options.k {
            Some(k) if k > count => bail!("{file} lists {count} groups, not the {k} of -k"),
            _ if chooses && centres.is_none() && self.limits.is_empty() => {
                bail!(
                    "{file} lists {count} groups, with no centres or limits by which -k could choose among them"
                )
            }
            _ if !chooses => options.k = Some(count),
            _ => {}
        }
        options.init = centres.map_or(Init::Auto, Init::Centres);
        if is_fixed && features.is_position {
            // Summed distance keeps a depot inside its own area, which squares do not.
            options.objective.get_or_insert(Objective::Distance);
        }
        let Some(balance) = balance_of(options) else { return Ok(()) };
        (balance.fixed_centres, balance.optional_groups) = (is_fixed, chooses);
        for &(column, side, limited) in &self.limits {
            let name = match limited {
                Limited::Size => None,
                Limited::Rows => Some(LoadLimit::ROWS.to_owned()),
                Limited::Load(load) => Some(load_name(data, load)),
            };
            let total = name.as_ref().map_or_else(|| features.total_size(), |name| features.total(name));
            let bound = Some(limits(table, column, total)?);
            match (name, side) {
                (None, Side::Min) => tighten(&mut balance.min_size, bound, side, total),
                (None, Side::Max) => tighten(&mut balance.max_size, bound, side, total),
                (Some(name), Side::Min) => {
                    balance.loads.push(LoadLimit { min: bound, ..LoadLimit::new(name) })
                }
                (Some(name), Side::Max) => {
                    balance.loads.push(LoadLimit { max: bound, ..LoadLimit::new(name) })
                }
            }
        }
        Ok(())
    }

    fn centres(&self, features: &Features, used: &mut Vec<usize>) -> Result<Option<Vec<f64>>> {
        let (table, file) = (&self.table, self.table.file());
        let centres = features.centres(table, used)?;
        // The rows may all lie on one line that the groups do not.
        for skipped in
            features.preparation.skipped.iter().filter(|skipped| skipped.reason == Reason::Constant.words())
        {
            if let Some(column) = table.named(&skipped.column).filter(|column| !used.contains(column))
                && centres.is_some()
                && table
                    .numbers(&[column])
                    .remove(0)
                    .into_values()
                    .is_ok_and(|values| values.iter().any(|&x| x != values[0]))
            {
                bail!(
                    "{file}: the groups differ in {}, which is constant in the data: name the columns to use with --columns",
                    skipped.column
                );
            }
        }
        Ok(centres)
    }
}

/// What a header such as `max_kg` limits, unless it is itself a column of the data.
fn on_load(header: &str, data: &Table) -> Option<(Side, Limited)> {
    let (prefix, name) = header.split_once(['_', ' ', '-']).filter(|_| data.named(header).is_none())?;
    let side = match prefix.to_lowercase().as_str() {
        "min" => Side::Min,
        "max" => Side::Max,
        _ => return None,
    };
    let is_rows = name.eq_ignore_ascii_case(LoadLimit::ROWS);
    Some((side, if is_rows { Limited::Rows } else { Limited::Load(data.loosely_named(name)?) }))
}

/// The one column with any of these names, whatever its case and punctuation.
fn find(table: &Table, names: &[&str]) -> Result<Option<usize>> {
    let letters = |header: &str| header.to_lowercase().replace([' ', '_', '-'], "");
    let is_meant =
        |&column: &usize| table.header(column).is_some_and(|header| names.contains(&&*letters(header)));
    match (0..table.width()).filter(is_meant).collect::<Vec<_>>()[..] {
        [first, second, ..] => {
            bail!(
                "{}: the columns {} and {} mean the same: keep one",
                table.file(),
                table.names()[first],
                table.names()[second]
            )
        }
        ref found => Ok(found.first().copied()),
    }
}

/// An empty cell leaves its group without that limit, and a percentage is one of `total`.
fn limits(table: &Table, column: usize, total: f64) -> Result<Bound> {
    let values = table.numbers(&[column]).remove(0).into_values()?;
    if let Some(row) = values.iter().position(|&value| value < 0.0) {
        bail!(table.cell_error(row, column, "is negative, which a limit cannot be"));
    }
    let limit = |(value, text): (f64, String)| match text.contains('%') {
        _ if value.is_nan() => None,
        true => Some(part(value, total)),
        false => Some(value),
    };
    Ok(Bound::Each(values.into_iter().zip(table.texts(column)?).map(limit).collect()))
}
