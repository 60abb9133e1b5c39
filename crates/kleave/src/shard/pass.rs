//! Passes that put every row in its best cell.

use std::borrow::Cow;

use fearless_simd::{Simd, dispatch};
use serde::{Deserialize, Serialize};

use super::{Question, Rows, Shard};
use crate::Error;
use crate::cells::Cells;
use crate::context::{Context, vectorised};
use crate::grid::Grid;
use crate::points::{Gatherer, Points};
use crate::random::hash_row;
use crate::scan::{BLOCK, Goal, LANES, Query, Ranked, Scanner};
use crate::totals::Totals;

/// The classes of a row's lead over its runner-up: two to each doubling.
pub(crate) const BINS: usize = 96;
/// The bin of a lead as large as the squared distance between typical centres.
const TYPICAL_BIN: i64 = 72;
const UNPLACED: u32 = u32::MAX;

/// The outcome of the last pass, so that the next one sums only the rows that changed group.
pub(super) struct Pass {
    scanner: Scanner,
    grid: Grid,
    cells: Cells,
    /// By position in the scanner, as are the bins.
    labels: Vec<u32>,
    /// Empty unless the last pass measured leads.
    bins: Vec<u8>,
    totals: Totals,
    /// The leading zeros of each row's hash: one row in 2^r has a rarity of r or more.
    rarities: Vec<u8>,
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

    fn run(&mut self, cx: Context, rows: &Rows, cells: &Cells, goal: Goal) -> Result<(), Error> {
        // An interrupted pass must not pass for a finished one.
        self.cells.centres.clear();
        self.bins.resize(if goal == Goal::Gap { rows.len() } else { 0 }, 0);
        let lowest_bin =
            if goal == Goal::Gap { half_octaves(typical_distance(cells)) - TYPICAL_BIN } else { 0 };
        let Self { scanner, grid, labels, bins, totals, .. } = self;
        let mut point = vec![0.0; rows.dims];
        scanner.rescan(cx, rows.values(), &Query::new(cells, goal), &mut |scanner, ranked| {
            let mut mover = Mover { rows, scanner, grid, totals, point: &mut point };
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
    grid: &'a Grid,
    totals: &'a mut Totals,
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
        let stripes = self.scanner.stripes().filter(|_| self.grid.compact && self.rows.are_equal());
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
                    for (column, &scale) in self.grid.scales.iter().enumerate() {
                        let (high, low) = stripes.sum_digits(simd, &run, column, scale, marks);
                        self.totals.add_digits(self.grid, new as usize, column, (high, low));
                        if old != UNPLACED {
                            self.totals.add_digits(self.grid, old as usize, column, (-high, -low));
                        }
                    }
                    self.totals.masses[new as usize] += i64::from(alike.count_ones());
                    if old != UNPLACED {
                        self.totals.masses[old as usize] -= i64::from(alike.count_ones());
                    }
                    bits &= !alike;
                } else {
                    let mass = read(self.rows, self.scanner, self.grid, span.start + offset, self.point);
                    self.totals.add(self.grid, new as usize, self.point, mass);
                    if old != UNPLACED {
                        self.totals.add(self.grid, old as usize, self.point, -mass);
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
fn read(rows: &Rows, scanner: &Scanner, grid: &Grid, position: usize, point: &mut [f64]) -> i64 {
    match scanner.stripes() {
        Some(stripes) => stripes.read(position, point),
        None => rows.read(position, point),
    }
    mass_at(rows, scanner, grid, position)
}

#[inline(always)]
fn mass_at(rows: &Rows, scanner: &Scanner, grid: &Grid, position: usize) -> i64 {
    if rows.are_equal() { 1 } else { rows.mass(&grid.weighing, scanner.row(position)) }
}

#[inline(always)]
fn half_octaves(value: f64) -> i64 {
    (value.abs().to_bits() >> 51) as i64
}

fn typical_distance(cells: &Cells) -> f64 {
    let apart =
        (1..cells.k()).map(|group| crate::cells::squared(cells.centre(group / 2), cells.centre(group)));
    let mut apart: Vec<_> = apart.filter(|&distance| distance > 0.0).collect();
    apart.sort_unstable_by(f64::total_cmp);
    apart.get(apart.len() / 2).copied().unwrap_or(1.0)
}

impl<'a> Shard<'a> {
    /// Brings the pass up to date with `cells`.
    pub(super) fn pass(
        &mut self,
        cx: Context,
        grid: &Grid,
        cells: &Cells,
        goal: Goal,
    ) -> Result<(&Rows<'a>, &mut Pass), Error> {
        self.leaves = None;
        let (rows, k) = (&self.rows, cells.k());
        let pass = match self.pass.take() {
            Some(pass) if pass.grid == *grid && pass.totals.masses.len() == k => pass,
            stale => Pass {
                scanner: stale
                    .map_or_else(|| Scanner::new(cx.level, rows.values(), rows.dims, k), |pass| pass.scanner),
                grid: grid.clone(),
                cells: Cells::default(),
                labels: vec![UNPLACED; rows.len()],
                bins: Vec::new(),
                totals: Totals::new(grid, k),
                rarities: Vec::new(),
            },
        };
        let pass = self.pass.insert(pass);
        if pass.cells != *cells || (goal == Goal::Gap && pass.bins.is_empty()) {
            pass.run(cx, rows, cells, goal)?;
        }
        Ok((rows, pass))
    }
}

/// The totals of each cell's rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assign<'a> {
    pub grid: Cow<'a, Grid>,
    pub cells: Cow<'a, Cells>,
}

impl<'a> Assign<'a> {
    pub fn new(grid: &'a Grid, cells: &'a Cells) -> Self {
        Self { grid: Cow::Borrowed(grid), cells: Cow::Borrowed(cells) }
    }
}

impl Question for Assign<'_> {
    const TAG: u8 = 4;
    type Answer = Totals;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Totals, Error> {
        shard.hashes = None;
        Ok(shard.pass(cx, &self.grid, &self.cells, Goal::Best)?.1.totals.clone())
    }

    fn merge(totals: &mut Totals, next: Totals) {
        totals.merge(&next);
    }
}

/// The totals, and for each cell the mass in each of its [`BINS`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Gaps<'a>(pub Assign<'a>);

impl Question for Gaps<'_> {
    const TAG: u8 = 5;
    type Answer = (Totals, Vec<i64>);

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Self::Answer, Error> {
        shard.hashes = None;
        let (rows, pass) = shard.pass(cx, &self.0.grid, &self.0.cells, Goal::Gap)?;
        let mut masses = vec![0; pass.cells.k() * BINS];
        for (position, (&label, &bin)) in pass.labels.iter().zip(&pass.bins).enumerate() {
            masses[label as usize * BINS + usize::from(bin)] +=
                mass_at(rows, &pass.scanner, &pass.grid, position);
        }
        Ok((pass.totals.clone(), masses))
    }

    fn merge(all: &mut Self::Answer, next: Self::Answer) {
        all.0.merge(&next.0);
        all.1.iter_mut().zip(next.1).for_each(|(mass, more)| *mass += more);
    }
}

/// The rows near a boundary, which are those in the first few bins of their cell, and ever thinner
/// samples of the others. Layer `r` of the answer holds about one in 2^r of the rows that it stands for.
#[derive(Serialize, Deserialize)]
pub(crate) struct Collect<'a> {
    pub pass: Assign<'a>,
    /// How many bins are taken whole, for each cell.
    pub bins: Vec<u8>,
    /// With 0, no others are sampled.
    pub last_layer: u8,
    /// Rows of several times this mass are sampled that much more often.
    pub mean_mass: i64,
}

impl Collect<'_> {
    /// How many of a cell's bins hold more than `wanted`, given the mass in each.
    pub fn bins_holding(masses: &[i64], mut wanted: f64) -> u8 {
        let last = masses.iter().position(|&mass| {
            wanted -= mass as f64;
            wanted < 0.0
        });
        last.map_or(BINS, |last| last + 1) as u8
    }
}

impl Question for Collect<'_> {
    const TAG: u8 = 6;
    type Answer = Vec<Points>;

    fn answer(&self, shard: &mut Shard, cx: Context) -> Result<Vec<Points>, Error> {
        let (rows, pass) = shard.pass(cx, &self.pass.grid, &self.pass.cells, Goal::Gap)?;
        let mut layers: Vec<_> = (0..=self.last_layer).map(|_| Gatherer::new(rows.dims)).collect();
        let mut point = vec![0.0; rows.dims];
        if pass.rarities.is_empty() {
            let rarity = |hash: u64| crate::random::lot(hash, 1).leading_zeros() as u8;
            let by_row: Vec<_> = rows.hashes(cx.level).into_iter().map(rarity).collect();
            pass.rarities = (0..rows.len()).map(|position| by_row[pass.scanner.row(position)]).collect();
        }
        vectorised!(
            cx.level,
            for (position, ((&label, &bin), &rarity)) in
                pass.labels.iter().zip(&pass.bins).zip(&pass.rarities).enumerate()
            {
                // Each layer reaches twice as far from the boundary as the last.
                let beyond = (bin + 2).saturating_sub(self.bins[label as usize]) / 2;
                let heft = if rows.are_equal() {
                    0
                } else {
                    (mass_at(rows, &pass.scanner, &pass.grid, position) / self.mean_mass).max(1).ilog2()
                };
                let layer = beyond.min(self.last_layer).saturating_sub(heft as u8);
                if rarity >= layer && (self.last_layer > 0 || beyond == 0) {
                    let mass = read(rows, &pass.scanner, &pass.grid, position, &mut point);
                    if mass > 0 {
                        layers[usize::from(layer)].add(&point, hash_row(&point), mass);
                    }
                }
            }
        );
        Ok(layers.into_iter().map(Gatherer::finish).collect())
    }

    fn merge(layers: &mut Vec<Points>, next: Vec<Points>) {
        layers.iter_mut().zip(next).for_each(|(layer, more)| layer.merge(more));
    }
}
