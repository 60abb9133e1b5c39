//! Arithmetic whose results do not depend on the order of the rows: exact sums, fixed point, hashes and
//! seeded random numbers.

mod cluster_sums;
mod exact_sum;
mod fixed_point;
mod ordered_sum;
mod random;
mod small;
mod values;

pub(crate) use cluster_sums::ClusterSums;
pub use exact_sum::ExactSum;
pub(crate) use fixed_point::{COARSE, FINE, FixedPoint, LIMB_BITS, Masses, Weighing};
pub(crate) use ordered_sum::{WIDE, fold_lanes, sum_over};
pub(crate) use random::{Random, hash_row, hash_term, lot};
pub(crate) use small::{half_octaves, lane_total, select_rows, sortable};
pub(crate) use values::with_values;
pub use values::{Scalar, Values};
