//! The table of `--groups`: names, limits and starting centres.

use std::collections::HashSet;

use kleave::{Bound, Init, Method, Options};
use kleave_io::{Table, listed};

use crate::codes::Codes;
use crate::error::{Result, bail};
use crate::features::Features;

pub struct GroupsFile {
    file: String,
    pub names: Vec<String>,
    min_sizes: Option<Vec<Option<f64>>>,
    max_sizes: Option<Vec<Option<f64>>>,
    /// Scaled like the data, row after row.
    centres: Option<Vec<f64>>,
    /// The data's columns, for a message that asks for them.
    wanted: String,
    pub notes: Vec<String>,
}

impl GroupsFile {
    pub fn read(table: &Table, features: &Features) -> Result<Self> {
        let file = table.file().to_owned();
        let Some(name_column) = find(table, &["name"])? else {
            bail!("{file}: a groups file needs a column called name, but it has {}", listed(table.names()));
        };
        let (names, mut seen) = (Codes::read(table, name_column, 0..table.len())?.texts(), HashSet::new());
        if let Some(row) = names.iter().position(|name| name.is_empty() || !seen.insert(name)) {
            bail!(table.cell_error(row, name_column, "cannot name a group: each needs a name of its own"));
        }
        let (min, max) = (find(table, &["minsize"])?, find(table, &["maxsize", "capacity"])?);
        let mut used: Vec<_> = [Some(name_column), min, max].into_iter().flatten().collect();
        let centres = features.centres(table, &mut used)?;
        // The rows may all lie on one line that the groups do not.
        for skipped in features.preparation.skipped.iter().filter(|skipped| skipped.reason == "constant") {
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
        let unused = listed(
            (0..table.width()).filter(|column| !used.contains(column)).map(|column| &table.names()[column]),
        );
        Ok(Self {
            notes: (!unused.is_empty())
                .then(|| format!("these columns of the groups file are not used: {unused}"))
                .into_iter()
                .collect(),
            min_sizes: min.map(|column| sizes(table, column)).transpose()?,
            max_sizes: max.map(|column| sizes(table, column)).transpose()?,
            wanted: listed(features.columns.iter().map(|column| &column.name)),
            file,
            names,
            centres,
        })
    }

    /// Where a flag and the file both give a limit, the tighter one holds.
    pub fn apply(&self, options: &mut Options, fixed: bool) -> Result<()> {
        let (file, k) = (&self.file, self.names.len());
        if let Some(asked) = options.k.replace(k).filter(|&asked| asked != k) {
            bail!("{file} lists {k} groups, not the {asked} of -k");
        } else if fixed && self.centres.is_none() {
            bail!("{file}: --fixed needs each group's position, in the columns {}", self.wanted);
        }
        options.init = self.centres.clone().map_or(Init::Auto, Init::Centres);
        let Method::Balance(balance) = &mut options.method else { return Ok(()) };
        balance.fixed_centres = fixed;
        tighten(&mut balance.min_size, self.min_sizes.as_deref(), f64::max);
        tighten(&mut balance.max_size, self.max_sizes.as_deref(), f64::min);
        Ok(())
    }
}

fn tighten(bound: &mut Option<Bound>, sizes: Option<&[Option<f64>]>, tighter: fn(f64, f64) -> f64) {
    let Some(sizes) = sizes else { return };
    let flag = bound.as_ref().and_then(|bound| bound.of(0));
    *bound = Some(Bound::Each(
        sizes.iter().map(|size| size.iter().copied().chain(flag).reduce(tighter)).collect(),
    ));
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

/// An empty cell leaves its group without that limit.
fn sizes(table: &Table, column: usize) -> Result<Vec<Option<f64>>> {
    let sizes = table.numbers(&[column]).remove(0).into_values()?;
    if let Some(row) = sizes.iter().position(|&size| size < 0.0) {
        bail!(table.cell_error(row, column, "is negative, which a size cannot be"));
    }
    Ok(sizes.into_iter().map(|size| Some(size).filter(|size| !size.is_nan())).collect())
}
