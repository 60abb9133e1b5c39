//! `--report` and `--regions`: the page to look at and the areas to map.

use anyhow::Result;
use kleave_io::{Output, Table};
use kleave_report::{NoRegions, Outcome};
use kleave_table::{Features, Grouping, Page};

/// The files that those flags ask for.
pub struct Pictures {
    pub report: Option<Output>,
    pub regions: Option<Output>,
    pub page: Page,
}

impl Pictures {
    /// Refuses, before the fit, what could not be drawn after it.
    pub fn check(&self, table: &Table, features: &Features) -> Result<()> {
        self.page.check(table, features)?;
        if self.regions.is_some() {
            NoRegions::check(features.columns().len())?;
        }
        Ok(())
    }

    /// Each file and its text.
    pub fn draw(&self, grouping: &Grouping, outcome: &Outcome) -> Result<Vec<(&Output, String)>> {
        let mut files = Vec::new();
        if let Some(output) = &self.report {
            files.push((output, grouping.html(outcome, &self.page)?));
        }
        if let Some(output) = &self.regions {
            files.push((output, outcome.regions()?));
        }
        Ok(files)
    }
}
