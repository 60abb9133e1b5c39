//! `--report` and `--regions`: the page to look at and the areas to map.

use anyhow::Result;
use kleave_io::{Output, Table};
use kleave_table::{Features, Page, Regions};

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
        Ok(self.regions.iter().try_for_each(|output| Regions::check(table, features, output))?)
    }
}
