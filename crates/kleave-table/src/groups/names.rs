//! Which groups there are and what they are called, from a list and from the columns that name groups.

use std::collections::HashSet;

use kleave::{Method, Model, NO_GROUP, Options};
use kleave_io::Table;

use super::membership::Membership;
use crate::error::{Result, bail};
use crate::features::Features;
use crate::request::{Request, column_of};

/// Groups that a groups file or a model lists, and what messages call that list.
pub type Listed<'a> = (Vec<String>, &'a str);

/// The names of the first groups, and the groups that exist already if the request has any.
#[derive(Default)]
pub struct Naming {
    pub names: Vec<String>,
    pub labels: Vec<u32>,
}

impl Naming {
    /// Reads the earlier groups and the pins into `features`, and sets k if the columns decide it.
    pub fn read(
        table: &Table,
        request: &Request,
        listed: Option<Listed>,
        features: &mut Features,
        options: &mut Options,
    ) -> Result<Self> {
        // A later column takes its spellings from the earlier ones.
        let mut spelt = listed.as_ref().map(|(names, _)| names.clone()).unwrap_or_default();
        let pin = features.rules.columns.pin.clone();
        let mut read = |name: &Option<String>| -> Result<Option<Membership>> {
            let column = column_of(table, name)?
                .map(|column| Membership::read(table, column, &spelt, features))
                .transpose()?;
            spelt.extend(column.iter().flat_map(Membership::names));
            Ok(column)
        };
        let (labels, previous, pins) = (read(&request.labels)?, read(&request.previous)?, read(&pin)?);

        let is_listed = listed.is_some();
        let (names, list) = match (listed, &labels) {
            (Some(listed), _) => listed,
            (None, Some(labels)) if labels.names().is_empty() => {
                bail!("{} names no group", labels.place(table))
            }
            (None, Some(labels)) => {
                options.k = Some(labels.names().len());
                (in_order(labels.names()), "--labels")
            }
            (None, None) => {
                (from_columns(table, request, previous.as_ref(), pins.as_ref(), options)?, "the plan")
            }
        };
        if let Some(previous) = &previous {
            let (groups, dissolved) = previous.numbered(&names);
            if is_listed
                && labels.is_none()
                && !dissolved.is_empty()
                && dissolved.len() == previous.names().len()
            {
                bail!(
                    "{} has no group that is named in {list}, which has {} where the column has {}",
                    previous.place(table),
                    names[0],
                    dissolved[0]
                );
            }
            (features.previous, features.preparation.dissolved) = (Some(groups), dissolved);
        }
        features.rules.pins = pins.map(|pins| pins.among(&names, list, table, features)).transpose()?;
        let labels = labels.map(|labels| labels.among(&names, list, table, features)).transpose()?;
        Ok(Self {
            labels: labels.into_iter().flatten().map(|label| label.unwrap_or(NO_GROUP)).collect(),
            names,
        })
    }

    /// Names a fitted model's groups, unless their names are just their numbers. Where the fit chose among
    /// listed groups, the others count as dissolved from here on.
    pub fn name(self, model: &mut Model, features: &mut Features) -> Result<()> {
        let mut names = self.names;
        if let Some(chosen) = model.listed() {
            names.append(&mut features.preparation.dissolved);
            let mut order = chosen.to_vec();
            order.extend((0..names.len()).filter(|group| !chosen.contains(group)));
            let mut numbers = vec![0; names.len()];
            order.iter().zip(0..).for_each(|(&group, number)| numbers[group] = number);
            for group in features.previous.iter_mut().chain(&mut features.rules.pins).flatten().flatten() {
                *group = numbers[*group as usize];
            }
            names = order.into_iter().map(|group| std::mem::take(&mut names[group])).collect();
            features.preparation.dissolved = names.split_off(chosen.len());
        }
        let names = with_numbers(names, model.k());
        if names != with_numbers(Vec::new(), model.k()) {
            model.set_names(names)?;
        }
        Ok(())
    }
}

/// What a model's groups are called.
pub fn of_model(model: &Model) -> Vec<String> {
    model.names().map_or_else(|| with_numbers(Vec::new(), model.k()), <[String]>::to_vec)
}

/// The groups that rows are pinned to, and as many of the earlier ones as there is room for, largest first.
fn from_columns(
    table: &Table,
    request: &Request,
    previous: Option<&Membership>,
    pins: Option<&Membership>,
    options: &mut Options,
) -> Result<Vec<String>> {
    let [earlier, mut names] =
        [previous, pins].map(|column| column.map(Membership::names).unwrap_or_default());
    let pinned: HashSet<_> = names.iter().cloned().collect();
    match (pins, options.k) {
        (Some(pins), Some(k)) if names.len() > k => {
            bail!("{} pins rows to {} groups, but k is {k}", pins.place(table), names.len())
        }
        (Some(pins), None)
            if !earlier.is_empty()
                && !names.is_empty()
                && !earlier.iter().any(|name| pinned.contains(name)) =>
        {
            bail!(
                "{} must name groups, such as {}, but has {}; to pin rows to a new group, give -k",
                pins.place(table),
                earlier[0],
                names[0]
            )
        }
        _ => {}
    }
    names.extend(earlier.into_iter().filter(|name| !pinned.contains(name)));
    match (options.k, previous) {
        (Some(k), _) if !names.is_empty() => {
            names.truncate(k);
            names = with_numbers(names, k);
        }
        (None, Some(previous)) if !request.fewest && !has_upper_limit(options) => {
            if names.is_empty() {
                bail!("{} is empty, so -k must give the number of groups", previous.place(table));
            }
            options.k = Some(names.len());
        }
        _ => {}
    }
    Ok(in_order(names))
}

/// Whether the limits may need more groups than there were.
fn has_upper_limit(options: &Options) -> bool {
    let Method::Balance(balance) = &options.method else { return false };
    balance.max_size.is_some()
        || balance.max_radius.is_some()
        || balance.loads.iter().any(|limit| limit.max.is_some())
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
