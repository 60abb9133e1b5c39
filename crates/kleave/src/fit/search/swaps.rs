//! Moves and swaps of single rows, scored with the exact change of both centres.
//!
//! An iteration holds the centres still while it assigns, so in small groups it misses moves that
//! pay only because the centres follow.

use crate::problem::Limits;
use crate::runtime::{Context, Error, vectorised};
use crate::space::{PowerDiagram, squared};

/// A change must gain this share of the distances behind it, or it could be rounding.
const LEAST_GAIN: f64 = 1e-11;

pub(super) struct Partition<'a> {
    members: Vec<Vec<&'a [f64]>>,
    pub cells: PowerDiagram,
    limits: Option<&'a Limits>,
}

/// One row's standing between its own group and another.
#[derive(Clone, Copy)]
struct Standing {
    index: usize,
    own: f64,
    other: f64,
    /// Its distance from the point halfway between the two centres.
    radius: f64,
}

impl<'a> Partition<'a> {
    /// `rows` lists each row with its group and its number of copies.
    pub fn new(
        cells: &PowerDiagram,
        limits: Option<&'a Limits>,
        rows: impl Iterator<Item = (&'a [f64], usize, i64)>,
    ) -> Self {
        let mut members = vec![Vec::new(); cells.k()];
        rows.for_each(|(row, group, copies)| {
            members[group].extend(std::iter::repeat_n(row, copies as usize))
        });
        let mut partition = Self { members, cells: cells.clone(), limits };
        (0..cells.k()).for_each(|group| partition.recentre(group));
        partition
    }

    #[inline(always)]
    fn recentre(&mut self, group: usize) {
        let Some(&first) = self.members[group].first() else { return };
        let (centre, share) = (self.cells.centre_mut(group), 1.0 / self.members[group].len() as f64);
        centre.fill(0.0);
        for row in &self.members[group] {
            centre.iter_mut().zip(*row).zip(first).for_each(|((sum, x), origin)| *sum += x - origin);
        }
        centre.iter_mut().zip(first).for_each(|(sum, origin)| *sum = origin + *sum * share);
    }

    /// Improves the given pairs of groups until none can be. Returns whether anything changed.
    pub fn improve(&mut self, cx: Context, pairs: &[(usize, usize)]) -> Result<bool, Error> {
        let mut changed_at = vec![1; self.cells.k()];
        let (mut checked_at, mut clock) = (vec![0; pairs.len()], 1);
        let mut standings = [Vec::new(), Vec::new()];
        // Offsets so large that centres round coarsely could make changes undo each other for ever.
        let limit = 4 * self.members.iter().map(Vec::len).sum::<usize>();
        loop {
            let before = clock;
            for (&(a, b), checked_at) in pairs.iter().zip(&mut checked_at) {
                cx.proceed()?;
                if changed_at[a].max(changed_at[b]) > *checked_at {
                    while clock < limit && vectorised!(cx.level, self.improve_pair([a, b], &mut standings)) {
                        clock += 1;
                        (changed_at[a], changed_at[b]) = (clock, clock);
                    }
                    *checked_at = clock;
                }
            }
            if clock == before {
                return Ok(clock > 1);
            }
        }
    }

    /// Makes the best move or swap between two groups, if one gains.
    #[inline(always)]
    fn improve_pair(&mut self, pair: [usize; 2], standings: &mut [Vec<Standing>; 2]) -> bool {
        let sizes = pair.map(|group| self.members[group].len() as f64);
        let apart = squared(self.cells.centre(pair[0]), self.cells.centre(pair[1]));
        let mut best = (0.0, [None, None]);
        let mut extremes = [(f64::INFINITY, 0.0f64); 2];
        for side in 0..2 {
            let (from, to, size, other_size) = (pair[side], pair[1 - side], sizes[side], sizes[1 - side]);
            let is_allowed =
                |limits: &Limits| size > limits.min[from] as f64 && other_size < limits.max[to] as f64;
            let may_move = size > 1.0 && self.limits.is_none_or(is_allowed);
            let (leaving, joining) = (size / (size - 1.0), other_size / (other_size + 1.0));
            standings[side].clear();
            let mut last = std::ptr::null();
            for (index, row) in self.members[from].iter().enumerate() {
                // Copies of a row would only multiply the pairs to try.
                if std::mem::replace(&mut last, row.as_ptr()) == row.as_ptr() {
                    continue;
                }
                let (own, other) =
                    (squared(row, self.cells.centre(from)), squared(row, self.cells.centre(to)));
                let change = joining * other - leaving * own + LEAST_GAIN * (own + other);
                if may_move && change < best.0 {
                    best = (change, if side == 0 { [Some(index), None] } else { [None, Some(index)] });
                }
                if self.limits.is_some() {
                    let radius = (0.5 * (own + other) - 0.25 * apart).max(0.0).sqrt();
                    extremes[side] = (extremes[side].0.min(other - own), extremes[side].1.max(radius));
                    standings[side].push(Standing { index, own, other, radius });
                }
            }
        }
        // A swap gains this much of the squared distance between its rows, beyond their standings.
        let pull = 1.0 / sizes[0] + 1.0 / sizes[1];
        let at_best = |row: &Standing, (loss, radius): (f64, f64)| {
            row.other - row.own + loss - pull * (row.radius + radius) * (row.radius + radius)
        };
        for side in 0..2 {
            standings[side].retain(|row| at_best(row, extremes[1 - side]) < best.0);
        }
        for a in &standings[0] {
            for b in &standings[1] {
                if at_best(a, (b.other - b.own, b.radius)) < best.0 {
                    let between = squared(self.members[pair[0]][a.index], self.members[pair[1]][b.index]);
                    let change = (a.other + b.other) * (1.0 + LEAST_GAIN)
                        - (a.own + b.own) * (1.0 - LEAST_GAIN)
                        - pull * between;
                    if change < best.0 {
                        best = (change, [Some(a.index), Some(b.index)]);
                    }
                }
            }
        }
        if best.1 == [None, None] {
            return false;
        }
        let rows = [0, 1].map(|side| best.1[side].map(|index| self.members[pair[side]].swap_remove(index)));
        for side in 0..2 {
            self.members[pair[side]].extend(rows[1 - side]);
            self.recentre(pair[side]);
        }
        true
    }
}
