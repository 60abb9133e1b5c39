//! Passes that put every row in its best cell.

use fearless_simd::{Simd, dispatch};

use super::rows::Rows;
use crate::numeric::{ClusterSums, FixedPoint, half_octaves};
use crate::runtime::{Context, Error, vectorised};
use crate::space::PowerDiagram;
use crate::space::scan::{BLOCK, Goal, LANES, Ranked, Scan, Scanner};

/// The classes of a row's lead over its runner-up: two to each doubling.
pub(crate) const BINS: usize = 96;
/// The bin of a lead as large as the squared distance between typical centres.
const TYPICAL_BIN: i64 = 72;
pub(super) const UNPLACED: u32 = u32::MAX;

/// The outcome of the last pass, so that the next one sums only the rows that changed group.
pub(super) struct Pass {
    pub(super) scanner: Scanner,
    pub(super) fixed_point: FixedPoint,
    pub(super) cells: PowerDiagram,
    /// By position in the scanner, as are the bins.
    pub(super) labels: Vec<u32>,
    /// Empty unless the last pass measured leads.
    pub(super) bins: Vec<u8>,
    pub(super) totals: ClusterSums,
    /// The leading zeros of each row's hash: one row in 2^r has a rarity of r or more.
    pub(super) rarities: Vec<u8>,
}

impl Pass {
    pub fn labels_by_row(&self) -> Vec<u32> {
        let mut labels = vec![0; self.labels.len()];
        self.labels
            .iter()
            .enumerate()
            .for_each(|(position, &label)| labels[self.scanner.row(position)] = label);
        labels
    }

    pub(super) fn run(
        &mut self,
        cx: Context,
        rows: &Rows,
        cells: &PowerDiagram,
        goal: Goal,
    ) -> Result<(), Error> {
        // An interrupted pass must not pass for a finished one.
        self.cells.centres.clear();
        self.bins.resize(if goal == Goal::Gap { rows.len() } else { 0 }, 0);
        let lowest_bin =
            if goal == Goal::Gap { half_octaves(cells.typical_distance()) - TYPICAL_BIN } else { 0 };
        let Self { scanner, fixed_point, labels, bins, totals, .. } = self;
        let mut point = vec![0.0; rows.dims];
        scanner.rescan(cx, rows.values(), &Scan::in_series(cells, goal), &mut |scanner, ranked| {
            let mut mover = Mover { rows, scanner, fixed_point, totals, point: &mut point };
            let labels = &mut labels[ranked.start..][..ranked.len];
            if labels != ranked.groups(0) {
                dispatch!(cx.level, simd => mover.follow(simd, ranked, labels));
            }
            if goal == Goal::Gap {
                let pairs = bins[ranked.start..].iter_mut().zip(ranked.gaps());
                vectorised!(
                    cx.level,
                    for (bin, &gap) in pairs {
                        *bin = (half_octaves(gap) - lowest_bin).clamp(0, BINS as i64 - 1) as u8;
                    }
                );
            }
        })?;
        self.cells.clone_from(cells);
        Ok(())
    }
}

/// Keeps the totals in step with the labels.
struct Mover<'a> {
    rows: &'a Rows<'a>,
    scanner: &'a Scanner,
    fixed_point: &'a FixedPoint,
    totals: &'a mut ClusterSums,
    point: &'a mut [f64],
}

impl Mover<'_> {
    #[inline(always)]
    fn follow<S: Simd>(&mut self, simd: S, ranked: &Ranked, labels: &mut [u32]) {
        let (found, span) = (ranked.groups(0), ranked.start..ranked.start + ranked.len);
        let mut changed = [0u64; BLOCK / 64];
        for ((bits, old), new) in changed.iter_mut().zip(labels.chunks(64)).zip(found.chunks(64)) {
            *bits = old
                .iter()
                .zip(new)
                .enumerate()
                .fold(0, |bits, (lane, (a, b))| bits | u64::from(a != b) << lane);
        }
        let stripes = self.scanner.stripes().filter(|_| self.fixed_point.compact && self.rows.are_equal());
        for (part, mut bits) in changed.into_iter().enumerate() {
            let first = part * 64;
            while bits != 0 {
                let offset = first + bits.trailing_zeros() as usize;
                let (old, new) = (labels[offset], found[offset]);
                // Rows that make the same move are summed together, where that pays.
                if let Some(stripes) = stripes.filter(|_| bits.count_ones() >= 8) {
                    let run = first..ranked.len.min(first + 64);
                    let pairs = labels[run.clone()].iter().zip(&found[run.clone()]).enumerate();
                    let alike = pairs
                        .fold(0, |bits, (lane, (&a, &b))| bits | u64::from((a == old) & (b == new)) << lane);
                    let marks = &alike.to_le_bytes()[..run.len().div_ceil(LANES)];
                    let run = span.start + run.start..span.start + run.end;
                    for (column, &scale) in self.fixed_point.scales.iter().enumerate() {
                        let (high, low) = stripes.sum_digits(simd, &run, column, scale, marks);
                        self.totals.add_digits(self.fixed_point, new as usize, column, (high, low));
                        if old != UNPLACED {
                            self.totals.add_digits(self.fixed_point, old as usize, column, (-high, -low));
                        }
                    }
                    self.totals.masses[new as usize] += i64::from(alike.count_ones());
                    if old != UNPLACED {
                        self.totals.masses[old as usize] -= i64::from(alike.count_ones());
                    }
                    bits &= !alike;
                } else {
                    let mass =
                        read(self.rows, self.scanner, self.fixed_point, span.start + offset, self.point);
                    self.totals.add(self.fixed_point, new as usize, self.point, mass);
                    if old != UNPLACED {
                        self.totals.add(self.fixed_point, old as usize, self.point, -mass);
                    }
                    bits &= bits - 1;
                }
            }
        }
        labels.copy_from_slice(found);
    }
}

/// Copies out the row at a position, and returns its mass.
#[inline(always)]
pub(crate) fn read(
    rows: &Rows,
    scanner: &Scanner,
    fixed_point: &FixedPoint,
    position: usize,
    point: &mut [f64],
) -> i64 {
    match scanner.stripes() {
        Some(stripes) => stripes.read(position, point),
        None => rows.read(position, point),
    }
    mass_at(rows, scanner, fixed_point, position)
}

#[inline(always)]
pub(crate) fn mass_at(rows: &Rows, scanner: &Scanner, fixed_point: &FixedPoint, position: usize) -> i64 {
    if rows.are_equal() { 1 } else { rows.mass(&fixed_point.weighing, scanner.row(position)) }
}
