//! Reading a table by a saved model's rules, which assign and evaluate both do.

use kleave::{LoadLimit, Method, Model};
use kleave_io::Table;

use crate::error::{Result, bail};
use crate::features::Features;
use crate::groups::names::{self, Naming};
use crate::request::Request;
use crate::routes::Routes;
use crate::rules::RuleSources;

/// Completes a request with the columns that a model's rules read, and finds them and the other `loads`.
/// With `is_counted` the rows count towards its limits, so they need its weights and loads.
pub fn rule_sources(
    table: &Table,
    request: &mut Request,
    model: &Model,
    is_counted: bool,
    mut loads: Vec<usize>,
) -> Result<RuleSources> {
    let present = |name: Option<&str>| Some(table.names()[table.loosely_named(name?)?].clone());
    let (file, saved, Request { selection, ties, .. }) = (table.file(), model.rule_columns(), request);
    if is_counted && model.is_weighted() && selection.weight.is_none() {
        let Some(name) = present(model.weight_column()) else {
            let hint = model.weight_column().map(|name| format!(", as {name} did")).unwrap_or_default();
            bail!(
                "{file}: the plan's limits are on weight, so --weight must name a column that gives it{hint}"
            );
        };
        selection.weight = Some(name);
    }
    ties.pin = ties.pin.take().or(present(saved.pin.as_deref()));
    ties.within = ties.within.take().or(present(saved.within.as_deref()));
    if let (Some(name), None) = (&saved.within, &ties.within) {
        bail!("{file}: the plan's groups stay within the values of {name}, but there is no such column");
    }
    if is_counted {
        ties.together = ties.together.take().or(present(saved.together.as_deref()));
        ties.apart = ties.apart.take().or(present(saved.apart.as_deref()));
    }
    if let (true, Method::Balance(balance)) = (is_counted, &model.options().method) {
        for LoadLimit { name, .. } in balance.loads.iter().filter(|limit| limit.name != LoadLimit::ROWS) {
            let Some(column) = table.loosely_named(name) else {
                bail!("{file}: the plan limits the totals of {name}, but there is no such column");
            };
            loads.push(column);
        }
    }
    let mut sources = RuleSources::new(table, ties, loads)?;
    sources.saved_loads = model.loads().iter().map(|load| load.name.clone()).collect();
    Ok(sources)
}

/// Gives `features`, which have their links already, the model's routes and its numbers for groups and
/// for values of `within`. With `must_be_known`, a value that the model lacks is refused.
pub fn follow(
    table: &Table,
    request: &mut Request,
    features: &mut Features,
    model: &Model,
    must_be_known: bool,
) -> Result<Naming> {
    features.routes = Routes::for_model(table, request, &features.placed, features.links.as_deref(), model)?;
    features.rules.recode_within(
        table,
        &features.placed,
        &model.rule_columns().within_values,
        must_be_known,
    )?;
    let listed = Some((names::of_model(model), "the model"));
    Naming::read(table, request, listed, features, &mut model.options().clone())
}
