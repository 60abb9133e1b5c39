//! A table whose rows have been given their groups.

use kleave::{Fit, Model};
use kleave_io::{NewColumn, Table};
use kleave_report::Outcome;

use crate::error::Result;
use crate::features::Features;
use crate::request::{LABEL, Selection};

/// The result of a fit, or of placing new rows.
pub struct Grouping {
    pub(crate) table: Table,
    pub(crate) features: Features,
    pub(crate) selection: Selection,
    pub(crate) origin: Origin,
}

/// Where the groups came from.
pub(crate) enum Origin {
    Fit(Fit),
    Assignment { model: Model, labels: Vec<u32> },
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
            Origin::Fit(Fit { model, .. }) | Origin::Assignment { model, .. } => model,
        }
    }

    /// The group of each row of the features.
    fn labels(&self) -> &[u32] {
        match &self.origin {
            Origin::Fit(Fit { labels, .. }) | Origin::Assignment { labels, .. } => labels,
        }
    }

    /// What the summary, the page and the regions are made from.
    pub fn outcome(&self) -> Result<Outcome<'_>> {
        let (data, preparation) = (self.features.data()?, self.features.preparation.clone());
        Ok(match &self.origin {
            Origin::Fit(fit) => Outcome::of_fit(fit, data, preparation)?,
            Origin::Assignment { model, labels } => Outcome::of_assignment(model, data, labels, preparation)?,
        })
    }

    /// The group of each row of the table, as the column to add to it.
    pub fn label_column(&self) -> NewColumn {
        let mut rows = vec![None; self.table.len()];
        for (row, &label) in self.labels().iter().enumerate() {
            rows[self.features.table_row(row)] = Some(label);
        }
        let numbered = || (1..=self.model().k()).map(|group| group.to_string()).collect();
        NewColumn {
            name: self.table.unused_name(self.selection.label_column.as_deref().unwrap_or(LABEL)),
            values: self.model().names().map_or_else(numbered, <[String]>::to_vec),
            rows,
        }
    }

    /// The page of `outcome`, on which the column `row_name` names the rows.
    pub fn page(&self, outcome: &Outcome, row_name: Option<&str>) -> Result<String> {
        let names = row_name.map(|name| self.table.texts(self.table.column(name)?)).transpose()?;
        Ok(outcome.to_html(&|row| {
            let row = self.features.table_row(row);
            let name = names.as_ref().map(|names| &names[row]).filter(|name| !name.is_empty());
            name.cloned().unwrap_or_else(|| format!("Data row {}", row + 1))
        }))
    }
}
