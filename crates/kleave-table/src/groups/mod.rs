//! Groups that exist before the fit, from a groups file or a column, and the names that they give.

mod centres;
mod file;
mod membership;

use std::collections::HashSet;

use kleave::{Method, Model, Options};
use kleave_io::Table;

use self::file::GroupsFile;
use self::membership::Membership;
use crate::error::{Result, bail};
use crate::features::Features;
use crate::request::{Request, column_of};

/// Reads the `listed` and the earlier groups into `options` and `features`. Returns the names of the first groups.
pub fn inherit(
    table: &Table,
    request: &Request,
    listed: Option<&Table>,
    features: &mut Features,
    options: &mut Options,
) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if let Some(listed) = listed {
        let file = GroupsFile::read(listed, features)?;
        file.apply(options, request.fixed)?;
        features.preparation.notes.extend(file.notes);
        names = file.names;
    }
    let Some(column) = column_of(table, &request.previous)? else { return Ok(names) };
    let previous = Membership::read(table, column, &names, features)?;
    let (mut earlier, file, header) = (previous.names(), table.file(), &table.names()[column]);
    let limit_decides = matches!(&options.method, Method::Balance(balance) if balance.max_size.is_some());
    if listed.is_some() {
        if !earlier.is_empty() && !earlier.iter().any(|name| names.contains(name)) {
            bail!(
                "{file}: no group in column {header} is named in the groups file, which has {} where the column has {}",
                names[0],
                earlier[0]
            );
        }
    } else if let Some(k) = options.k {
        earlier.truncate(k);
        names = in_order(with_numbers(earlier, k));
    } else if earlier.is_empty() && !limit_decides {
        bail!("{file}: column {header} is empty, so -k must give the number of groups");
    } else {
        options.k = (!limit_decides).then_some(earlier.len());
        names = in_order(earlier);
    }
    let (groups, dissolved) = previous.numbered(&names);
    features.preparation.dissolved = dissolved;
    features.previous = Some(groups);
    Ok(names)
}

/// Names the model's groups, unless their names are just their numbers.
pub fn name(model: &mut Model, first_names: Vec<String>) -> Result<()> {
    let names = with_numbers(first_names, model.k());
    if names.iter().zip(1..).any(|(name, number): (_, usize)| *name != number.to_string()) {
        model.set_names(names)?;
    }
    Ok(())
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
