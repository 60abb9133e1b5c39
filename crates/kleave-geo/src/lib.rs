//! The geometry of areas: where each is, which share a border, and what several make together.
//!
//! An area is a [`MultiPolygon`] as a file gives it. Its rings may run either way and need not be
//! valid, but its coordinates must be finite. An empty one stands for a missing geometry. Work is
//! shared among the threads of the current `rayon` pool, and no result depends on their number.
//!
//! ```
//! use geo_types::{MultiPolygon, Rect};
//! use kleave_geo::{Surface, centroid, dissolve, neighbours};
//!
//! let square = |x, y| MultiPolygon::from(Rect::new((x, y), (x + 2.0, y + 2.0)).to_polygon());
//! let areas = [square(0.0, 0.0), square(2.0, 0.0), square(4.0, 2.0)];
//! assert_eq!(neighbours(&areas, Surface::Plane)?, [[0, 1]]);
//! let both = dissolve(&areas[..2], Surface::Plane);
//! assert_eq!(centroid(&both, Surface::Plane), Some((2.0, 1.0).into()));
//! # Ok::<(), kleave_geo::TooIntricate>(())
//! ```

mod centroid;
mod neighbours;
mod overlay;
mod surface;

pub use centroid::centroid;
pub use geo_types::MultiPolygon;
pub use neighbours::{TooIntricate, neighbours};
pub use overlay::dissolve;
pub use surface::{Surface, signed_area};
