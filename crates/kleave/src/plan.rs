//! Checked options, and the choice of the algorithm that serves them.

use crate::context::Context;
use crate::remote::{self, RemoteFit, Transport};
use crate::shard::{Facts, Labelling, Measure, Shards};
use crate::solution::Found;
use crate::{Balance, Data, Error, Fit, Group, Init, Method, Model, Monitor, Options, bisect, flat};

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
            return crate::textbook::fit(&self.options, data, monitor);
        }
        if self.options.method.is_connected() {
            return crate::connected::fit(&self.options, data, monitor);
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
            Ok(RemoteFit { model, labelling: remote::encode(remote::LABELLING, &labelling)?, off_boundary })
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
            return crate::replan::fit(cx, &mut shards, &self.options, balance, data, previous);
        }
        let (model, labelling, off_boundary) = self.drive(cx, &mut shards)?;
        Ok(Fit { model, labels: shards.into_labels(cx, &labelling)?, off_boundary })
    }

    fn drive(&self, cx: Context, shards: &mut Shards) -> Result<(Model, Labelling, u64), Error> {
        let (options, facts) = (&self.options, Facts::gather(cx, shards)?);
        let Found { solution, labelling } = match &options.method {
            Method::KMeans => flat::fit(cx, shards, &facts, options, None)?,
            Method::Balance(balance) => flat::fit(cx, shards, &facts, options, Some(balance))?,
            Method::Bisect(bisect) => bisect::fit(cx, shards, &facts, options, bisect)?,
        };
        let measures = shards.ask(cx, &Measure::new(&labelling, &solution.cells, &facts.grid))?;
        let groups = measures.groups.iter().map(|group| Group {
            size: group.rows,
            weight: facts.masses.weight(group.mass),
            radius: Some(options.metric.distance(group.reach)),
            ..Group::default()
        });
        let model = solution.into_model(options, groups.collect(), measures.sse.value(), facts.weighted);
        Ok((model, labelling, measures.off_boundary))
    }
}
