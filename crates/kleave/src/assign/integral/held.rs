//! The caller's rows as points to seat, and the way back from seats to labels.

use super::seating::Seat;
use crate::numeric::hash_row;
use crate::space::{Gatherer, UniqueRows};

/// Rows in working coordinates, each with its mass and perhaps an earlier group.
pub(crate) struct Held {
    /// Rows that agree in all three are one point.
    pub points: UniqueRows,
    /// Each point's earlier group.
    pub earlier: Vec<Option<u32>>,
    /// Each row's point, unless it has no mass.
    places: Vec<Option<u32>>,
}

impl Held {
    pub fn new(
        values: &[f64],
        dims: usize,
        mass: impl Fn(usize) -> i64,
        earlier: impl Fn(usize) -> Option<u32>,
    ) -> Self {
        // Equal values have equal hashes, so adding the group keeps the copies of each group apart.
        let key = |row: usize, point: &[f64]| {
            hash_row(point).wrapping_add(earlier(row).map_or(0, |group| u64::from(group) + 1))
        };
        let rows = || values.chunks_exact(dims).enumerate();
        let mut gatherer = Gatherer::new(dims);
        rows()
            .filter(|&(row, _)| mass(row) > 0)
            .for_each(|(row, point)| gatherer.add(point, key(row, point), mass(row)));
        let points = gatherer.finish();
        let mut groups = vec![None; points.len()];
        let places = rows().map(|(row, point)| {
            let place = points.find(point, key(row, point), mass(row))?;
            groups[place] = earlier(row);
            Some(place as u32)
        });
        Self { places: places.collect(), points, earlier: groups }
    }

    /// Each row's group, unless it has no mass. `seats` are in order.
    pub fn labels(&self, seats: &[Seat]) -> Vec<Option<u32>> {
        let (mut seats, mut next) = (seats.to_vec(), vec![0; self.points.len()]);
        seats.iter().enumerate().rev().for_each(|(index, seat)| next[seat.point as usize] = index);
        let label = |place: &Option<u32>| {
            let next = &mut next[(*place)? as usize];
            let seat = &mut seats[*next];
            seat.rows -= 1;
            *next += usize::from(seat.rows == 0);
            Some(seat.group)
        };
        self.places.iter().map(label).collect()
    }
}
