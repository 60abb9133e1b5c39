//! The only code that touches rows. Algorithms put a [`Question`] to [`Shards`] and get one merged
//! answer, which is the same however the rows are divided or ordered.
//!
//! Whatever a shard keeps between questions is a cache that any question can rebuild.

mod heaviest;
mod labelling;
mod leaves;
mod measure;
mod pass;
mod rows;
mod sample;
mod survey;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::context::Context;
use crate::remote::{self, Transport};
use crate::{Data, Error, Metric};
pub(crate) use heaviest::Heaviest;
pub(crate) use labelling::{Census, Exceptions, Labelling};
pub(crate) use leaves::{Cut, Draw, Extent, Extents, Leaves, Sides};
pub(crate) use measure::{Farthest, Measure, Measures};
pub(crate) use pass::{Assign, BINS, Collect, Gaps};
pub(crate) use rows::Rows;
pub(crate) use sample::{Guide, Nominate, Sample};
pub(crate) use survey::{Facts, Survey, Weigh, check_values};

/// Something that the driver wants to know about all rows.
pub(crate) trait Question: Serialize + Sync {
    /// Tells the questions apart on the wire.
    const TAG: u8;
    type Answer: Serialize + DeserializeOwned + Send;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error>;

    /// Adds the answer of the next shard. This must be associative.
    fn merge(answer: &mut Self::Answer, next: Self::Answer);
}

/// Some of the rows, with caches.
pub(crate) struct Shard<'a> {
    index: usize,
    rows: Rows<'a>,
    hashes: Option<Vec<u64>>,
    pass: Option<pass::Pass>,
    leaves: Option<Leaves>,
    labels: Option<(Labelling, Vec<u32>, u64)>,
}

impl<'a> Shard<'a> {
    pub fn new(index: usize, rows: Rows<'a>) -> Self {
        Self { index, rows, hashes: None, pass: None, leaves: None, labels: None }
    }
}

/// All the rows, wherever they are.
pub(crate) enum Shards<'a> {
    Local(Vec<Shard<'a>>),
    Remote(&'a mut dyn Transport),
}

impl<'a> Shards<'a> {
    /// Divides the caller's rows into `count` runs.
    pub fn of_data(cx: Context, data: &Data<'a>, metric: Metric, count: usize) -> Result<Self, Error> {
        let shard = |(index, rows): (usize, std::ops::Range<usize>)| {
            let part = Rows::of_data(&data.slice(rows.clone()), metric);
            Ok(Shard::new(index, part.map_err(|error| error.after_rows(rows.start))?))
        };
        Ok(Self::Local(cx.map(runs(data.rows(), count).enumerate().collect(), shard)?))
    }

    /// Divides points that have whole masses into `count` runs.
    pub fn of_points(values: &'a [f64], masses: &'a [i64], count: usize) -> Self {
        let dims = values.len() / masses.len();
        let rows = runs(masses.len(), count)
            .map(|run| Rows::of_points(&values[run.start * dims..run.end * dims], dims, &masses[run]));
        Self::Local(rows.enumerate().map(|(index, rows)| Shard::new(index, rows)).collect())
    }

    pub fn ask<Q: Question>(&mut self, cx: Context, question: &Q) -> Result<Q::Answer, Error> {
        cx.proceed()?;
        match self {
            Self::Local(shards) => {
                let answers = cx.map(shards.iter_mut().collect(), |shard| question.answer(shard, cx))?;
                merge_all::<Q>(answers).ok_or(Error::NoRows)
            }
            Self::Remote(transport) => remote::ask(*transport, question),
        }
    }

    /// Every row's group, if the rows are here.
    pub fn into_labels(self, cx: Context, labelling: &Labelling) -> Result<Vec<u32>, Error> {
        let Self::Local(shards) = self else { return Ok(Vec::new()) };
        Ok(cx.map(shards, |mut shard| shard.take_labels(cx, labelling))?.concat())
    }
}

pub(crate) fn merge_all<Q: Question>(answers: Vec<Q::Answer>) -> Option<Q::Answer> {
    answers.into_iter().reduce(|mut merged, next| {
        Q::merge(&mut merged, next);
        merged
    })
}

fn runs(rows: usize, count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..count).map(move |run| run * rows / count..(run + 1) * rows / count)
}
