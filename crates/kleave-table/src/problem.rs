//! A request resolved against its table, and its fit.

use kleave::{Monitor, Options, Plan};
use kleave_io::Table;

use crate::error::Result;
use crate::features::Features;
use crate::grouping::{Grouping, Origin};
use crate::request::{Request, Selection, column_of};
use crate::{groups, links};

/// A table, the numbers that the engine gets from it, and checked options.
pub struct Problem {
    pub(crate) table: Table,
    pub(crate) features: Features,
    pub(crate) plan: Plan,
    selection: Selection,
    /// The names of the first groups.
    names: Vec<String>,
}

impl Problem {
    /// Reads all that the request names. Work is shared among the threads of the current `rayon` pool.
    pub fn new(mut table: Table, request: &Request) -> Result<Self> {
        request.check()?;
        links::attach(&mut table, request)?;
        let taken = column_of(&table, &request.previous)?;
        let mut features = Features::choose(&table, request, taken.as_slice())?;
        let mut options =
            Options { k: request.largest_k(), metric: features.metric, ..request.options.clone() };
        let names = groups::inherit(&table, request, &mut features, &mut options)?;
        Ok(Self { table, features, plan: options.check()?, selection: request.selection.clone(), names })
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
        let Self { table, features, plan, selection, names } = self;
        let mut fit =
            plan.fit_watched(&features.data()?, monitor).map_err(|cause| features.explain(&table, cause))?;
        if let Some(too_few) = fit.model.shortfall() {
            return Err(too_few.into());
        }
        fit.model.set_columns(features.columns.clone())?;
        fit.model.set_weight_column(features.preparation.weight.clone());
        groups::name(&mut fit.model, names)?;
        Ok(Grouping { table, features, selection, origin: Origin::Fit(fit) })
    }
}
