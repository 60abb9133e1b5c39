//! The flow of divided rows, and its rounding.

use super::seating::{Seat, Seating, tidy};
use crate::runtime::{Context, Error};
use crate::space::PowerDiagram;

/// A row is heavy above this share of a group, and this many mean rows.
const HEAVY_SHARE: f64 = 0.01;
const HEAVY_ROWS: f64 = 4.0;
/// The most times that one exact assignment pins rows and solves again.
const DIVES: usize = 4;

impl Seating {
    /// The cheapest flow that meets the aim. Unless `is_exact`, points keep to their best few groups.
    pub(super) fn relax(
        &mut self,
        cx: Context,
        cells: &mut PowerDiagram,
        is_exact: bool,
    ) -> Result<(), Error> {
        let aim = &self.task.sizes.aim;
        self.active.list(cx, cells, aim, false)?;
        loop {
            self.active.solve(cx, &mut self.flow, cells, aim)?;
            if is_exact {
                self.flow.move_inside(aim, self.active.edges.typical_cost(), &mut cells.prices);
            }
            if !is_exact || !self.active.list(cx, cells, aim, true)? {
                return Ok(());
            }
        }
    }

    /// Rounding a heavy row upsets its groups by more than a few moves can mend. So it is pinned to
    /// one of them, and the prices move as many light rows as make up for it.
    pub(super) fn dive(
        &mut self,
        cx: Context,
        cells: &mut PowerDiagram,
        is_exact: bool,
    ) -> Result<(), Error> {
        if self.seats.is_some() {
            return Ok(());
        }
        for _ in 0..if is_exact { DIVES } else { 1 } {
            if !self.pin_heavy_rows() {
                break;
            }
            self.active.solve(cx, &mut self.flow, cells, &self.task.sizes.aim)?;
        }
        Ok(())
    }

    /// Returns whether any row was pinned.
    fn pin_heavy_rows(&mut self) -> bool {
        let (task, active, aim) = (&self.task, &mut self.active, &self.task.sizes.aim);
        let (rows, mass) = task
            .points
            .copies
            .iter()
            .fold((0, 0), |(rows, mass), copies| (rows + copies.count, mass + copies.mass()));
        let total = mass + task.frozen.masses.iter().sum::<i64>();
        let heavy =
            (HEAVY_SHARE * total as f64 / aim.k() as f64).max(HEAVY_ROWS * mass as f64 / rows as f64) as i64;
        let each = |edge: usize| task.points.copies[active.edges.all[edge].point as usize].each;
        let part = |edge: usize| active.edges.all[edge].flow % each(edge);
        let mut parts: Vec<_> = (0..active.edges.all.len())
            .filter(|&edge| each(edge) > heavy && part(edge) > 0)
            .map(|edge| (each(edge), active.edges.all[edge].point, part(edge), active.edges.all[edge].group))
            .collect();
        parts.sort_unstable_by(|a, b| b.cmp(a));
        // The rows that are still free must be able to fill every group.
        let mut spare =
            total - aim.min.iter().zip(&active.frozen.masses).map(|(min, held)| min.max(held)).sum::<i64>();
        let before = self.pins.len();
        for parts in parts.chunk_by(|a, b| a.1 == b.1) {
            for &(each, point, _, group) in parts {
                let (held, min) = (active.frozen.masses[group as usize], aim.min[group as usize]);
                let used = (held + each).max(min) - held.max(min);
                if held + each <= aim.max[group as usize] && used <= spare {
                    spare -= used;
                    active.frozen.add(
                        &task.fixed_point,
                        group as usize,
                        task.points.row(point as usize),
                        each,
                    );
                    active.points.copies[point as usize].count -= 1;
                    let span = active.edges.span(point as usize);
                    active.edges.all[span].iter_mut().for_each(|edge| edge.flow = 0);
                    self.pins.push(Seat { point, group, rows: 1 });
                    break;
                }
            }
        }
        self.pins.len() > before
    }

    /// The flow in whole rows. A divided row goes where most of it is, or `by_lot` where any of it is.
    pub(super) fn rounded(&mut self, by_lot: bool) -> Vec<Seat> {
        let (mut seats, mut parts) = (Vec::with_capacity(self.active.points.len()), Vec::new());
        for (point, copies) in self.active.points.copies.iter().enumerate() {
            let mut left = copies.count;
            for edge in self.active.edges.of(point).iter().filter(|edge| edge.flow > 0) {
                let (rows, part) = (edge.flow / copies.each, edge.flow % copies.each);
                if part > 0 {
                    parts.push((part as f64 * if by_lot { self.random.unit() } else { 1.0 }, seats.len()));
                }
                seats.push(Seat { point: edge.point, group: edge.group, rows });
                left -= rows;
            }
            parts.sort_by(|a, b| b.0.total_cmp(&a.0));
            parts.drain(..).take(left as usize).for_each(|(_, seat)| seats[seat].rows += 1);
        }
        seats.extend(&self.pins);
        tidy(seats)
    }
}
