//! Moves and swaps of single rows, scored with the exact change of both centres.
//!
//! An iteration holds the centres still while it assigns, so in small groups it misses moves that
//! pay only because the centres follow. This is the method of Hartigan and Wong (1979), with swaps added.

use crate::problem::{CentreRule, Limits, Partition, Problem};
use crate::runtime::{Context, Error, vectorised};
use crate::space::{PowerDiagram, squared};

/// A change must gain this share of the distances behind it, or it could be rounding.
const LEAST_GAIN: f64 = 1e-11;

struct Swaps<'a> {
    partition: Partition<'a>,
    /// The means of the groups.
    cells: PowerDiagram,
    /// Each row's squared distance from its group's mean, unless that has moved since.
    own: Vec<f64>,
    is_measured: Vec<bool>,
    /// Without limits, a swap gains nothing that moves do not.
    has_limits: bool,
}

/// One row's standing between its own group and another.
#[derive(Clone, Copy)]
struct Standing {
    unit: u32,
    own: f64,
    other: f64,
    /// Its distance from the point halfway between the two centres.
    radius: f64,
}

/// The means after moves and swaps between the given `pairs` of groups, if any paid. `rows` lists each
/// row with its group and its number of copies.
pub(super) fn swap_rows<'a>(
    cx: Context,
    rule: CentreRule,
    cells: &PowerDiagram,
    limits: Option<&Limits>,
    rows: impl Iterator<Item = (&'a [f64], usize, i64)>,
    pairs: &[(usize, usize)],
) -> Result<Option<PowerDiagram>, Error> {
    let copies =
        rows.flat_map(|(row, group, copies)| std::iter::repeat_n((row, group as u32), copies as usize));
    let (rows, labels): (Vec<_>, Vec<_>) = copies.unzip();
    let open = || Limits::alike(cells.k(), 0, rows.len() as i64);
    let problem = Problem::of_points(rule, cells.dims, rows.concat(), limits.cloned().unwrap_or_else(open));
    let mut swaps = Swaps {
        partition: Partition::new(&problem, labels),
        cells: cells.clone(),
        own: vec![0.0; rows.len()],
        is_measured: vec![false; cells.k()],
        has_limits: limits.is_some(),
    };
    (0..cells.k()).for_each(|group| swaps.recentre(group));
    Ok(swaps.improve(cx, pairs)?.then_some(swaps.cells))
}

impl Swaps<'_> {
    #[inline(always)]
    fn recentre(&mut self, group: usize) {
        self.is_measured[group] = false;
        if !self.partition.members(group).is_empty() {
            self.partition.mean(group, self.cells.centre_mut(group));
        }
    }

    /// Improves the given pairs of groups until none can be. Returns whether anything changed.
    fn improve(&mut self, cx: Context, pairs: &[(usize, usize)]) -> Result<bool, Error> {
        let mut changed_at = vec![1; self.cells.k()];
        let (mut checked_at, mut clock) = (vec![0; pairs.len()], 1);
        let mut standings = [Vec::new(), Vec::new()];
        // Offsets so large that centres round coarsely could make changes undo each other for ever.
        let limit = 4 * self.partition.labels.len();
        loop {
            let before = clock;
            for (&(a, b), checked_at) in pairs.iter().zip(&mut checked_at) {
                cx.proceed()?;
                if changed_at[a].max(changed_at[b]) > *checked_at {
                    while clock < limit
                        && match self.cells.dims {
                            2 => self.improve_pair([a, b], 2, &mut standings),
                            3 => self.improve_pair([a, b], 3, &mut standings),
                            dims => vectorised!(cx.level, self.improve_pair([a, b], dims, &mut standings)),
                        }
                    {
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
    fn improve_pair(&mut self, pair: [usize; 2], dims: usize, standings: &mut [Vec<Standing>; 2]) -> bool {
        let positions = self.partition.problem.units.positions();
        let position = |unit: u32| &positions[unit as usize * dims..][..dims];
        let sizes = pair.map(|group| self.partition.members(group).len() as f64);
        let apart = squared(self.cells.centre(pair[0]), self.cells.centre(pair[1]));
        let mut best = (0.0, [None, None]);
        let mut extremes = [(f64::INFINITY, 0.0f64); 2];
        for side in 0..2 {
            let (from, to, size, other_size) = (pair[side], pair[1 - side], sizes[side], sizes[1 - side]);
            let may_move =
                size > 1.0 && self.partition.excess(from, 0, -1) + self.partition.excess(to, 0, 1) == 0;
            let (leaving, joining) = (size / (size - 1.0), other_size / (other_size + 1.0));
            standings[side].clear();
            let (home, away) = (&self.cells.centre(from)[..dims], &self.cells.centre(to)[..dims]);
            if !std::mem::replace(&mut self.is_measured[from], true) {
                for &unit in self.partition.members(from) {
                    self.own[unit as usize] = squared(position(unit), home);
                }
            }
            let mut last = &[][..];
            for &unit in self.partition.members(from) {
                let row = position(unit);
                // Copies of a row would only multiply the pairs to try.
                if self.has_limits && std::mem::replace(&mut last, row) == row {
                    continue;
                }
                let (own, other) = (self.own[unit as usize], squared(row, away));
                let change = joining * other - leaving * own + LEAST_GAIN * (own + other);
                if may_move && change < best.0 {
                    best = (change, if side == 0 { [Some(unit), None] } else { [None, Some(unit)] });
                }
                if self.has_limits {
                    let radius = (0.5 * (own + other) - 0.25 * apart).max(0.0).sqrt();
                    extremes[side] = (extremes[side].0.min(other - own), extremes[side].1.max(radius));
                    standings[side].push(Standing { unit, own, other, radius });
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
                    let between = squared(position(a.unit), position(b.unit));
                    let change = (a.other + b.other) * (1.0 + LEAST_GAIN)
                        - (a.own + b.own) * (1.0 - LEAST_GAIN)
                        - pull * between;
                    if change < best.0 {
                        best = (change, [Some(a.unit), Some(b.unit)]);
                    }
                }
            }
        }
        if best.1 == [None, None] {
            return false;
        }
        for (unit, to) in best.1.into_iter().zip([pair[1], pair[0]]) {
            unit.into_iter().for_each(|unit| self.partition.shift(unit, to as u32));
        }
        self.partition.commit();
        pair.into_iter().for_each(|group| self.recentre(group));
        true
    }
}
