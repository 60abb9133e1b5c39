//! Checked options, and the course of a fit: resolve the rules, run the method, evaluate.

use super::remote::RemoteFit;
use crate::fit::connected::fit_connected_bisect;
use crate::fit::{fit_bisecting, fit_partitional};
use crate::model::{Conclusion, Fit};
use crate::problem::{Balance, Data, Feature, Features, Init, Method, Options, Rules, Totals, natural_links};
use crate::runtime::{Context, Error, Monitor};
use crate::shards::queries::Statistics;
use crate::shards::{LABELLING, Shards, Transport, encode};
use crate::textbook::fit_textbook;

/// With fewer values than this, a thread's share of a pass takes less time than handing it over.
const SHARD_VALUES: usize = 1 << 14;

/// Options that have passed [`Options::check`].
#[derive(Clone, Debug)]
pub struct Plan {
    options: Options,
}

impl Options {
    /// Checks all that can be checked without the data.
    pub fn check(self) -> Result<Plan, Error> {
        self.validate().map(|()| Plan { options: self })
    }

    /// Checks the options and fits them to `data`.
    pub fn fit(self, data: &Data) -> Result<Fit, Error> {
        self.check()?.fit(data)
    }
}

impl Plan {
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
        if self.options.method.is_connected() && data.links.is_none() {
            return self.fit_watched(&data.with_links(&natural_links(data, self.options.metric)?)?, monitor);
        }
        Features::of_options(&self.options).with_data(data).check()?;
        if self.options.method.is_textbook() {
            return fit_textbook(&self.options, data, monitor);
        }
        Context::run(self.options.threads, self.work(data), monitor, |cx| {
            let shards = cx.threads.min(data.rows() * data.dims / SHARD_VALUES).max(1);
            if let Method::Balance(balance @ Balance { optional_groups: true, .. }) = &self.options.method {
                return self.fit_optional(cx, data, balance, shards);
            }
            let fit = self.fit_in_shards(cx, data, shards)?;
            Ok(self.unchanged(cx, data, &fit, shards)?.unwrap_or(fit))
        })
    }

    /// Divides rows that live elsewhere into groups. See [`remote`](crate::remote).
    pub fn fit_remote(
        &self,
        transport: &mut dyn Transport,
        monitor: &dyn Monitor,
    ) -> Result<RemoteFit, Error> {
        Features::of_options(&self.options).with([(Feature::Distributed, true)]).check()?;
        Context::run(self.options.threads, usize::MAX, monitor, |cx| {
            let Conclusion { model, labelling, off_boundary, .. } =
                self.drive(cx, &mut Shards::Remote(transport), None)?;
            Ok(RemoteFit { model, labelling: encode(LABELLING, &labelling)?, off_boundary })
        })
    }

    /// Roughly the arithmetic that a fit takes.
    fn work(&self, data: &Data) -> usize {
        let is_searched = match &self.options.method {
            Method::Bisect(bisect) => bisect.refine,
            _ => self.options.tries != Some(1) && !matches!(self.options.init, Init::Centres(_)),
        };
        let is_whole =
            data.weights.is_some() || !data.loads.is_empty() || data.codes.iter().any(Option::is_some);
        let each = match () {
            () if self.options.method.is_connected() || self.options.has_row_centres() => 1 << 15,
            () if is_searched || (is_whole && !matches!(self.options.method, Method::Bisect(_))) => 4096,
            () => 64,
        };
        (data.rows() * data.dims).saturating_mul(each)
    }

    pub(crate) fn fit_in_shards(&self, cx: Context, data: &Data, count: usize) -> Result<Fit, Error> {
        let mut shards = Shards::of_data(cx, data, self.options.metric, count)?;
        let Conclusion { model, labelling, off_boundary, .. } = self.drive(cx, &mut shards, Some(data))?;
        Ok(Fit { model, labels: shards.labels(cx, &labelling)?, off_boundary })
    }

    /// What is true of the rows, and the rules for them. `data` holds the rows if they are here.
    pub(super) fn resolve(
        &self,
        cx: Context,
        shards: &mut Shards,
        data: Option<&Data>,
    ) -> Result<(Statistics, Rules), Error> {
        let (options, totals) = (&self.options, Totals::gather(cx, shards, self.options.metric)?);
        if data.is_none() {
            Features::of_options(options)
                .with([(Feature::Distributed, true)])
                .with_codes(|code| totals.has(code))
                .check()?;
        }
        let stats = Statistics::gather(cx, shards)?;
        let rules = Rules::resolve(options, totals, stats.centre_rule(options.metric))?;
        Ok((stats, rules.along(cx, options.route, data)?))
    }

    fn drive(&self, cx: Context, shards: &mut Shards, data: Option<&Data>) -> Result<Conclusion, Error> {
        let (options, (stats, mut rules)) = (&self.options, self.resolve(cx, shards, data)?);
        if let (Method::Bisect(_), Some(k)) = (&options.method, options.k.filter(|&k| stats.rows < k as u64))
        {
            return Err(Error::TooFewRows { rows: stats.rows, k });
        }
        rules.links = data.and_then(Data::links).filter(|_| rules.is_connected).map(Into::into);
        let found = match &options.method {
            Method::Bisect(bisect) if bisect.connected => {
                fit_connected_bisect(cx, shards, &stats, options, bisect, &rules)?
            }
            Method::Bisect(bisect) => fit_bisecting(cx, shards, &stats, options, bisect, &rules)?,
            _ => fit_partitional(cx, shards, &stats, options, &rules)?,
        };
        Conclusion::new(cx, shards, options, &rules, found, data)?.within_rules(cx, shards)
    }
}
