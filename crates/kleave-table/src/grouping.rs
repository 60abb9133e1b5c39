//! A table whose rows have been given their groups.

use kleave::{Fit, Model, NO_GROUP, Rule};
use kleave_io::{NewColumn, NewNumbers, Table};
use kleave_report::Outcome;

use crate::columns::names::{DISTANCE, NEAREST};
use crate::error::Result;
use crate::features::Features;
use crate::groups::names;
use crate::page::Page;
use crate::request::{LABEL, Selection, column_of};
use crate::shown::{Descriptions, name_column};

/// The result of a fit, or of placing new rows.
pub struct Grouping {
    pub(crate) table: Table,
    pub(crate) features: Features,
    pub(crate) descriptions: Descriptions,
    pub(crate) selection: Selection,
    pub(crate) origin: Origin,
}

/// Where the groups came from.
pub(crate) enum Origin {
    Fit(Fit),
    /// The table had them already.
    Evaluation(Fit),
    Assignment {
        model: Model,
        labels: Vec<u32>,
    },
    /// New rows that the model now counts.
    Insertion {
        model: Model,
        labels: Vec<u32>,
    },
}

impl Grouping {
    /// The table, as it was read.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// What the engine saw of it.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// The model, which knows the table's columns and the groups' names.
    pub fn model(&self) -> &Model {
        match &self.origin {
            Origin::Fit(Fit { model, .. })
            | Origin::Evaluation(Fit { model, .. })
            | Origin::Assignment { model, .. }
            | Origin::Insertion { model, .. } => model,
        }
    }

    /// The group of each row of the features.
    pub(crate) fn labels(&self) -> &[u32] {
        match &self.origin {
            Origin::Fit(Fit { labels, .. })
            | Origin::Evaluation(Fit { labels, .. })
            | Origin::Assignment { labels, .. }
            | Origin::Insertion { labels, .. } => labels,
        }
    }

    /// What the summary, the regions and the `page`, if there is one, are made from.
    pub fn outcome(&self, page: Option<&Page>) -> Result<Outcome<'_>> {
        let (data, mut preparation) = (self.features.data()?, self.features.preparation.clone());
        if let Some(page) = page {
            page.check(&self.table, &self.features)?;
            if page.row_name.is_none() && self.descriptions.id.is_none() {
                preparation.name_column =
                    name_column(&self.table, &self.features).map(|column| self.table.names()[column].clone());
            }
        }
        let outcome = match &self.origin {
            Origin::Evaluation(Fit { model, labels, .. }) => {
                Outcome::of_evaluation(model, data, labels, preparation)?
            }
            Origin::Fit(fit) => Outcome::of_fit(fit, data, preparation)?,
            Origin::Assignment { model, labels } => Outcome::of_assignment(model, data, labels, preparation)?,
            Origin::Insertion { model, labels } => {
                Outcome::of_assignment(model, data, labels, preparation)?.as_insertion()
            }
        };
        let outcome = outcome.with_ids(&*self.descriptions.id_of).with_shown(&self.descriptions.shown)?;
        let outcome =
            match self.features.areas(&self.table).filter(|_| self.features.is_on_own_map(&self.table)) {
                Some((areas, _)) => outcome.with_areas(areas)?,
                None => outcome,
            };
        Ok(match page.and_then(|page| page.tiles.clone()) {
            Some(tiles) => outcome.with_tiles(tiles),
            None => outcome,
        })
    }

    /// The group of each row of the table, as the column to add to it.
    pub fn label_column(&self) -> NewColumn {
        self.column_of_groups(self.selection.label_column.as_deref().unwrap_or(LABEL), self.labels())
    }

    /// Whether the table had its groups already, and so needs no column for them.
    pub fn is_evaluation(&self) -> bool {
        matches!(self.origin, Origin::Evaluation(_))
    }

    /// Each row's distance from its centre, and the group whose centre is nearest to it.
    pub fn details(&self) -> Result<(NewNumbers, NewColumn)> {
        let (model, places) = (self.model(), self.features.places()?);
        let distances =
            self.features.placed.spread(model.distances(&self.features.data()?, self.labels())?, f64::NAN);
        let distances = NewNumbers { name: self.table.unused_name(DISTANCE), values: distances };
        Ok((distances, self.column_of_groups(NEAREST, &model.predict(&places, Rule::Nearest)?)))
    }

    fn column_of_groups(&self, stem: &str, labels: &[u32]) -> NewColumn {
        let groups = labels.iter().map(|&label| (label != NO_GROUP).then_some(label));
        NewColumn {
            name: self.table.unused_name(stem),
            values: names::of_model(self.model()),
            rows: self.features.placed.spread(groups, None),
        }
    }

    /// The HTML of an outcome that was made for this `page`.
    pub fn html(&self, outcome: &Outcome, page: &Page) -> Result<String> {
        let column = column_of(&self.table, &page.row_name)?.or(self.descriptions.id);
        let names = column.map(|column| self.table.texts(column)).transpose()?;
        Ok(outcome.to_html(&|row| {
            let row = self.features.table_row(row);
            let name = names.as_ref().map(|names| &names[row]).filter(|name| !name.is_empty());
            name.cloned().unwrap_or_else(|| format!("Data row {}", row + 1))
        }))
    }
}
