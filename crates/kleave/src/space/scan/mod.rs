//! Finding each row's best cells, exactly as the plain scan of [`PowerDiagram`] would, only sooner.

mod boxes;
mod byte_filter;
mod codes;
mod filter;
mod prefetch;
mod products;
mod ranked;
mod scanner;
mod slack;
mod stripes;
mod top;

pub(crate) use byte_filter::{ByteFilter, MAX_DIMS, MAX_NORM};
pub(crate) use codes::{Code, Codes, Frame, Header, quantise};
pub(crate) use prefetch::prefetch;
pub(crate) use products::{BATCH, PANEL, Panel, Scores, Terms, dots};
pub(crate) use ranked::{BLOCK, Goal, Ranked, SHORTLIST};
pub(crate) use scanner::{Scan, Scanner, owners};
pub(crate) use stripes::{LANES, Stripes, count_marks};
