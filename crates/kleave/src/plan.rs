//! Checked options, and the choice of the algorithm that serves them.

use crate::{Data, Error, Fit, Monitor, Options};

/// Options that have passed [`Options::check`].
#[derive(Clone, Debug)]
pub struct Plan {
    options: Options,
}

impl Plan {
    pub(crate) fn new(options: Options) -> Self {
        Self { options }
    }

    /// The options.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Divides the rows into groups.
    pub fn fit(&self, data: &Data) -> Result<Fit, Error> {
        self.fit_watched(data, &())
    }

    /// Like [`Plan::fit`], with progress reports and a way to cancel.
    pub fn fit_watched(&self, data: &Data, monitor: &dyn Monitor) -> Result<Fit, Error> {
        monitor.proceed()?;
        if data.rows() == 0 {
            return Err(Error::NoRows);
        }
        if self.options.method.is_textbook() {
            return crate::textbook::fit(&self.options, data, monitor);
        }
        Err(Error::Needs { option: self.options.method.name(), needs: "the engine's core" })
    }
}
