//! A request resolved against its table, and its fit.

use kleave::{Data, Fit, Metric, Monitor, Options, Plan};
use kleave_io::Table;

use crate::error::Result;
use crate::explain::Explainer;
use crate::features::Features;
use crate::grouping::{Grouping, Origin};
use crate::groups::file::GroupsFile;
use crate::groups::names::{self, Naming};
use crate::request::{Request, Selection};
use crate::routes::Routes;
use crate::rules::RuleSources;
use crate::shown::Descriptions;
use crate::{areas, limits, links, order};

/// A table, the numbers that the engine gets from it, and checked options.
pub struct Problem {
    pub(crate) table: Table,
    pub(crate) features: Features,
    pub(crate) plan: Plan,
    /// The order in which the engine gets the columns.
    order: Option<Vec<usize>>,
    descriptions: Descriptions,
    selection: Selection,
    naming: Naming,
}

impl Problem {
    /// Reads all that the request names. Work is shared among the threads of the current `rayon` pool.
    pub fn new(table: Table, mut request: Request) -> Result<Self> {
        request.check()?;
        let mut table = areas::locate(table, &request.selection, request.metric == Some(Metric::Geographic))?;
        links::attach(&mut table, &mut request)?;
        let listed = request
            .groups
            .take()
            .map(|source| GroupsFile::read(source.read(&request.reading, true)?, &table))
            .transpose()?;
        let mut loads = limits::name_loads(&table, &mut request.options)?;
        loads.extend(listed.iter().flat_map(GroupsFile::loads));
        let mut features =
            Features::choose(&table, &request, &RuleSources::new(&table, &request.ties, loads)?)?;
        areas::link(&table, &mut request, &mut features)?;
        let centres = listed.as_ref().map_or(&[][..], |listed| &listed.names);
        features.routes =
            Routes::read(&table, &mut request, &features.placed, features.links.as_deref(), centres)?;
        features.rules.columns.link_length = request.link_length.clone();

        let mut options =
            Options { k: request.largest_k(), metric: features.metric, ..request.options.clone() };
        if let Some(listed) = &listed {
            listed.apply(&table, &request, &mut features, &mut options)?;
        }
        if let Some(balance) = limits::balance_of(&mut options) {
            limits::merge(&mut balance.loads, |load| features.total(load));
        }
        let listed = listed.map(|listed| (listed.names, "the groups file"));
        let naming = Naming::read(&table, &request, listed, &mut features, &mut options)?;
        let descriptions = Descriptions::read(&table, &request.selection, &features.placed)?;
        let order = order::by_name(&features, &request).filter(|_| request.labels.is_none());
        order::centres(&mut options, order.as_deref());
        let plan = options.check().map_err(|cause| features.advise(cause.into(), false))?;
        Ok(Self { table, features, plan, order, descriptions, selection: request.selection, naming })
    }

    /// The table.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// What the engine sees of it.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// Makes the groups.
    pub fn fit(self, monitor: &dyn Monitor) -> Result<Grouping> {
        let mut fit = self.run(|data| self.plan.fit_watched(data, monitor))?;
        if let Some(too_few) = fit.model.shortfall() {
            return Err(too_few.into());
        }
        if let Some(order) = &self.order {
            fit.reorder_columns(&order::inverse(order));
            if self.naming.names.is_empty() {
                fit.sort_groups();
            }
        }
        self.conclude(fit, Origin::Fit)
    }

    /// Judges the groups of [`Request::labels`] by the request's rules. No row changes its group.
    pub fn evaluate(self) -> Result<Grouping> {
        let fit = self.run(|data| self.plan.adopt(data, &self.naming.labels))?;
        self.conclude(fit, Origin::Evaluation)
    }

    /// Gives the engine the rows, and explains its errors.
    pub(crate) fn run<T>(&self, job: impl FnOnce(&Data) -> Result<T, kleave::Error>) -> Result<T> {
        let Self { table, features, order, naming, .. } = self;
        let values = order::rows(&features.values, order.as_deref());
        let explainer = Explainer { table, features, order: order.as_deref(), names: &naming.names };
        job(&features.data_with(&values)?).map_err(|cause| {
            let is_search = matches!(cause, kleave::Error::GaveUp(_) | kleave::Error::Impossible(_));
            features.advise(explainer.explain(cause), is_search)
        })
    }

    /// Gives the model the table's columns and names, so that it can read new rows alike.
    fn conclude(self, mut fit: Fit, origin: fn(Fit) -> Origin) -> Result<Grouping> {
        let Self { table, mut features, descriptions, selection, naming, .. } = self;
        fit.model.set_columns(features.columns.clone())?;
        fit.model.set_weight_column(features.preparation.weight.clone());
        naming.name(&mut fit.model, &mut features)?;
        if let Some(chosen) = fit.model.listed() {
            features.routes.choose(chosen, features.placed.len());
        }
        features.rules.columns.centre_ids =
            features.routes.centre_ids(&fit.model, names::of_model(&fit.model), &features.placed);
        fit.model.set_rule_columns(features.rules.columns.clone());
        Ok(Grouping { table, features, descriptions, selection, origin: origin(fit) })
    }
}
