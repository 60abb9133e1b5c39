//! What a search is asked to find.

use crate::problem::{Limits, Options};
use crate::shards::queries::Statistics;
use crate::space::PowerDiagram;

/// Where a search begins.
#[derive(Clone)]
pub(crate) enum Initialisation {
    Free,
    /// From these centres, among others.
    Including(PowerDiagram),
    /// The centres stay, and only their prices are found.
    Exactly(PowerDiagram),
}

/// The search for one fit.
pub(crate) struct Search<'a> {
    pub options: &'a Options,
    pub stats: &'a Statistics,
    pub k: usize,
    pub limits: Option<&'a Limits>,
    pub initialisation: Initialisation,
}
