//! Earlier groups, as a charge on every edge that leads away from one.

use super::edges::Edges;
use crate::space::UniqueRows;

#[derive(Clone, Default)]
pub(crate) struct MovePenalty {
    /// Each point's earlier group. Empty if no point has one.
    pub groups: Vec<Option<u32>>,
    /// What one row pays for leaving, in squared distance times mass.
    pub charge: f64,
    /// The least that it pays for each unit of its mass, which holds heavy rows in place.
    pub least_toll: f64,
}

impl MovePenalty {
    #[inline(always)]
    pub fn of(&self, point: usize) -> Option<u32> {
        self.groups.get(point).copied().flatten()
    }

    /// Whether a point's rows have moved if they are in this group.
    #[inline(always)]
    pub fn is_move(&self, point: usize, group: u32) -> bool {
        self.of(point).is_some_and(|earlier| earlier != group)
    }

    /// The charge for each unit of a point's mass in this group.
    pub fn toll(&self, points: &UniqueRows, point: usize, group: u32) -> f64 {
        if self.is_move(point, group) {
            (self.charge / points.copies[point].each as f64).max(self.least_toll)
        } else {
            0.0
        }
    }

    /// Adds the charge to costs that have just been measured.
    pub fn levy(&self, points: &UniqueRows, edges: &mut Edges) {
        if !self.groups.is_empty() {
            edges
                .all
                .iter_mut()
                .for_each(|edge| edge.cost += self.toll(points, edge.point as usize, edge.group));
        }
    }
}
