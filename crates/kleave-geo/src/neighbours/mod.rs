//! Rook contiguity: two areas are neighbours if they share a stretch of border, not just a corner.
//!
//! In a clean file, neighbours have whole edges in common, and [`shared`] finds those by sorting.
//! Only the edges left over can be coast, or a border that was drawn twice. [`near`] measures those
//! against each other.

mod near;
mod shared;

use std::borrow::Borrow;

use geo_types::MultiPolygon;
use rayon::prelude::*;

use crate::Surface;

/// Areas whose neighbours would take too long to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooIntricate {
    /// Edges are numbered in 32 bits.
    #[error("the areas have more than the limit of {} vertices", u32::MAX)]
    Vertices,
    /// The work would grow with the square of their number.
    #[error("the areas lie on top of each other, past the limit of {} deep on average", near::MOST_DEPTH)]
    Overlaps,
}

/// The pairs of areas that share a stretch of border, each with its lower index first, in order.
///
/// Borders need not match: they may have different vertices, overlap, or leave a gap of up to 0.2% of
/// the smaller polygon's width.
pub fn neighbours(
    areas: &[impl Borrow<MultiPolygon>],
    surface: Surface,
) -> Result<Vec<[u32; 2]>, TooIntricate> {
    let areas: &[&MultiPolygon] = &areas.iter().map(Borrow::borrow).collect::<Vec<_>>();
    let edges = shared::Edges::compare(areas, surface)?;
    let more = near::links(areas, surface, &edges)?;
    let mut links = edges.links;
    links.extend(more);
    links.par_sort_unstable();
    Ok(links)
}
