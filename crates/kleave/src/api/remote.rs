//! Fits on rows that live in other processes.
//!
//! The driver runs the same algorithm as on one machine, and gets the same bits. All that the caller
//! adds is a [`Transport`], which carries each request to every [`Worker`] and [`merge`]s the replies.
//!
//! ```
//! use kleave::remote::{Transport, Worker, merge};
//! use kleave::{Data, Error, Metric, Options};
//!
//! struct InProcess(Vec<Worker>);
//!
//! impl Transport for InProcess {
//!     fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
//!         merge(&self.0.iter_mut().map(|worker| worker.answer(request)).collect::<Result<Vec<_>, _>>()?)
//!     }
//! }
//!
//! let worker = |values: &[f64], index| Worker::new(&Data::new(values, 1)?, Metric::Euclidean, index);
//! let mut workers = InProcess(vec![worker(&[0.0, 9.0, 1.0], 0)?, worker(&[8.0], 1)?]);
//! let fit = Options::balance(2).check()?.fit_remote(&mut workers, &())?;
//! assert_eq!(workers.0[0].labels(&fit.labelling)?, [0, 1, 0]);
//! # Ok::<(), Error>(())
//! ```

use serde::de::DeserializeOwned;

use crate::model::Model;
use crate::problem::Data;
use crate::runtime::{Context, Error};
use crate::shards::{LABELLING, Query, Shard, decode, encode, merge_all};
use crate::space::Metric;

pub use crate::shards::Transport;

/// The result of [`Plan::fit_remote`](crate::Plan::fit_remote).
#[derive(Clone, Debug)]
pub struct RemoteFit {
    /// Places new rows, and describes the groups.
    pub model: Model,
    /// Gives a worker's rows their groups, through [`Worker::labels`].
    pub labelling: Vec<u8>,
    /// The rows that ties or whole weights put across a boundary.
    pub off_boundary: u64,
}

/// Calls `$function::<Q>(…)` for the question whose tag begins a message.
macro_rules! for_query {
    ($message:expr, $function:ident($($argument:expr),*)) => {
        for_query!($message, $function($($argument),*), Survey Weigh Nominate DrawSample DrawCodes Contenders Assign Gaps Collect Census Measure Farthest Draw Sides Extents Heaviest Tally Leads Gather Unsettled Clearance Audit Strays)
    };
    ($message:expr, $function:ident $arguments:tt, $($query:ident)*) => {
        match $message.first() {
            $(Some(&<crate::shards::queries::$query as Query>::TAG) => $function::<crate::shards::queries::$query> $arguments,)*
            _ => Err(Error::Transport("a message is of no known kind".into())),
        }
    };
}

/// One part of the rows. A new worker made from the same rows answers any request alike, so a lost
/// one can simply be made again.
pub struct Worker(Shard<'static>);

impl Worker {
    /// Copies the rows, with their loads and codes. Workers are numbered from 0, in the order in which
    /// replies are merged. A fit refuses workers with other numbers, another metric or another release.
    pub fn new(data: &Data, metric: Metric, index: usize) -> Result<Self, Error> {
        Ok(Self(Shard::of_data(index, data, 0..data.rows(), metric)?.into_owned()))
    }

    /// Replies to one request, on the calling thread.
    pub fn answer(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
        fn answer<Q: Query + DeserializeOwned>(shard: &mut Shard, request: &[u8]) -> Result<Vec<u8>, Error> {
            encode(Q::TAG, &decode::<Q>(Q::TAG, request)?.answer(shard, Context::serial(&()))?)
        }
        for_query!(request, answer(&mut self.0, request))
    }

    /// The groups of this worker's rows, given [`RemoteFit::labelling`].
    pub fn labels(&mut self, labelling: &[u8]) -> Result<Vec<u32>, Error> {
        self.0.take_labels(Context::serial(&()), &decode(LABELLING, labelling)?)
    }
}

/// Merges the replies of consecutive workers into one. It is associative, so it may run as a tree.
pub fn merge(replies: &[impl AsRef<[u8]>]) -> Result<Vec<u8>, Error> {
    fn merge<Q: Query>(replies: &[&[u8]]) -> Result<Vec<u8>, Error> {
        let answers = replies.iter().map(|reply| decode(Q::TAG, reply)).collect::<Result<_, _>>()?;
        encode(Q::TAG, &merge_all::<Q>(answers).ok_or(Error::NoRows)?)
    }
    let replies: Vec<_> = replies.iter().map(AsRef::as_ref).collect();
    for_query!(replies.first().ok_or(Error::NoRows)?, merge(&replies))
}
