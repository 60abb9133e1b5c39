//! Metrics, power diagrams, trees, graphs and nearest-centre scans.

mod bridges;
mod cost_table;
mod delaunay;
mod links;
mod metric;
mod paths;
mod power_diagram;
mod principal;
pub(crate) mod scan;
mod tree;
mod unique_rows;

pub(crate) use bridges::bridges;
pub(crate) use cost_table::CostTable;
pub(crate) use delaunay::natural_neighbours;
pub(crate) use links::{Links, NONE, Pieces, Sets, members};
pub use metric::{EARTH_RADIUS, Metric};
pub(crate) use metric::{MAX_MAGNITUDE, unit_vectors};
pub(crate) use paths::Paths;
pub(crate) use power_diagram::{PowerDiagram, lexicographic, ranks, squared};
pub use principal::principal_axis;
pub use tree::{Plane, Split, Tree};
pub(crate) use unique_rows::{Gatherer, Multiplicity, UniqueRows};

pub(crate) use crate::numeric::{WIDE, sum_over};
