//! Scans of wide rows among many centres. Dot products of 8-bit codes give every cell a lower
//! bound on its score, and the plain scan decides among the few that the bounds leave.
//!
//! A cell scores |c|² + price − 2x·c, less a term that all cells share. If rounding moves x by e and
//! c by f, then x·c is off by at most |e||c| + (|x| + |e|)|f| (Cauchy–Schwarz). That is at most
//! u (ρ|c| + |f|), where u is the larger of |x| + |e| and |e| / ρ, for any ρ: one number for the row
//! times one for the centre.

use fearless_simd::{Level, Simd, dispatch};

use super::codes::{Codes, Frame, Header};
use super::prefetch::prefetch;
use super::products::{BATCH, PANEL, Panel, Scored, Scores, Terms};
use super::ranked::{Goal, Ranked, SHORTLIST};
use super::top::Top;
use crate::numeric::{Scalar, Values, with_values};
use crate::runtime::{Context, Error};
use crate::space::PowerDiagram;

/// ρ: the share of its length by which rounding moves a row of normally distributed values.
const RHO: f32 = 0.0075;
/// Covers the rounding of a handful of `f32` operations, as a share of their terms.
const ROUNDING: f32 = 1e-6;
/// Covers the rounding of the `f32` sums behind lengths and errors, up to [`MAX_DIMS`] terms.
const MARGIN: f32 = 1.002;
/// Covers what underflow can lose of a length, after the scaling.
const UNDERFLOW: f32 = 1e-15;
/// Scores of rows with a larger squared length could overflow.
pub(crate) const MAX_NORM: f32 = 1e34;
/// Sums of products of codes must fit 32 bits.
pub(crate) const MAX_DIMS: usize = 1 << 16;
/// Rounding a row costs as much as scoring this many centres in `f32`, so fewer cannot pay.
const MIN_GROUPS: usize = 96;
const MIN_DIMS: usize = 48;
/// Prices that send a row to a later choice than this were too far off to finish from.
const CONTENDERS: usize = 8;
/// The centres that stand in for rows, to see how many cells the bounds would leave.
const PROBES: usize = BATCH;
/// One plain score costs about as much as the filter saves on this many centres.
const PLAIN_COST: usize = 48;

pub(crate) struct ByteFilter {
    frame: Frame,
    centres: Codes,
    panels: Vec<Panel>,
    /// For each centre, how far its bound lies below its estimate: a constant, and a multiple of u.
    errors: Vec<(f32, f32)>,
}

/// Working space for a batch of rows.
struct Batch {
    point: Vec<f32>,
    codes: Codes,
    scores: Scores,
    found: Vec<Scored>,
}

impl Batch {
    fn new(filter: &ByteFilter) -> Self {
        let (width, scores) = (filter.frame.width(), Scores::new(&filter.panels));
        Self { point: vec![0.0; width], codes: Codes::new(width, BATCH), scores, found: Vec::new() }
    }

    /// A row's lowest bound, unless a product may have overflowed.
    #[inline(always)]
    fn least<S: Simd>(&self, simd: S, offset: usize) -> Option<f32> {
        (self.codes.headers[offset].norm < MAX_NORM).then_some(self.scores.reached_by(simd, offset, 1))
    }
}

impl ByteFilter {
    /// Unless the cells are too few, or too close together for eight bits to tell apart. That
    /// depends on the cells alone, so all shards choose alike.
    pub fn if_suitable(level: Level, cells: &PowerDiagram, frame: &Frame) -> Option<Self> {
        if cells.k() < MIN_GROUPS || !(MIN_DIMS..=MAX_DIMS).contains(&cells.dims) {
            return None;
        }
        let filter = Self::new(level, cells, frame.clone());
        dispatch!(level, simd => filter.is_selective(simd)).then_some(filter)
    }

    pub fn new(level: Level, cells: &PowerDiagram, frame: Frame) -> Self {
        let (k, dims) = (cells.k(), cells.dims);
        let (mut centres, mut point) = (Codes::new(frame.width(), k), vec![0.0; frame.width()]);
        dispatch!(level, simd => for group in 0..k {
            frame.enter(cells.centre(group), &mut point);
            centres.set(simd, group, &point);
        });
        let price = |group: usize| (cells.prices[group] * frame.scale * frame.scale) as f32;
        let error = |(group, centre): (usize, &Header)| {
            let slope = 2.0 * MARGIN * (RHO * centre.norm.sqrt() + centre.error.sqrt() + UNDERFLOW);
            // The norm is a sum in sixteen lanes.
            (ROUNDING * ((2.0 + dims as f32 / 128.0) * centre.norm + price(group).abs()), slope)
        };
        let errors: Vec<_> = centres.headers.iter().enumerate().map(error).collect();
        let terms = |group: usize| Terms {
            bias: centres.headers[group].norm + price(group) - errors[group].0,
            slope: -errors[group].1,
            factor: -2.0,
        };
        let panels = (0..k).step_by(PANEL).map(|first| Panel::new(&centres, dims, first, terms)).collect();
        Self { frame, centres, panels, errors }
    }

    /// Whether few others come within the bounds of a centre's best rival. Rows lie between centres,
    /// so they meet about as many.
    #[inline(always)]
    fn is_selective<S: Simd>(&self, simd: S) -> bool {
        let k = self.errors.len();
        let probes = (0..PROBES).map(|probe| self.centres.get(probe * k / PROBES));
        let probes: Vec<_> = probes.map(|code| (code, reach(code.header))).collect();
        let (mut scores, mut found, mut left) = (Scores::new(&self.panels), Vec::new(), 0);
        scores.fill(simd.level(), &self.panels, &probes);
        for (probe, &(_, reach)) in probes.iter().enumerate() {
            let limit = scores.reached_by(simd, probe, 2) + 2.0 * self.error(probe * k / PROBES, reach);
            scores.list(simd, probe, limit.min(f32::MAX), &mut found);
            left += found.len().saturating_sub(2);
        }
        left * PLAIN_COST <= PROBES * k
    }

    #[inline(always)]
    fn error(&self, group: usize, reach: f32) -> f32 {
        self.errors[group].0 + self.errors[group].1 * reach
    }

    pub fn scan(
        &self,
        cx: Context,
        values: Values,
        cells: &PowerDiagram,
        goal: Goal,
        visit: &mut dyn FnMut(&Ranked),
    ) -> Result<(), Error> {
        let (mut batch, mut ranked) = (Batch::new(self), Ranked::new());
        let (dims, rows) = (cells.dims, values.len() / cells.dims);
        for start in (0..rows).step_by(BATCH) {
            cx.proceed()?;
            (ranked.start, ranked.len) = (start, self.load(cx.level, values, start, &mut batch));
            with_values!(values, values => dispatch!(cx.level, simd => for offset in 0..ranked.len {
                prefetch(simd, values.get((start + BATCH + offset) * dims..).unwrap_or_default());
                let row = &values[(start + offset) * dims..][..dims];
                let top = match self.ceiling(simd, &mut batch, offset) {
                    Some(ceiling) => {
                        let limit = ceiling.max(batch.scores.reached_by(simd, offset, goal.places()));
                        batch.scores.list(simd, offset, limit.min(f32::MAX), &mut batch.found);
                        self.rank(row, cells, &batch.found, ceiling, reach(batch.codes.headers[offset]), goal)
                    }
                    None => Top::of_cells(cells, row, 0..cells.k()),
                };
                ranked.set(offset, &top);
            }));
            visit(&ranked);
        }
        Ok(())
    }

    /// Visits each row with its best few cells, by their bounds, among those within `window` of the
    /// best. If the cells come in several `families`, its best one outside its own family follows. A
    /// row too large for the filter has none.
    pub fn contenders(
        &self,
        cx: Context,
        values: Values,
        window: f64,
        families: &[u32],
        visit: &mut dyn FnMut(usize, &[Scored]),
    ) -> Result<(), Error> {
        let (mut batch, window) = (Batch::new(self), (window * self.frame.scale * self.frame.scale) as f32);
        let is_divided = families.iter().any(|&family| family != families[0]);
        let mut marks: Vec<_> = families.iter().map(|&family| family as f32).collect();
        marks.resize(self.panels.len() * PANEL, 0.0);
        for start in (0..values.len() / self.frame.origin.len()).step_by(BATCH) {
            cx.proceed()?;
            let rows = self.load(cx.level, values, start, &mut batch);
            dispatch!(cx.level, simd => for offset in 0..rows {
                let last = batch.scores.reached_by(simd, offset, CONTENDERS).min(f32::MAX);
                let limit = batch.least(simd, offset).map_or(f32::NAN, |least| (least + window).min(last));
                let Batch { scores, found, .. } = &mut batch;
                scores.list(simd, offset, limit, found);
                found.truncate(CONTENDERS);
                if let Some(best) = found.first().filter(|_| is_divided) {
                    let outside = scores.best_unlike(simd, offset, &marks, marks[best.group() as usize]);
                    found.extend(outside.filter(|cell| !found.contains(cell)));
                }
                visit(start + offset, found);
            });
        }
        Ok(())
    }

    /// Rounds and scores the batch of rows that begins at `start`, and returns its length.
    fn load(&self, level: Level, values: Values, start: usize, batch: &mut Batch) -> usize {
        let dims = self.frame.origin.len();
        let count = BATCH.min(values.len() / dims - start);
        with_values!(values, values => dispatch!(level, simd => for offset in 0..count {
            self.frame.enter(&values[(start + offset) * dims..][..dims], &mut batch.point);
            batch.codes.set(simd, offset, &batch.point);
        }));
        let rows = (0..count).map(|offset| batch.codes.get(offset));
        let rows: Vec<_> = rows.map(|code| (code, reach(code.header))).collect();
        batch.scores.fill(level, &self.panels, &rows);
        count
    }

    /// A score that a row's best cell does not exceed.
    #[inline(always)]
    fn ceiling<S: Simd>(&self, simd: S, batch: &mut Batch, offset: usize) -> Option<f32> {
        let (row, least) = (batch.codes.headers[offset], batch.least(simd, offset)?);
        batch.scores.list(simd, offset, least, &mut batch.found);
        // The plain scan rounds too, in proportion to the row's own length.
        let slack = 1e-3 * ROUNDING * row.norm + UNDERFLOW * UNDERFLOW;
        Some(least + 2.0 * self.error(batch.found.first()?.group() as usize, reach(row)) + slack)
    }

    /// Ranks the cells `found`, given a score that the best one does not exceed. Only that one's
    /// rivals are scored exactly; the others keep their estimates.
    #[inline(always)]
    fn rank<T: Scalar>(
        &self,
        row: &[T],
        cells: &PowerDiagram,
        found: &[Scored],
        ceiling: f32,
        reach: f32,
        goal: Goal,
    ) -> Top<f64, SHORTLIST> {
        let unscale = 1.0 / (self.frame.scale * self.frame.scale);
        let estimate =
            |cell: &Scored| f64::from(cell.score() + self.error(cell.group() as usize, reach)) * unscale;
        let rivals = found.partition_point(|cell| cell.score() <= ceiling);
        let mut top = Top::new(f64::INFINITY, cells.k() as f64);
        if rivals == 1 {
            top.offer_one(estimate(&found[0]), found[0].group().into());
        } else {
            for cell in &found[..rivals] {
                top.offer_in_any_order(cells.score(row, cell.group() as usize), cell.group().into());
            }
        }
        // Estimates lack the row's own length, and must not get ahead of the best.
        let (least, offset) = (top.scores[0], top.scores[0] - estimate(&found[0]));
        for cell in found.iter().take(goal.places()).skip(rivals) {
            top.offer_one((estimate(cell) + offset).max(least), cell.group().into());
        }
        top
    }
}

/// u, for one row.
#[inline(always)]
fn reach(row: Header) -> f32 {
    let error = row.error.sqrt() + UNDERFLOW;
    MARGIN * (row.norm.sqrt() + error).max(error / RHO)
}
