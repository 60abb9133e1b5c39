//! The steps of bisect, balance and kmeans: check, read, choose columns, fit, write.

use anyhow::{Result, bail};
use kleave::{Method, Options};
use kleave_report::Outcome;

use crate::args::{Fitting, Scale};
use crate::failure::Usage;
use crate::features::Features;
use crate::outputs::{Grouped, Outputs};
use crate::progress::Bar;
use crate::range::{self, Count};
use crate::territory::Existing;

impl Fitting {
    pub fn run(&self, method: impl Into<Method>, k: Option<&Count>, existing: &Existing) -> Result<()> {
        let mut options = self.search.options(method, k.map(Count::largest));
        // All that can be refused without the data is refused before a long read.
        Options { k: options.k.or(existing.gives_k().then_some(1)), ..options.clone() }.check()?;
        if let Some(Count::Range(_)) = k {
            range::check(&self.writing, existing.gives_k())?;
        }
        let textbook = options.method.is_textbook();
        if textbook && (self.selection.weight.is_some() || matches!(self.scale, Scale::Standard | Scale::Log))
        {
            bail!(Usage("the textbook method takes neither --weight nor a scaling".into()));
        }
        let inputs =
            [("the links", self.network.links.as_deref()), ("the groups", existing.groups.as_deref())];
        let outputs = Outputs::check(&self.writing, &self.file, &inputs)?;

        self.search.threads.install(|| {
            let bar = Bar::start(self.writing.quiet);
            let mut table = self.reading.table(&self.file)?;
            self.network.attach(&mut table, &self.reading.options(), &options.method)?;
            let mut features = Features::choose(&table, self, existing.column(&table)?.as_slice(), textbook)?;
            outputs.check_table(&table, &features)?;

            let inheritance = existing.apply(&table, &self.reading.options(), &mut features, &mut options)?;
            let plan = Options { metric: features.metric, ..options }.check()?;
            let data = features.data()?;
            let data =
                inheritance.previous.as_ref().map_or(Ok(data), |previous| data.with_previous(previous))?;
            if let Some(Count::Range(range)) = k {
                let levels = plan
                    .compare(&data, range.clone(), &bar)
                    .map_err(|error| features.explain(&table, error))?;
                drop(bar);
                return outputs.write_survey(&range::survey(
                    plan.options().method.name(),
                    table.len(),
                    &features,
                    levels,
                ));
            }
            let mut fit = plan.fit_watched(&data, &bar).map_err(|error| features.explain(&table, error))?;
            if let Some(too_few) = fit.model.shortfall() {
                return Err(too_few.into());
            }
            fit.model.set_columns(features.columns.clone())?;
            fit.model.set_weight_column(features.preparation.weight.clone());
            inheritance.name(&mut fit.model)?;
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
