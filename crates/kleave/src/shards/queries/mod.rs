//! Everything that the driver can ask of all rows.

mod assign;
mod audit;
mod census;
mod contenders;
mod gather;
mod heaviest;
mod measure;
mod sample;
mod split;
mod survey;
mod tally;

pub(crate) use super::Census;
pub(crate) use assign::{Assign, Collect, Gaps};
pub(crate) use audit::{Audit, Audited, DISTANCE_PARTS, Remark, Strays};
pub(crate) use contenders::{Contenders, Contested};
pub(crate) use gather::{Clearance, Gather, Gathered, LeadCounts, Leads, Unsettled};
pub(crate) use heaviest::Heaviest;
pub(crate) use measure::{Farthest, Measure, Measures};
pub(crate) use sample::{DrawCodes, DrawSample, Drawn, Guide, Nominate};
pub(crate) use split::{Bounds, Draw, Extents, Sides};
pub(crate) use survey::{Statistics, Survey, Weigh, check_values};
pub(crate) use tally::Tally;
