//! Edges that several areas have in common, end for end.

use geo_types::{Coord, MultiPolygon};
use rayon::prelude::*;

use super::TooIntricate;
use crate::Surface;
use crate::surface::rings;

/// More areas than this on one edge are copies of each other. They are linked in a chain, as all
/// their pairs would be too many.
const MOST_ON_AN_EDGE: usize = 16;

/// The edges of all areas, numbered in the order of their rings.
pub(super) struct Edges {
    /// The number of each area's first edge.
    pub starts: Vec<usize>,
    /// Whether another area has the same edge.
    pub is_shared: Vec<bool>,
    /// The pairs of areas with an edge in common, in order.
    pub links: Vec<[u32; 2]>,
}

impl Edges {
    pub fn compare(areas: &[&MultiPolygon], surface: Surface) -> Result<Self, TooIntricate> {
        let (mut starts, mut owners) = (Vec::with_capacity(areas.len()), Vec::new());
        for (owner, area) in areas.iter().enumerate() {
            starts.push(owners.len());
            let count: usize =
                area.iter().flat_map(rings).map(|(ring, _)| ring.len().saturating_sub(1)).sum();
            owners.resize(owners.len() + count, owner as u32);
        }
        u32::try_from(owners.len().max(areas.len())).map_err(|_| TooIntricate::Vertices)?;

        // Each key is 96 bits of hash, too many to collide, and then the edge's number.
        let mut keys: Vec<u128> = (areas.par_iter().zip(&starts))
            .flat_map_iter(|(area, &start)| {
                let edges = area.iter().flat_map(rings).flat_map(|(ring, _)| ring.windows(2));
                edges.zip(start..).filter_map(|(edge, at)| Some(hash(edge, surface)? << 32 | at as u128))
            })
            .collect();
        keys.par_sort_unstable();

        let (mut is_shared, mut links) = (vec![false; owners.len()], Vec::new());
        let number = |key: &u128| *key as u32 as usize;
        for same in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let owner = |at: usize| owners[number(&same[at])];
            if owner(0) == owner(same.len() - 1) {
                continue;
            }
            same.iter().for_each(|key| is_shared[number(key)] = true);
            let reach = if same.len() > MOST_ON_AN_EDGE { 1 } else { same.len() };
            for b in 1..same.len() {
                links.extend(
                    (b.saturating_sub(reach)..b).map(|a| [owner(a), owner(b)]).filter(|[a, b]| a != b),
                );
            }
        }
        links.par_sort_unstable();
        links.dedup();
        Ok(Self { starts, is_shared, links })
    }
}

/// A hash of an edge's ends in either order, unless they are one point.
fn hash(edge: &[Coord], surface: Surface) -> Option<u128> {
    let [a, b] = [edge[0], edge[1]].map(|point| {
        let x = match point.x {
            _ if surface.is_pole(point) => 0.0,
            x if surface == Surface::Sphere && x >= 180.0 => x - 360.0,
            x => x,
        };
        // Adding zero makes −0 the same as 0.
        [x, point.y].map(|value| (value + 0.0).to_bits())
    });
    let mix = |state: u128, word: u64| {
        let product = (state ^ u128::from(word)).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645);
        product ^ product >> 67
    };
    (a != b).then(|| [a.min(b), a.max(b), [0, 0]].into_iter().flatten().fold(1 << 127, mix))
}
