//! Queries, and the shards that answer them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::labelling::Labelling;
use super::rows::Rows;
use super::shard::Shard;
use super::wire::{Transport, decode, encode};
use crate::problem::Data;
use crate::runtime::{Context, Error};
use crate::space::Metric;

/// Something that the driver wants to know about all rows.
pub(crate) trait Query: Serialize + Sync {
    /// Tells the queries apart on the wire.
    const TAG: u8;
    type Answer: Serialize + DeserializeOwned + Send;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error>;

    /// Adds the answer of the next shard. This must be associative.
    fn merge(answer: &mut Self::Answer, next: Self::Answer);
}

/// All the rows, wherever they are.
pub(crate) enum Shards<'a> {
    Local(Vec<Shard<'a>>),
    Remote(&'a mut dyn Transport),
}

impl<'a> Shards<'a> {
    /// Divides the caller's rows into `count` runs.
    pub fn of_data(cx: Context, data: &Data<'a>, metric: Metric, count: usize) -> Result<Self, Error> {
        let shard = |(index, rows)| Shard::of_data(index, data, rows, metric);
        Ok(Self::Local(cx.map(runs(data.rows(), count).enumerate().collect(), shard)?))
    }

    /// Divides points that have whole masses into `count` runs.
    pub fn of_points(values: &'a [f64], masses: &'a [i64], count: usize) -> Self {
        let dims = values.len() / masses.len();
        let rows = runs(masses.len(), count)
            .map(|run| Rows::of_points(&values[run.start * dims..run.end * dims], dims, &masses[run]));
        Self::Local(rows.enumerate().map(|(index, rows)| Shard::new(index, rows)).collect())
    }

    pub fn ask<Q: Query>(&mut self, cx: Context, query: &Q) -> Result<Q::Answer, Error> {
        cx.proceed()?;
        match self {
            Self::Local(shards) => {
                let answers = cx.map(shards.iter_mut().collect(), |shard| query.answer(shard, cx))?;
                merge_all::<Q>(answers).ok_or(Error::NoRows)
            }
            Self::Remote(transport) => ask_remote(*transport, query),
        }
    }

    /// Every row's group, if the rows are here.
    pub fn labels(&mut self, cx: Context, labelling: &Labelling) -> Result<Vec<u32>, Error> {
        let Self::Local(shards) = self else { return Ok(Vec::new()) };
        Ok(cx.map(shards.iter_mut().collect(), |shard| shard.take_labels(cx, labelling))?.concat())
    }

    /// The labelling that gives rows that are here these labels.
    pub fn listed(&self, mut labels: &[u32]) -> Labelling {
        let shards = if let Self::Local(shards) = self { &shards[..] } else { &[] };
        Labelling::Listed(
            shards
                .iter()
                .map(|shard| labels.split_off(..shard.rows.len()).unwrap_or_default().to_vec())
                .collect(),
        )
    }
}

pub(crate) fn merge_all<Q: Query>(answers: Vec<Q::Answer>) -> Option<Q::Answer> {
    answers.into_iter().reduce(|mut merged, next| {
        Q::merge(&mut merged, next);
        merged
    })
}

fn runs(rows: usize, count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..count).map(move |run| run * rows / count..(run + 1) * rows / count)
}

pub(crate) fn ask_remote<Q: Query>(transport: &mut dyn Transport, query: &Q) -> Result<Q::Answer, Error> {
    decode(Q::TAG, &transport.exchange(&encode(Q::TAG, query)?)?)
}
