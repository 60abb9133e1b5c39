//! Scans in many dimensions, where 8-bit codes would not pay. Dot products in `f32` decide every row whose lead exceeds a proven
//! error bound, and the plain scan decides the rest.
//!
//! With x and c taken from a common origin, a cell scores |c|² + price − 2x·c, less a term that all
//! cells share. Rounding the inputs and d sums errs by at most γ(|x|² + 2|c|² + |price|), where γ is
//! a little over (d + 4) · 2⁻²⁴. Each cell's part of that is taken off its score beforehand, so one
//! far centre does not widen the bound for the others.

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::codes::Frame;
use super::prefetch::prefetch;
use super::ranked::{Goal, Ranked, SHORTLIST};
use super::slack::{PANEL, Slack, TILE};
use super::top::Top;
use crate::numeric::{Scalar, Values, with_values};
use crate::runtime::{Context, Error};
use crate::space::{PowerDiagram, squared};

const SQUARE: usize = 16;
/// Covers what underflow can lose, after the scaling.
const UNDERFLOW: f32 = 1e-25;

pub(super) struct Filter {
    origin: Vec<f64>,
    /// A power of two that brings the centres well inside the range of `f32`.
    scale: f64,
    gamma: f32,
    /// For each panel: its scores at the origin, then −2c for each column.
    panels: Vec<[f32; PANEL]>,
    /// Twice each cell's part of the error bound.
    errors: Vec<f32>,
}

/// Working space for one tile of rows.
struct Tile {
    rows: Vec<f32>,
    columns: Vec<Column>,
    norms: [f32; TILE],
    scores: [[f32; TILE]; 2],
    cells: [[f32; TILE]; SHORTLIST],
    /// The panels to score.
    panels: Vec<u32>,
    /// Each row's least score in each of them, if that is wanted.
    least: Vec<Column>,
}

impl Tile {
    fn new(cells: &PowerDiagram) -> Self {
        let padded = cells.dims.next_multiple_of(SQUARE);
        Self {
            rows: vec![0.0; SQUARE * padded],
            columns: vec![Column([0.0; TILE]); padded],
            norms: [0.0; TILE],
            scores: [[0.0; TILE]; 2],
            cells: [[0.0; TILE]; SHORTLIST],
            panels: (0..cells.k().div_ceil(PANEL) as u32).collect(),
            least: Vec::new(),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Column([f32; TILE]);

impl Filter {
    pub fn new(cells: &PowerDiagram, Frame { origin, scale }: Frame) -> Self {
        let (k, dims) = (cells.k(), cells.dims);
        let norms: Vec<_> = (0..k).map(|group| squared(cells.centre(group), &origin)).collect();
        let rounding = (dims + 8) as f64 * f64::from(f32::EPSILON) / 2.0;
        let gamma = rounding / (1.0 - 2.0 * rounding).max(1e-9);
        let mut panels = vec![[0.0; PANEL]; k.div_ceil(PANEL) * (dims + 1)];
        panels.iter_mut().step_by(dims + 1).for_each(|scores| *scores = [f32::INFINITY; PANEL]);
        let mut errors = vec![f32::INFINITY; k + 1];
        for (group, (norm, price)) in norms.iter().zip(&cells.prices).enumerate() {
            let error = gamma * (2.0 * norm + price.abs());
            errors[group] = (2.0 * error * scale * scale) as f32;
            let panel = &mut panels[group / PANEL * (dims + 1)..][..dims + 1];
            panel[0][group % PANEL] = ((norm + price - error) * scale * scale) as f32;
            for ((factors, x), origin) in panel[1..].iter_mut().zip(cells.centre(group)).zip(&origin) {
                factors[group % PANEL] = (-2.0 * (x - origin) * scale) as f32;
            }
        }
        Self { origin, scale, gamma: gamma as f32, panels, errors }
    }

    pub fn scan(
        &self,
        cx: Context,
        values: Values,
        cells: &PowerDiagram,
        goal: Goal,
        visit: &mut dyn FnMut(&Ranked),
    ) -> Result<(), Error> {
        let (mut tile, mut ranked) = (Tile::new(cells), Ranked::new());
        let rows = values.len() / cells.dims;
        for start in (0..rows).step_by(TILE) {
            (ranked.start, ranked.len) = (start, TILE.min(rows - start));
            let numbers: [u32; 2 * TILE] = std::array::from_fn(|offset| (start + offset) as u32);
            self.rank(
                cx,
                values,
                &numbers[..(rows - start).min(2 * TILE)],
                (cells, goal),
                &mut tile,
                &mut ranked,
            )?;
            visit(&ranked);
        }
        Ok(())
    }

    /// Brings the labels of `slack` up to date, scoring only the panels that it cannot rule out.
    pub fn rescan(
        &self,
        cx: Context,
        values: Values,
        cells: &PowerDiagram,
        slack: &mut Slack,
    ) -> Result<(), Error> {
        let (mut tile, mut ranked) = (Tile::new(cells), Ranked::new());
        tile.least = vec![Column([0.0; TILE]); tile.panels.len()];
        slack.advance(cells, self.scale);
        for (index, start) in (0..slack.order.len()).step_by(TILE).enumerate() {
            slack.spend(index, &mut tile.panels);
            ranked.len = TILE.min(slack.order.len() - start);
            self.rank(cx, values, &slack.order[start..], (cells, Goal::Best), &mut tile, &mut ranked)?;
            slack.order[start..]
                .iter()
                .zip(ranked.groups(0))
                .for_each(|(&row, &group)| slack.labels[row as usize] = group);
            dispatch!(cx.level, simd => self.renew(simd, &tile, ranked.len, slack.of_tile(index)));
        }
        Ok(())
    }

    /// Ranks the cells for the first tile of `rows`, and starts fetching the rows of the next.
    fn rank(
        &self,
        cx: Context,
        values: Values,
        rows: &[u32],
        (cells, goal): (&PowerDiagram, Goal),
        tile: &mut Tile,
        ranked: &mut Ranked,
    ) -> Result<(), Error> {
        with_values!(values, values => dispatch!(cx.level, simd => self.load(simd, values, rows, tile)));
        // Fused products round differently between CPUs, so they serve only the exact answer.
        match goal {
            Goal::Best => dispatch!(cx.level, simd => self.score::<_, 2, 1, true>(simd, tile, ranked.len)),
            Goal::Gap => dispatch!(cx.level, simd => self.score::<_, 2, 2, false>(simd, tile, ranked.len)),
            Goal::Shortlist => {
                dispatch!(cx.level, simd => self.score::<_, SHORTLIST, SHORTLIST, false>(simd, tile, ranked.len))
            }
        }
        with_values!(values, values => dispatch!(cx.level, _ => self.decide(values, &rows[..ranked.len], cells, goal, tile, ranked)));
        cx.proceed()
    }

    /// Sets the slack of the panels just scored, from bounds on both distances.
    #[inline(always)]
    fn renew<S: Simd>(&self, simd: S, tile: &Tile, rows: usize, slacks: &mut [f32]) {
        // Rows beyond the last have no say.
        let (mut floors, mut ceilings) = ([0.0; TILE], [f32::NEG_INFINITY; TILE]);
        for row in 0..rows {
            let (norm, error) = (tile.norms[row], 2.0 * self.gamma * tile.norms[row] + UNDERFLOW);
            floors[row] = norm - error;
            ceilings[row] = (tile.scores[0][row] + self.errors[tile.cells[0][row] as usize] + norm + error)
                .sqrt()
                * 1.000_01;
        }
        let is_sound = ceilings[..rows].iter().all(|ceiling| ceiling.is_finite());
        for (&panel, least) in tile.panels.iter().zip(&tile.least) {
            let mut slack = f32x16::splat(simd, f32::INFINITY);
            for first in [0, 16, 32, 48] {
                let floor = f32x16::from_slice(simd, &least.0[first..][..16])
                    + f32x16::from_slice(simd, &floors[first..][..16]);
                slack = slack.min_precise(
                    floor.max_precise(0.0).sqrt() - f32x16::from_slice(simd, &ceilings[first..][..16]),
                );
            }
            slacks[panel as usize] = if is_sound { slack.reduce_min() } else { 0.0 };
        }
    }

    /// Centres and scales the first tile of `rows`, and turns them into columns.
    #[inline(always)]
    fn load<S: Simd, T: Scalar>(&self, simd: S, values: &[T], rows: &[u32], tile: &mut Tile) {
        let (dims, padded) = (self.origin.len(), tile.columns.len());
        let row = |number: u32| &values[number as usize * dims..][..dims];
        for (part, numbers) in rows[..rows.len().min(TILE)].chunks(SQUARE).enumerate() {
            for (offset, &number) in numbers.iter().enumerate() {
                if let Some(&ahead) = rows.get(TILE + part * SQUARE + offset) {
                    prefetch(simd, row(ahead));
                }
                let (row, staged) = (row(number), &mut tile.rows[offset * padded..][..padded]);
                // Whole squares, the last of them overlapping, so that no loop has a remainder.
                if dims >= SQUARE {
                    for square in 0..padded / SQUARE {
                        self.stage::<T, SQUARE>(row, (square * SQUARE).min(dims - SQUARE), staged);
                    }
                } else {
                    self.stage::<T, { SQUARE / 2 }>(row, 0, staged);
                    self.stage::<T, { SQUARE / 2 }>(row, dims - SQUARE / 2, staged);
                }
            }
            let mut norms = f32x16::splat(simd, 0.0);
            for (first, columns) in (0..).step_by(SQUARE).zip(tile.columns.as_chunks_mut::<SQUARE>().0) {
                let mut square = [f32x16::splat(simd, 0.0); SQUARE];
                for (vector, staged) in square.iter_mut().zip(tile.rows.chunks_exact(padded)) {
                    *vector = f32x16::from_slice(simd, &staged[first..][..SQUARE]);
                }
                for (column, x) in columns.iter_mut().zip(shuffle(shuffle(shuffle(shuffle(square))))) {
                    x.store_slice(&mut column.0[part * SQUARE..][..SQUARE]);
                    norms += x * x;
                }
            }
            norms.store_slice(&mut tile.norms[part * SQUARE..][..SQUARE]);
        }
    }

    #[inline(always)]
    fn stage<T: Scalar, const N: usize>(&self, row: &[T], first: usize, staged: &mut [f32]) {
        let (row, origin) = (&row[first..][..N], &self.origin[first..][..N]);
        let mut scaled = [0.0; N];
        for lane in 0..N {
            scaled[lane] = ((row[lane].into() - origin[lane]) * self.scale) as f32;
        }
        staged[first..][..N].copy_from_slice(&scaled);
    }

    #[inline(always)]
    fn score<S: Simd, const R: usize, const NAMED: usize, const FUSED: bool>(
        &self,
        simd: S,
        tile: &mut Tile,
        rows: usize,
    ) {
        // As many sums as there are registers for.
        if S::f32s::LEN == 16 {
            self.score_by::<S, 4, R, NAMED, FUSED>(simd, tile, 0);
        } else {
            for first in (0..rows).step_by(2 * S::f32s::LEN) {
                self.score_by::<S, 2, R, NAMED, FUSED>(simd, tile, first);
            }
        }
    }

    #[inline(always)]
    fn score_by<S: Simd, const V: usize, const R: usize, const NAMED: usize, const FUSED: bool>(
        &self,
        simd: S,
        tile: &mut Tile,
        first: usize,
    ) {
        let (dims, lanes) = (self.origin.len(), S::f32s::LEN);
        let splat = |value: f32| S::f32s::splat(simd, value);
        let mut tops = [Top::<_, R>::new(splat(f32::INFINITY), splat((self.errors.len() - 1) as f32)); V];
        for (index, &number) in tile.panels.iter().enumerate() {
            let panel = &self.panels[number as usize * (dims + 1)..][..dims + 1];
            let mut cell = splat((number as usize * PANEL) as f32);
            let mut sums = [[splat(0.0); V]; PANEL];
            for (sums, &score) in sums.iter_mut().zip(&panel[0]) {
                *sums = [splat(score); V];
            }
            for (factors, column) in panel[1..].iter().zip(&tile.columns) {
                let column = &column.0[first..][..V * lanes];
                let mut x = [splat(0.0); V];
                for (v, x) in x.iter_mut().enumerate() {
                    *x = S::f32s::from_slice(simd, &column[v * lanes..][..lanes]);
                }
                for (sums, &factor) in sums.iter_mut().zip(factors) {
                    for (sum, &x) in sums.iter_mut().zip(&x) {
                        *sum = if FUSED { x.mul_add(factor, *sum) } else { x * factor + *sum };
                    }
                }
            }
            if let Some(least) = tile.least.get_mut(index).filter(|_| FUSED) {
                for v in 0..V {
                    let mut lowest = sums[0][v];
                    for sums in &sums[1..] {
                        lowest = lowest.min(sums[v]);
                    }
                    lowest.store_slice(&mut least.0[first + v * lanes..][..lanes]);
                }
            }
            for sums in sums {
                for (top, sum) in tops.iter_mut().zip(sums) {
                    top.offer::<S, NAMED>(sum, cell);
                }
                cell += 1.0;
            }
        }
        for (top, offset) in tops.iter().zip((first..).step_by(lanes)) {
            for (scores, found) in tile.scores.iter_mut().zip(top.scores) {
                found.store_slice(&mut scores[offset..][..lanes]);
            }
            for (cells, found) in tile.cells.iter_mut().zip(top.cells).take(NAMED) {
                found.store_slice(&mut cells[offset..][..lanes]);
            }
        }
    }

    #[inline(always)]
    fn decide<T: Scalar>(
        &self,
        values: &[T],
        rows: &[u32],
        cells: &PowerDiagram,
        goal: Goal,
        tile: &Tile,
        ranked: &mut Ranked,
    ) {
        for (groups, found) in ranked.groups.iter_mut().zip(&tile.cells).take(goal.places()) {
            // Adding 2²³ leaves a whole number in the low bits.
            groups
                .iter_mut()
                .zip(found)
                .for_each(|(group, cell)| *group = (cell + 8_388_608.0).to_bits() & 0x7f_ffff);
        }
        let unscale = 1.0 / (self.scale * self.scale);
        for (offset, &row) in rows[..rows.len().min(TILE)].iter().enumerate() {
            let lead = tile.scores[1][offset] - tile.scores[0][offset];
            let bound =
                self.errors[ranked.groups[0][offset] as usize] + 2.0 * self.gamma * tile.norms[offset];
            ranked.gaps[offset] = f64::from(lead) * unscale;
            // A row that overflows has an infinite bound, and comes here too.
            let is_clear = lead > bound + UNDERFLOW;
            if !is_clear {
                let row = &values[row as usize * cells.dims..][..cells.dims];
                let panels = tile.panels.iter().map(|&panel| panel as usize * PANEL);
                let groups = panels.flat_map(|first| first..cells.k().min(first + PANEL));
                ranked.set(offset, &Top::of_cells(cells, row, groups));
            }
        }
    }
}

/// Four of these transpose the square.
#[inline(always)]
fn shuffle<S: Simd>(square: [f32x16<S>; SQUARE]) -> [f32x16<S>; SQUARE] {
    let mut next = square;
    for index in 0..SQUARE / 2 {
        (next[2 * index], next[2 * index + 1]) = square[index].interleave(square[index + SQUARE / 2]);
    }
    next
}
