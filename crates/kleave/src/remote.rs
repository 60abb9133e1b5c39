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

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::context::Context;
use crate::shard::{self, Question, Rows, Shard, merge_all};
use crate::{Data, Error, Metric, Model};

/// Carries messages between the driver and its workers. They are not a stable format: both ends
/// must run the same release.
pub trait Transport: Send {
    /// Sends one request to every worker, and returns their replies merged in the order of their indices.
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error>;
}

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
macro_rules! for_question {
    ($message:expr, $function:ident($($argument:expr),*)) => {
        for_question!($message, $function($($argument),*), Survey Weigh Nominate Sample Assign Gaps Collect Census Measure Farthest Draw Sides Extents Heaviest)
    };
    ($message:expr, $function:ident $arguments:tt, $($question:ident)*) => {
        match $message.first() {
            $(Some(&<shard::$question as Question>::TAG) => $function::<shard::$question> $arguments,)*
            _ => Err(Error::Transport("a message is of no known kind".into())),
        }
    };
}

/// One part of the rows. A new worker made from the same rows answers any request alike, so a lost
/// one can simply be made again.
pub struct Worker(Shard<'static>);

impl Worker {
    /// Copies the rows. Workers are numbered from 0, in the order in which replies are merged.
    pub fn new(data: &Data, metric: Metric, index: usize) -> Result<Self, Error> {
        Ok(Self(Shard::new(index, Rows::of_data(data, metric)?.into_owned())))
    }

    /// Replies to one request, on the calling thread.
    pub fn answer(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
        fn answer<Q: Question + DeserializeOwned>(
            shard: &mut Shard,
            request: &[u8],
        ) -> Result<Vec<u8>, Error> {
            encode(Q::TAG, &decode::<Q>(Q::TAG, request)?.answer(shard, Context::serial(&()))?)
        }
        for_question!(request, answer(&mut self.0, request))
    }

    /// The groups of this worker's rows, given [`RemoteFit::labelling`].
    pub fn labels(&mut self, labelling: &[u8]) -> Result<Vec<u32>, Error> {
        self.0.take_labels(Context::serial(&()), &decode(LABELLING, labelling)?)
    }
}

/// Merges the replies of consecutive workers into one. It is associative, so it may run as a tree.
pub fn merge(replies: &[impl AsRef<[u8]>]) -> Result<Vec<u8>, Error> {
    fn merge<Q: Question>(replies: &[&[u8]]) -> Result<Vec<u8>, Error> {
        let answers = replies.iter().map(|reply| decode(Q::TAG, reply)).collect::<Result<_, _>>()?;
        encode(Q::TAG, &merge_all::<Q>(answers).ok_or(Error::NoRows)?)
    }
    let replies: Vec<_> = replies.iter().map(AsRef::as_ref).collect();
    for_question!(replies.first().ok_or(Error::NoRows)?, merge(&replies))
}

pub(crate) const LABELLING: u8 = u8::MAX;

pub(crate) fn ask<Q: Question>(transport: &mut dyn Transport, question: &Q) -> Result<Q::Answer, Error> {
    decode(Q::TAG, &transport.exchange(&encode(Q::TAG, question)?)?)
}

pub(crate) fn encode(tag: u8, content: &impl Serialize) -> Result<Vec<u8>, Error> {
    postcard::to_extend(content, vec![tag]).map_err(|error| Error::Transport(error.to_string()))
}

fn decode<T: DeserializeOwned>(tag: u8, message: &[u8]) -> Result<T, Error> {
    let content = message
        .strip_prefix(&[tag])
        .ok_or_else(|| Error::Transport("a message is of the wrong kind".into()))?;
    postcard::from_bytes(content).map_err(|error| Error::Transport(error.to_string()))
}
