//! New rows for a saved model.

use kleave::{Metric, Model, Monitor, Route, Rule};
use kleave_io::Table;

use crate::error::Result;
use crate::explain::Explainer;
use crate::features::Features;
use crate::grouping::{Grouping, Origin};
use crate::groups::names;
use crate::request::{Request, Selection};
use crate::rules::RuleSources;
use crate::shown::Descriptions;
use crate::{areas, links, saved};

/// How a new row finds its group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Placement {
    /// By the boundaries of the fit.
    #[default]
    Boundary,
    /// By the nearest centre.
    Nearest,
    /// Together with the other new rows, in the room that the limits leave.
    Room {
        /// Whether the model with the new counts will be kept. If not, the summary says how to.
        is_saved: bool,
    },
}

/// A table whose columns have been matched to a model's, and filled and scaled as in its fit.
pub struct Newcomers {
    table: Table,
    features: Features,
    descriptions: Descriptions,
    selection: Selection,
    model: Model,
    placement: Placement,
}

impl Newcomers {
    /// Finds the model's columns in the table. Of the `request`, only the selection, links and costs count.
    pub fn new(table: Table, mut request: Request, model: Model, placement: Placement) -> Result<Self> {
        let mut table = areas::locate(table, &request.selection, model.metric() == Metric::Geographic)?;
        links::attach(&mut table, &mut request)?;
        let is_counted = matches!(placement, Placement::Room { .. });
        let sources = saved::rule_sources(&table, &mut request, &model, is_counted, Vec::new())?;
        let mut features = Features::for_model(&table, &request, &sources, &model)?;
        if model.options().route == Route::Links {
            features.links = table.links().map(|links| links::among(links, &features.placed));
        }
        saved::follow(&table, &mut request, &mut features, &model, true)?;
        let descriptions = Descriptions::read(&table, &request.selection, &features.placed)?;
        Ok(Self { table, features, descriptions, selection: request.selection, model, placement })
    }

    /// The table.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// What the engine sees of it.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// Gives each row its group.
    pub fn assign(self, monitor: &dyn Monitor) -> Result<Grouping> {
        let Self { table, mut features, descriptions, selection, mut model, placement } = self;
        let data = features.data()?;
        let labels = match placement {
            Placement::Boundary => model.predict_watched(&data, Rule::Boundary, monitor),
            Placement::Nearest => model.predict_watched(&data, Rule::Nearest, monitor),
            Placement::Room { .. } => model.place_watched(&data, monitor),
        };
        let explainer =
            Explainer { table: &table, features: &features, order: None, names: &names::of_model(&model) };
        let labels = labels.map_err(|cause| explainer.explain(cause))?;
        let origin = if let Placement::Room { is_saved } = placement {
            features.preparation.notes.push(growth(&model, is_saved));
            Origin::Insertion { model, labels }
        } else {
            Origin::Assignment { model, labels }
        };
        Ok(Grouping { table, features, descriptions, selection, origin })
    }
}

/// A model's features for each row of a table, row after row, with NaN for a row that lacks some.
pub fn read_features(model: &Model, table: &Table) -> Result<Vec<f64>> {
    let features =
        Features::for_model(table, &Request::new(model.options().clone()), &RuleSources::default(), model)?;
    let (data, mut values) = (features.data()?, vec![f64::NAN; table.len() * model.dims()]);
    for (row, table_row) in features.placed.table_rows().enumerate() {
        let slots = values[table_row * model.dims()..][..model.dims()].iter_mut();
        slots.enumerate().for_each(|(column, slot)| *slot = data.get(row, column));
    }
    Ok(values)
}

/// The summary describes the newcomers alone, so this tells what the whole plan has come to.
fn growth(model: &Model, is_saved: bool) -> String {
    let sizes = || model.groups().iter().map(|group| group.size);
    let (smallest, largest) = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));
    let span = if smallest == largest { smallest.to_string() } else { format!("{smallest} to {largest}") };
    let advice = if is_saved { "" } else { "; --save keeps these counts for the next newcomers" };
    format!("with the rows placed before, each group now holds {span}{advice}")
}
