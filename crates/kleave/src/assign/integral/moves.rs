//! The search for the least charge under which few enough rows leave their earlier groups.

use super::seating::Seating;
use crate::runtime::{Context, Error};
use crate::space::PowerDiagram;

/// A hard limit on the rows that move.
#[derive(Clone, Copy)]
pub(crate) struct MoveLimit {
    pub rows: i64,
    /// A charge that only breaks ties, and one that outweighs any distance.
    pub charges: [f64; 2],
}

impl Seating {
    /// Leaves the flow at the least charge found that keeps to the limit, or at the highest.
    pub(super) fn find_charge(
        &mut self,
        cx: Context,
        cells: &mut PowerDiagram,
        limit: MoveLimit,
        is_exact: bool,
    ) -> Result<(), Error> {
        let [lowest, highest] = limit.charges;
        let (precision, enough) =
            if is_exact { (1.001, limit.rows) } else { (1.05, limit.rows - limit.rows / 50) };
        // The last assignment's charge is nearly right, so steps away from it start small.
        let (mut too_low, mut high_enough, mut step) = (None, None, 1.1f64);
        loop {
            let charge = self.active.anchors.charge;
            self.relax(cx, cells, is_exact)?;
            let seats = self.rounded(false);
            let moves = self.task.moves(&seats);
            if (enough..=limit.rows).contains(&moves) || high_enough == Some(charge) {
                return Ok(());
            }
            *(if moves > limit.rows { &mut too_low } else { &mut high_enough }) = Some(charge);
            self.active.anchors.charge = match (too_low, high_enough) {
                (Some(low), Some(high)) if high > low * precision => low.sqrt() * high.sqrt(),
                (Some(_), Some(high)) => high,
                (Some(low), None) => (low * step).min(highest),
                (None, _) => (charge / step).max(lowest),
            };
            if self.active.anchors.charge == charge {
                return Ok(());
            }
            step = (step * step).min(16.0);
        }
    }
}
