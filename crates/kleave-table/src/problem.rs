//! A request resolved against its table, and its fit.

use kleave::{Metric, Monitor, Options, Plan};
use kleave_io::Table;

use crate::error::Result;
use crate::features::Features;
use crate::grouping::{Grouping, Origin};
use crate::request::{Request, Selection, column_of};
use crate::shown::Descriptions;
use crate::{areas, groups, links};

/// A table, the numbers that the engine gets from it, and checked options.
pub struct Problem {
    pub(crate) table: Table,
    pub(crate) features: Features,
    pub(crate) plan: Plan,
    descriptions: Descriptions,
    selection: Selection,
    /// The names of the first groups.
    names: Vec<String>,
}

impl Problem {
    /// Reads all that the request names. Work is shared among the threads of the current `rayon` pool.
    pub fn new(table: Table, mut request: Request) -> Result<Self> {
        request.check()?;
        let mut table = areas::locate(table, &request.selection, request.metric == Some(Metric::Geographic))?;
        links::attach(&mut table, &mut request)?;
        let listed = request.groups.take().map(|source| source.read(&request.reading, true)).transpose()?;
        let taken = column_of(&table, &request.previous)?;
        let mut features = Features::choose(&table, &request, taken.as_slice())?;
        areas::link(&table, &mut request, &mut features)?;
        let mut options =
            Options { k: request.largest_k(), metric: features.metric, ..request.options.clone() };
        let names = groups::inherit(&table, &request, listed.as_ref(), &mut features, &mut options)?;
        let descriptions = Descriptions::read(&table, &request.selection, &features.placed)?;
        Ok(Self {
            plan: options.check().map_err(|cause| features.advise(cause.into()))?,
            table,
            features,
            descriptions,
            selection: request.selection,
            names,
        })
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
        let Self { table, features, plan, descriptions, selection, names } = self;
        let mut fit = plan
            .fit_watched(&features.data()?, monitor)
            .map_err(|cause| features.advise(features.explain(&table, cause)))?;
        if let Some(too_few) = fit.model.shortfall() {
            return Err(too_few.into());
        }
        fit.model.set_columns(features.columns.clone())?;
        fit.model.set_weight_column(features.preparation.weight.clone());
        groups::name(&mut fit.model, names)?;
        Ok(Grouping { table, features, descriptions, selection, origin: Origin::Fit(fit) })
    }
}
