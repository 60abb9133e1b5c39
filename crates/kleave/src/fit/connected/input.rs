//! The inputs of a connected fit.

use crate::assign::contiguous::Graph;
use crate::problem::{Data, Options};
use crate::runtime::Error;
use crate::shards::queries::Statistics;

/// One fit's inputs.
pub(super) struct Problem<'a> {
    pub options: &'a Options,
    /// The rows, without their links.
    pub data: Data<'a>,
    pub stats: Statistics,
    pub graph: Graph,
}

pub(super) fn expect_groups_for(pieces: usize, k: Option<usize>) -> Result<(), Error> {
    k.filter(|&k| k < pieces).map_or(Ok(()), |k| Err(Error::TooManyPieces { pieces, k }))
}
