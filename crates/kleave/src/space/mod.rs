//! Metrics, power diagrams, trees, graphs and nearest-centre scans.

mod links;
mod metric;
mod power_diagram;
pub(crate) mod scan;
mod tree;
mod unique_rows;

pub(crate) use links::{Links, NONE, Pieces, Sets, members};
pub(crate) use metric::MAX_MAGNITUDE;
pub use metric::{EARTH_RADIUS, Metric};
pub(crate) use power_diagram::{PowerDiagram, WIDE, lexicographic, ranks, squared, sum_over};
pub use tree::{Plane, Split, Tree};
pub(crate) use unique_rows::{Gatherer, Multiplicity, UniqueRows};
