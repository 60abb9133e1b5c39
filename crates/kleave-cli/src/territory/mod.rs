//! The flags of balance that bring in existing groups, and the names that those give.

mod groups_file;
mod previous;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use kleave::{Method, Model, Moves, Options};
use kleave_io::{ReadOptions, Table};

use crate::args::share;
use crate::features::Features;
use groups_file::GroupsFile;
use previous::Previous;

#[derive(Args, Default)]
#[command(next_help_heading = "Existing groups")]
pub struct Existing {
    /// A table with one row a group: its name, and optionally min_size, max_size (or capacity) and
    /// the data's own columns as a starting centre
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub groups: Option<PathBuf>,
    /// Keep the centres of --groups where they are
    #[arg(long, requires = "groups")]
    fixed: bool,
    /// Start from the groups in this column, keep their names and move few rows; an empty cell
    /// marks a new row
    #[arg(long, value_name = "COLUMN")]
    previous: Option<String>,
    /// Make the most compact plan in which at most this many rows, or this share, change group
    #[arg(long, value_name = "N|P%", requires = "previous", value_parser = moves)]
    pub max_moves: Option<Moves>,
}

/// What the existing groups add to a fit.
#[derive(Default)]
pub struct Inheritance {
    /// The names of the first groups, or of none.
    names: Vec<String>,
    /// Each placed row's earlier group.
    pub previous: Option<Vec<Option<u32>>>,
}

impl Existing {
    /// Whether the files will give the number of groups.
    pub fn gives_k(&self) -> bool {
        self.groups.is_some() || self.previous.is_some()
    }

    /// The column of earlier groups, which is no feature.
    pub fn column(&self, table: &Table) -> Result<Option<usize>> {
        Ok(self.previous.as_deref().map(|name| table.column(name)).transpose()?)
    }

    /// Reads the groups, and completes `options` and the account in `features` from them.
    pub fn apply(
        &self,
        table: &Table,
        reading: &ReadOptions,
        features: &mut Features,
        options: &mut Options,
    ) -> Result<Inheritance> {
        let mut inheritance = Inheritance::default();
        if let Some(path) = &self.groups {
            let file = GroupsFile::read(path, reading, features)?;
            file.apply(options, self.fixed)?;
            features.preparation.notes.extend(file.notes);
            inheritance.names = file.names;
        }
        let Some(column) = self.column(table)? else { return Ok(inheritance) };
        let previous = Previous::read(table, column, features)?;
        let mut names = previous.names();
        let limit_decides = matches!(&options.method, Method::Balance(balance) if balance.max_size.is_some());
        if self.groups.is_some() {
            if !names.is_empty() && !names.iter().any(|name| inheritance.names.contains(name)) {
                bail!(
                    "{}: no group in column {} is named in the groups file, which has {} where the column has {}",
                    table.file(),
                    table.names()[column],
                    inheritance.names[0],
                    names[0]
                );
            }
        } else if let Some(k) = options.k {
            names.truncate(k);
            inheritance.names = in_order(with_numbers(names, k));
        } else if names.is_empty() && !limit_decides {
            bail!(
                "{}: column {} is empty, so -k must give the number of groups",
                table.file(),
                table.names()[column]
            );
        } else {
            options.k = (!limit_decides).then_some(names.len());
            inheritance.names = in_order(names);
        }
        let (groups, dissolved) = previous.numbered(&inheritance.names);
        features.preparation.dissolved = dissolved;
        inheritance.previous = Some(groups);
        Ok(inheritance)
    }
}

impl Inheritance {
    /// Names the model's groups, unless their names are just their numbers.
    pub fn name(&self, model: &mut Model) -> Result<()> {
        let names = with_numbers(self.names.clone(), model.k());
        if names.iter().zip(1..).any(|(name, number): (_, usize)| *name != number.to_string()) {
            model.set_names(names)?;
        }
        Ok(())
    }
}

/// Adds the lowest numbers that are not taken until there are `k` names.
fn with_numbers(mut names: Vec<String>, k: usize) -> Vec<String> {
    let taken: HashSet<_> = names.iter().cloned().collect();
    let free = (1usize..).map(|number| number.to_string()).filter(|name| !taken.contains(name));
    names.extend(free.take(k.saturating_sub(taken.len())));
    names
}

/// Words in alphabetical order, then numbers by value.
fn in_order(mut names: Vec<String>) -> Vec<String> {
    names.sort_by_cached_key(|name| (name.parse::<i64>().ok(), name.clone()));
    names
}

fn moves(text: &str) -> Result<Moves, String> {
    match text.trim().parse() {
        Ok(rows) => Ok(Moves::Rows(rows)),
        Err(_) if text.contains('%') => share(text).map(Moves::Share),
        Err(_) => share(text)
            .map(Moves::Share)
            .map_err(|_| "give a number of rows, or a percentage such as 10%".into()),
    }
}
