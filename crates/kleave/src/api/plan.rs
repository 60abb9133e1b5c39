//! Checked options, and the choice of the algorithm that serves them.

use super::remote::RemoteFit;
use crate::fit::connected::fit_connected;
use crate::fit::{Found, fit_bisecting, fit_partitional, fit_replan};
use crate::model::{Fit, Group, Model};
use crate::problem::{Balance, Data, Init, Method, Options};
use crate::runtime::{Context, Error, Monitor};
use crate::shards::queries::{Measure, Statistics};
use crate::shards::{LABELLING, Labelling, Shards, Transport, encode};
use crate::textbook::fit_textbook;

/// With fewer values than this, a thread's share of a pass takes less time than handing it over.
const SHARD_VALUES: usize = 1 << 14;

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
        match (&self.options.method, data.previous) {
            (Method::Balance(Balance { max_moves: Some(_), .. }), None) => {
                return Err(Error::Needs { option: "max_moves", needs: "the rows' earlier groups" });
            }
            (Method::Balance(_), _) | (_, None) => {}
            (method, _) => return Err(Error::Conflict { first: method.name(), second: "earlier groups" }),
        }
        if self.options.method.is_textbook() {
            return fit_textbook(&self.options, data, monitor);
        }
        if self.options.method.is_connected() {
            return fit_connected(&self.options, data, monitor);
        }
        let work = self.work(data);
        Context::run(self.options.threads, work, monitor, |cx| {
            let shards = cx.threads.min(data.rows() * data.dims / SHARD_VALUES).max(1);
            self.fit_in_shards(cx, data, shards)
        })
    }

    /// Divides rows that live elsewhere into groups. See [`remote`].
    pub fn fit_remote(
        &self,
        transport: &mut dyn Transport,
        monitor: &dyn Monitor,
    ) -> Result<RemoteFit, Error> {
        let method = &self.options.method;
        let needs_all_rows = [
            (method.is_textbook(), "the textbook method"),
            (method.is_connected(), "connected"),
            (matches!(method, Method::Balance(Balance { max_moves: Some(_), .. })), "max_moves"),
        ];
        if let Some(&(_, option)) = needs_all_rows.iter().find(|(is_set, _)| *is_set) {
            return Err(Error::NotDistributed { option });
        }
        Context::run(self.options.threads, usize::MAX, monitor, |cx| {
            let (model, labelling, off_boundary) = self.drive(cx, &mut Shards::Remote(transport))?;
            Ok(RemoteFit { model, labelling: encode(LABELLING, &labelling)?, off_boundary })
        })
    }

    /// Roughly the arithmetic that a fit takes.
    fn work(&self, data: &Data) -> usize {
        let is_searched = match &self.options.method {
            Method::Bisect(bisect) => bisect.refine,
            _ => self.options.tries != Some(1) && !matches!(self.options.init, Init::Centres(_)),
        };
        (data.rows() * data.dims).saturating_mul(if is_searched { 4096 } else { 64 })
    }

    pub(crate) fn fit_in_shards(&self, cx: Context, data: &Data, count: usize) -> Result<Fit, Error> {
        let mut shards = Shards::of_data(cx, data, self.options.metric, count)?;
        if let (Method::Balance(balance), Some(previous)) = (&self.options.method, data.previous)
            && previous.iter().any(Option::is_some)
        {
            return fit_replan(cx, &mut shards, &self.options, balance, data, previous);
        }
        let (model, labelling, off_boundary) = self.drive(cx, &mut shards)?;
        Ok(Fit { model, labels: shards.into_labels(cx, &labelling)?, off_boundary })
    }

    fn drive(&self, cx: Context, shards: &mut Shards) -> Result<(Model, Labelling, u64), Error> {
        let (options, stats) = (&self.options, Statistics::gather(cx, shards)?);
        let Found { solution, labelling } = match &options.method {
            Method::KMeans => fit_partitional(cx, shards, &stats, options, None)?,
            Method::Balance(balance) => fit_partitional(cx, shards, &stats, options, Some(balance))?,
            Method::Bisect(bisect) => fit_bisecting(cx, shards, &stats, options, bisect)?,
        };
        let measures = shards.ask(cx, &Measure::new(&labelling, &solution.cells, &stats.fixed_point))?;
        let groups = measures.groups.iter().map(|group| Group {
            size: group.rows,
            weight: stats.masses.weight(group.mass),
            radius: Some(options.metric.distance(group.reach)),
            ..Group::default()
        });
        let model = solution.into_model(options, groups.collect(), measures.sse.value(), stats.weighted);
        Ok((model, labelling, measures.off_boundary))
    }
}

impl Options {
    /// Checks the options and fits them to `data`.
    pub fn fit(self, data: &Data) -> Result<Fit, Error> {
        self.check()?.fit(data)
    }

    /// Checks all that can be checked without the data.
    pub fn check(self) -> Result<Plan, Error> {
        self.validate().map(|()| Plan::new(self))
    }
}
