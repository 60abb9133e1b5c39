//! Distance that is not straight: along links, or by a table of costs.

use std::collections::HashMap;

use kleave::{Data, Model, Route};
use kleave_io::{Floats, Table};

use crate::codes::Codes;
use crate::costs::{Costs, Ends};
use crate::error::{Result, bail, bail_usage};
use crate::placed::Placed;
use crate::request::{Request, column_of};

/// What the engine needs for the route of a request.
#[derive(Default)]
pub struct Routes {
    /// One for each link among the placed rows.
    lengths: Option<Vec<f64>>,
    pub costs: Option<Costs>,
    /// The node of each listed centre.
    centre_rows: Option<Vec<u32>>,
    /// The ids of all rows of the table.
    ids: Option<Vec<String>>,
}

/// The column that names the rows in links and costs.
pub fn id_column(table: &Table, request: &Request) -> Result<Option<usize>> {
    Ok(column_of(table, &request.selection.id)?.or(table.id_column()).or(table.named("id")))
}

impl Routes {
    /// `links` are those that the engine gets, and `centres` what links and costs call the listed groups.
    pub fn read(
        table: &Table,
        request: &mut Request,
        placed: &Placed,
        links: Option<&[[u32; 2]]>,
        centres: &[String],
    ) -> Result<Self> {
        if request.options.route == Route::Straight {
            return Ok(Self::default());
        }
        let ids = id_column(table, request)?.map(|column| distinct_ids(table, column)).transpose()?;
        let mut routes = Self::default();
        if request.options.route == Route::Costs {
            let Some(source) = request.costs.take() else {
                bail_usage!("the model goes by costs, so it needs --costs")
            };
            let ends = Ends { ids: ids.as_deref(), placed, groups: centres, is_fixed: request.fixed };
            routes.costs = Some(Costs::read(&source.read(&request.reading, true)?, &ends)?);
        } else {
            let Some(links) = links else {
                bail_usage!("--metric links needs links: give --links FILE --id COLUMN, a graph or areas")
            };
            routes.lengths = request
                .link_length
                .as_deref()
                .map(|name| lengths(table, name, placed, links.len()))
                .transpose()?;
            let rows: HashMap<_, _> = ids.iter().flatten().zip(0..).collect();
            let nodes = centres.iter().map(|name| placed.find(*rows.get(name)?)).collect::<Option<Vec<_>>>();
            routes.centre_rows = nodes.filter(|nodes| !nodes.is_empty());
        }
        Ok(Self { ids, ..routes })
    }

    /// For a model's centres, among these rows.
    pub fn for_model(
        table: &Table,
        request: &mut Request,
        placed: &Placed,
        links: Option<&[[u32; 2]]>,
        model: &Model,
    ) -> Result<Self> {
        let saved = model.rule_columns();
        if request.costs.is_some() && model.options().route != Route::Costs {
            bail_usage!("the model was not fitted on costs, so it takes no --costs");
        }
        (request.options.route, request.fixed) = (model.options().route, !saved.centre_ids.is_empty());
        request.link_length = request.link_length.take().or(saved.link_length.clone());
        let routes = Self::read(table, request, placed, links, &saved.centre_ids)?;
        if model.options().route == Route::Links
            && routes.centre_rows.is_none()
            && !saved.centre_ids.is_empty()
        {
            bail!(
                "{}: the network must hold the model's centres, by their ids: {}",
                table.file(),
                kleave_io::listed(&saved.centre_ids)
            );
        }
        Ok(routes)
    }

    /// The row that stands for each listed centre, if links or costs say where they are.
    pub fn stand_ins(&self, rows: usize) -> Option<Vec<usize>> {
        let Some(costs) = &self.costs else {
            return Some(self.centre_rows.as_ref()?.iter().map(|&row| row as usize).collect());
        };
        let cheapest = |group| (0..rows).min_by(|&a, &b| costs.get(a, group).total_cmp(&costs.get(b, group)));
        (0..costs.width).map(cheapest).collect::<Option<_>>().filter(|_| costs.are_groups)
    }

    /// Whether the costs are those to listed groups, whose centres therefore cannot move.
    pub fn fixes_centres(&self) -> bool {
        self.costs.as_ref().is_some_and(|costs| costs.are_groups)
    }

    /// What links or costs call the centres of a fitted model. `names` are those of its groups.
    pub fn centre_ids(&self, model: &Model, names: Vec<String>, placed: &Placed) -> Vec<String> {
        match (&self.ids, model.centre_rows()) {
            _ if self.fixes_centres() => names,
            (Some(ids), Some(rows)) => rows.iter().map(|&row| ids[placed.table_row(row)].clone()).collect(),
            _ => Vec::new(),
        }
    }

    /// Keeps only the centres that a fit chose from those listed.
    pub fn choose(&mut self, chosen: &[usize], rows: usize) {
        if let Some(nodes) = &mut self.centre_rows {
            *nodes = chosen.iter().map(|&group| nodes[group]).collect();
        }
        if let Some(costs) = self.costs.as_mut().filter(|costs| costs.are_groups) {
            let kept = (0..rows).flat_map(|row| chosen.iter().map(move |&group| (row, group)));
            costs.values = Floats::Double(kept.map(|(row, group)| costs.get(row, group)).collect());
            costs.width = chosen.len();
        }
    }

    /// `data` has its links already.
    pub fn attach<'a>(&'a self, data: Data<'a>) -> Result<Data<'a>, kleave::Error> {
        let data = self.lengths.as_ref().map_or(Ok(data), |lengths| data.with_link_lengths(lengths))?;
        let data = match &self.costs {
            Some(Costs { values: Floats::Single(values), width, .. }) => data.with_costs(values, *width)?,
            Some(Costs { values: Floats::Double(values), width, .. }) => data.with_costs(values, *width)?,
            None => data,
        };
        self.centre_rows.as_ref().map_or(Ok(data), |rows| Ok(data.with_centre_rows(rows)))
    }
}

fn distinct_ids(table: &Table, column: usize) -> Result<Vec<String>> {
    let codes = Codes::read(table, column, 0..table.len())?;
    let mut is_new = vec![true; codes.values.len()];
    if let Some(row) =
        codes.rows.iter().position(|code| code.is_none_or(|code| !std::mem::take(&mut is_new[code as usize])))
    {
        bail!(table.cell_error(row, column, "cannot be an id: each row needs one of its own"));
    }
    Ok(codes.texts())
}

/// The lengths of the table's links among the placed rows, of which the engine gets `count`.
fn lengths(table: &Table, name: &str, placed: &Placed, count: usize) -> Result<Vec<f64>> {
    let all = table.link_lengths(name)?.into_iter().zip(table.links().unwrap_or_default());
    let kept: Vec<_> = all
        .filter(|(_, link)| link.iter().all(|&end| placed.find(end).is_some()))
        .map(|(length, _)| length)
        .collect();
    if kept.len() != count {
        bail!(
            "{}: the links that borders or --join-pieces add have no {name}; list them in --links with their lengths",
            table.file()
        );
    }
    Ok(kept)
}
