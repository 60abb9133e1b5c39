//! The steps of bisect, balance and kmeans: check, read, choose columns, fit, write.

use anyhow::{Result, bail};
use kleave::Options;
use kleave_report::Outcome;

use crate::args::{Fitting, Scale};
use crate::failure::Usage;
use crate::features::Features;
use crate::outputs::{Grouped, Outputs};
use crate::progress::Bar;

impl Fitting {
    pub fn run(&self, options: Options) -> Result<()> {
        // All that can be refused without the data is refused before a long read.
        options.clone().check()?;
        let textbook = options.method.is_textbook();
        if textbook && (self.selection.weight.is_some() || matches!(self.scale, Scale::Standard | Scale::Log))
        {
            bail!(Usage("the textbook method takes neither --weight nor a scaling".into()));
        }
        let outputs =
            Outputs::check(&self.writing, &self.file, &[("the links", self.network.links.as_deref())])?;

        self.search.threads.install(|| {
            let bar = Bar::start(self.writing.quiet);
            let mut table = self.reading.table(&self.file)?;
            self.network.attach(&mut table, &self.reading.options(), &options.method)?;
            let features = Features::choose(&table, self, &[], textbook)?;
            outputs.check_table(&table, &features)?;

            let plan = Options { metric: features.metric, ..options }.check()?;
            let data = features.data()?;
            let mut fit = plan.fit_watched(&data, &bar).map_err(|error| features.explain(&table, error))?;
            if let Some(too_few) = fit.model.shortfall() {
                return Err(too_few.into());
            }
            fit.model.set_columns(features.columns.clone())?;
            drop(bar);

            let outcome = Outcome::of_fit(&fit, data, features.preparation.clone())?;
            outputs.write(&Grouped {
                table: &table,
                features: &features,
                model: &fit.model,
                labels: &fit.labels,
                outcome,
            })
        })
    }
}
